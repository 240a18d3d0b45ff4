"""kin resolve."""

import os
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, TypedDict

from kindex.cache.cache import Cache
from kindex.merging.conflicts import EXISTENCE, FILE_NAME, Clash, Conflicted, Side, conflicted_nodes
from kindex.merging.redo import Redo
from kindex.merging.snapshots import settle_snapshot, unmerged_snapshots
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset, register_driver
from merge_driver.snapshots import CODE_MAP
from vault import git_index
from vault.errors import KinError, UsageError
from vault.git import Repository
from vault.names import fold
from vault.node import Value, one_line
from vault.store import NODES_FOLDER

Choice = Literal["ours", "theirs", "keep", "delete", "redo"]


class OpenField(TypedDict):
    field: str
    ours: Value
    theirs: Value


class OpenConflict(TypedDict):
    id: str
    type: str
    title: str
    file: str
    # Empty if only git still takes the file for unmerged.
    fields: list[OpenField]


class Resolution(TypedDict):
    # The files that are now merged and staged, or deleted.
    settled: list[str]
    conflicts: list[OpenConflict]
    # Generated files that are still unmerged.
    snapshots: list[str]


def _render(result: Resolution, show_path: ShowPath) -> str:
    lines = [f"{'Settled' if os.path.exists(file) else 'Deleted'} {show_path(file)}" for file in result["settled"]]
    for conflict in result["conflicts"]:
        lines += [
            "",
            f"[{conflict['type']}] {conflict['title']} ({conflict['id']})",
            f"  {show_path(conflict['file'])}",
        ]
        for clash in conflict["fields"]:
            ours, theirs = (one_line(clash[side], 400) or "(nothing)" for side in ("ours", "theirs"))
            lines += [f"  {clash['field']}", f"    ours:   {ours}", f"    theirs: {theirs}"]
        lines.append(f"  kin resolve {conflict['id']} {_ways_out(conflict)}")
    for file in result["snapshots"]:
        way = f"kin resolve {CODE_MAP} --ours or --theirs" if file.endswith(CODE_MAP) else "It follows the nodes."
        lines += ["", f"{show_path(file)} is generated, and is not merged yet.", f"  {way}"]
    left = len(result["conflicts"]) + len(result["snapshots"])
    return "\n".join([*lines, "", f"{counted(left, 'conflict')} left." if left else "No conflicts."]).strip()


def _ways_out(conflict: OpenConflict) -> str:
    fields = [clash["field"] for clash in conflict["fields"]]
    if not fields:
        return "--keep takes the file as it is now, and --redo merges both sides again"
    return "--keep or --delete" if EXISTENCE in fields else "--ours or --theirs" + " [--field NAME]" * (len(fields) > 1)


