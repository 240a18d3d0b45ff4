"""Telling what a file is, and reading the JSON and JSONL exports."""

import json
import os
import re

from kindex.transfer.database import SIGNATURE, is_database, read_database
from kindex.transfer.source import LAST, Row, Source, checked
from vault.errors import KinError
from vault.schema import NODE_TYPES

MOST_BYTES = 2**30
_WHAT_FITS = "Give a kindex.db, or what `kin export` writes."
# Other files that kindex writes, by a key that only they have.
_NEAR_MISSES = {
    "primer": "It is a mode: use `kin mode import`.",
    "node_count": "It is an index, which holds no bodies or links. Import the database or an export.",
    "layers": "It is a code map, which `kin ingest code` makes again.",
}
# Keys that any program's records may have, and some that tell of kindex's.
_COMMON_KEYS = {"id", "type", "title", "content", "tags", "status", "created_at", "updated_at"}
_TELLING_KEYS = {"kin", "aka", "domains", "audience", "intent", "standing", "weight", "edges", "extra", "referent",
                 "prov_who", "prov_when", "prov_activity", "prov_why", "prov_source"}  # fmt: skip


def read_file(file: str, form: str | None = None) -> Source:
    try:
        if form in (None, "sqlite") and is_database(file):
            return read_database(file)
        with open(file, "rb") as opened:
            if os.path.getsize(file) > MOST_BYTES or len(data := opened.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise KinError(f"{file} is over the limit of {MOST_BYTES >> 30} GB.", "Import the database.")
    except OSError as error:
        raise KinError(f"{file} cannot be read: {error.strerror}.", _WHAT_FITS) from None
    if data.startswith(SIGNATURE):
        raise KinError(f"{file} is a database.", "Name its file, and leave out --format.")
    if form == "sqlite":
        raise KinError(f"{file} is no SQLite database.", "Leave out --format.")
    try:
        # PowerShell's `>` writes UTF-16.
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise KinError(f"{file} is not UTF-8 text, or is cut short.", _WHAT_FITS) from None
    if not (opening := re.search(r"\S", text)):
        raise KinError(f"{file} is empty.", _WHAT_FITS)
    if opening[0] not in "[{":
        raise KinError(f"{file} is neither JSON nor a database.", f"{_WHAT_FITS} For notes, use `kin ingest files`.")
    values = _values(text, file)
    if opening[0] == "[" and len(values) == 1 and isinstance(array := values[0][1], list):
        kind, found = "json", [(f"Record {number} of {file}", it) for number, it in enumerate(array, 1)]
    else:
        kind, found = "jsonl", [(f"Line {line} of {file}", it) for line, it in values]
    if form and form != kind and not (form == "json" and len(found) == 1):
        raise KinError(f"{file} is {kind.upper()}, not {form.upper()}.", "Leave out --format.")
    for key, hint in _NEAR_MISSES.items():
        if found and isinstance(first := found[0][1], dict) and key in first and "title" not in first:
            raise KinError(f"{file} is no export of nodes.", hint)
    records = [(where, checked(_as_exported(it), where)) for where, it in found]
    _require_nodes(file, [record for _, record in records])
    _require_last(file, kind, [record for _, record in records])
    return Source(file, kind, _once_each(records))


def _require_nodes(file: str, records: list[Row]) -> None:
    """A list of issues, a bibliography and a schema have titles too."""
    if not any(_TELLING_KEYS & it.keys() or it.get("type") in NODE_TYPES for it in records):
        keys = sorted({key for record in records for key in record} - _COMMON_KEYS)
        if keys:
            shown = ", ".join(f"'{key[:40]}'" for key in keys[:3])
            raise KinError(f"{file} is no export of nodes: its records have keys such as {shown}.", _WHAT_FITS)


def _require_last(file: str, kind: str, records: list[Row]) -> None:
    promised = {record["kin"].pop(LAST) for record in records if LAST in record.get("kin", ())}
    if kind == "jsonl" and (missing := promised - {record.get("id") for record in records}):
        raise KinError(
            f"{file} is cut short, so nothing was imported: it lacks its last record, '{min(missing)[:60]}'.",
            f"Copy or export it again. If you took that record out, take '{LAST}' out of the first one.",
        )


def _values(text: str, file: str) -> list[tuple[int, object]]:
    """The JSON values that follow one another, each with its line."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s\ufeff]*+")
    values: list[tuple[int, object]] = []
    line, counted, position = 1, 0, 0
    while (blank := gap.match(text, position)) and (start := blank.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            is_cut = "\n" not in text[error.pos :].strip() and not text.rstrip().endswith(("]", "}"))
            fault = "is cut short" if is_cut else f"is not valid JSON ({error.msg.removesuffix(' at')})"
            raise KinError(
                f"{file} {fault} on line {error.lineno}, so nothing was imported.", "Copy or export it again."
            ) from None
        except ValueError, RecursionError:
            raise KinError(f"Line {line} of {file} is nested too deeply, or has a huge number.", _WHAT_FITS) from None
        values.append((line, value))
    return values


def _as_exported(record: object) -> object:
    """`.kin/knowledge.jsonl` has other names for the parts of an edge."""
    if not isinstance(record, dict) or not isinstance(connections := record.get("connections"), list):
        return record
    parts = (it for it in connections if isinstance(it, dict))
    edges = [{"to": it.get("target"), "type": it.get("type"), "provenance": it.get("why")} for it in parts]
    return record | {"edges": edges, "connections": []}


def _once_each(records: list[tuple[str, Row]]) -> list[Row]:
    """Only `.kin/knowledge.jsonl` may tell of a node twice, the later revision last. Two kin files may share an id."""
    by_id: dict[object, Row] = {}
    for number, (where, record) in enumerate(records):
        key = (record["id"], *record.get("kin", {}).values()) if record.get("id") else number
        if by_id.get(key, record) != record and "connections" not in record:
            raise KinError(f"{where} repeats the id '{record['id'][:60]}', with other values.", "Keep one of the two.")
        by_id[key] = record
    return list(by_id.values())
