"""The files that referents name, as they are now or in a commit. A node's author may be a stranger."""

import os
import stat
from functools import cached_property

from vault.errors import KinError
from vault.git import Repository, find_repository, git_paths
from vault.objects import is_regular, named_objects
from vault.store import is_inside

MAX_REFERENT_BYTES = 64 * 2**20


class Checkout:
    """It holds for one operation. Paths start from `top` and, if it is `confined`, may not leave it."""

    def __init__(self, top: str, *, confined: bool, commit: str = "", memos: str = "") -> None:
        self.top = top
        self.confined = confined
        self.commit = commit
        # A folder in which to keep git's answers.
        self._memos = memos
        self._last_read: tuple[str, bytes | None] | None = None
        self._renamed: dict[str, str] = {}

    @cached_property
    def repository(self) -> Repository | None:
        found = find_repository(self.top)
        return found if found and found.root == self.top else None

    def file(self, path: str) -> str:
        if "\0" in path or path.encode(errors="ignore").decode() != path:
            raise KinError("Its referent's path is no file name.")
        real = os.path.realpath(os.path.join(self.top, path if self.confined else os.path.expanduser(path)))
        is_within = is_inside(real, self.top) and "/.git/" not in f"/{real.removeprefix(self.top).lower()}/"
        if self.confined and (path.startswith(("/", "~/")) or not is_within):
            raise KinError(f"{path} leads out of the repository's files, and kin does not follow it.")
        return real

    def has(self, path: str) -> bool:
        file = self.file(path)
        return bool(self._entry(path)) if self.commit else os.path.exists(file)

    def read(self, path: str) -> bytes | None:
        """None if it is anything but a regular file. Many nodes may name one file, so the last is kept."""
        if not self._last_read or self._last_read[0] != path:
            self._last_read = (path, self._read_blob(path) if self.commit else self._read_file(path))
        return self._last_read[1]

    def current_name(self, path: str) -> str:
        """Its own, or the one that git renamed it to. Empty if it is gone."""
        if self.has(path):
            return path
        if path not in self._renamed:
            self._renamed[path] = self._follow(os.path.normpath(path))
        return self._renamed[path]

    def _follow(self, path: str) -> str:
        from kindex.trust.renames import later_names

        if not self.repository or path.startswith(("/", "~/", "../")):
            return ""
        for name in later_names(self.repository, path, self.commit, self._memos):
            if self.has(name):
                return name
        if not self.commit and self.repository.left_out_by_sparse_checkout([path]):
            raise KinError(f"A sparse checkout leaves out {path}.")
        return ""

    def _read_file(self, path: str) -> bytes | None:
        file = self.file(path)
        try:
            # Opening a device may act on it. If a FIFO takes the file's place meanwhile, it must not block.
            if not stat.S_ISREG((about := os.stat(file)).st_mode):
                return None
            _require_small(path, about.st_size)
            with open(os.open(file, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as opened:
                return opened.read(about.st_size + 1) or b""
        except OSError as error:
            raise KinError(f"{path} cannot be read: {error.strerror}.") from None

    def _entry(self, path: str) -> list[str]:
        """Its mode, type, name and size in the commit."""
        listed = git_paths(self.top, "ls-tree", "-z", "--long", self.commit, "--", os.path.normpath(path))
        return listed[0].partition("\t")[0].split() if listed else []

    def _read_blob(self, path: str) -> bytes | None:
        entry = self._entry(path)
        if not entry or not is_regular(entry[0]) or not self.repository:
            return None
        if entry[3].isdigit():
            _require_small(path, int(entry[3]))
        if not (found := named_objects(self.repository, [entry[2]])[0]):
            raise KinError(f"This clone lacks that version of {path}.")
        return found[1]


def _require_small(path: str, size: int) -> None:
    if size > MAX_REFERENT_BYTES:
        raise KinError(f"{path} is over the limit of {MAX_REFERENT_BYTES >> 20} MB for a referent.")
