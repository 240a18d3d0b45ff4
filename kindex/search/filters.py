"""A query's `key:value`, as a condition on the table of nodes."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from kindex.cache.days import CREATED_DAY, TOLD_DAY
from kindex.cache.keys import BY_ID, filter_value
from kindex.graph.graph import Graph
from kindex.graph.places import naming_file
from kindex.graph.selection import Selection, tagged
from kindex.search.phrases import phrase_expression
from vault import dates
from vault.errors import KinError, UsageError
from vault.names import fold
from vault.schema import NODE_TYPES, RESERVED_KEYS, reserved_key

Clause = tuple[str, Sequence[Any]]

HOLDS = "number IN (SELECT rowid FROM terms WHERE terms MATCH ?)"
_MODIFIED = "date(modified, 'unixepoch', 'localtime')"
# What each is compared with. A node that names no time has its file's.
_TIMES = {
    "created": f"coalesce({CREATED_DAY}, {_MODIFIED})",
    "date": f"coalesce({TOLD_DAY}, {_MODIFIED})",
    "modified": _MODIFIED,
}
_DATE_KEYS = (*_TIMES, "expires", "due", "valid_at", "asserted_at")
_SHORTHANDS = {"after": ">", "since": ">=", "before": "<", "until": "<="}
# These have a value even where the header has none.
_COLUMNS = ("type", "status", "audience", "weight")
_FIELD = "number IN (SELECT node FROM fields WHERE key = ? AND {})"
_NUMBER = r"-?\d+(\.\d+)?"


class Bound(NamedTuple):
    relation: str  # <, <=, >= or >.
    value: str


def key_of(typed: str) -> str:
    return reserved_key(typed) or fold(typed)


def is_key(graph: Graph, typed: str) -> bool:
    key = key_of(typed)
    if key in ("path", "has", *_TIMES, *_SHORTHANDS, *RESERVED_KEYS):
        return True
    return any(cache.rows("SELECT 1 FROM fields WHERE key = ? LIMIT 1", key) for cache in graph.caches)


def equal_to(graph: Graph, typed_key: str, value: str) -> Clause:
    key = key_of(typed_key)
    if key in _SHORTHANDS:
        return between("date", [Bound(_SHORTHANDS[key], value)])
    if comparison := re.fullmatch(r"([<>]=?)(.+)", value):
        return between(key, [Bound(comparison[1], comparison[2])])
    end = r"(.+?)?" if key in _DATE_KEYS else r"(\d[\d./-]*?)?"
    if key != "path" and (ends := re.fullmatch(rf"{end}\.\.{end}", value)) and any(ends.groups()):
        return between(key, [Bound(relation, end) for relation, end in ((">=", ends[1]), ("<=", ends[2])) if end])
    if key in _DATE_KEYS or key == "weight":
        return between(key, [Bound(">=", value), Bound("<=", value)])
    if key == "has" or value == "*":
        key = key_of(value) if key == "has" else key
        own = {"tags": "number IN (SELECT node FROM tags)", "created": "created != ''", "id": "1", "title": "1"}
        return (own[key], []) if key in own else (_FIELD.format("1"), [key])
    if key == "tags":
        matching = "number IN (SELECT node FROM tags WHERE tag GLOB ?)", [_with_stars(fold(value.lstrip("#")))]
        return matching if "*" in value else tagged(value.lstrip("#"))
    if key == "path":
        return _at_path(graph, value)
    if key == "title":
        return (HOLDS, [f"title : ({words})"]) if (words := phrase_expression(graph, value)) else ("title = ?", [value])
    if key == "id":
        return f"number IN (SELECT node FROM names WHERE name = ? AND kind = {BY_ID})", [fold(value)]
    wanted = filter_value(value)
    in_header = _FIELD.format("value GLOB ?"), [key, _with_stars(wanted)]
    # A vault has types and statuses of its own.
    return (f"{key} = ? OR {in_header[0]}", [wanted, *in_header[1]]) if key in _COLUMNS else in_header


def _with_stars(value: str) -> str:
    """For GLOB, with no wildcard but `*`."""
    return re.sub(r"[\[?]", r"[\g<0>]", value)


def between(typed_key: str, bounds: list[Bound]) -> Clause:
    """Numbers are compared as numbers, and dates by as much of them as is given."""
    key = key_of(typed_key)
    key = "date" if key in _SHORTHANDS else key
    subject = _TIMES.get(key, "weight" if key == "weight" else "value")
    tests, values = ["1"], list[Any]()
    for relation, value in bounds:
        if key not in _DATE_KEYS and re.fullmatch(_NUMBER, value):
            tests.append(f"{subject} NOT GLOB '*[^0-9.-]*' AND CAST({subject} AS REAL) {relation} ?")
            values.append(float(value))
        elif key == "weight":
            raise UsageError(f"In the query, a weight cannot be '{value[:60]}'.", "Give a number, as in weight:>0.7.")
        else:
            value = _day(key, value) if key in _DATE_KEYS else filter_value(value)
            tests.append(f"substr({subject}, 1, {len(value)}) {relation} ?")
            values.append(value)
    condition = " AND ".join(tests)
    return (_FIELD.format(condition), [key, *values]) if subject == "value" else (condition, values)


def _day(key: str, value: str) -> str:
    if re.fullmatch(r"\d{4}(-(0[1-9]|1[012]))?", value):
        return value
    try:
        is_relative = re.search(r"(?i)today|yesterday|day|week|month|year", value)
        return dates.local_stamp(dates.read_moment(value))[:10] if is_relative else dates.read_date(value)
    except KinError as error:
        raise UsageError(
            f"In the query's {key}: {error.cause}", 'Write 2027, 2027-03, 2027-03-01, yesterday or "2 weeks ago".'
        ) from None


def _at_path(graph: Graph, value: str) -> Clause:
    """The node's own file, or a file of the project that it is about."""
    value = value.removeprefix("./")
    everything = Selection(retired=True)
    about = [it.id for path in {value, value.rstrip("/") + "/"} for it, _, _ in naming_file(graph, everything, path)]
    own = _with_stars(value.rpartition(".kin/nodes/")[2].lower())
    bound = "number IN (SELECT node FROM places WHERE key = 'referent' AND lower(place) GLOB ?)"
    condition = f"lower(path) GLOB ? OR {bound} OR id IN (SELECT value FROM json_each(?))"
    return condition, [f"*{own}*", f"*{own}*", json.dumps(about)]


def known_values(graph: Graph, selection: Selection, typed_key: str) -> list[str]:
    key = key_of(typed_key)
    values = "SELECT node, tag AS value, 'tags' AS key FROM tags" if key == "tags" else "SELECT * FROM fields"
    found = set(NODE_TYPES if key == "type" else ())
    for cache in graph.caches:
        condition, bindings = selection.condition(cache.store)
        query = f"SELECT DISTINCT value FROM ({values}) CROSS JOIN nodes ON node = number WHERE key = ? AND {condition}"
        if selection.covers(cache.store):
            found.update(value for (value,) in cache.rows(f"{query} LIMIT 5000", key, *bindings))
    return sorted(found)
