"""The tasks that bear on a node, a place in the project, or a topic."""

from collections.abc import Sequence

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import around, held_by
from kindex.graph.places import naming_file
from kindex.graph.selection import Selection
from kindex.search.ranking import rank
from kindex.work.tasks import Task

_BEST_HITS = 8
_MOST_SEEDS = 50


def seeds_for(graph: Graph, selection: Selection, words: str, path: str | None) -> list[Record]:
    """The nodes that name `path`, and those that fit the words best. Tasks have a quota of their own."""
    seeds = [record for record, _, _ in naming_file(graph, selection, path)] if path is not None else []
    seeds = sorted(seeds, key=lambda record: record.type != "task")[:_MOST_SEEDS]
    for among in (selection._replace(types=["task"]), selection) if words else ():
        seeds += [hit.record for hit in rank(graph, words, among, _BEST_HITS)[:_BEST_HITS]]
    return list(dict.fromkeys(seeds))


def near(graph: Graph, tasks: Sequence[Task], seeds: Sequence[Record]) -> list[tuple[Task, int | None]]:
    """Those up to two links from a seed, with that distance and the nearest first. Global ones follow, without one."""
    distances = dict.fromkeys(seeds, 0)
    for seed in seeds:
        outgoing, incoming = around(graph, seed)
        for link in outgoing + incoming:
            if link.named:
                distances.setdefault(link.named if link.holder == seed else link.holder, 1)
    # The second link is sought from the tasks' side, since a neighbour may be a hub with thousands.
    neighbours = set(distances)
    for task in tasks if seeds else ():
        for link in held_by(graph, task.record):
            if link.named in neighbours:
                distances.setdefault(task.record, 2)
            elif link.named and task.record in neighbours:
                distances.setdefault(link.named, 2)
    found = sorted((task for task in tasks if task.record in distances), key=lambda task: distances[task.record])
    found += [task for task in tasks if task.scope == "global" and task.record not in distances]
    return [(task, distances.get(task.record)) for task in found]
