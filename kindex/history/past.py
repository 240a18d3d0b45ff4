"""The graph as it stood at a commit."""

import os
from typing import TYPE_CHECKING, NamedTuple

from kindex.cache.cache import Cache
from kindex.history.commit_log import log_of
from kindex.history.tree_cache import TreeCache
from kindex.workspace import Workspace
from vault import commits
from vault.commits import shallow_hint
from vault.dates import AmbiguousDate, local_stamp, read_moment, utc_stamp
from vault.errors import KinError
from vault.git import Repository
from vault.store import Store

if TYPE_CHECKING:
    from kindex.cache.update import Progress


class Moment(NamedTuple):
    """What `--at` means: a time and, if it named one, a commit."""

    time: float
    commit: str = ""
    repository: Repository | None = None

    def commit_in(self, repository: Repository) -> str:
        """Empty if that repository's branch had none yet."""
        return self.commit if repository == self.repository else commits.commit_at(repository, self.time)


def moment_named(workspace: Workspace, at: str, *, end_of_day: bool = True) -> Moment:
    repositories = (workspace.project.repository, *(store.repository() for store in workspace.stores))
    for repository in dict.fromkeys(filter(None, repositories)):
        if commit := commits.commit_named(repository, at.strip()):
            return Moment(commits.commit_time(repository, commit), commit, repository)
    try:
        return Moment(read_moment(at, end_of_day=end_of_day))
    except AmbiguousDate:
        raise
    except KinError:
        raise KinError(
            f"'{at[:100]}' is neither a commit nor a date.",
            "Give a branch, a tag, a commit, a date such as 2026-03-01, or a span such as '2 weeks ago'."
            + shallow_hint(workspace.project.repository),
        ) from None


def look_back(workspace: Workspace, at: str) -> None:
    """For the rest of the operation, the workspace's graph is the one that git held then."""
    moment = moment_named(workspace, at)
    caches: list[Cache] = []
    missing: list[Store] = []
    stores, project = workspace.stores, workspace.project
    if project.repository and not workspace.own_store:
        # This branch has no .kin, but that commit may.
        stores = [Store.of_project(project.top, ""), *stores]
    for store in stores:
        log = log_of(workspace, store)
        if log and (commit := moment.commit_in(log.repository)):
            then = store._replace(as_of=local_stamp(moment.time)[:10], as_of_time=utc_stamp(moment.time), commit=commit)
            if not moment.commit and store == workspace.own_store:
                workspace.notify(f"This is commit {commit[:12]}, where the branch stood at {local_stamp(moment.time)}.")
            caches.append(PastCache(then, workspace.cache_folder(), ".past", log, commit))
        elif log and store == workspace.own_store:
            raise KinError(
                f"This branch has no commit as old as {local_stamp(moment.time)}.",
                shallow_hint(log.repository).strip() or "Give a later date.",
            )
        elif os.path.isdir(store.root):
            missing.append(store)
    if not caches:
        raise KinError("git holds none of these nodes at that time.", "`kin trail NODE` shows what kin changed in one.")
    if missing:
        folders = " and ".join(workspace.display(store.root) for store in missing)
        workspace.notify(f"git does not hold {folders} at that time, so those nodes are left out.")
    workspace.view(caches)


class PastCache(TreeCache):
    """A commit's, in which each node has the time of its last change before then."""

    def _move(self, progress: Progress) -> None:
        super()._move(progress)
        then = commits.commit_time(self.log.repository, self.tree)
        changes = self.log.changes("committed <= ? ORDER BY number", then)
        made = {(change.path, change.after.encode()): change.commit.authored for change in changes}
        times = [(made.get(file, then), file[0]) for file in self.rows("SELECT path, content_hash FROM nodes")]
        self.database.executemany("UPDATE nodes SET modified = ?1 WHERE path = ?2 AND modified != ?1", times)
