"""Finishing the merge of the generated files beside a repository's nodes."""

import os

from kindex.cache.cache import Cache
from kindex.graph.snapshot import snapshot_file, snapshot_text
from kindex.merging.conflicts import Side
from kindex.workspace import Workspace
from merge_driver.program import merge_versions
from merge_driver.snapshots import CODE_MAP
from vault import files, git_index
from vault.conflicts import find_conflicts, resolved
from vault.git import Repository
from vault.git_index import BASE, OURS, THEIRS
from vault.objects import open_objects


def unmerged_snapshots(cache: Cache, repository: Repository) -> list[str]:
    index = snapshot_file(cache.store)
    candidates = (index, os.path.join(os.path.dirname(index), CODE_MAP)) if cache.store.shared else ()
    return [file for file in candidates if git_index.unmerged(repository, os.path.relpath(file, repository.root))]


def settle_snapshot(workspace: Workspace, cache: Cache, repository: Repository, file: str, side: Side | None) -> bool:
    """The index is written anew, once no node is in doubt. `side` wins what still clashes in the code map."""
    path = os.path.relpath(file, repository.root)
    stages = git_index.unmerged(repository, path)[path]
    if OURS not in stages or THEIRS not in stages:
        return False  # One side deleted it, and whether to have it at all is the team's choice.
    if file == snapshot_file(cache.store):
        if cache.problems("code = 'conflict'", 1):
            return False
        text = snapshot_text(cache, workspace.config.project_name)
    else:
        blobs = open_objects(repository, briefly=workspace.is_brief).blobs([stages[stage] for stage in sorted(stages)])
        text = merge_versions([b""] * (BASE not in stages) + blobs, path).text
        if side:
            text = resolved(text, lambda found: found.ours if side == "ours" else found.theirs)
        if any(find_conflicts(text)):
            return False
    files.replace(files.require_real(file), text.encode(errors="surrogateescape"))
    git_index.mark_settled(repository, [path])
    return True