@operation(_render, "changes", quotes_nodes=True)
def resolve(
    workspace: Workspace,
    node_id: Annotated[str, Param("A conflicted node. It can be left out if there is just one.", "argument")] = "",
    *,
    ours: Annotated[bool, Param("Take our side. In a rebase, that is the branch you are rebasing onto.")] = False,
    theirs: Annotated[bool, Param("Take their side. In a rebase, that is your own commit.")] = False,
    fields: Annotated[Sequence[str], Param("Decide only these, such as title or content:2.", flag="field")] = (),
    keep: Annotated[bool, Param("Keep the file as it is, if one side deleted it or you merged it by hand.")] = False,
    delete: Annotated[bool, Param("Delete the node.")] = False,
    redo: Annotated[bool, Param("Merge it again from git's index, in place of your edits to the file.")] = False,
    dry_run: Annotated[bool, Param("Only list the conflicts as they stand.")] = False,
) -> Resolution:
    """List merge conflicts in nodes, or settle one field by field.

    Files that git merged without the driver, and that you have not edited since, are first merged
    again. What is settled is staged.
    """
    flags: dict[Choice, bool] = {"ours": ours, "theirs": theirs, "keep": keep, "delete": delete, "redo": redo}
    choice = next((name for name, is_set in flags.items() if is_set), None)
    if sum(flags.values()) + dry_run > 1:
        raise UsageError("Give only one of --ours, --theirs, --keep, --delete, --redo and --dry-run.")
    if fields and not (ours or theirs):
        raise UsageError("--field needs --ours or --theirs.")
    workspace.mentions_flaws = False
    side: Side | None = "ours" if ours else "theirs" if theirs else None
    names_code_map = node_id.endswith(CODE_MAP)
    settled = [] if dry_run else _redo(workspace, set())
    if choice and not names_code_map and (conflicted := _named(workspace, node_id, bool(settled))):
        if redo:
            settled += _redo(workspace, {conflicted.store.file(path) for path in conflicted.paths})
        else:
            settled += _decide(workspace, conflicted, choice, side, list(fields))
    snapshots = []
    for cache, repository in _in_git(workspace):
        for file in unmerged_snapshots(cache, repository):
            if not dry_run and settle_snapshot(workspace, cache, repository, file, side if names_code_map else None):
                settled.append(file)
            else:
                snapshots.append(file)
    left = _conflicts(workspace)
    if node_id and not choice and not names_code_map:
        left = list(filter(None, [_named(workspace, node_id, bool(settled))]))
    _mention_the_rest(workspace, bool(left))
    return {"settled": settled, "conflicts": [_described(item) for item in left], "snapshots": snapshots}


def _in_git(workspace: Workspace) -> Iterator[tuple[Cache, Repository]]:
    for cache in workspace.graph.caches:
        if not cache.store.read_only and (repository := cache.store.repository()):
            yield cache, repository


def _redo(workspace: Workspace, forced: set[str]) -> list[str]:
    settled: list[str] = []
    for cache, repository in list(_in_git(workspace)):
        if cache.unmerged:
            own = {os.path.relpath(file, cache.store.root) for file in forced}
            settled += map(cache.store.file, Redo(workspace, cache, repository).run(own))
            if cache.store.shared:
                register_driver(workspace)
    workspace.refresh()
    return settled


def _conflicts(workspace: Workspace) -> list[Conflicted]:
    found = []
    for cache in workspace.graph.caches:
        repository = cache.store.repository()
        folder = repository.way_to(cache.store.root) if repository else ""
        entries = git_index.unmerged(repository, folder) if repository and cache.unmerged else {}
        if not cache.store.read_only:
            found += conflicted_nodes(cache, {path.removeprefix(folder): entry for path, entry in entries.items()})
    return found


def _named(workspace: Workspace, name: str, some_are_settled: bool) -> Conflicted | None:
    """None if merging again has just left nothing to decide."""
    conflicts = _conflicts(workspace)
    if name:
        # Two files may have its id, and markers may hide it, so the graph is asked last.
        conflicts = [item for item in conflicts if fold(name) in map(fold, (item.node.id, item.node.title))] or [
            item
            for record in [find(workspace, name, to_read=True)]
            for item in conflicts
            if item.store == record.store and record.path in item.paths
        ]
    if len(conflicts) > 1:
        listed = "".join(f"\n  {workspace.display(item.store.file(item.paths[0]))}" for item in conflicts[:10])
        raise UsageError(f"{len(conflicts)} nodes have conflicts. Name one by its id or its file:", listed)
    if not conflicts and not some_are_settled:
        raise KinError(f"'{name}' has no conflict." if name else "No node has a conflict.", "`kin resolve` lists them.")
    return conflicts[0] if conflicts else None


