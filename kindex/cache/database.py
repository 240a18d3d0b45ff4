"""Opening a store's cache. Missing, corrupt and outdated all lead to the same rebuild."""

import contextlib
import os
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import apsw

from kindex.cache.analysis import TOKENIZER
from kindex.sqlite import CORRUPTION, UNWRITABLE, connect, copy_in_memory, switch_to_wal
from vault.store import Store

# Raise this whenever the same files would give other rows: a change to the tables, the reader or the analysis.
_REVISION = 10
# Terms depend on Unicode's tables, and deleting from the index must repeat them exactly.
VERSION = _REVISION * 1000 + int(unicodedata.unidata_version.replace(".", "")) % 1000

NODE_TABLES = f"""
CREATE TABLE folders(path TEXT PRIMARY KEY, digest INT, stamp INT, files BLOB, folders BLOB, skipped BLOB);
CREATE TABLE nodes(
    number INTEGER PRIMARY KEY, path TEXT UNIQUE, id TEXT, type TEXT, title TEXT, status TEXT, audience TEXT,
    created TEXT, expires TEXT, weight REAL, project TEXT, has_markers INT, author TEXT, owner TEXT, title_words TEXT,
    day TEXT, text_key BLOB, length INT, modified REAL, folder TEXT, stamp INT, content_hash BLOB, is_hard_linked INT
);
CREATE INDEX nodes_by_folder ON nodes(folder, path, stamp);
CREATE INDEX nodes_by_id ON nodes(id);
CREATE INDEX nodes_by_type ON nodes(type);
CREATE INDEX nodes_by_title ON nodes(title_words);
CREATE INDEX nodes_by_time ON nodes(modified);
CREATE INDEX nodes_by_project ON nodes(project, modified);
CREATE INDEX nodes_by_text ON nodes(text_key);
CREATE TABLE details(node INTEGER PRIMARY KEY, segments BLOB, header TEXT, body BLOB);
CREATE TABLE names(node INT, name TEXT, kind INT, PRIMARY KEY(name, kind, node)) WITHOUT ROWID;
CREATE TABLE tags(node INT, tag TEXT, PRIMARY KEY(tag, node)) WITHOUT ROWID;
CREATE TABLE fields(node INT, key TEXT, value TEXT, PRIMARY KEY(key, value, node)) WITHOUT ROWID;
CREATE TABLE edges(
    node INT, position INT, type TEXT, target TEXT, why TEXT, weight REAL, incoming INT, declared INT, line INT,
    last_word TEXT, PRIMARY KEY(node, position)
) WITHOUT ROWID;
CREATE INDEX edges_by_target ON edges(last_word);
CREATE TABLE places(node INT, position INT, key TEXT, place TEXT, PRIMARY KEY(node, position)) WITHOUT ROWID;
CREATE TABLE problems(node INT, line INT, severity TEXT, code TEXT, message TEXT);
CREATE INDEX problems_by_node ON problems(node);
CREATE TABLE totals(nodes INT, length INT);
INSERT INTO totals VALUES(0, 0);
CREATE VIRTUAL TABLE terms USING fts5(title, names, fields, body, content='', tokenize="{TOKENIZER}");
INSERT INTO terms(terms, rank) VALUES('hashsize', 16000000);
"""


def database_name(subject: str) -> str:
    data = os.fsencode(subject)
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}.db"


def cache_file(cache_folder: str, store: Store) -> str:
    return os.path.join(cache_folder, f"{store.kind}-{database_name(store.root + store.prefix)}")


class Disposable:
    """A database that holds only what can be made again. Without a file, it is built in memory from nothing."""

    version = VERSION

    def __init__(self, file: str | None, tables: str) -> None:
        self.file = file
        self._tables = tables
        self._database: apsw.Connection | None = None
        self._inode = 0
        self._left_as: tuple[tuple[int, int, int], int] | None = None

    @property
    def database(self) -> apsw.Connection:
        if self._database is None and self.file:
            with contextlib.suppress(*UNWRITABLE):
                self._database = _on_disk(self.file, self._tables, self.version)
                self._inode = os.stat(self.file).st_ino
        self._database = self._database or _in_memory(self.file, self._tables, self.version)
        return self._database

    def write(self, change: Callable[[], object]) -> None:
        """If the database is corrupt or read-only, `change` runs again, on an empty one or on a copy."""
        try:
            try:
                change()
            except CORRUPTION:
                self.discard()
                change()
        except UNWRITABLE:
            self.close()
            self._database = _in_memory(self.file, self._tables, self.version)
            change()

    def rows(self, query: str, *bindings: Any) -> list[Any]:
        return self.database.execute(query, bindings).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """For a change that is worth nothing unless it reaches the disk."""
        if not self.database.filename:
            raise apsw.ReadOnlyError(f"{self.file} is read-only")
        self.database.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.database.execute("COMMIT")
        finally:
            self.release()

    def leave(self) -> None:
        """Until its next use, which asks `is_as_left`."""
        self._left_as = None
        if self._database and self._database.filename:
            with contextlib.suppress(OSError, apsw.Error):
                self._left_as = self._file_state(), self._database.pragma("data_version")
                self.release()
                # For a connection that lasts, this spares a system call for each page.
                self._database.execute("PRAGMA mmap_size = 1073741824").fetchall()

    def is_as_left(self) -> bool:
        """Not if another process has written, replaced or deleted the file since."""
        with contextlib.suppress(OSError, apsw.Error):
            if self._left_as and self._database and self._left_as[0] == (state := self._file_state()):
                return bool(state[0] == self._inode and self._left_as[1] == self._database.pragma("data_version"))
        return False

    def _file_state(self) -> tuple[int, int, int]:
        stat = os.stat(self.file or "")
        return stat.st_ino, stat.st_size, stat.st_mtime_ns

    def release(self) -> None:
        if self._database and self._database.in_transaction:
            self._database.execute("ROLLBACK")

    def close(self) -> None:
        if self._database:
            self._database.close(force=True)
        self._database = None

    def is_damaged(self) -> bool:
        try:
            return self.rows("PRAGMA quick_check(1)") != [("ok",)]
        except CORRUPTION:
            return True

    def discard(self) -> None:
        """Throw away what is stored, for the next use to rebuild."""
        self.close()
        if self.file and os.path.exists(self.file):
            database = connect(self.file)
            _reset(database)
            database.close()


def _on_disk(path: str, tables: str, wanted: int) -> apsw.Connection:
    database = connect(path)
    try:
        version = database.pragma("user_version")
    except CORRUPTION:
        version = -1
    if version not in (0, wanted):
        _reset(database)
    if version != wanted:
        switch_to_wal(database)
        _create(database, tables, wanted)
    database.pragma("synchronous", "normal")
    database.pragma("cache_size", -32_000)
    return database


def _in_memory(path: str | None, tables: str, version: int) -> apsw.Connection:
    memory = copy_in_memory(path) if path else None
    if not memory or memory.pragma("user_version") != version:
        memory = connect(":memory:")
    _create(memory, tables, version)
    return memory


def _reset(database: apsw.Connection) -> None:
    """Empty the file in place, which is safe while other processes have it open."""
    database.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
    database.execute("VACUUM")
    database.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 0)


def _create(database: apsw.Connection, tables: str, version: int) -> None:
    database.execute("BEGIN IMMEDIATE")
    if database.pragma("user_version") != version:  # Another process may have got here first.
        database.execute(f"{tables} PRAGMA user_version = {version}")
    database.execute("COMMIT")
