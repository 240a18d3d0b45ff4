"""The log of what kin changed on this machine."""

import json
from typing import Any, NamedTuple

from kindex.state.state import State
from vault.node import Value
from vault.store import Store


class Activity(NamedTuple):
    at: str
    actor: str
    action: str
    repository: str
    store: str
    path: str
    node: str
    type: str
    title: str
    # Each changed field's old and new value.
    changes: dict[str, tuple[Value, Value]]
    # Recovery copies of the file.
    copy_before: str | None
    copy_after: str | None


def record(state: State, activities: list[Activity]) -> None:
    with state.database:
        state.database.executemany(
            f"INSERT INTO activity VALUES(NULL{', ?' * len(Activity._fields)})",
            [(*entry[:-3], json.dumps(entry.changes), entry.copy_before, entry.copy_after) for entry in activities],
        )


def read(state: State, clause: str, *bindings: Any, limit: int = -1) -> dict[int, Activity]:
    """The latest entries that fit, by their numbers, the oldest first."""
    rows = state.rows(f"SELECT * FROM activity WHERE {clause} ORDER BY number DESC LIMIT ?", *bindings, limit)
    entries = {number: Activity(*row) for number, *row in reversed(rows)}
    return {number: entry._replace(changes=json.loads(str(entry.changes))) for number, entry in entries.items()}


def is_about(entry: Activity, store: Store, repository: str) -> bool:
    """Whether it happened in this store, or in its twin in another worktree."""
    is_twin = (
        not store.read_only
        and store.shared
        and entry.repository == repository
        and entry.store.endswith("/" + store.prefix.rstrip("/"))
    )
    return is_twin or entry.store == store.root


def latest_of_each_node(state: State) -> list[Activity]:
    return list(read(state, "number IN (SELECT max(number) FROM activity GROUP BY node)").values())
