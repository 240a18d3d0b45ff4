"""Work on the whole graph: resolving every link once, and counting."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from kindex import __version__
from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import every_link
from kindex.graph.selection import Scope, Selection
from vault.addresses import address_in
from vault.dates import today
from vault.memo import remembered


class Wiring(NamedTuple):
    """Every link between two nodes. A node is known by its position: see `in_order`."""

    # Source, target, type, weight, and the index of the cache that holds it. Sorted.
    links: list[tuple[int, int, str, float, int]]
    # How many links of each cache name no node.
    unresolved: list[int]


# A graph holds for one operation, which may ask twice while no memo can be kept.
_WIRINGS: WeakKeyDictionary[Graph, Wiring] = WeakKeyDictionary()


class Census(NamedTuple):
    edges: int
    # Sessions record work and not knowledge, so their links connect nothing.
    session_edges: int
    unresolved_edges: int
    # The paths of each cache's orphans.
    orphan_paths: list[list[str]]

    def orphans(self, graph: Graph) -> list[Record]:
        clause = "WHERE path IN (SELECT value FROM json_each(?)) ORDER BY modified DESC, path"
        pairs = zip(graph.caches, self.orphan_paths, strict=True)
        return [record for cache, paths in pairs for record in cache.records(clause, [json.dumps(paths)])]


def until_a_change(graph: Graph, name: str, key: str, compute: Callable[[], Any]) -> Any:
    """A result that is kept beside the caches until a file changes or a node may have expired."""
    fingerprints = [cache.fingerprint() for cache in graph.caches]
    if None in fingerprints:
        return compute()
    return remembered(f"{graph.caches[0].file}.{name}", [fingerprints, key, today(), __version__], compute)


def in_order(graph: Graph, columns: str, selection: Selection | None = None) -> list[Any]:
    """A row for each node, which starts with its cache's index and whether it is selected and no session.

    A row's position depends on the files alone. A node's number also depends on when it was indexed.
    """
    rows = []
    for index, cache in enumerate(graph.caches):
        is_covered = selection and selection.covers(cache.store)
        condition, bindings = selection.condition(cache.store) if selection and is_covered else ("0", [])
        query = f"SELECT {index}, type != 'session' AND {condition}, {columns} FROM nodes ORDER BY path"
        rows += cache.rows(query, *bindings)
    return rows


def wiring(graph: Graph) -> Wiring:
    if graph not in _WIRINGS:
        _WIRINGS[graph] = Wiring(*until_a_change(graph, "wiring", "", lambda: _resolve(graph)))
    return _WIRINGS[graph]


def _resolve(graph: Graph) -> Wiring:
    indexes = {cache: index for index, cache in enumerate(graph.caches)}
    positions = {(graph.caches[row[0]], row[2]): at for at, row in enumerate(in_order(graph, "number"))}
    links = set()
    unresolved: list[set[object]] = [set() for _ in graph.caches]
    for link in every_link(graph):
        holder, edge, named = link
        if named is None and address_in(edge.target):
            continue
        if named is None:
            unresolved[indexes[holder.cache]].add((edge.type, holder.number, edge.target))
        elif named is not holder:
            near, far = positions[holder[:2]], positions[named[:2]]
            source, target = (far, near) if edge.incoming else (near, far)
            links.add((source, target, edge.type, link.weight, indexes[holder.cache]))
    return Wiring(sorted(links), [len(targets) for targets in unresolved])


def take_census(graph: Graph, scope: Scope) -> Census:
    return Census(*until_a_change(graph, "census", scope, lambda: _count(graph, scope)))


def _count(graph: Graph, scope: Scope) -> Census:
    wired = wiring(graph)
    selection = Selection(scope=scope)
    covered = [selection.covers(cache.store) for cache in graph.caches]
    nodes = in_order(graph, "path, type = 'session'", selection)
    sessions = {position for position, (*_, is_session) in enumerate(nodes) if is_session}
    edges: set[object] = set()
    session_edges: set[object] = set()
    connected: set[int] = set()
    for source, target, edge_type, _, holder in wired.links:
        of_a_session = source in sessions or target in sessions
        if not of_a_session:
            connected.update((source, target))
        if covered[holder]:
            (session_edges if of_a_session else edges).add((source, target, edge_type))
    orphan_paths: list[list[str]] = [[] for _ in graph.caches]
    for position, (index, is_selected, path, _) in enumerate(nodes):
        if is_selected and position not in connected:
            orphan_paths[index].append(path)
    unresolved = sum(count for count, is_covered in zip(wired.unresolved, covered, strict=True) if is_covered)
    return Census(len(edges), len(session_edges), unresolved, orphan_paths)
