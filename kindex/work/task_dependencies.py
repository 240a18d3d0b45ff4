"""Which tasks wait for which."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from kindex.cache.cache import EDGE_COLUMNS, Record
from kindex.graph.graph import Graph
from kindex.graph.links import Link, resolve
from kindex.graph.selection import Selection
from vault.addresses import address_in
from vault.errors import KinError
from vault.names import fold, link_identity
from vault.node import Edge

EDGE_TYPES = ("depends_on", "blocks")


def ends(link: Link) -> tuple[Record | None, Record | None]:
    """The task that waits, and the one that it waits for. The latter is None if the link names no node."""
    return (link.source, link.target) if link.edge.type == "depends_on" else (link.target, link.source)


def dependency_links(graph: Graph, tasks: Sequence[Record]) -> dict[Record, list[Link]]:
    """Those that the files of these tasks hold, by the task that waits. A node that is no task holds nothing up."""
    found = defaultdict(list)
    for link in _links_held_by(graph, tasks):
        waiting, awaited = ends(link)
        if (
            waiting
            and waiting != awaited
            and (link.named.type == "task" if link.named else not address_in(link.edge.target))
        ):
            found[waiting].append(link)
    return dict(found)


def _links_held_by(graph: Graph, tasks: Sequence[Record]) -> Iterator[Link]:
    by_number = {(task.cache, task.number): task for task in tasks}
    # The links that kin writes end in an id, which spares several queries for each.
    by_id = {(task.cache, fold(task.id)): task for task in tasks}
    query = (
        f"SELECT node, {EDGE_COLUMNS} FROM nodes CROSS JOIN edges ON node = number"
        " WHERE nodes.type = 'task' AND edges.type IN (?, ?) ORDER BY node, position"
    )
    for cache in graph.caches:
        for number, *columns in cache.rows(query, *EDGE_TYPES):
            if holder := by_number.get((cache, number)):
                edge = Edge(*columns)
                named = by_id.get((cache, link_identity(edge.target)))
                yield Link(holder, edge, named or resolve(graph, edge.target, cache.store, holder.path))


def every_dependency(graph: Graph) -> dict[Record, list[Link]]:
    return dependency_links(graph, graph.select(Selection(types=["task"], retired=True)))


def require_no_cycle(links: Mapping[Record, list[Link]], waiting: Record, awaited: Record) -> None:
    """Before one task is made to wait for another."""
    reached_from: dict[Record, Record | None] = {awaited: None}
    queue = [awaited]
    for task in queue:
        for _, further in map(ends, links.get(task, ())):
            if further and further not in reached_from:
                reached_from[further] = task
                queue.append(further)
    if waiting in reached_from:
        way_back = [waiting]
        while earlier := reached_from[way_back[-1]]:
            way_back.append(earlier)
        circle = chain([waiting, *reversed(way_back)])
        raise KinError(f"Tasks would wait for each other in a cycle: {circle}.", "Take one of the dependencies out.")


def require_sound_edge(graph: Graph, source: Record, edge_type: str, target: Record) -> None:
    """Before any edge is declared."""
    if edge_type in EDGE_TYPES and source.type == target.type == "task":
        waiting, awaited = (source, target) if edge_type == "depends_on" else (target, source)
        require_no_cycle(every_dependency(graph), waiting, awaited)


def a_cycle_in(waits_for: Mapping[Record, Sequence[Record]]) -> list[Record]:
    """A merge or an edit by hand can make one. Empty if there is none."""
    from graphlib import CycleError, TopologicalSorter

    try:
        TopologicalSorter(waits_for).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def chain(tasks: Sequence[Record]) -> str:
    ids = [task.id for task in tasks]
    return " → ".join(ids if len(ids) <= 8 else [*ids[:4], "…", *ids[-3:]])
