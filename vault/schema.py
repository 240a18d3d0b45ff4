"""Format 1: its vocabulary, its reserved keys and its limits."""

from typing import Literal, get_args

FORMAT = 1

MAX_FILE_BYTES = 16 * 2**20
MAX_HEADER_BYTES = 256 * 2**10
MAX_QUERY_BYTES = 64 * 2**10
MAX_NESTING = 32

# The types that `kin add` makes. The others have commands of their own.
AddableType = Literal[
    "concept", "document", "decision", "question", "skill", "artifact", "person", "project",
    "constraint", "directive", "checkpoint", "watch",
]  # fmt: skip
NodeType = Literal[AddableType, "task", "session", "coordination", "fact", "mode"]
Audience = Literal["private", "team", "org", "public"]
Action = Literal["verify", "warn", "block"]
EditClass = Literal["editable", "additive", "managed"]

MANAGED_TYPES = ("task", "session", "coordination")
OPERATIONAL_TYPES = ("constraint", "directive", "checkpoint", "watch")
# The types that a policy check enforces.
RULE_TYPES = ("constraint", "checkpoint")
NODE_TYPES: tuple[str, ...] = get_args(NodeType)
AUDIENCES: tuple[str, ...] = get_args(Audience)
ACTIONS: tuple[str, ...] = get_args(Action)
STANDINGS = ("unruled", "present", "prevalent", "exemplary", "enforced", "ratified", "authoritative")
EDGE_TYPES = (
    "relates_to", "answers", "contradicts", "implements", "depends_on", "spawned_from",
    "supersedes", "exemplifies", "context_of", "blocks",
)  # fmt: skip
# The keys that hold declared edges.
EDGE_KEYS = (*EDGE_TYPES, "links")

_COMMON_STATUSES = ("active", "archived", "superseded", "deprecated", "open-question")
_OWN_STATUSES = {
    "task": ("open", "in_progress", "done", "cancelled", "archived", "superseded"),
    "session": ("active", "paused", "completed", "archived"),
}
RETIRED_STATUSES = ("archived", "superseded", "done", "cancelled")

DEFAULT_WEIGHT = 0.5

# Every reserved key, in canonical order.
RESERVED_KEYS = (
    "id", "type", "title", "status", "audience", "created", "author", "aliases", "tags", "weight",
    "intent", "expires", "source", "standing", "paths", "files",
    "verified", "invalidated", "valid_at", "referent", "asserted_at",
    "trigger", "action", "forbid", "require_change", "scope", "owner", "state", "resets",
    "attention_triggers",
    "priority", "due", "effort",
    "subject", "predicate", "object",
    "primer", "boundary", "permissions",
    "project", "focus", "remaining",
    *EDGE_KEYS,
)  # fmt: skip
_SPELLINGS = {key: key for key in RESERVED_KEYS} | {
    "tag": "tags", "domains": "tags", "alias": "aliases", "aka": "aliases",
}  # fmt: skip

# Keys whose values are sets: order carries no meaning, and a lone value is a set of one.
SET_KEYS = frozenset({
    "tags", "aliases", "paths", "files", "forbid", "require_change", "attention_triggers",
    "remaining", *EDGE_KEYS,
})  # fmt: skip

# Under a fact's `state`: the later times from which it was said to hold, and that it stands beside other values.
RESTATED, KEPT = "restated_at", "kept"
# The code of an invalidation that another value of a fact brought about.
REPLACED = "replaced"


def reserved_key(spelling: str) -> str | None:
    """The reserved key that a header's `Tags`, `aka` or `depends-on` stands for."""
    return _SPELLINGS.get(spelling.lower().replace("-", "_"))


def statuses_of(node_type: str) -> tuple[str, ...]:
    """The statuses that a type may have. The first is its default."""
    return _OWN_STATUSES.get(node_type, _COMMON_STATUSES)


def default_edit_class(node_type: str) -> EditClass:
    if node_type in MANAGED_TYPES:
        return "managed"
    return "additive" if node_type == "decision" or node_type in OPERATIONAL_TYPES else "editable"
