"""Git's index, as the git program tells it: pygit2 reads neither a sparse nor a split one."""

import os
from collections.abc import Iterable, Mapping

from vault.git import Repository, git_paths, run_git

BASE, OURS, THEIRS = 1, 2, 3
# A path's blob at each stage of an unfinished merge.
Stages = dict[int, str]


def unmerged(repository: Repository, folder: str) -> dict[str, Stages]:
    found: dict[str, Stages] = {}
    for entry in git_paths(repository.root, "ls-files", "--unmerged", "-z", "--", folder or "."):
        about, _, path = entry.partition("\t")
        _, blob, stage = about.split()
        found.setdefault(path, {})[int(stage)] = blob
    return found


def uncommitted(repository: Repository, folder: str) -> set[str]:
    """The paths that may differ from the last commit: staged, edited, deleted or untracked."""
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    return {entry[3:] for entry in git_paths(repository.root, *status, "--", folder or ".")}


def untracked(repository: Repository, folder: str, *, only_ignored: bool) -> set[str]:
    listing = ("ls-files", "-z", "--others", *("--ignored", "--exclude-standard") * only_ignored)
    return set(git_paths(repository.root, *listing, "--", folder or ".", index=repository.index_in_use))


def mark_settled(repository: Repository, paths: Iterable[str]) -> None:
    """Stage each path as it is in the work tree, present or not."""
    if request := b"".join(os.fsencode(path) + b"\0" for path in paths):
        run_git(repository.root, "update-index", "--add", "--remove", "-z", "--stdin", given=request)


def mark_unmerged(repository: Repository, entries: Mapping[str, Stages]) -> None:
    lines = []
    for path, stages in entries.items():
        lines.append(f"0 {'0' * len(min(stages.values()))}\t{path}")
        lines += [f"100644 {blob} {stage}\t{path}" for stage, blob in stages.items()]
    if lines:
        run_git(repository.root, "update-index", "-z", "--index-info", given=os.fsencode("\0".join([*lines, ""])))
