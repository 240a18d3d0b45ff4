"""Finding the passages that bear on a question."""

import re
from typing import NamedTuple

from kindex.answering.questions import Plan
from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import Link, around
from kindex.graph.selection import Selection
from kindex.graph.succession import holds, supersessions
from kindex.retrieval.retrieve import retrieve
from kindex.search.budget import shortened
from kindex.search.grounding import Verdict
from kindex.trust.facts import disputes
from kindex.trust.reasons import contradictors
from kindex.workspace import Workspace
from vault.node import mapping_in, one_line

_FAVOUR = 1.5
_FAVOURED_NODES = 3
_REPLACEMENTS = 4
_LINKS = 5
_LINK_TOKENS = 80
# A line that is one comment or one image.
_CLUTTER = r"<!--[^>]*-->|%%[^%]*%%|!\[[^]]*\]\([^)]*\)"


class Evidence(NamedTuple):
    record: Record
    passage: str
    # What its header and its links add to the passage, a line each.
    details: list[str]


class Findings(NamedTuple):
    evidence: list[Evidence]
    grounding: Verdict
    # Whether more nodes match well than the plan takes.
    has_more: bool


def find(workspace: Workspace, question: str, plan: Plan, selection: Selection) -> Findings:
    """The most telling first."""
    results = [retrieve(workspace, question, selection, plan.nodes + 1, hops=plan.hops)]
    # Why something was once so is told by a decision that no longer holds.
    favoured = selection._replace(types=plan.favoured_types, retired=plan.links == "reasoned")
    if plan.favoured_types and workspace.graph.select(favoured, 1):
        results.append(retrieve(workspace, question, favoured, _FAVOURED_NODES, hops=0))
    results = [result for result in results if result.grounding != "ungrounded" and result.hits]
    if not results:
        return Findings([], "ungrounded", False)
    hits = list({hit.record: hit for result in reversed(results) for hit in result.hits}.values())
    best = max(hit.score for hit in hits)
    hits = [hit for hit in hits if hit.score >= plan.floor * best]
    hits.sort(key=lambda hit: -hit.score * _favour(hit.record, plan))
    passages: dict[Record, tuple[int, int]] = {}
    for hit in hits[: plan.nodes]:
        passages[hit.record] = hit.passage
        for other in _succession(workspace.graph, hit.record, selection) if plan.links == "reasoned" else []:
            passages.setdefault(other, (0, 0))
    graph = workspace.graph
    evidence = [
        Evidence(record, _passage(record, *span, plan.passage_bytes), _details(graph, record, plan, selection))
        for record, span in passages.items()
    ]
    return Findings(evidence, results[0].grounding, any(hit.record not in passages for hit in hits))


def _favour(record: Record, plan: Plan) -> float:
    if not holds(record):
        return 1 / _FAVOUR
    return _FAVOUR if record.type in plan.favoured_types else 1


def _may_show(graph: Graph, selection: Selection, record: Record) -> bool:
    """A link may lead out of the scope, or to another project's private node."""
    return graph.admits(selection._replace(retired=True), record)


def _other_end(link: Link, record: Record) -> Record | None:
    return link.target if link.source == record else link.source


def _succession(graph: Graph, record: Record, selection: Selection) -> list[Record]:
    """What it replaced and what replaced it, the nearest first."""
    chain = [record]
    for member in chain:
        for link in supersessions(graph, member):
            other = _other_end(link, member)
            if other and other not in chain and len(chain) <= _REPLACEMENTS and _may_show(graph, selection, other):
                chain.append(other)
    return chain[1:]


def _passage(record: Record, start: int, end: int, size: int) -> str:
    """Widened to about `size` bytes, mostly forwards. It keeps its lines, for the sake of lists and code."""
    spare = max(0, size - (end - start))
    first = 0 if start <= spare // 2 else start - spare // 4
    last = max(end, first + size)
    before, matched, after = (record.excerpt(*span) for span in ((first, start), (start, end), (end, last)))
    goes_on = bool(record.excerpt(last, last + 8).strip())
    if first:
        before = before.partition("\n" if "\n" in before else " ")[2]
    if goes_on:
        after = after.rpartition("\n" if "\n" in after else " ")[0]
    text = before + matched + after
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    if "```" not in text:
        lines = [line for line in lines if line in matched or not re.fullmatch(_CLUTTER, line)]
    if lines and lines[0].lstrip("# ").rstrip(".") == record.title.rstrip("."):
        del lines[0]
    return "… " * bool(first) + "\n".join(lines) + " …" * goes_on


def _details(graph: Graph, record: Record, plan: Plan, selection: Selection) -> list[str]:
    """Doubts go first, as the first line is the last to be cut."""
    links = _link_details(graph, record, plan, selection)
    doubts = [next((it for it in links if it.startswith(doubt)), doubt) for doubt in _doubts(graph, record, selection)]
    return list(dict.fromkeys(doubts + _header_details(record) + links))


def _doubts(graph: Graph, record: Record, selection: Selection) -> list[str]:
    """Whatever the question, a passage is not given as if nothing spoke against it."""
    against = dict.fromkeys(disputes(graph, [record]).get(record, []) + contradictors(graph, record))
    shown = [other for other in against if _may_show(graph, selection, other)]
    return [f"'{shortened(other.title, 24)}' contradicts this" for other in shown[:_LINKS]]


def _header_details(record: Record) -> list[str]:
    fields = record.header()[3]
    told = {
        **{key: fields.get(key) for key in ("subject", "predicate", "object") if record.type == "fact"},
        "action": record.constraint_action(),
        "valid from": fields.get("valid_at"),
        "valid until": mapping_in(fields, "invalidated").get("at"),
    }
    line = "; ".join(f"{name}: {value}" for name, value in told.items() if value)
    return [_one_line(line)] if line else []


def _link_details(graph: Graph, record: Record, plan: Plan, selection: Selection) -> list[str]:
    if not plan.links:
        return []
    outgoing, incoming = around(graph, record)
    lines: list[str] = []
    for link in sorted(outgoing + incoming, key=lambda link: (link.edge.type != "supersedes", not link.edge.declared)):
        # The label of a link in a sentence is only its wording.
        reason = link.edge.why if link.edge.declared else ""
        is_wanted = plan.links == "all" or reason or link.edge.type in ("supersedes", "contradicts")
        if is_wanted and (other := _other_end(link, record)) and _may_show(graph, selection, other):
            name = f"'{shortened(other.title, 24)}'"
            ends = ("this", name) if link.source == record else (name, "this")
            relation = f"{ends[0]} {link.edge.type.replace('_', ' ')} {ends[1]}"
            lines.append(_one_line(f"{relation}: {reason}" if reason else relation))
        if len(lines) == _LINKS:
            break
    return lines


def _one_line(text: str) -> str:
    return shortened(one_line(text), _LINK_TOKENS)
