"""What the commits of this branch did to a store's files. Walking them is slow, so it is done once for each."""

import json
import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from kindex.cache.database import Disposable, cache_file
from kindex.history.steps import Pair, Step, Version, paired
from kindex.workspace import Workspace
from vault import commits, git_index
from vault.commits import Commit, FileChange
from vault.errors import KinError
from vault.git import Repository
from vault.ignore import IGNORE_FILE, node_test, rule_files
from vault.node import Edge, Node, Problem
from vault.objects import Objects, open_objects
from vault.store import Store
from vault.trees import differences

_TABLES = """
CREATE TABLE tip(name TEXT, boundary TEXT);
CREATE TABLE changes(
    number INTEGER PRIMARY KEY, name TEXT, authored INT, committed INT, author TEXT, email TEXT, subject TEXT,
    path TEXT, before TEXT, after TEXT
);
CREATE INDEX changes_by_commit ON changes(name);
CREATE INDEX changes_by_path ON changes(path);
CREATE TABLE blames(head TEXT, question TEXT, names TEXT);
CREATE TABLE versions(blob TEXT, path TEXT, node TEXT, PRIMARY KEY(blob, path));
"""
# Past this, reading the whole folder is quicker than naming each path, and loading pygit2 is worth it.
_MANY = 300


def log_of(workspace: Workspace, store: Store) -> "CommitLog | None":
    """None for a store that is not in git."""
    if not (repository := store.repository()):
        return None
    file = cache_file(workspace.cache_folder(), store) + ".history"
    log = workspace.databases.get(file)
    if not isinstance(log, CommitLog):
        log = workspace.databases[file] = CommitLog(file, store, repository, workspace.is_brief)
    return log


class CommitLog(Disposable):
    """It holds for one operation. Its paths are the store's."""

    def __init__(self, file: str, store: Store, repository: Repository, is_brief: bool) -> None:
        super().__init__(file, _TABLES)
        self.store = store
        self.repository = repository
        self.folder = repository.way_to(store.root)
        self.boundary = commits.shallow_boundary(repository)
        self.is_node = node_test(store)
        self._is_brief = is_brief
        self._is_current = False
        self._versions: dict[tuple[str, str], Version] = {}
        self._node_files: dict[str, dict[str, str]] = {"": {}}

    @cached_property
    def head(self) -> str:
        """Empty before the first commit."""
        return commits.commit_named(self.repository, "HEAD")

    @cached_property
    def incoming(self) -> str:
        """The other side of a merge that is not committed yet."""
        return next(iter(self.repository.merge_heads), "")

    def objects(self, wanted: int = 0) -> Objects:
        return open_objects(self.repository, briefly=self._is_brief and wanted < _MANY)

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

    def files(self, commit: str, paths: Sequence[str]) -> dict[str, str]:
        """The blobs of those of `paths` that the commit has."""
        if not commit or not paths:
            return {}
        asked = [self.folder + path for path in paths] if len(paths) < _MANY else [self.folder.rstrip("/")]
        found = self.objects().files(commit, asked)
        return {path: found[self.folder + path] for path in paths if self.folder + path in found}

    def node_files(self, commit: str) -> dict[str, str]:
        """The blob of each node that a commit holds, by the ignore rules of that commit."""
        if commit in self._node_files:
            return self._node_files[commit]
        found = self.objects().files(commit, [self.folder.rstrip("/"), *self._rule_files()])
        is_node = self._node_test(found)
        own = ((path.removeprefix(self.folder), blob) for path, blob in found.items() if path.startswith(self.folder))
        return self._node_files.setdefault(commit, {path: blob for path, blob in own if is_node(path)})

    def node_differences(self, old: str, new: str) -> dict[str, str] | None:
        """The new blob of each shared node that differs, empty for a deleted one, without listing all the others.

        None if only a listing can tell: the ignore rules changed, or there is no old tree.
        """
        if not old or not new or not self.store.shared:
            return None
        try:
            found = differences(self.repository, old, new, [self.folder, *self._rule_files()])
        except KinError:
            return None  # It was a staged tree, and git has collected it since.
        if any(entry.path.endswith(IGNORE_FILE) for entry in found):
            return None
        ways = {entry.path[: end + 1] for entry in found for end, mark in enumerate(entry.path) if mark == "/"}
        rules = [way + IGNORE_FILE for way in ways if way.startswith(self.folder)] + self._rule_files()
        is_node = self._node_test(self.objects().files(new, rules) if found else {})
        own = ((entry.path.removeprefix(self.folder), entry.blob) for entry in found)
        return {path: blob for path, blob in own if is_node(path)}

    def _rule_files(self) -> list[str]:
        return [os.path.relpath(file, self.repository.root) for file in rule_files(self.store)]

    def _node_test(self, blobs: dict[str, str]) -> Callable[[str], bool]:
        """By the ignore rules among these files of a commit."""

        def read(file: str) -> str:
            blob = blobs.get(os.path.relpath(file, self.repository.root))
            return self.objects().blobs([blob])[0].decode("utf-8-sig", "replace") if blob else ""

        return node_test(self.store, read)

    def versions(self, wanted: Iterable[tuple[str, str]]) -> list[Version]:
        """Of pairs of a path and a blob. Each is parsed once, as loading the parsers takes longer than all else."""
        keys, unread = list(wanted), []
        for path, blob in set(keys) - self._versions.keys():
            if stored := self._stored(path, blob):
                self._versions[path, blob] = Version(path, stored, blob)
            else:
                unread.append((path, blob))
        if unread:
            from vault.reader import read_node

            blobs = self.objects(len(unread)).blobs([blob for _, blob in unread])
            for (path, blob), data in zip(unread, blobs, strict=True):
                self._versions[path, blob] = Version(path, read_node(data, self.store, path), blob)
            self.write(lambda: self._keep([self._versions[key] for key in unread]))
        return [self._versions[key] for key in keys]

    def _stored(self, path: str, blob: str) -> Node | None:
        for (text,) in self.rows("SELECT node FROM versions WHERE blob = ? AND path = ?", blob, path):
            node = Node(*json.loads(text))
            edges, problems = [Edge(*edge) for edge in node.edges], [Problem(*problem) for problem in node.problems]
            return node._replace(edges=edges, problems=problems)
        return None

    def _keep(self, versions: list[Version]) -> None:
        with self.database:
            rows = [(version.blob, version.path, json.dumps(version.node)) for version in versions]
            self.database.executemany("REPLACE INTO versions VALUES(?, ?, ?)", rows)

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
