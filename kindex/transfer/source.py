"""What there is to import: records in the shape of kindex 0.49's export, whatever held them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from vault.errors import KinError
from vault.schema import MAX_NESTING

Row = dict[str, Any]
# Under `kin`, the first record of our exports has the last one's id, which shows a file that was cut at a line's end.
LAST = "last_id"

_TEXTS = (
    "id", "type", "title", "content", "intent", "status", "audience", "standing", "created_at", "updated_at",
    "prov_when", "prov_activity", "prov_why", "prov_source", "prov_method",
    "valid_at", "invalid_at", "asserted_at", "true_of", "verified_at", "verified_by",
)  # fmt: skip
_KINDS: dict[str, Any] = {
    **dict.fromkeys(_TEXTS, str),
    **dict.fromkeys(("aka", "domains", "prov_who", "tags"), list | str),
    **dict.fromkeys(("extra", "referent", "kin"), dict),
    "weight": int | float,
    "edges": list,
}
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Source(NamedTuple):
    file: str
    # database, json, jsonl or topics.
    kind: str
    records: list[Row]
    reminders: Sequence[Row] = ()
    # What it holds that kin has no place for, in words.
    left_behind: Sequence[str] = ()


def checked(record: object, where: str) -> Row:
    """The record without its nulls, once every value that has a meaning is of the right kind."""

    def refuse(fault: str) -> KinError:
        return KinError(f"{where} {fault}, so nothing was imported.", "Mend it, or export the graph again.")

    if not isinstance(record, dict) or not record.keys() & {"title", "content"}:
        raise refuse("is no node's record: it has neither a title nor content")
    row = {key: value for key, value in record.items() if value is not None}
    for key, value in row.items():
        if not isinstance(value, _KINDS.get(key, object)):
            raise refuse(f"has the wrong kind of value under '{key}'")
    if not any(row.get(key, "").strip() for key in ("id", "title", "content")):
        raise refuse("is empty")
    if not all(_is_edge(edge) for edge in row.get("edges", ())):
        raise refuse("has an edge without a 'to', or with the wrong kind of value")
    if "kin" in row and not all(isinstance(value, str) for value in [row["kin"].get("header"), *row["kin"].values()]):
        raise refuse("has the wrong kind of value under 'kin'")
    if _is_deeper(row, MAX_NESTING - 2):
        raise refuse(f"is nested past {MAX_NESTING - 2} levels")
    try:
        row.get("content", "").encode()
        _as_json(row | {"content": ""}).encode()
    except UnicodeEncodeError:
        raise refuse("holds half a character (a lone surrogate)") from None
    return row


def _is_edge(edge: object) -> bool:
    if not isinstance(edge, dict) or not isinstance(edge.get("to"), str) or not edge["to"].strip():
        return False
    texts = all(isinstance(edge.get(key), str | None) for key in ("type", "provenance"))
    return texts and all(isinstance(edge.get(key), int | float | None) for key in ("weight", "id"))


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return levels < 0 or any(_is_deeper(member, levels - 1) for member in members)