def _decide(
    workspace: Workspace, conflicted: Conflicted, choice: Choice, side: Side | None, fields: list[str]
) -> list[str]:
    """Returns the files that are now settled."""
    store, paths = conflicted.store, conflicted.paths
    if choice == "keep" and any(clash.fields != [EXISTENCE] for clash in conflicted.clashes):
        raise KinError(f"'{conflicted.node.title}' still has two sides.", "Use --ours or --theirs, or edit the file.")
    if side and not conflicted.clashes:
        raise KinError(f"'{conflicted.node.title}' has no markers to choose from.", "Use --keep, or --redo first.")
    chosen = _chosen(conflicted, fields)
    is_done = len(chosen) == len(conflicted.clashes)
    text = conflicted.decided(chosen, side) if side else conflicted.text
    kept = [] if choice == "delete" else paths
    for clash in chosen if side else []:
        wanted = clash.ours if side == "ours" else clash.theirs
        if clash.start < 0 and not is_done:
            raise KinError(f"Decide '{clash.fields[0]}' last.", "Settle the other fields first.")
        if clash.start < 0:
            kept = [str(wanted)] if clash.fields == [FILE_NAME] else [] if wanted == "deleted" else paths
    changes = Changeset(workspace, "resolve")
    for path in paths:
        changes.put(store, path, text if path in kept else None)
    changes.commit()
    if not is_done:
        return []
    if repository := store.repository():
        folder = repository.way_to(store.root)
        stages = git_index.unmerged(repository, folder)
        # The old name of a renamed file is an entry too, with no side to decide.
        leftovers = [path for path, entry in stages.items() if list(entry) == [git_index.BASE]]
        git_index.mark_settled(repository, leftovers + [folder + path for path in paths if folder + path in stages])
    workspace.refresh()
    return [store.file(path) for path in paths]


def _chosen(conflicted: Conflicted, fields: list[str]) -> list[Clash]:
    def names(clash: Clash) -> set[str]:
        return {name.lower() for field in clash.fields for name in (field, field.partition(":")[0])}

    wanted = {"content" if field.lower() == "body" else field.lower() for field in fields}
    chosen = [clash for clash in conflicted.clashes if not wanted or wanted & names(clash)]
    if unknown := wanted.difference(*map(names, chosen)):
        known = ", ".join(field for clash in conflicted.clashes for field in clash.fields)
        raise KinError(f"'{min(unknown)}' does not clash in '{conflicted.node.title}'.", f"These do: {known}.")
    for clash in chosen if wanted else []:
        if any(not wanted & {field.lower(), field.partition(":")[0]} for field in clash.fields):
            together = ",".join(clash.fields)
            raise KinError(f"One pair of markers holds {together}.", f"Use --field {together}, or --redo to part them.")
    return chosen


def _described(conflicted: Conflicted) -> OpenConflict:
    node = conflicted.node
    return {
        "id": node.id,
        "type": node.type,
        "title": node.title,
        "file": conflicted.store.file(conflicted.paths[0]),
        "fields": [
            {"field": ",".join(clash.fields), "ours": clash.ours, "theirs": clash.theirs}
            for clash in conflicted.clashes
        ],
    }


def _mention_the_rest(workspace: Workspace, has_conflicts: bool) -> None:
    for cache in workspace.graph.caches:
        for path, problem in cache.problems("code = 'unreadable'"):
            if path in cache.unmerged:
                workspace.notify(f"{workspace.display(cache.store.file(path))} is unmerged too. {problem.message}")
    if not (repository := workspace.project.repository):
        return
    if has_conflicts and any(os.path.isdir(f"{repository.git_dir}/rebase-{kind}") for kind in ("merge", "apply")):
        workspace.notify("In a rebase, ours is the branch that you are rebasing onto, and theirs is your own commit.")
    own = tuple(store.prefix for store in workspace.stores if store.shared and not store.read_only)
    for path in git_index.unmerged(repository, ""):
        if f"/{NODES_FOLDER}/" in f"/{path}" and not path.startswith(own):
            folder = workspace.display(os.path.join(repository.root, path.partition(NODES_FOLDER)[0]).rstrip("/"))
            workspace.notify(f"The nodes of {folder} have conflicts too: run `kin resolve --project-path {folder}`.")
