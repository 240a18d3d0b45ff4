"""A task that was finished in one worktree, or on one branch, is still open in the files of the others.

Local state remembers it. The memory counts only while a worktree or a branch still holds the finished
file, so work that is thrown away frees its task by itself.
"""

import contextlib
import os
import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.state.state import State
from kindex.workspace import Workspace
from vault import files
from vault.git import Repository, git_text

_KEPT_SECONDS = 90 * 86_400
# The line that kin wrote. Parsing the header would take longer than a whole briefing.
_FINISHED = rb"(?im)^\W?status\W*(done|cancelled)\b"


class Ending(NamedTuple):
    status: str
    agent: str
    at: float
    worktree: str
    branch: str
    # From the top of the worktree.
    path: str

    @property
    def place(self) -> str:
        return f"on {self.branch}" if self.branch else f"in {os.path.basename(self.worktree)}"


def remember(workspace: Workspace, task: Record, status: str) -> None:
    """A private task needs nothing: all worktrees read its one file."""
    if task.store.shared and (repository := workspace.project.repository):
        from vault.commits import branch_of

        branch = branch_of(repository).removeprefix("refs/heads/")
        ending = Ending(status, workspace.agent, time.time(), repository.root, branch, task.store.prefix + task.path)
        query = "REPLACE INTO finished_tasks VALUES(?, ?, ?, ?, ?, ?, ?, ?)"
        workspace.state.rows(query, workspace.project.key, task.id, *ending)


def forget(workspace: Workspace, task: Record) -> None:
    query = "DELETE FROM finished_tasks WHERE repository = ? AND node = ?"
    workspace.state.rows(query, workspace.repository_key(task.store), task.id)


def forget_old(state: State) -> None:
    state.rows("DELETE FROM finished_tasks WHERE at < ?", time.time() - _KEPT_SECONDS)


def finished_elsewhere(workspace: Workspace, unfinished: Sequence[Record]) -> dict[Record, Ending]:
    """Those of these tasks whose end has yet to reach this worktree."""
    shared = {task.id: task for task in unfinished if task.store.shared}
    if not shared or not (repository := workspace.project.repository):
        return {}
    query = f"SELECT node, {', '.join(Ending._fields)} FROM finished_tasks WHERE repository = ?"
    rows = workspace.state.rows(query, workspace.project.key)
    endings = {shared[node]: Ending(*rest) for node, *rest in rows if node in shared}

    # A checkout that has had the finished file, and now has an open one, has reopened the task.
    changed_since = [ending for task, ending in endings.items() if task.modified > ending.at]
    void = _committed(repository, changed_since, repository.root, "HEAD")
    left = [ending for ending in endings.values() if ending not in void and not _is_in_its_worktree(ending)]
    on_a_branch = _committed(repository, left, repository.root, "--branches", "--remotes")
    void |= set(left) - on_a_branch
    for worktree in {ending.worktree for ending in on_a_branch}:
        from_there = [ending for ending in on_a_branch if ending.worktree == worktree and _file_of(ending)]
        void |= _committed(repository, from_there, worktree, "HEAD")
    return {task: ending for task, ending in endings.items() if ending not in void}


def _file_of(ending: Ending) -> bytes:
    with contextlib.suppress(OSError):
        return files.read_bytes(os.path.join(ending.worktree, ending.path)) or b""
    return b""


def _is_in_its_worktree(ending: Ending) -> bool:
    return bool(re.search(_FINISHED, _file_of(ending)))


def _committed(repository: Repository, endings: Sequence[Ending], worktree: str, *tips: str) -> set[Ending]:
    """Those that a commit in the history of `tips` has recorded."""
    if not endings:
        return set()
    since = int(min(ending.at for ending in endings))
    paths = [ending.path for ending in endings]
    walk = git_text(worktree, "rev-list", "--full-history", "--timestamp", f"--max-age={since}", *tips, "--", *paths)
    commits = [line.split() for line in walk.splitlines()]
    versions = [(ending, name) for ending in endings for seconds, name in commits if int(seconds) >= int(ending.at)]
    if not versions:
        return set()
    from vault.objects import named_objects

    found = named_objects(repository, [f"{name}:{ending.path}" for ending, name in versions])
    return {ending for (ending, _), held in zip(versions, found, strict=True) if held and re.search(_FINISHED, held[1])}
