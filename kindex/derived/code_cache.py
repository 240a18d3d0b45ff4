"""The nodes of one tree's code, kept in step with its files."""

import os
import stat
import time
from typing import TYPE_CHECKING

from kindex.derived.cache import DerivedCache
from kindex.derived.source_files import Wanted, source_files
from vault.scan import stamp_of

if TYPE_CHECKING:
    from kindex.cache.update import Progress

_TABLES = """
CREATE TABLE sources(path TEXT PRIMARY KEY, stamp INT, digest BLOB, language TEXT, remark TEXT) WITHOUT ROWID;
CREATE TABLE outlines(path TEXT PRIMARY KEY, outline TEXT);
CREATE TABLE offers(key TEXT, value TEXT, path TEXT, PRIMARY KEY(key, value, path)) WITHOUT ROWID;
CREATE TABLE consulted(path TEXT PRIMARY KEY, keys BLOB);
CREATE TABLE programs(names TEXT);
"""


class CodeCache(DerivedCache):
    def __init__(self, root: str, folder: str, wanted: Wanted, name: str = "code") -> None:
        super().__init__(root, folder, name, _TABLES)
        self.wanted = wanted
        # Of each file to read: its language, its stamp and its time.
        self.changed: dict[str, tuple[str, int | None, float]] = {}
        self.gone: set[str] = set()

    def _is_behind(self) -> bool:
        known = {
            path: (stamp, language) for path, stamp, language in self.rows("SELECT path, stamp, language FROM sources")
        }
        self.changed, self.gone, self.skipped, now = {}, set(known), [], time.time_ns()
        self.counts.clear()
        for path, language in source_files(self.store.root, self.wanted, self.skipped).items():
            try:
                found = os.lstat(file := f"{self.store.root}/{path}")
                has_meta = self.wanted.unity and os.path.lexists(f"{file}.meta")
                meta_stamp = stamp_of(os.lstat(f"{file}.meta"), now) if has_meta else 0
            except FileNotFoundError, NotADirectoryError:
                continue  # Git lists it until its deletion is staged.
            except PermissionError:
                self.skipped.append((path, "Its folder cannot be read."))
                self.gone.discard(path)
                continue
            if not stat.S_ISREG(found.st_mode):
                self.skipped.append((path, "It is a symbolic link, or no plain file."))
                continue
            stamp = stamp_of(found, now)
            stamp = None if stamp is None or meta_stamp is None else stamp ^ meta_stamp
            self.gone.discard(path)
            if stamp is None or known.get(path) != (stamp, language):
                self.changed[path] = language, stamp, found.st_mtime
            else:
                self.counts["unchanged"] += 1
        if self.is_dry_run:
            self.counts.update(
                ["updated" if path in known else "added" for path in self.changed], removed=len(self.gone)
            )
        return bool(self.changed or self.gone)

    def _catch_up(self, progress: Progress) -> None:
        from kindex.code.programs import installed
        from kindex.derived.code_update import update

        if not self.rows("SELECT 1 FROM programs"):
            self.rows("INSERT INTO programs VALUES(?)", installed())
        update(self, progress)

    def notice_new_programs(self) -> None:
        """After ctags or cscope was installed or removed, have every file read again."""
        from kindex.code.programs import installed

        def mark() -> None:
            if self.rows("SELECT 1 FROM programs WHERE names != ?", installed()):
                self.rows("UPDATE sources SET stamp = NULL, digest = NULL; DELETE FROM programs")

        self.write(mark)

    def remarks(self) -> list[tuple[str, str]]:
        return self.rows("SELECT path, remark FROM sources WHERE remark != ''")
