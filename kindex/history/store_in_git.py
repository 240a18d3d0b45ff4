"""A store's node files as any commit or tree has them."""

import json
import os
from collections.abc import Callable, Iterable, Sequence

from kindex.cache.database import Disposable
from kindex.history.steps import Version
from vault.errors import KinError
from vault.git import Repository
from vault.ignore import IGNORE_FILE, node_test, rule_files
from vault.node import Edge, Node, Problem
from vault.objects import Objects, open_objects
from vault.store import Store
from vault.trees import differences

_TABLE = "CREATE TABLE versions(blob TEXT, path TEXT, node TEXT, PRIMARY KEY(blob, path));"
# Past this, reading the whole folder is quicker than naming each path, and loading pygit2 is worth it.
_MANY = 300


class StoreInGit(Disposable):
    """It holds for one operation. Its paths are the store's."""

    def __init__(self, file: str, other_tables: str, store: Store, repository: Repository, is_brief: bool) -> None:
        super().__init__(file, other_tables + _TABLE)
        self.store = store
        self.repository = repository
        self.folder = repository.way_to(store.root)
        self._is_brief = is_brief
        self._versions: dict[tuple[str, str], Version] = {}
        self._node_files: dict[str, dict[str, str]] = {"": {}}
        self._differences: dict[tuple[str, str], dict[str, str]] = {}

    def objects(self, wanted: int = 0) -> Objects:
        return open_objects(self.repository, briefly=self._is_brief and wanted < _MANY)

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
        if (old, new) in self._differences:
            return self._differences[old, new]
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
        return self._differences.setdefault((old, new), {path: blob for path, blob in own if is_node(path)})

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
