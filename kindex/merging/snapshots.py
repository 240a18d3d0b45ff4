"""Finishing the merge of the generated files beside a repository's nodes."""

import os

from kindex.cache.cache import Cache
from kindex.graph.snapshot import holds, snapshot_text
from kindex.merging.decisions import Choice
from kindex.merging.unfinished import Unfinished, taking
from merge_driver.snapshots import CODE_MAP, INDEX, merge_snapshot
from vault import files
from vault.conflicts import find_conflicts
from vault.errors import KinError
from vault.git import Repository
from vault.git_index import OURS, THEIRS


class Snapshots:
    """Each method returns the files that it settled."""

    def __init__(self, cache: Cache, repository: Repository, name: str, briefly: bool) -> None:
        self.cache = cache
        self.name = name
        self.merge = Unfinished(repository, os.path.dirname(cache.store.root), (INDEX, CODE_MAP).__contains__, briefly)

    def settle_the_rest(self, *, nodes_changed: bool) -> list[str]:
        """The index is written anew once no node is in doubt, and the code map is merged again."""
        settled = []
        if self.is_on_both_sides(CODE_MAP) and self.merge.is_as_git_left_it(CODE_MAP):
            settled += self._write(CODE_MAP, self._merged(CODE_MAP))
        is_due = self.is_on_both_sides(INDEX) or (nodes_changed and self.merge.staged(INDEX))
        if is_due and not self.cache.problems("code = 'conflict'", 1):
            text = snapshot_text(self.cache, self.name, only_tracked=True)
            if INDEX in self.merge.entries or not holds(self._file(INDEX), text):
                settled += self._write(INDEX, text)
        return settled

    def decide(self, path: str, choice: Choice) -> list[str]:
        if path not in self.merge.entries:
            raise KinError(f"{path} has no conflict.", "`kin resolve` lists them.")
        _, ours, theirs = self.merge.versions(path)
        text = self.merge.work_text(path) or ""
        if self.is_on_both_sides(path) and (choice == "redo" or (choice != "keep" and not text)):
            text = self._merged(path)
        if choice == "ours" or choice == "theirs":
            text = taking(choice, text) if self.is_on_both_sides(path) else ours if choice == "ours" else theirs
        elif choice == "keep" and any(find_conflicts(text)):
            raise KinError(f"{path} still has two sides.", "Use --ours or --theirs.")
        return self._write(path, "" if choice == "delete" else text)

    def is_on_both_sides(self, path: str) -> bool:
        return {OURS, THEIRS} <= set(self.merge.entries.get(path, ()))

    def _merged(self, path: str) -> str:
        base, ours, theirs = self.merge.versions(path)
        return merge_snapshot(base, ours, theirs, path).text

    def _file(self, path: str) -> str:
        return files.require_real(os.path.join(self.merge.root, path))

    def _write(self, path: str, text: str) -> list[str]:
        if text:
            files.replace(self._file(path), text.encode())
        else:
            files.remove(self._file(path))
        if any(find_conflicts(text)):
            return []
        self.merge.mark_settled([path])
        return [self._file(path)]
