"""The log of what kin changed on this machine."""

import json
from typing import NamedTuple

from kindex.state.state import State
from vault.node import Value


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
