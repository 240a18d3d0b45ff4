"""Why a node is not to be trusted, and which nodes are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypedDict

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import held_by
from kindex.graph.selection import Selection
from kindex.graph.succession import holds
from kindex.trust.claim import SCHEME, is_verified
from kindex.trust.facts import disputes
from kindex.trust.marks import REFERENT_CODES
from vault.node import Node, mapping_in, one_line
from vault.validity import Interval

# The words before each part of an invalidation.
_INVALIDATION = (("since", "at"), ("by", "by"), ("as", "code"))


class Reason(TypedDict):
    code: str
    message: str


class Trusted(NamedTuple):
    selection: Selection
    # How many nodes were left out, each under its first reason.
    omissions: dict[str, int]


def reasons(graph: Graph, record: Record) -> list[Reason]:
    """Empty if it is trusted."""
    found = _reasons(graph, record, disputes(graph, [record]).get(record, []))
    return [{"code": code, "message": message} for code, message in found]


def only_trusted(graph: Graph, selection: Selection) -> Trusted:
    """The selection, narrowed in SQL and so before any limit. Only nodes that were ever verified are read."""
    candidates = graph.select(selection._replace(having=[*selection.having, "verified"]))
    omissions = Counter(unverified=graph.count(selection) - len(candidates))
    trusted, rivals = [], disputes(graph, candidates)
    for record in candidates:
        if reason := next(_reasons(graph, record, rivals.get(record, [])), None):
            omissions[reason[0]] += 1
        else:
            trusted.append(record)
    return Trusted(selection._replace(among=numbers_of(trusted)), dict((+omissions).most_common()))


def contradictors(graph: Graph, record: Record) -> list[Record]:
    """The nodes in force that have a `contradicts` edge to it."""
    pairs = _contradictions(graph, record).get(record, [])
    return [source for source, target in pairs if target == record and holds(source)]


def numbers_of(records: Iterable[Record]) -> dict[str, list[int]]:
    """For a selection's `among`."""
    numbers: dict[str, list[int]] = {}
    for record in records:
        numbers.setdefault(record.store.root, []).append(record.number)
    return numbers


def _reasons(graph: Graph, record: Record, rivals: list[Record]) -> Iterator[tuple[str, str]]:
    node = record.node()
    if record.conflicted:
        yield "conflicted", "A merge conflict in it is not settled. `kin resolve` shows both sides."
    elif node.damage:
        yield "damaged", f"Its file cannot be read in full. {node.damage.message}"
    else:
        yield from _about_verification(node)
    if not record.live or record.status == "deprecated":
        yield "retired", f"It expired after {record.expires}." if record.expired else f"It is {record.status}."
    elif record.status == "open-question":
        yield "open-question", "It is still an open question."
    interval = Interval.of(node.fields)
    if (phase := interval.phase(record.store.now)) == "invalidated":
        about = mapping_in(node.fields, "invalidated")
        details = [f" {word} {one_line(about[key], 80)}" for word, key in _INVALIDATION if about.get(key)]
        yield phase, f"It is invalidated{''.join(details)}."
    elif phase:
        yield phase, f"It holds only from {interval.start}."
    for rival in rivals:
        yield "disputed", f"'{rival.title}' ({rival.id}) gives another value. Add the right one again to end the other."
    yield from _about_contradictions(graph, record)
    if "referent" in node.fields:
        from kindex.trust.freshness import check

        if (sighting := check(record)) and (code := REFERENT_CODES.get(sighting.state)):
            yield code, f"{sighting.note} If the node still holds, see `kin stale --rebind {record.id}`."


def _about_verification(node: Node) -> Iterator[tuple[str, str]]:
    verified = mapping_in(node.fields, "verified")
    if not verified:
        yield "unverified", "Nobody has verified it."
    elif not str(verified.get("digest")).startswith(f"{SCHEME}:"):
        yield "unverified", "Its verification has no digest that this kin can check."
    elif not is_verified(node):
        yield "edited-since", f"It has changed since {one_line(verified.get('by', 'someone'), 80)} verified it."


def _about_contradictions(graph: Graph, record: Record) -> Iterator[tuple[str, str]]:
    """Any node in force can put another in doubt. It puts itself in doubt only against a verified one."""
    for source in contradictors(graph, record):
        yield "contradicted", f"'{source.title}' ({source.id}) contradicts it."
    for source, target in _contradictions(graph, record).get(record, []):
        if source == record and holds(target) and is_verified(target.node()):
            yield "contradicted", f"It contradicts '{target.title}' ({target.id}), which is verified."


def _contradictions(graph: Graph, record: Record) -> dict[Record, list[tuple[Record, Record]]]:
    """The source and target of every such edge, under each of the two."""
    memo = record.cache.memo
    if _contradictions not in memo:
        clause = (
            "WHERE number IN (SELECT node FROM fields WHERE key IN ('contradicts', 'links'))"
            " AND EXISTS (SELECT 1 FROM edges WHERE node = number AND edges.type = 'contradicts')"
        )
        links = (link for cache in graph.caches for holder in cache.records(clause) for link in held_by(graph, holder))
        memo[_contradictions] = defaultdict(list)
        for source, target in dict.fromkeys((it.source, it.target) for it in links if it.edge.type == "contradicts"):
            for end in (source, target) if source and target and source != target else ():
                memo[_contradictions][end].append((source, target))
    found: dict[Record, list[tuple[Record, Record]]] = memo[_contradictions]
    return found
