"""What two branches can each do rightly, and a clean merge then makes wrong."""

import graphlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.graph.links import Link


class Contradiction(NamedTuple):
    # Where to report it.
    link: Link
    code: str
    message: str


def rival_successors(links: list[Link]) -> Iterator[Contradiction]:
    """`links` are the declared ones whose ends both exist. Two rivals that link to each other are meant so."""
    replacing: dict[Record | None, list[Link]] = defaultdict(list)
    for link in links:
        if link.edge.type == "supersedes":
            replacing[link.target].append(link)
    linked = {frozenset((link.source, link.target)) for link in links}
    for old, own in list(replacing.items()):
        heads: dict[Record, Link] = {}
        seen, pending = {old}, own[::-1]
        while len(own) > 1 and pending:
            link = pending.pop()
            if link.source and link.source not in seen:
                seen.add(link.source)
                pending += replacing.get(link.source, [])
                if link.source.live and link.source not in replacing:
                    heads[link.source] = link
        for head, link in heads.items():
            if old and (rival := next((it for it in heads if it != head and {it, head} not in linked), None)):
                message = (
                    f"{_named(old)} is superseded both by this node and by {_named(rival)}. Give the one that does not "
                    f"hold `status: superseded`. If both hold, run `kin link {head.id} {rival.id}`."
                )
                yield Contradiction(link, "superseded-twice", message)


def unretired(links: list[Link]) -> Iterator[Contradiction]:
    for link in links:
        if link.edge.type == "supersedes" and link.source and link.source.live and link.target and link.target.live:
            message = (
                f"{_named(link.target)} is still in force, though this supersedes it. Give it `status: superseded`."
            )
            yield Contradiction(link, "not-superseded", message)


def cycles(links: list[Link]) -> Iterator[Contradiction]:
    waits: dict[tuple[Record, Record], Link] = {}
    replaces: dict[tuple[Record, Record], Link] = {}
    for link in links:
        source, target = link.source, link.target
        if source and target and link.edge.type == "supersedes":
            replaces[source, target] = link
        elif source and target and source.live and target.live and link.edge.type in ("depends_on", "blocks"):
            waits[(source, target) if link.edge.type == "depends_on" else (target, source)] = link
    for edges, verb, code in ((waits, "waits for", "dependency-cycle"), (replaces, "supersedes", "supersession-cycle")):
        for cycle in _cycles_in(list(edges)):
            names = [_named(record) for record in cycle[:6]] + ["…"] * (len(cycle) > 6)
            message = f"A cycle: {names[0]} {verb} {f', which {verb} '.join(names[1:])}. Break it with `kin unlink`."
            yield Contradiction(edges[cycle[0], cycle[1]], code, message)


def _cycles_in(edges: list[tuple[Record, Record]], most: int = 20) -> Iterator[list[Record]]:
    """Each ends with the node that it starts from."""
    for _ in range(most):
        sorter: graphlib.TopologicalSorter[Record] = graphlib.TopologicalSorter()
        for first, second in edges:
            sorter.add(second, first)
        try:
            sorter.prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1]
        yield cycle
        edges.remove((cycle[0], cycle[1]))


def _named(record: Record) -> str:
    return f"'{record.title}' ({record.id})"
