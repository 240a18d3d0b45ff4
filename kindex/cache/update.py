"""Bringing the cache's rows into line with the folders that a scan found changed."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import apsw

from kindex.cache import rows
from kindex.cache.parallel import map_in_order
from vault import files
from vault.scan import Folder, stamp_of
from vault.store import Store

# Shows progress through a list, if anyone is watching.
Progress = Callable[[Sequence[Any], str], Iterable[Any]]


class _File(NamedTuple):
    store: Store
    folder: str
    path: str
    modified: float
    stamp: int | None
    is_hard_linked: bool
    # What the cache holds of it so far.
    number: int | None
    content_hash: bytes | None


class _Reading(NamedTuple):
    content_hash: bytes | None = None  # None if the file is gone, or cannot be read.
    prepared: rows.Prepared | None = None  # None if the cache's rows are still right.
    error: str = ""


def update(
    database: apsw.Connection, store: Store, changed: list[Folder], gone: set[str], scanned_at: int, progress: Progress
) -> list[str]:
    """Returns the paths of the files that were read anew and have errors."""
    for path in gone:
        for (number,) in list(database.execute("SELECT number FROM nodes WHERE folder = ?", (path,))):
            rows.delete(database, number)
        database.execute("DELETE FROM folders WHERE path = ?", (path,))

    pending = [file for folder in changed for file in _changed_files(database, store, folder, scanned_at)]
    faulty = []
    unsettled = set()  # Folders that the next scan must look into, even if they seem the same.
    for reading, file in zip(map_in_order(_read, pending), progress(pending, "Indexing"), strict=True):
        _store(database, file, reading)
        if file.stamp is None or reading.content_hash is None:
            unsettled.add(file.folder)
        if reading.prepared and not reading.error and reading.prepared.has_errors:
            faulty.append(file.path)
    for folder in changed:
        digest = None if folder.path in unsettled else folder.digest
        database.execute("REPLACE INTO folders VALUES(?, ?, ?, ?, ?, ?)", (folder.path, digest, *folder.listing))
    return faulty


def _changed_files(database: apsw.Connection, store: Store, folder: Folder, scanned_at: int) -> Iterator[_File]:
    """The files of a folder that need reading. Those that it no longer has are deleted on the way."""
    stamps = folder.files()
    stored: Any = database.execute("SELECT path, stamp FROM nodes WHERE folder = ?", (folder.path,)).fetchall()
    for path in sorted({path for path, _ in stamps.items() ^ set(stored)}):
        known: Any = database.execute("SELECT number, content_hash FROM nodes WHERE path = ?", (path,)).get
        number, content_hash = known or (None, None)
        try:
            stat = os.lstat(store.file(path)) if path in stamps else None
        except FileNotFoundError:
            stat = None
        if stat:
            stamp = stamp_of(stat, scanned_at)
            yield _File(store, folder.path, path, stat.st_mtime, stamp, stat.st_nlink > 1, number, content_hash)
        elif number is not None:
            rows.delete(database, number)


def _read(file: _File) -> _Reading:
    try:
        data = files.read_bytes(file.store.file(file.path))
    except OSError as error:
        from vault.reader import unreadable_node

        reason = f"The file cannot be read: {error.strerror}."
        return _Reading(None, rows.prepare(file.path, unreadable_node(file.store, file.path, reason)), reason)
    content_hash = None if data is None else hashlib.sha256(data).digest()[:16]
    if data is None or content_hash == file.content_hash:
        return _Reading(content_hash)
    return _Reading(content_hash, rows.prepare_file((file.store, file.path, data)))


def _store(database: apsw.Connection, file: _File, reading: _Reading) -> None:
    if reading.error and file.number is not None:
        # Unreadable is not deleted: what was last read of the file stays.
        database.execute(
            "UPDATE nodes SET stamp = NULL, content_hash = NULL WHERE number = :number;"
            "DELETE FROM problems WHERE node = :number AND code = 'unreadable';"
            "INSERT INTO problems VALUES(:number, 1, 'error', 'unreadable', :reason)",
            {"number": file.number, "reason": reading.error},
        )
    elif reading.content_hash and not reading.prepared:
        change = "UPDATE nodes SET stamp = ?, modified = ?, is_hard_linked = ? WHERE number = ?"
        database.execute(change, (file.stamp, file.modified, file.is_hard_linked, file.number))
    else:
        if file.number is not None:
            rows.delete(database, file.number)
        if reading.prepared:
            stamp = file.stamp if reading.content_hash else None
            about = (file.modified, file.folder, stamp, reading.content_hash, file.is_hard_linked)
            rows.insert(database, reading.prepared, about)
