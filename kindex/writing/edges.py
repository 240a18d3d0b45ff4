"""Declaring and removing edges, on whichever side may hold them."""

from collections.abc import Callable

from kindex.cache.cache import Record
from kindex.graph.links import Link, held_by, link_name, resolve
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from vault.errors import KinError
from vault.node import Edge


def links_between(changes: Changeset, source: Record, target: Record) -> list[Link]:
    workspace = changes.workspace
    held = [link for end in (source, target) if end.store.kind != "derived" for link in held_by(workspace.graph, end)]
    if "derived" in (source.store.kind, target.store.kind):
        from kindex.derived.lookup import resolved

        held = [resolved(workspace, link) for link in held]
    return [link for link in held if (link.source, link.target) == (source, target)]


def declare(changes: Changeset, source: Record, target: Record, edge: Edge) -> None:
    """A shared file never names a private node, so such an edge is kept in the private one."""
    on_target = source.store.kind == "derived" or (source.store.shared and target.store.kind in ("vault", "local"))
    holder, named = (target, source) if on_target else (source, target)
    workspace = changes.workspace
    name = _address(workspace, holder, named) if named.store.kind == "derived" else link_name(workspace.graph, named)
    changes.open(holder).add_edge(edge._replace(target=name, incoming=on_target))


def _address(workspace: Workspace, holder: Record, derived: Record) -> str:
    from kindex.derived.lookup import address_for

    if holder.store.kind == "derived":
        raise KinError("Both are derived from code or commits, so no file could hold the link.", "Link a node to each.")
    return str(address_for(workspace, holder, derived))


def revise(changes: Changeset, link: Link, why: str, weight: float | None) -> None:
    changes.open(link.holder).revise_edge(_same_as(changes, link), link.edge._replace(why=why, weight=weight))


def remove(changes: Changeset, link: Link) -> None:
    changes.open(link.holder).remove_edges(_same_as(changes, link))


def _same_as(changes: Changeset, link: Link) -> Callable[[Edge], bool]:
    graph, holder = changes.workspace.graph, link.holder
    named = link.named if link.named and link.named.store.kind != "derived" else None
    return lambda edge: (
        (edge.type, edge.incoming) == (link.edge.type, link.edge.incoming)
        and resolve(graph, edge.target, holder.store, holder.path) == named
        and (named is not None or edge.target == link.edge.target)
    )
