"""Counting the whole graph."""

import json
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import every_link
from kindex.graph.selection import Scope, Selection
from vault.dates import today
from vault.memo import remembered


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


def take_census(graph: Graph, scope: Scope) -> Census:
    """It resolves every link, so the result is kept beside the caches until a file changes."""
    fingerprints = [cache.fingerprint() for cache in graph.caches]
    if None in fingerprints:
        return _count(graph, scope)
    memo, key = f"{graph.caches[0].file}.census", [fingerprints, scope, today()]
    return Census(*remembered(memo, key, lambda: _count(graph, scope)))


def _count(graph: Graph, scope: Scope) -> Census:
    selection = Selection(scope=scope)
    covered = {cache for cache in graph.caches if selection.covers(cache.store)}
    edges: set[object] = set()
    session_edges: set[object] = set()
    unresolved: set[object] = set()
    connected: set[object] = set()
    for holder, edge, named in every_link(graph):
        near = holder[:2]
        if named is None:
            if holder.cache in covered:
                unresolved.add((edge.type, near, edge.target))
        elif named is not holder:
            far = named[:2]
            of_a_session = holder.type == "session" or named.type == "session"
            if not of_a_session:
                connected.update((near, far))
            if holder.cache in covered:
                ends = (far, near) if edge.incoming else (near, far)
                (session_edges if of_a_session else edges).add((edge.type, ends))
    orphan_paths = []
    for cache in graph.caches:
        condition, bindings = selection.condition(cache.store)
        live = cache.rows(f"SELECT number, path FROM nodes WHERE type != 'session' AND {condition}", *bindings)
        orphan_paths.append([path for number, path in live if cache in covered and (cache, number) not in connected])
    return Census(len(edges), len(session_edges), len(unresolved), orphan_paths)
