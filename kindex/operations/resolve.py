"""kin resolve."""

import os
from collections.abc import Sequence
from typing import Annotated

from kindex.cache.cache import Cache
from kindex.merging.conflicts import Conflicted, conflicted_nodes
from kindex.merging.decisions import Choice, decide, stage
from kindex.merging.redo import Redo
from kindex.merging.snapshots import Snapshots
from kindex.merging.unfinished import Unfinished
from kindex.operations.declaration import Param, operation
from kindex.operations.finding import find
from kindex.operations.resolve_report import Resolution, described, other_files, render
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset, register_driver
from merge_driver.snapshots import is_snapshot
from vault.errors import KinError, UsageError
from vault.ignore import node_test
from vault.names import fold


@operation(render, "changes", quotes_nodes=True)
def resolve(
    workspace: Workspace,
    node_id: Annotated[str, Param("A conflicted node. It can be left out if there is just one.", "argument")] = "",
    *,
    ours: Annotated[bool, Param("Take our side. In a rebase, that is the branch you are rebasing onto.")] = False,
    theirs: Annotated[bool, Param("Take their side. In a rebase, that is your own commit.")] = False,
    fields: Annotated[Sequence[str], Param("Decide only these, such as title or content.", flag="field")] = (),
    keep: Annotated[bool, Param("Keep the file as it is, if one side deleted it or you merged it by hand.")] = False,
    delete: Annotated[bool, Param("Delete the node.")] = False,
    redo: Annotated[bool, Param("Merge it again from git's index, in place of your edits to the file.")] = False,
    all_nodes: Annotated[bool, Param("Take that side in every node that has two.", flag="all")] = False,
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
    if (fields or all_nodes) and not (ours or theirs):
        raise UsageError(f"{'--field' if fields else '--all'} needs --ours or --theirs.")
    if all_nodes and (node_id or fields):
        raise UsageError("--all takes no node and no field.")
    workspace.mentions_flaws = False
    settled = [] if dry_run else _redo(workspace, set())
    chosen: list[Conflicted] = []
    try:
        if is_snapshot(node_id):
            snapshots = _snapshots(workspace) if choice else None
            settled += snapshots.decide(os.path.basename(node_id), choice) if snapshots and choice else []
        elif all_nodes:
            chosen = [conflicted for conflicted in _conflicts(workspace) if conflicted.clashes]
        elif choice or node_id:
            chosen = _named(workspace, node_id, settled, is_to_delete=delete)
        if choice and chosen:
            settled += _redo_one(workspace, chosen[0]) if redo else _decide(workspace, chosen, choice, list(fields))
    except KinError:
        if settled:
            workspace.notify(f"Merging again settled {', '.join(map(workspace.display, settled[:10]))}.")
        raise
    if not dry_run and (snapshots := _snapshots(workspace)):
        settled += snapshots.settle_the_rest(nodes_changed=bool(settled))
    left = _conflicts(workspace)
    listed = [item for item in left if not node_id or any(item.texts.keys() & one.texts.keys() for one in chosen)]
    repository = workspace.project.repository
    if listed and repository and repository.is_rebasing:
        workspace.notify("In a rebase, ours is the branch that you are rebasing onto, and theirs is your own commit.")
    others = other_files(workspace, left)
    return {
        "settled": list(dict.fromkeys(settled)),
        "conflicts": [described(item) for item in listed],
        "other_files": others,
        "left": len(left) + len(others),
    }


def _merges(workspace: Workspace) -> list[tuple[Cache, Unfinished | None]]:
    merges = []
    for cache in workspace.graph.caches:
        store, repository = cache.store, cache.store.repository()
        if not store.read_only:
            merges.append(
                (cache, repository and Unfinished(repository, store.root, node_test(store), workspace.is_brief))
            )
    return merges


def _snapshots(workspace: Workspace) -> Snapshots | None:
    cache, repository = workspace.graph.caches[0], workspace.project.repository
    if cache.store != workspace.own_store or not repository:
        return None
    return Snapshots(cache, repository, workspace.config.project_name, workspace.is_brief)


def _conflicts(workspace: Workspace) -> list[Conflicted]:
    return [conflicted for cache, merge in _merges(workspace) for conflicted in conflicted_nodes(cache, merge)]


def _redo(workspace: Workspace, forced: set[str]) -> list[str]:
    settled: list[str] = []
    for cache, merge in _merges(workspace):
        if merge and merge.entries:
            own = {os.path.relpath(file, cache.store.root) for file in forced}
            settled += map(cache.store.file, Redo(workspace, cache, merge).run(own))
            if cache.store.shared:
                register_driver(workspace)
            workspace.refresh()
    return settled


def _redo_one(workspace: Workspace, conflicted: Conflicted) -> list[str]:
    files = [conflicted.store.file(path) for path in conflicted.texts]
    if not conflicted.merge or conflicted.path not in conflicted.merge.entries:
        hint = f"During a merge, `git checkout --merge {workspace.display(files[0])}` brings them back."
        raise KinError(f"git's index no longer has the two sides of '{conflicted.node.title}'.", hint)
    return _redo(workspace, set(files))


def _named(workspace: Workspace, name: str, settled: list[str], is_to_delete: bool) -> list[Conflicted]:
    """The one that is meant. None, if merging again has just left nothing to decide."""
    conflicts = _conflicts(workspace)
    if name:
        # Two files may have its id, markers may hide it, and its file may be gone. So the graph is asked last.
        file = os.path.realpath(name)
        conflicts_named = [
            item
            for item in conflicts
            if fold(name) in map(fold, (item.node.id, item.node.title)) or file in map(item.store.file, item.texts)
        ]
        record = None if conflicts_named else find(workspace, name, to_read=True)
        if record and record.file in settled and is_to_delete:
            merge = next(merge for cache, merge in _merges(workspace) if cache is record.cache)
            return [Conflicted(record.store, merge, {record.path: None}, record.node(), [])]
        if record and record.file in settled:
            return []
        conflicts = conflicts_named or [
            item for item in conflicts if record and record.file in map(item.store.file, item.texts)
        ]
    if len(conflicts) > 1:
        listed = "".join(f"\n  {workspace.display(item.store.file(item.path))}" for item in conflicts[:10])
        raise UsageError(f"{len(conflicts)} nodes have conflicts. Name one by its id or its file:", listed)
    if not conflicts and (name or is_to_delete or not settled):
        cause = f"'{name}' has no conflict that kin can settle." if name else "No node has a conflict."
        raise KinError(cause, "`kin resolve` lists what is left.")
    return conflicts


def _decide(workspace: Workspace, chosen: list[Conflicted], choice: Choice, fields: list[str]) -> list[str]:
    changes = Changeset(workspace, "resolve")
    done = [(conflicted, decide(changes, conflicted, choice, fields)) for conflicted in chosen]
    changes.commit()
    for conflicted, paths in done:
        stage(conflicted, paths)
    workspace.refresh()
    return [conflicted.store.file(path) for conflicted, paths in done for path in paths]
