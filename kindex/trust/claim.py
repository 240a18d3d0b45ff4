"""The digest of what a node claims, which a verification is bound to."""

import json
import unicodedata

from vault.node import Header, Node, Value, as_list, mapping_in
from vault.schema import EDGE_KEYS, SET_KEYS
from vault.validity import NEVER, Interval, time_in

SCHEME = "claim1"

# How a node is filed, linked and worked on. Editors stamp the last two at every save.
_BOOKKEEPING = frozenset({
    "id", "status", "audience", "created", "author", "aliases", "tags", "weight", "files", "project", "owner", "state",
    "attention_triggers", "priority", "due", "effort", "verified", "invalidated", *EDGE_KEYS, "updated", "modified",
})  # fmt: skip
# Where a referent is may change, as long as what is there does not.
_REFERENT_PLACE = ("path", "lines", "true_of")


def claim_digest(node: Node, end: str | None = None) -> str:
    """`end` stands in for that of its valid interval."""
    import hashlib

    fields = {key: _meaning(node, key, value) for key, value in node.fields.items() if key not in _BOOKKEEPING}
    claim = {
        "fields": {key: value for key, value in fields.items() if value},
        "body": "\n".join(line.rstrip() for line in node.body.split("\n")).strip("\n"),
        "end": Interval.of(node.fields).end if end is None else end,
    }
    text = unicodedata.normalize("NFC", json.dumps(claim, sort_keys=True, ensure_ascii=False, separators=(",", ":")))
    return f"{SCHEME}:{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()}"


def is_verified(node: Node) -> bool:
    """Whether it still says what was verified. An end that was set since only narrows that."""
    digest = mapping_in(node.fields, "verified").get("digest")
    return bool(digest) and not node.damage and (digest == claim_digest(node) or digest == claim_digest(node, NEVER))


def _meaning(node: Node, key: str, value: Value) -> object:
    """A value without what its spelling adds."""
    if key in SET_KEYS:
        members = [_trimmed(member) for member in as_list(value) if member]
        # With an exemption among them, the order of paths matters.
        return members if any(str(member).startswith("!") for member in members) else sorted(members, key=str)
    if key == "referent" and isinstance(value, dict) and value.get("digest"):
        return _trimmed({part: inner for part, inner in value.items() if part not in _REFERENT_PLACE})
    if not isinstance(value, str):
        return _trimmed(value)
    if key in ("type", "action", "standing"):
        return value.strip().lower()
    if key in ("valid_at", "asserted_at"):
        return time_in(value) or value
    return " ".join(value.split()) if key == "title" else (key == "expires" and node.expires) or _trimmed(value)


def _trimmed(value: Value) -> Value:
    if isinstance(value, dict):
        trimmed: Header = {key: _trimmed(inner) for key, inner in value.items()}
        return trimmed
    return [_trimmed(member) for member in value] if isinstance(value, list) else value.replace("\r\n", "\n").strip()
