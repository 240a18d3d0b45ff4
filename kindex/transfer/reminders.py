"""kindex 0.49's reminders, into local state."""

import json
from collections.abc import Iterable
from typing import Any, TypedDict

from kindex.state.state import State
from kindex.transfer.conversion import time_of
from kindex.transfer.source import Row

_TIMES = ("next_due", "last_fired", "snooze_until", "created_at", "updated_at")
_DEFAULTS: Row = {
    "id": "", "title": "", "body": "", "priority": "normal", "status": "active", "reminder_type": "once",
    "schedule": "", "snooze_count": 0, "channels": "[]", "related_node_id": "", "tags": "", "extra": "{}",
    **dict.fromkeys(_TIMES, ""),
}  # fmt: skip


class Reminder(TypedDict):
    id: str
    title: str
    due: str
    priority: str
    status: str
    # What it would run or tell an agent to do, and whether it may.
    action: str
    action_allowed: bool


def reminders_to_save(state: State, rows: Iterable[Row], *, replace: bool, trust: bool) -> list[Row]:
    """Those that are new, or that this import changes."""
    columns = [*_DEFAULTS, "action_allowed"]
    query = f"SELECT {', '.join(columns)} FROM reminders"
    held = {row[0]: dict(zip(columns, row, strict=True)) for row in state.rows(query)}
    changed = {}
    for row in rows:
        new = {key: row.get(key) or default for key, default in _DEFAULTS.items()}
        new |= {key: str(time_of(new[key]) or new[key]) for key in _TIMES} | {"id": str(new["id"])}
        old = held.get(new["id"])
        # What was allowed is that very action, and no other that takes its place.
        is_same_action = old is not None and old["extra"] == new["extra"]
        was_allowed = bool(old and old["action_allowed"])
        if old and not replace:
            new = old | {"action_allowed": int(was_allowed or (trust and is_same_action))}
        else:
            new["action_allowed"] = int(trust or (was_allowed and is_same_action))
        if new != old:
            changed[new["id"]] = held[new["id"]] = new
    return list(changed.values())


def save(state: State, reminders: list[Row]) -> None:
    for row in reminders:
        state.rows(f"REPLACE INTO reminders({', '.join(row)}) VALUES({', '.join('?' * len(row))})", *row.values())


def described(row: Row) -> Reminder:
    try:
        extra: Any = json.loads(str(row["extra"]))
    except ValueError, RecursionError:
        extra = {}
    acts = extra.items() if isinstance(extra, dict) else ()
    actions = [str(it) for key, it in acts if it and key.startswith(("action_command", "action_instructions", "wake"))]
    return {
        "id": row["id"],
        "title": str(row["title"]),
        "due": row["next_due"],
        "priority": str(row["priority"]),
        "status": str(row["status"]),
        "action": "; ".join(actions),
        "action_allowed": bool(row["action_allowed"]),
    }
