"""OpenCode's sessions, from its database. That also holds credentials, so it is only read in place.

An upgraded file has the tables of both versions, and may have a session in both.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import apsw

from kindex.transcripts.formats import text_at, words_in
from kindex.transcripts.lines import CHUNK, Record, clipped, parsed
from kindex.transcripts.transcript import Transcript
from vault.errors import KinError

_BUSY_MILLISECONDS = 2000


@contextlib.contextmanager
def _opened(path: str) -> Iterator[apsw.Connection]:
    try:
        with contextlib.closing(apsw.Connection(path, apsw.SQLITE_OPEN_READONLY)) as database:
            database.set_busy_timeout(_BUSY_MILLISECONDS)
            database.execute("BEGIN")  # One view of it, while OpenCode writes.
            yield database
    except (apsw.Error, UnicodeDecodeError) as error:
        raise KinError(f"{path} cannot be read as OpenCode's database: {error}.", "Check the file.") from None


def _rows(database: apsw.Connection, table: str, wanted: str, clause: str = "", *bindings: Any) -> Iterator[Any]:
    """A table that this version lacks has no rows, and a column that it lacks is None."""
    if present := {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}:
        columns = ", ".join(name if name in present or name == "rowid" else "NULL" for name in wanted.split())
        yield from database.execute(f"SELECT {columns} FROM {table} {clause}", bindings)


def sessions(path: str) -> dict[str, tuple[str, float]]:
    """Those that a person started, each with a stamp and the time of its last change, or 0."""
    found = {}
    with _opened(path) as database:
        if not any(database.table_exists("main", table) for table in ("session", "session_v2")):
            raise KinError(f"{path} is not OpenCode's database: it has no table of sessions.", "Check the file.")
        for table in ("session", "session_v2"):
            for key, parent, *state in _rows(database, table, "id parent_id time_updated title revert"):
                if not parent:
                    found[str(key)] = state
        latest: dict[str, list[Any]] = {key: [] for key in found}
        for table in ("message", "session_message"):
            for key, *times in _rows(database, table, "session_id time_created time_updated"):
                latest.get(key, []).append(max((it for it in times if isinstance(it, int)), default=0))
    return {
        key: (
            f"{state} {len(latest[key])} {max(latest[key], default=0)}",
            max([state[0] if isinstance(state[0], int) else 0, *latest[key]]) / 1000,
        )
        for key, state in found.items()
    }


def read(path: str, key: str, transcript: Transcript) -> None:
    with _opened(path) as database:
        undone_from = ""
        for table in ("session", "session_v2"):
            for folder, title, revert in _rows(database, table, "directory title revert", "WHERE id = ?", key):
                transcript.folder = str(folder or "")
                transcript.given_title = "" if str(title).startswith("New session - ") else str(title or "")
                undone_from = text_at(parsed(str(revert).encode()), "messageID")
        is_v2 = any(_rows(database, "session_message", "id", "WHERE session_id = ? AND type = 'user' LIMIT 1", key))
        position = 0
        for name, at, role, content in (_second_version if is_v2 else _first_version)(database, key, transcript):
            if name == undone_from:
                break
            # Undone messages are deleted in the end, so counting them would not keep later positions higher.
            position = max(position + 1, at if isinstance(at, int) else 0)
            if role in ("user", "assistant"):
                transcript.add(position, role == "user", words_in(content, role == "user"), at)


def _first_version(database: apsw.Connection, key: str, transcript: Transcript) -> Iterator[tuple[Any, ...]]:
    clause = "WHERE session_id = ? ORDER BY time_created, id"
    for row, name, at in _rows(database, "message", "rowid id time_created", clause, key):
        message = _data(database, "message", row, transcript)
        parts = database.execute("SELECT rowid FROM part WHERE message_id = ? ORDER BY id", (name,))
        blocks = (_data(database, "part", part, transcript) for (part,) in parts)
        # A compaction's summary is the host's.
        content = [] if message.get("summary") is True else [it for it in blocks if it.get("type") == "text"]
        yield name, at, message.get("role"), content


def _second_version(database: apsw.Connection, key: str, transcript: Transcript) -> Iterator[tuple[Any, ...]]:
    clause = "WHERE session_id = ? AND type IN ('user', 'assistant') ORDER BY seq"
    for row, name, at, role in _rows(database, "session_message", "rowid id time_created type", clause, key):
        message = _data(database, "session_message", row, transcript)
        yield name, at, role, message.get("text" if role == "user" else "content")


def _data(database: apsw.Connection, table: str, row: int, transcript: Transcript) -> Record:
    """Read in pieces, as one value may hold all of a tool's output."""
    with database.blob_open("main", table, "data", row, False) as blob:
        record = parsed(blob.read() if blob.length() <= CHUNK else clipped(iter(lambda: blob.read(CHUNK), b"")))
    transcript.broken_lines += record is None
    return record or {}
