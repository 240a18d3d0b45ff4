"""Declaring and removing edges, on whichever side may hold them."""

from collections.abc import Callable

from kindex.cache.cache import Record
from kindex.graph.links import Link, held_by, link_name, resolve
from kindex.writing.changeset import Changeset
from vault.node import Edge


def links_between(changes: Changeset, source: Record, target: Record) -> list[Link]:
    graph = changes.workspace.graph
    held = held_by(graph, source) + held_by(graph, target)
    return [link for link in held if (link.source, link.target) == (source, target)]


def declare(changes: Changeset, source: Record, target: Record, edge: Edge) -> None:
    """A shared file never names a private node, so such an edge is kept in the private one."""
    on_target = source.store.shared and not target.store.shared
    holder, named = (target, source) if on_target else (source, target)
    name = link_name(changes.workspace.graph, named)
    changes.open(holder).add_edge(edge._replace(target=name, incoming=on_target))


def revise(changes: Changeset, link: Link, why: str, weight: float | None) -> None:
    changes.open(link.holder).revise_edge(_same_as(changes, link), link.edge._replace(why=why, weight=weight))


def remove(changes: Changeset, link: Link) -> None:
    changes.open(link.holder).remove_edges(_same_as(changes, link))


def _same_as(changes: Changeset, link: Link) -> Callable[[Edge], bool]:
    graph, holder = changes.workspace.graph, link.holder
    return lambda edge: (
        (edge.type, edge.incoming) == (link.edge.type, link.edge.incoming)
        and resolve(graph, edge.target, holder.store, holder.path) == link.named
        and (link.named is not None or edge.target == link.edge.target)
    )
