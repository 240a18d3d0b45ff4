"""Finding a store's node files, and telling cheaply whether any of them changed.

Every read of the graph runs this, so it does one `lstat` a file and little else. A folder is
listed again only when the folder itself, or a rule about what to skip, has changed.
"""

import os
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from vault.ignore import Rules, folder_rules, is_hidden, is_ignored, is_text, store_rules
from vault.store import Store

_identity = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
# About three thousand files' names.
_WORTH_TWO_CORES_BYTES = 60_000


class Listing(NamedTuple):
    """A folder's contents. Names are joined by `/`, which no name can hold."""

    stamp: int | None
    files: bytes
    folders: bytes
    skipped: bytes  # Symbolic links and names that are not UTF-8.


class Folder(NamedTuple):
    path: str  # Empty for the root, else with a closing slash.
    listing: Listing
    # For each file, a hash of its size, times and inode.
    stamps: list[int]
    # Why the folder could not be read. Its files are then neither new nor deleted.
    error: str = ""

    @property
    def digest(self) -> int:
        """Changes when any file here does."""
        return hash((zlib.crc32(self.path.encode() + self.listing.files), *self.stamps))

    def files(self) -> dict[str, int]:
        names = self.listing.files.decode().split("/") if self.listing.files else []
        return dict(zip([self.path + name for name in names], self.stamps, strict=True))


def names_in(joined: bytes) -> list[bytes]:
    return joined.split(b"/") if joined else []


def stamp_of(stat: os.stat_result, scanned_at: int) -> int | None:
    """What a later scan compares. None for a file so young that a second edit could share its times."""
    whole_seconds = stat.st_ctime_ns % 10**9 == 0
    tick = 2_100_000_000 if whole_seconds else 30_000_000
    return None if stat.st_ctime_ns + tick > scanned_at else hash(_identity(stat))


def scan(store: Store, known: Mapping[str, Listing], *, may_fork: bool = False) -> Iterable[Folder]:
    is_large = sum(len(listing.files) for listing in known.values()) > _WORTH_TWO_CORES_BYTES
    if may_fork and is_large and (os.process_cpu_count() or 1) > 1:
        from vault.forking import beside

        folders, others = beside(
            lambda: list(_walk(store, known, slice(0, None, 2))),
            lambda: [(it.path, it.listing.files, it.stamps) for it in _walk(store, known, slice(1, None, 2))],
        )
        # They differ only if a file came or went meanwhile.
        if [(it.path, it.listing.files) for it in folders] == [other[:2] for other in others]:
            return [_interleaved(it, stamps) for it, (_, _, stamps) in zip(folders, others, strict=True)]
    return _walk(store, known, slice(None))


def _interleaved(folder: Folder, odd: list[int]) -> Folder:
    stamps = folder.stamps + odd
    stamps[::2], stamps[1::2] = folder.stamps, odd
    return folder._replace(stamps=stamps)


def _walk(store: Store, known: Mapping[str, Listing], share: slice) -> Iterator[Folder]:
    """It looks at that share of each folder's files."""
    pending = [("", store_rules(store))]
    while pending:
        path, rules = pending.pop()
        try:
            descriptor = os.open(store.file(path).rstrip("/"), os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except FileNotFoundError, NotADirectoryError:
            continue
        except OSError as error:
            yield Folder(path, Listing(None, b"", b"", b""), [], error.strerror or "cannot be read")
            continue
        try:
            rules = folder_rules(rules, path, descriptor)
            folder = _read_folder(store, path, descriptor, rules, known.get(path), share)
        except OSError as error:
            folder = Folder(path, Listing(None, b"", b"", b""), [], error.strerror or "cannot be read")
        finally:
            os.close(descriptor)
        yield folder
        pending += [(f"{path}{name.decode()}/", rules) for name in names_in(folder.listing.folders)]


def _read_folder(
    store: Store, path: str, descriptor: int, rules: Rules, listing: Listing | None, share: slice
) -> Folder:
    lstat = os.lstat
    while True:
        now = time.time_ns()
        stamp = stamp_of(os.fstat(descriptor), now)
        if stamp is not None:
            stamp ^= zlib.crc32(repr(rules).encode())
        if listing is None or stamp is None or listing.stamp != stamp:
            listing = _list(store, path, descriptor, rules, stamp)
        try:
            stamps = [hash(_identity(lstat(name, dir_fd=descriptor))) for name in names_in(listing.files)[share]]
        except FileNotFoundError:
            listing = None  # A file went between the listing and the look at it.
            continue
        return Folder(path, listing, stamps)


def _list(store: Store, path: str, descriptor: int, rules: Rules, stamp: int | None) -> Listing:
    files: list[str] = []
    folders: list[str] = []
    skipped: list[str] = []
    # A template folder's rule says nothing of files, and a folder may hold very many.
    file_rules = tuple(rule for rule in rules if not rule.literal)
    with os.scandir(descriptor) as entries:
        for entry in entries:
            name = entry.name
            if entry.is_file(follow_symlinks=False):
                if store.holds_nodes_in(name) and not (file_rules and is_ignored(file_rules, path + name)):
                    (files if is_text(name) else skipped).append(name)
            elif is_hidden(name):
                continue
            elif entry.is_dir(follow_symlinks=False) and not is_ignored(rules, f"{path}{name}/"):
                (folders if is_text(name) else skipped).append(name)
            elif entry.is_symlink() and not is_ignored(rules, path + name):
                skipped.append(name)
    return Listing(stamp, *(os.fsencode("/".join(sorted(group))) for group in (files, folders, skipped)))
