"""Bringing the cache's rows into line with the folders that a scan found changed."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import apsw

from kindex.cache import rows
from vault import files
from vault.scan import Folder, stamp_of
from vault.store import Store

# Shows progress through a list, if anyone is watching.
Progress = Callable[[Sequence[Any], str], Iterable[Any]]


def update(
    database: apsw.Connection, store: Store, changed: list[Folder], gone: set[str], scanned_at: int, progress: Progress
) -> list[str]:
    """Returns the paths of the files that were read anew and have errors."""
    for path in gone:
        for (number,) in list(database.execute("SELECT number FROM nodes WHERE folder = ?", (path,))):
            rows.delete(database, number)
        database.execute("DELETE FROM folders WHERE path = ?", (path,))

    pending = []
    unsettled: set[str] = set()
    for folder in changed:
        query = "SELECT path, number, stamp, content_hash FROM nodes WHERE folder = ?"
        stored: dict[str, Any] = {str(path): rest for path, *rest in database.execute(query, (folder.path,))}
        for path, stat in folder.files().items():
            number, old_stamp, old_hash = stored.pop(path, (None, None, None))
            stamp = stamp_of(stat, scanned_at)
            if stamp is None or stamp != old_stamp:
                pending.append((folder.path, _File(path, stat, stamp, number, old_hash)))
        for number, _, _ in stored.values():
            rows.delete(database, number)

    faulty: list[str] = []
    for folder_path, file in progress(pending, "Indexing"):
        if not file.index(database, store, faulty):
            unsettled.add(folder_path)
    for folder in changed:
        digest = None if folder.path in unsettled else folder.digest
        database.execute("REPLACE INTO folders VALUES(?, ?, ?, ?, ?, ?)", (folder.path, digest, *folder.listing))
    return faulty


class _File:
    __slots__ = ("modified", "number", "old_hash", "path", "stamp")

    def __init__(self, path: str, stat: os.stat_result, stamp: int | None, number: int | None, old_hash: bytes | None):
        self.path = path
        self.modified = stat.st_mtime
        self.stamp = stamp
        self.number = number
        self.old_hash = old_hash

    def index(self, database: apsw.Connection, store: Store, faulty: list[str]) -> bool:
        """False if the next scan must look at this file again, even though it seems the same."""
        try:
            data = files.read_bytes(store.file(self.path))
        except OSError as error:
            self._mark_unreadable(database, store, f"The file cannot be read: {error.strerror}.")
            return False
        digest = hashlib.sha256(data or b"").digest()[:16]
        if data is not None and digest == self.old_hash:
            change = "UPDATE nodes SET stamp = ?, modified = ? WHERE number = ?"
            database.execute(change, (self.stamp, self.modified, self.number))
            return self.stamp is not None
        if self.number is not None:
            rows.delete(database, self.number)
        if data is None:
            return False

        from vault.reader import read_node  # Loads the parsers, which a touched but unchanged file does not need.

        node = read_node(data, store, self.path)
        rows.insert(database, self.path, node, self.modified, self.stamp, digest)
        if any(problem.severity == "error" for problem in node.problems):
            faulty.append(self.path)
        return self.stamp is not None

    def _mark_unreadable(self, database: apsw.Connection, store: Store, reason: str) -> None:
        """Unreadable is not deleted: what was last read of the file stays."""
        from vault.reader import unreadable_node

        if self.number is None:
            rows.insert(database, self.path, unreadable_node(store, self.path, reason), self.modified, None, b"")
            return
        database.execute(
            "UPDATE nodes SET stamp = NULL, content_hash = NULL WHERE number = :number;"
            "DELETE FROM problems WHERE node = :number AND code = 'unreadable';"
            "INSERT INTO problems VALUES(:number, 1, 'error', 'unreadable', :reason)",
            {"number": self.number, "reason": reason},
        )
