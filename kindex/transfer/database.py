"""Reading kindex 0.49's database, of any schema, without changing a byte of it or beside it."""

import contextlib
import json
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import quote

import apsw

from kindex.transfer.finding import stamp_of
from kindex.transfer.source import Row, Source, checked
from vault.errors import KinError

SIGNATURE = b"SQLite format 3\0"
_AS_JSON = {"aka": list, "domains": list, "prov_who": list, "extra": dict, "referent": dict}
_UNDECIDED = {"capture_candidates": "candidates", "suggestions": "suggested links"}


def is_database(file: str) -> bool:
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return False
    with open(file, "rb") as opened:
        return opened.read(len(SIGNATURE)) == SIGNATURE


def read_database(file: str) -> Source:
    real = os.path.realpath(file)
    for _ in range(5):
        # It is read without a lock, so kindex may write to it meanwhile.
        before = stamp_of(real)
        try:
            with _opened(real) as database:
                source = _read(database, file)
        except (apsw.Error, UnicodeDecodeError, FileNotFoundError) as error:
            if stamp_of(real) == before:
                raise KinError(
                    f"{file} is damaged or cut short ({error}), so nothing was imported.",
                    "Copy it again, with its -wal file if it has one.",
                ) from None
        else:
            if stamp_of(real) == before:
                return source
    raise KinError(f"{file} keeps changing.", "Stop kindex 0.49 and its MCP servers, then try again.")


@contextlib.contextmanager
def _opened(file: str) -> Iterator[apsw.Connection]:
    """SQLite must write to read a log, so a database that has one is copied."""
    logs = [end for end in ("-wal", "-journal") if os.path.exists(file + end) and os.path.getsize(file + end)]
    with contextlib.ExitStack() as stack:
        if logs:
            copy = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "kindex.db")
            for end in ("", *logs):
                shutil.copyfile(file + end, copy + end)
            database = apsw.Connection(copy)
        else:
            flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
            database = apsw.Connection(f"file:{quote(os.fsencode(file))}?immutable=1", flags)
        stack.callback(database.close, force=True)
        database.pragma("trusted_schema", False)
        # SQLite would read zeros for the rest of the page.
        if os.path.getsize(file) % database.pragma("page_size"):
            raise apsw.CorruptError("it ends within a page")
        yield database


def _read(database: apsw.Connection, file: str) -> Source:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def columns(table: str) -> list[str]:
        return [str(column[1]) for column in database.execute(f"PRAGMA table_info({table})")] * (table in tables)

    def rows(table: str) -> list[Row]:
        names = columns(table)
        chosen = ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)
        found = database.execute(f"SELECT {chosen} FROM {table}") if names else ()
        return [{name: _text_of(value) for name, value in zip(names, row, strict=True)} for row in found]

    if not ({"id", "title", "content"} <= {*columns("nodes")} and {"from_id", "to_id"} <= {*columns("edges")}):
        raise KinError(f"{file} is a database, but not kindex's.", "Give a kindex.db, or what `kin export` writes.")
    edges = defaultdict(list)
    for edge in rows("edges"):
        edges[edge["from_id"]].append(edge | {"to": edge["to_id"]})
    records = [
        checked(_decoded(row) | {"edges": edges[row["id"]]}, f"The node '{row['id']}' in {file}")
        for row in rows("nodes")
    ]
    undecided = {
        noun: sum(row.get("status") in ("pending", "conflicted") for row in rows(table))
        for table, noun in _UNDECIDED.items()
    }
    left = [f"{noun} awaiting review: {count:,}" for noun, count in undecided.items() if count]
    if columns("activity_log") and (count := database.execute("SELECT count(*) FROM activity_log").get):
        left.append(f"entries of the activity log: {count:,}")
    return Source(file, "database", records, rows("reminders"), left)


def _text_of(value: object) -> object:
    return value.decode() if isinstance(value, bytes) else value


def _decoded(row: Row) -> Row:
    for key, kind in _AS_JSON.items():
        if text := row.pop(key, None):
            try:
                value = json.loads(str(text))
            except ValueError, RecursionError:
                value = text
            if isinstance(value, kind) or (kind is list and isinstance(value, str)):
                row[key] = value
            elif value is not None:
                row[f"unread_{key}"] = text
    return row
