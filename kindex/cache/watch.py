"""Knowing that no file of a store has changed, without looking at each.

Linux queues an inotify event before the change that causes it returns, so an empty queue is as sure as a scan. Where
that does not hold, on another system or a file system that other machines write to, there is no watch.
"""

import os
import re
import sys
from collections.abc import Iterable

from vault.ignore import store_rules
from vault.store import Store, is_inside

_LOCAL_FILE_SYSTEMS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "bcachefs", "tmpfs", "overlay")


class Watch:
    def __init__(self, store: Store) -> None:
        from inotify_simple import INotify

        self._store = store
        self._events = INotify(nonblocking=True)
        self._watched: set[int] = set()
        self._surroundings: object = None
        self._is_complete = False

    def is_quiet(self) -> bool:
        """Whether all is as the last scan found it. If not, scan now and then call `cover`."""
        had_events = bool(self._events.read(timeout=0))
        before, self._surroundings = self._surroundings, self._look_around()
        self._is_complete &= not had_events and before == self._surroundings
        return self._is_complete

    def cover(self, folders: Iterable[str], is_settled: bool) -> None:
        """A folder that was not watched during the scan may have changed unseen, so it takes one more."""
        from inotify_simple import flags, masks

        changes = masks.ALL_EVENTS & ~(flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE)
        try:
            watched = {self._events.add_watch(self._store.file(folder), changes) for folder in folders}
            self._is_complete = is_settled and bool(watched) and watched <= self._watched and self._is_local()
            self._watched = watched
        except OSError:
            self._is_complete = False  # A folder is gone, or the system allows no more watches.

    def close(self) -> None:
        self._events.close()

    def _look_around(self) -> object:
        """What decides a scan and raises no event: which folder the root is, and the rules that lie outside it."""
        try:
            root = os.lstat(self._store.root)
            return root.st_dev, root.st_ino, store_rules(self._store)
        except OSError:
            return object()

    def _is_local(self) -> bool:
        with open("/proc/self/mounts", "rb") as file:
            lines = [line.split() for line in file]
        kinds = {os.fsdecode(re.sub(rb"\\([0-7]{3})", _unescaped, line[1])): line[2].decode() for line in lines}
        holder = max((place for place in kinds if is_inside(self._store.root, place)), key=len, default="")
        places = [holder, *(place for place in kinds if is_inside(place, self._store.root))]
        return all(kinds.get(place) in _LOCAL_FILE_SYSTEMS for place in places)


def _unescaped(octal: re.Match[bytes]) -> bytes:
    return bytes([int(octal[1], 8)])


def watch_of(store: Store) -> Watch | None:
    try:
        return Watch(store) if sys.platform == "linux" else None
    except OSError:
        return None  # The system allows no more.
