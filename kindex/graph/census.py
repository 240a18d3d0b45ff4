"""Counting the whole graph."""

from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import every_link
from kindex.graph.selection import Scope, Selection


class Census(NamedTuple):
    edges: int
    # Sessions record work and not knowledge, so their links connect nothing.
    session_edges: int
    unresolved_edges: int
    orphans: list[Record]


def take_census(graph: Graph, scope: Scope) -> Census:
    selection = Selection(scope=scope)
    edges: set[tuple[str, object, object]] = set()
    session_edges: set[tuple[str, object, object]] = set()
    unresolved: set[tuple[str, object, object]] = set()
    connected: set[object] = set()
    for link in every_link(graph):
        holder, edge, named = link
        near = (holder.cache, holder.number)
        if named is None:
            if selection.covers(holder.store):
                unresolved.add((edge.type, near, edge.target))
            continue
        far = (named.cache, named.number)
        if near == far:
            continue
        of_a_session = "session" in (holder.type, named.type)
        if not of_a_session:
            connected.update((near, far))
        if selection.covers(holder.store):
            (session_edges if of_a_session else edges).add(
                (edge.type, far, near) if edge.incoming else (edge.type, near, far)
            )
    orphans = [
        record
        for record in graph.select(selection)
        if record.type != "session" and (record.cache, record.number) not in connected
    ]
    return Census(len(edges), len(session_edges), len(unresolved), orphans)
