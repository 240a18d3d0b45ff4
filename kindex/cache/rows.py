"""Putting one node into the cache's tables, and taking it out again."""

import contextlib
import hashlib
import json
from typing import Any, NamedTuple

import apsw

from kindex.cache.analysis import analyse_body, terms_of
from kindex.cache.days import day_in
from kindex.cache.keys import filter_value, last_word, names_of, plain_words
from vault.addresses import address_in
from vault.dates import read_date
from vault.errors import KinError
from vault.names import fold, stem
from vault.node import Header, Node, mapping_in, texts_in
from vault.schema import RESERVED_KEYS
from vault.store import Store

# Reserved keys whose text is worth finding. The user's own keys are searched too.
_SEARCHED_KEYS = (
    "intent", "source", "paths", "files", "trigger", "attention_triggers", "subject", "predicate", "object", "focus",
)  # fmt: skip
_UNSEARCHED_KEYS = frozenset(RESERVED_KEYS) - frozenset(_SEARCHED_KEYS)
_DATE_KEYS = ("expires", "due", "valid_at", "asserted_at")
_KEYS_KEPT_ELSEWHERE = ("id", "title", "tags", "created", "unread header")


def _header_terms(node_id: str, title: str, aliases: list[str], tags: list[str], fields: Header) -> list[str]:
    others = [text for key, value in fields.items() if key not in _UNSEARCHED_KEYS for text in texts_in(value)]
    written_id = [node_id] if fields.get("id") else []
    return [terms_of(" ".join(texts)) for texts in ([title], aliases + tags, written_id + others)]


class Prepared(NamedTuple):
    """A node's rows, less the number that it will have. Making them needs no database."""

    node: tuple[Any, ...]
    length: int
    terms: list[str]
    # By table.
    rows: dict[str, list[tuple[Any, ...]]]

    @property
    def has_errors(self) -> bool:
        return any(severity == "error" for _, severity, _, _ in self.rows["problems"])


def prepare(path: str, node: Node) -> Prepared:
    body = node.body.encode()
    body_terms, segments = analyse_body(body)
    terms = [*_header_terms(node.id, node.title, node.aliases, node.tags, node.fields), body_terms]
    row = (
        path, node.id, node.type, node.title, node.status, node.audience, node.created, node.expires, node.weight,
        node.text("project"), node.conflicted, fold(node.author), fold(node.text("owner")),
        " ".join(plain_words(node.title)), _day_of(path, node), _text_key(node.title, body),
    )  # fmt: skip
    rows: dict[str, list[tuple[Any, ...]]] = {
        "details": [(segments.tobytes(), json.dumps([node.author, node.aliases, node.tags, node.fields]), body)],
        "names": list(names_of(node.id, path, node.title, node.aliases)),
        "tags": [(fold(tag),) for tag in node.tags],
        "fields": list(_field_rows(node.fields)),
        "edges": [(position, *edge, last_word(edge.target)) for position, edge in enumerate(node.edges)],
        "places": [(position, *place) for position, place in enumerate(_places(node))],
        "problems": [tuple(problem) for problem in node.problems],
    }
    return Prepared(row, sum(column.count(" ") for column in terms), terms, rows)


def prepare_file(file: tuple[Store, str, bytes]) -> Prepared:
    from vault.reader import read_node  # Loads the parsers, which a touched but unchanged file does not need.

    store, path, data = file
    return prepare(path, read_node(data, store, path))


def _day_of(path: str, node: Node) -> str:
    """The day that a node tells of, where that is not just the day it was made."""
    return day_in(node.text("date")) or day_in(node.title) or day_in(stem(path))


def _text_key(title: str, body: bytes) -> bytes:
    """What its vectors are kept under."""
    return hashlib.sha256(title.encode() + b"\n" + body).digest()[:16]


def _field_rows(fields: Header) -> set[tuple[str, str]]:
    """What a query's `key:value` is compared with."""
    return {
        (fold(key), filter_value(_in_iso_form(text) if key in _DATE_KEYS else text))
        for key, value in fields.items()
        if key not in _KEYS_KEPT_ELSEWHERE
        for text in texts_in(value)
        if text
    }


def _in_iso_form(text: str) -> str:
    with contextlib.suppress(KinError):
        return read_date(text)
    return text


def _places(node: Node) -> list[tuple[str, str]]:
    bound = mapping_in(node.fields, "referent").get("path")
    listed = [(key, place) for key in ("paths", "files") for place in node.texts(key)]
    listed += dict.fromkeys(("code", it.path) for edge in node.edges if (it := address_in(edge.target)) and it.path)
    return [*listed, ("referent", bound)] if bound and isinstance(bound, str) else listed


def insert(
    database: apsw.Connection, prepared: Prepared, file: tuple[float, str, int | None, bytes | None, bool]
) -> None:
    """`file` is its time, folder, stamp and hash, and whether it has another hard link."""
    row = (*prepared.node, prepared.length, *file)
    database.execute(f"INSERT INTO nodes VALUES(NULL{', ?' * len(row)})", row)
    number = database.last_insert_rowid()
    database.execute(
        "INSERT INTO terms(rowid, title, names, fields, body) VALUES(?, ?, ?, ?, ?);"
        "UPDATE totals SET nodes = nodes + 1, length = length + ?",
        (number, *prepared.terms, prepared.length),
    )
    for table, members in prepared.rows.items():
        if members:
            statement = f"INSERT INTO {table} VALUES(?{', ?' * len(members[0])})"
            database.executemany(statement, [(number, *member) for member in members])


def delete(database: apsw.Connection, number: int) -> None:
    stored: Any = database.execute(
        "SELECT path, id, title, length, header, body FROM nodes JOIN details ON node = number WHERE number = ?",
        (number,),
    ).get
    path, node_id, title, length, header, body = stored
    _, aliases, tags, fields = json.loads(header)
    # The index keeps no text of its own, so it must be told again what it was given.
    columns = [*_header_terms(node_id, title, aliases, tags, fields), analyse_body(body)[0]]
    database.execute(
        "INSERT INTO terms(terms, rowid, title, names, fields, body) VALUES('delete', ?, ?, ?, ?, ?)",
        (number, *columns),
    )
    database.execute("UPDATE totals SET nodes = nodes - 1, length = length - ?", (length,))
    database.executemany(
        "DELETE FROM names WHERE name = ? AND kind = ? AND node = ?",
        [(*name, number) for name in names_of(node_id, path, title, aliases)],
    )
    database.executemany("DELETE FROM tags WHERE tag = ? AND node = ?", [(fold(tag), number) for tag in tags])
    database.executemany(
        "DELETE FROM fields WHERE key = ? AND value = ? AND node = ?", [(*row, number) for row in _field_rows(fields)]
    )
    for table in ("details", "edges", "places", "problems"):
        database.execute(f"DELETE FROM {table} WHERE node = ?", (number,))
    database.execute("DELETE FROM nodes WHERE number = ?", (number,))
