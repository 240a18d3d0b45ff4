"""What git's index and work tree hold of a merge that has stopped, for the files of one folder."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from merge_driver.text import merge_text
from vault import files, git_index
from vault.commits import commit_named, object_named
from vault.conflicts import resolved
from vault.errors import KinError
from vault.git import Repository
from vault.git_index import BASE, OURS, THEIRS, Stages
from vault.objects import open_objects

Side = Literal["ours", "theirs"]


class Unfinished:
    """Paths are from the folder, and texts have LF line ends."""

    def __init__(self, repository: Repository, root: str, is_wanted: Callable[[str], bool], briefly: bool) -> None:
        self.repository = repository
        self.root = root
        self.folder = repository.way_to(root)
        self._objects = open_objects(repository, briefly=briefly)
        self._listings: dict[str, dict[str, str]] = {}
        self._texts: dict[str, str] = {}
        listed = {self._own(path): stages for path, stages in git_index.unmerged(repository, self.folder).items()}
        wanted = {path: stages for path, stages in listed.items() if is_wanted(path)}
        self.entries = {path: stages for path, stages in wanted.items() if self._is_text(path, stages)}

    def text(self, blob: str) -> str:
        if blob not in self._texts:
            self._texts[blob] = _as_text(self._objects.blobs([blob])[0])
        return self._texts[blob]

    def work_text(self, path: str) -> str | None:
        data = files.read_bytes(os.path.join(self.root, path), limit=None)
        return None if data is None else _as_text(data)

    def versions(self, path: str) -> list[str]:
        """The base, ours and theirs. One that there is not is empty."""
        stages = self.entries.get(path, {})
        return [self.text(stages[stage]) if stage in stages else "" for stage in (BASE, OURS, THEIRS)]

    def staged(self, path: str) -> str:
        """The blob of a file that is not unmerged."""
        return object_named(self.repository, f":0:{self.folder}{path}")

    def listing(self, revision: str) -> dict[str, str]:
        if revision not in self._listings:
            name = (object_named if revision == "AUTO_MERGE" else commit_named)(self.repository, revision)
            found = self._objects.files(name, [self.folder.rstrip("/")]) if name else {}
            self._listings[revision] = {self._own(path): blob for path, blob in found.items()}
        return self._listings[revision]

    def is_as_git_left_it(self, path: str) -> bool:
        """If so, merging it again loses nobody's work."""
        text = self.work_text(path)
        if list(self.entries[path]) == [BASE] or text is None:
            return list(self.entries[path]) == [BASE] and text is None
        blob = self.listing("AUTO_MERGE").get(path)
        if blob and self.text(blob) == text:
            return True
        # `git am` and older gits keep no such tree, but their result has the same two sides as any line merge.
        base, ours, theirs = self.versions(path)
        by_line = merge_text(base, ours, theirs) if ours and theirs and "<<<<<<<" in text else None
        return by_line is not None and _both_sides(by_line.text) == _both_sides(text)

    def mark_settled(self, paths: Iterable[str]) -> None:
        git_index.mark_settled(self.repository, [self.folder + path for path in paths])

    def mark_unmerged(self, entries: Mapping[str, Stages]) -> None:
        git_index.mark_unmerged(self.repository, {self.folder + path: stages for path, stages in entries.items()})

    def _own(self, path: str) -> str:
        return path.removeprefix(self.folder)

    def _is_text(self, path: str, stages: Stages) -> bool:
        try:
            self.work_text(path)
            for blob in stages.values():
                self.text(blob)
        except UnicodeDecodeError, OSError, KinError:
            return False
        return True


def taking(side: Side, text: str) -> str:
    return resolved(text, lambda found: found.ours if side == "ours" else found.theirs)


def _both_sides(text: str) -> tuple[str, str]:
    return taking("ours", text), taking("theirs", text)


def _as_text(data: bytes) -> str:
    return data.decode().replace("\r\n", "\n")
