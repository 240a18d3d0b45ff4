"""What the commits of this branch did to a store's files. Walking them is slow, so it is done once for each."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from kindex.cache.database import cache_file
from kindex.history.steps import Pair, Step, Version, paired
from kindex.history.store_in_git import StoreInGit
from kindex.workspace import Workspace
from vault import commits, git_index
from vault.commits import Commit, FileChange
from vault.git import Repository
from vault.ignore import node_test
from vault.store import Store

_TABLES = """
CREATE TABLE tip(name TEXT, boundary TEXT);
CREATE TABLE changes(
    number INTEGER PRIMARY KEY, name TEXT, authored INT, committed INT, author TEXT, email TEXT, subject TEXT,
    path TEXT, before TEXT, after TEXT
);
CREATE INDEX changes_by_commit ON changes(name);
CREATE INDEX changes_by_path ON changes(path);
CREATE TABLE blames(head TEXT, question TEXT, names TEXT);
"""


def log_of(workspace: Workspace, store: Store) -> CommitLog | None:
    """None for a store that is not in git."""
    if not (repository := store.repository()):
        return None
    file = cache_file(workspace.cache_folder(), store) + ".history"
    log = workspace.databases.get(file)
    if not isinstance(log, CommitLog):
        log = workspace.databases[file] = CommitLog(file, store, repository, workspace.is_brief)
    return log


class CommitLog(StoreInGit):
    def __init__(self, file: str, store: Store, repository: Repository, is_brief: bool) -> None:
        super().__init__(file, _TABLES, store, repository, is_brief)
        self.boundary = commits.shallow_boundary(repository)
        self.is_node = node_test(store)
        self._is_current = False

    @cached_property
    def head(self) -> str:
        """Empty before the first commit."""
        return commits.commit_named(self.repository, "HEAD")

    @cached_property
    def incoming(self) -> str:
        """The other side of a merge that is not committed yet."""
        return next(iter(self.repository.merge_heads), "")

    def changes(self, clause: str, *bindings: Any) -> list[FileChange]:
        """`before` is empty for an addition, and `after` for a deletion. `number` puts parents first."""
        if not self._is_current:
            self.write(self._catch_up)
            self._is_current = True
        return [
            FileChange(Commit(*commit), path, tuple(before.split(",")), after)
            for _, *commit, path, before, after in self.rows(f"SELECT * FROM changes WHERE {clause}", *bindings)
            if self.is_node(path)
        ]

    def _catch_up(self) -> None:
        tips = list(filter(None, (self.head, self.incoming)))
        tip = (" ".join(tips), " ".join(self.boundary))
        if self.rows("SELECT * FROM tip") == [tip]:
            return
        self.release()
        self.rows("BEGIN IMMEDIATE")
        names, boundary = next(iter(self.rows("SELECT * FROM tip")), ("", ""))
        known = names.split()
        if boundary != tip[1] or not all(commits.commit_named(self.repository, name) for name in known):
            known = []
            self.rows("DELETE FROM changes")
        left, joined = (commits.commits_of(self.repository, *ends) for ends in ((known, tips), (tips, known)))
        self.rows("DELETE FROM changes WHERE name IN (SELECT value FROM json_each(?))", json.dumps(left))
        self.database.executemany(
            "INSERT INTO changes VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(*commit, path, ",".join(before), after) for commit, path, before, after in self.ask_git(joined)],
        )
        self.rows("DELETE FROM tip; INSERT INTO tip VALUES(?, ?); COMMIT", *tip)

    def changes_of(self, names: Sequence[str]) -> list[FileChange]:
        """Of a few of this branch's commits, which is no reason to walk them all for the first time."""
        if self._is_current or self.rows("SELECT 1 FROM tip"):
            return self.changes("name IN (SELECT value FROM json_each(?))", json.dumps(names))
        return self.ask_git(names)

    def ask_git(self, names: Sequence[str]) -> list[FileChange]:
        """Whatever today's ignore rules say."""
        found = commits.changes_in(self.repository, names, self.folder) if names else []
        own = (change._replace(path=change.path.removeprefix(self.folder)) for change in found)
        is_node = node_test(self.store, lambda _: "")
        return [change for change in own if is_node(change.path) and any((*change.before, change.after))]

    def steps(self, changes: Sequence[FileChange]) -> list[Step]:
        """The steps that these changes are part of, in their commits' order. A move is two changes."""
        by_commit: dict[Commit, list[FileChange]] = defaultdict(list)
        for change in changes:
            by_commit[change.commit].append(change)
        whole = {commit: own + self._other_halves(own) for commit, own in by_commit.items()}
        ends = ((change.path, (*change.before, change.after)) for group in whole.values() for change in group)
        self.versions((path, blob) for path, blobs in ends for blob in blobs if blob)
        steps = []
        for commit, group in whole.items():
            paths = {change.path for change in by_commit[commit]}
            steps += [step for step in self._steps(commit, group) if any(end.path in paths for end in step.ends)]
        return steps

    def _other_halves(self, own: list[FileChange]) -> list[FileChange]:
        halves = [change for change in own if change.before == ("",) or not change.after]
        sides = " OR ".join({"after = ''" if change.after else "before = ''" for change in halves})
        if not halves or len(halves[0].before) > 1:
            return []
        paths = {change.path for change in own}
        others = [
            other for other in self.changes(f"name = ? AND ({sides})", own[0].commit.name) if other.path not in paths
        ]

        # When a whole folder moves, each file need not be compared with all the others.
        def marks(change: FileChange) -> set[str]:
            return {change.after or change.before[0], posixpath.basename(change.path)}

        wanted, offered = (set().union(*map(marks, side)) for side in (halves, others))
        are_all_plain = all(marks(change) & offered for change in halves)
        return [other for other in others if marks(other) & wanted] if are_all_plain else others

    def _steps(self, commit: Commit, group: list[FileChange]) -> list[Step]:
        step = Step(self.store, None, None, commit.authored, commit.author, commit)
        if commit.name in self.boundary:
            step = step._replace(known_action="present", actor="")
        if len(group[0].before) == 1:
            before = self.versions((change.path, change.before[0]) for change in group if change.before[0])
            after = self.versions((change.path, change.after) for change in group if change.after)
            return [step._replace(old=old, new=new) for old, new in paired(before, after)]
        steps = []
        for change in group:
            parents = self.versions((change.path, blob) for blob in change.before if blob)
            new = self.versions([(change.path, change.after)])[0] if change.after else None
            parents = [parent for parent in parents if not new or len(paired([parent], [new])) == 1]
            old = parents[0] if parents else None
            steps.append(step._replace(old=old, new=new, others=tuple(parents[1:]), known_action="merged"))
        return steps

    def elsewhere(self, paths: set[str]) -> list[Version]:
        """The versions of these files that only other branches hold."""
        names = commits.commits_of(
            self.repository, ["--branches", "--remotes", "--tags"], [self.head] * bool(self.head)
        )
        changes = (change for change in self.ask_git(names) if change.after and change.path in paths)
        return self.versions((change.path, change.after) for change in changes)

    def uncommitted(self, workspace: Workspace) -> list[Pair]:
        """Each node that may differ from the last commit, as it was there and as it is now."""
        own = (path.removeprefix(self.folder) for path in git_index.uncommitted(self.repository, self.folder))
        paths = sorted(filter(self.is_node, own))
        records = workspace.cache_of(self.store).records(
            "WHERE path IN (SELECT value FROM json_each(?))", [json.dumps(paths)]
        )
        before = self.versions(self.files(self.head, paths).items())
        return paired(before, [Version(record.path, record.node()) for record in records])
