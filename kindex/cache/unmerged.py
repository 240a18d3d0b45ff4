"""Which of a store's files git has not finished merging."""

import os
import time

from vault import git_index
from vault.errors import KinError
from vault.git import Repository
from vault.memo import remembered
from vault.node import Problem
from vault.scan import stamp_of
from vault.store import Store

UNMERGED = Problem(1, "error", "conflict", "git has not finished merging this file. `kin resolve` shows why.")


def index_stamp(repository: Repository) -> int | None:
    """Changes whenever git's index does. Raises OSError if there is none."""
    return stamp_of(os.stat(os.path.join(repository.git_dir, "index")), time.time_ns())


def unmerged_paths(store: Store, cache_file: str | None) -> list[str]:
    """Every read asks, so git's answer is kept for as long as its index stays the same."""
    if not (repository := store.repository()):
        return []

    def ask() -> list[str]:
        folder = repository.way_to(store.root)
        return [path.removeprefix(folder) for path in git_index.unmerged(repository, folder)]

    try:
        stamp = index_stamp(repository)
        paths: list[str] = remembered(f"{cache_file}.unmerged", stamp, ask) if stamp and cache_file else ask()
    except OSError, KinError:
        return []  # There is no index yet, or no git to have begun a merge.
    return paths
