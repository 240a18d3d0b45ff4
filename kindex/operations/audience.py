"""kin set-audience."""

import os
import posixpath
import re
from typing import Annotated

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.graph.links import held_by, link_name, naming
from kindex.operations.common import NodeName, Written, render_written, written
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.state import leases
from kindex.workspace import Workspace
from kindex.writing import edges, referents
from kindex.writing.changeset import Changeset
from kindex.writing.new_node import choose_audience
from vault import files
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.git import git_paths, git_text, run_git
from vault.names import file_name, fold, portability_fault, stem
from vault.schema import Audience
from vault.store import Store, is_inside


class AudienceSet(Written):
    audience: str
    # Where a node that went private can still be read of: `file:line` in shared nodes, and commits.
    mentions: list[str]
    commits: list[str]


def _render(result: AudienceSet, show_path: ShowPath) -> str:
    lines = [render_written(result, show_path)]
    if result["mentions"]:
        lines += [
            "Shared nodes still mention it. Edit these by hand:",
            *(f"  {show_path(place)}" for place in result["mentions"]),
        ]
    if result["commits"]:
        lines += [
            "These commits still hold it, for anyone who has them:",
            *(f"  {commit}" for commit in result["commits"]),
        ]
    return "\n".join(lines)


@operation(_render, "changes")
def set_audience(
    workspace: Workspace, node_id: NodeName, audience: Annotated[Audience, Param("Who may see it.", "argument")]
) -> AudienceSet:
    """Share a node through the repository, or make it private again. Its file moves."""
    record = find(workspace, node_id)
    changes = Changeset(workspace, "set-audience")
    changes.open(record).require_sound()
    if record.type == "session" and audience != "private":
        raise KinError(
            f"'{record.title}' is a session, and those are never shared.", "Add what it taught as a new node."
        )
    going_private = record.store.shared and audience == "private"
    mentions: list[str] = []
    if going_private:
        editor = _move(changes, record, workspace.home_for(audience))
        _withdraw(changes, record, editor)
        mentions = _mentions(changes, record)
    elif not record.store.shared and choose_audience(workspace, audience) != "private" and workspace.opted_in:
        editor = _move(changes, record, workspace.home_for(audience))
        _share(changes, record, editor)
    else:
        editor = changes.open(record)
    if audience != editor.node.audience:
        editor.set("audience", "" if audience == editor.store.default_audience else audience)
    elif editor.store != record.store and audience == editor.store.default_audience:
        editor.set("audience", "")
    repository = workspace.project.repository if going_private else None
    unstaged = git_paths(repository.root, "diff", "--name-only", "-z", "--", record.store.prefix) if repository else []
    result = written(record, f"{record.title} ({record.id}) is now {audience}.", changes.commit())
    _carry_lock(workspace, record, editor.store)
    if repository:
        _clear_from_index(workspace, repository.root, record, result["changed"], unstaged)
    return {
        **result,
        "file": editor.store.file(editor.path),
        "audience": audience,
        "mentions": mentions,
        "commits": _commits(repository.root, record) if repository else [],
    }


def _carry_lock(workspace: Workspace, record: Record, store: Store) -> None:
    """A lock is filed under its node's repository, so it would be lost in the move."""
    old, new = workspace.repository_key(record.store), workspace.repository_key(store)
    if old != new and (lock := leases.in_force(workspace.state, "locks", old).get(record.id)):
        leases.take(workspace.state, "locks", new, record.id, lock)
        leases.release(workspace.state, "locks", old, record.id)


def _move(changes: Changeset, record: Record, store: Store) -> NodeEditor:
    editor = changes.open(record)
    for twin in changes.workspace.graph.called(fold(record.id), BY_ID):
        if twin != record:
            raise KinError(f"The id {record.id} is also in {twin.file}.", "Give one of them a new id first.")
    if record.path.lower().endswith(".yaml"):  # A vault holds only Markdown.
        editor.convert_to_markdown()
    folder, name = store.new_nodes_folder, posixpath.basename(editor.path)
    if portability_fault(name) or os.path.lexists(store.file(folder + name)):
        # Under another file name it needs its title written down, as links may go by that.
        editor.set("title", record.title)
        name = file_name(record.title, record.id)
    return changes.move(record, store, folder + name)


def _withdraw(changes: Changeset, record: Record, editor: NodeEditor) -> None:
    """Take the edges that point at the node out of shared files, and keep them in its own."""
    graph = changes.workspace.graph
    for link in naming(graph, record):
        if link.holder.store.shared and link.edge.declared and not link.holder.store.read_only:
            edges.remove(changes, link)
            editor.add_edge(link.edge._replace(target=link_name(graph, link.holder), incoming=not link.edge.incoming))
    if "project" not in editor.node.fields:
        editor.set("project", changes.workspace.project.key)


def _share(changes: Changeset, record: Record, editor: NodeEditor) -> None:
    """Its edges with private nodes stay private, and those from shared nodes go back to their sources."""
    graph = changes.workspace.graph
    for link in held_by(graph, record):
        if (
            link.named
            and link.named != record
            and not link.named.store.read_only
            and link.edge.declared
            and (link.edge.incoming or not link.named.store.shared)
        ):
            edges.remove(changes, link)
            name = link_name(graph, record, editor.path)
            changes.open(link.named).add_edge(link.edge._replace(target=name, incoming=not link.edge.incoming))
    referents.share(editor, record)
    if record.project.startswith(("/", "~")):
        editor.set("project", "")


def _mentions(changes: Changeset, record: Record) -> list[str]:
    """The lines of shared nodes that will still hold the node's id, title, file name or an alias."""
    names = (record.id, record.title, stem(record.path), *record.node().aliases)
    pattern = re.compile("|".join(rf"(?<!\w){re.escape(fold(name))}(?!\w)" for name in names))
    places = []
    for cache in changes.workspace.graph.caches:
        for other in cache.records("ORDER BY path") if cache.store.shared else []:
            if other != record:
                text = changes.text_of(other) or (files.read_bytes(other.file) or b"").decode(errors="replace")
                if pattern.search(fold(text)):
                    lines = enumerate(text.split("\n"), 1)
                    places += [f"{other.file}:{number}" for number, line in lines if pattern.search(fold(line))]
    return places


def _clear_from_index(workspace: Workspace, root: str, record: Record, changed: list[str], unstaged: list[str]) -> None:
    """The next commit must hold neither the node nor the edges to it. Nothing else of the user's gets staged."""
    own = record.store.prefix + record.path
    others = {os.path.relpath(file, root) for file in changed if is_inside(file, record.store.root)} - {own}
    for command, paths in (
        (("update-index", "--force-remove"), {own}),
        (
            ("add", "--update"),
            (others & set(git_paths(root, "ls-files", "-z", "--", record.store.prefix))) - set(unstaged),
        ),
        (("reset", "--quiet"), others & set(unstaged)),
    ):
        if paths and run_git(root, *command, "--", *paths, check=False).returncode:
            workspace.notify(
                f"git's index could not be changed. Run `git add {record.store.prefix}` before you commit."
            )


def _commits(root: str, record: Record) -> list[str]:
    log = ("log", "--all", "--format=%h %s")
    by_path = git_text(root, *log, "--", record.store.prefix + record.path)
    by_id = git_text(root, *log, f"-S{record.id}", "--", record.store.prefix)
    return list(dict.fromkeys([*by_path.splitlines(), *by_id.splitlines()]))
