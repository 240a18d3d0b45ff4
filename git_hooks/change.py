"""What a commit or a range does to the files."""

import functools
import operator
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from vault.git import Repository
from vault.objects import GitObjects
from vault.trees import Difference, differences

# Each is a line's number and its text.
Lines = list[tuple[int, bytes]]


class Change:
    """From one or more trees to another. With several, as in a merge, only what is new to all of them counts."""

    def __init__(self, repository: Repository, olds: Sequence[str], new: str) -> None:
        self.repository = repository
        self.olds = olds
        self.new = new
        self._blobs: dict[str, bytes] = {"": b""}

    @cached_property
    def _sides(self) -> list[dict[str, Difference]]:
        found = (differences(self.repository, old, self.new, with_renames=True) for old in self.olds)
        return [{entry.path: entry for entry in entries} for entries in found]

    @cached_property
    def paths(self) -> list[str]:
        """Also those that are deleted or renamed away."""
        named = [{path for entry in side.values() for path in (entry.old_path, entry.path)} for side in self._sides]
        return sorted(set.intersection(*named))

    def old_paths(self, path: str) -> list[str]:
        return [side[path].old_path for side in self._sides if path in side]

    def load(self, paths: Sequence[str]) -> None:
        """Read these files' versions in one go."""
        entries = (side[path] for side in self._sides for path in paths if path in side)
        wanted = list({blob for entry in entries for blob in (entry.old_blob, entry.blob)} - self._blobs.keys())
        self._blobs.update(zip(wanted, GitObjects(self.repository).blobs(wanted) if wanted else [], strict=True))

    def added_lines(self, path: str, *, as_new_file: bool = False) -> Lines:
        """A line that only moved within its file is not added. No attribute of git's can hide one."""
        if not all(path in side for side in self._sides):
            return []
        self.load([path])
        lines = _lines(self._blobs[self._sides[0][path].blob])
        olds = [] if as_new_file else [Counter(_lines(self._blobs[side[path].old_blob])) for side in self._sides]
        known = functools.reduce(operator.or_, olds) if olds else Counter()
        added = []
        for number, line in enumerate(lines, 1):
            if known.get(line):
                known[line] -= 1
            else:
                added.append((number, line))
        return added

    def texts(self, paths: Sequence[str]) -> dict[str, bytes]:
        """The files as they will be, with LF line ends."""
        self.load(paths)
        return {
            path: self._blobs[entry.blob].replace(b"\r\n", b"\n")
            for path in paths
            if (entry := self._sides[0].get(path))
        }

    def old_blob(self, path: str) -> str:
        """In the first of the old trees, under this very name."""
        return self._old_blobs.get(path, "")

    @cached_property
    def _old_blobs(self) -> dict[str, str]:
        return {entry.old_path: entry.old_blob for entry in self._sides[0].values()}


def _lines(data: bytes) -> list[bytes]:
    return data.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n") if data else []
