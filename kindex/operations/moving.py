"""kin mv, rm and sync-links: a node's file, and the links that go by its name."""

import os
import posixpath
from typing import Annotated, TypedDict

from kindex.cache.cache import Record
from kindex.graph.links import distinct, every_link, link_name, naming, resolve
from kindex.operations.common import NodeName, Written, counted, render_written, written
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.work.task_claims import require_not_anothers
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from vault import markdown, recovery
from vault.errors import KinError
from vault.names import fold, portability_fault, stem, without_extension
from vault.store import is_inside


@operation(render_written, "changes")
def mv(
    workspace: Workspace,
    node_id: NodeName,
    destination: Annotated[
        str, Param("A new name, or a folder that ends in /, from the top of the node's store.", "argument")
    ],
) -> Written:
    """Rename or move a node's file, and rewrite the links to it."""
    record = find(workspace, node_id)
    graph, store = workspace.graph, record.store
    path = _destination(workspace, record, destination)
    if path == record.path:
        return written(record, "", [])
    for _, other in graph.named(fold(stem(path))):
        links = naming(graph, other) if other != record and other.store == store else []
        if any(fold(without_extension(link.edge.target)) == fold(stem(path)) for link in links):
            raise KinError(f"Links to '{other.title}' go by the name '{stem(path)}'.", "Choose another name.")
    changes = Changeset(workspace, "mv")
    moved = changes.move(record, store, path)
    kept_names = {fold(name) for name in (record.id, *moved.node.aliases, moved.node.title)} - {fold(stem(record.path))}

    def retarget(link: markdown.Link, holder: Record) -> str | None:
        named = resolve(graph, link.target, holder.store, holder.path)
        if not link.wiki and named and named.store == store and record in (holder, named):
            here, there = (path if end == record else end.path for end in (holder, named))
            return posixpath.relpath(there, posixpath.dirname(here) or ".")
        if not link.wiki and not named and holder == record and not link.target.startswith("/"):
            file = os.path.join(os.path.dirname(record.file), link.target)  # An image, or a file that is no node.
            return os.path.relpath(file, os.path.dirname(store.file(path))) if os.path.isfile(file) else None
        if link.wiki and named == record and fold(link.target) not in kept_names:
            return link_name(graph, record, path)
        return None

    for holder in dict.fromkeys([record, *(link.holder for link in naming(graph, record))]):
        # A shared file that happens to match a private note's name must not learn its new one.
        if not holder.store.read_only and (store.shared or not holder.store.shared):
            changes.open(holder).retarget_links(lambda link, holder=holder: retarget(link, holder))  # type: ignore[misc]
    changed = changes.commit()
    message = f"Moved {record.title} ({record.id}), and rewrote links in {counted(len(changed) - 2, 'other file')}"
    return written(record._replace(path=path), message, changed)


def _destination(workspace: Workspace, record: Record, typed: str) -> str:
    store = record.store
    from_here = os.path.abspath(os.path.expanduser(typed))
    file = from_here if is_inside(from_here, store.root) else os.path.normpath(store.file(os.path.expanduser(typed)))
    if not is_inside(file, store.root):
        raise KinError(
            f"{typed} is outside {workspace.display(store.root)}.", "`kin set-audience` moves a node between stores."
        )
    if typed.endswith("/") or os.path.isdir(file):
        file = os.path.join(file, posixpath.basename(record.path))
    extension = record.path[len(without_extension(record.path)) :]
    path = without_extension(os.path.relpath(file, store.root)) + extension
    if fault := portability_fault(path):
        raise KinError(f"'{path}' would break a checkout: {fault}.", "Choose another name.")
    if any(character in path for character in "[]#^"):
        raise KinError(f"No wiki link could name '{path}'.", "Leave out [, ], # and ^.")
    return path


class Removed(Written):
    still_linked_from: list[str]


@operation(render_written, "changes")
def rm(workspace: Workspace, node_id: NodeName) -> Removed:
    """Delete a node's file. To keep it as history, supersede it or let it expire instead."""
    record = find(workspace, node_id)
    require_not_anothers(workspace, record)
    holders = list(dict.fromkeys(link.holder for link in distinct(naming(workspace.graph, record))))
    changes = Changeset(workspace, "rm")
    changes.delete(record)
    folder = workspace.display(workspace.data_path("recovery"))
    message = f"Deleted {record.title} ({record.id}). A copy stays in {folder} for {recovery.KEEP_DAYS} days."
    if holders:
        named = ", ".join(f"{holder.title} ({holder.id})" for holder in holders[:5])
        workspace.notify(f"It is still linked from {counted(len(holders), 'node')}: {named}.")
    return {**written(record, message, changes.commit()), "still_linked_from": [holder.id for holder in holders]}


class Synced(TypedDict):
    updated: int
    changed: list[str]
    dry_run: bool


def _render_synced(result: Synced, show_path: ShowPath) -> str:
    if not result["changed"]:
        return "Every link names its file."
    heading = f"{'Would update' if result['dry_run'] else 'Updated'} the links in {counted(result['updated'], 'node')}."
    return "\n".join([heading, *(f"  {show_path(file)}" for file in result["changed"])])


@operation(_render_synced, "changes")
def sync_links(
    workspace: Workspace, *, dry_run: Annotated[bool, Param("Say what would change, and write nothing.")] = False
) -> Synced:
    """Update the links that name a file which was since renamed by hand.

    kin follows such a link by its id, but Obsidian and other editors do not. Unresolved links are kept.
    """
    graph = workspace.graph
    renames: dict[Record, dict[str, str]] = {}
    for holder, edge, named in every_link(graph):
        if not named or holder.store.read_only or (holder.store.shared and not named.store.shared):
            continue
        name = fold(stem(edge.target))
        if name != fold(stem(named.path)) and name.endswith(f"-{fold(named.id)}"):
            renames.setdefault(holder, {})[edge.target] = link_name(graph, named)
    changes = Changeset(workspace, "sync-links")
    for holder, names in renames.items():
        changes.open(holder).retarget_links(lambda link, names=names: names.get(link.target) if link.wiki else None)  # type: ignore[misc]
    changed = changes.check() if dry_run else changes.commit()
    return {"updated": len(changed), "changed": changed, "dry_run": dry_run}
