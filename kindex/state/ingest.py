"""What to ingest again, and what spares reading an item twice."""

import json
import time
from typing import Any

from kindex.state.state import State


def remember(state: State, project: str, source: str, request: dict[str, Any]) -> None:
    state.rows("REPLACE INTO ingest_sources VALUES(?, ?, ?, ?)", project, source, json.dumps(request), time.time())


def remembered(state: State, project: str) -> list[tuple[str, dict[str, Any]]]:
    """Each source with its request, the latest last."""
    rows = state.rows("SELECT source, request FROM ingest_sources WHERE project = ? ORDER BY at", project)
    return [(source, json.loads(request)) for source, request in rows]


def of_sources(state: State, sources: tuple[str, ...]) -> list[tuple[str, str, dict[str, Any]]]:
    """Each project, source and request, the latest last."""
    rows = state.rows("SELECT project, source, request FROM ingest_sources ORDER BY at")
    return [(project, source, json.loads(request)) for project, source, request in rows if source in sources]


def forget(state: State, project: str, source: str, request: dict[str, Any]) -> None:
    query = "DELETE FROM ingest_sources WHERE project = ? AND source = ? AND request = ?"
    state.rows(query, project, source, json.dumps(request))


def removed_by_hand(state: State) -> set[str]:
    """The ids of the nodes whose last change was `kin rm`."""
    latest = "SELECT node, action, copy_after, max(number) FROM activity GROUP BY node"
    return {node for (node,) in state.rows(f"SELECT node FROM ({latest}) WHERE action = 'rm' AND copy_after IS NULL")}


class Ledger:
    """Of one collection. Losing it costs only time."""

    def __init__(self, state: State, store: str, collection: str) -> None:
        self._state, self._key = state, (store, collection)

    def stamps(self) -> dict[str, tuple[str, str]]:
        """Each item's stamp, and the digest of the node that was made from it then."""
        query = "SELECT item, stamp, digest FROM ingest_stamps WHERE store = ? AND collection = ?"
        return {item: (stamp, digest) for item, stamp, digest in self._state.rows(query, *self._key)}

    def save_stamps(self, stamps: dict[str, tuple[str, str]]) -> None:
        rows = [(*self._key, item, *stamp) for item, stamp in stamps.items() if stamp[0]]
        with self._state.database:
            self._state.database.executemany("REPLACE INTO ingest_stamps VALUES(?, ?, ?, ?, ?)", rows)

    def cursor(self) -> str:
        rows = self._state.rows("SELECT cursor FROM ingest_cursors WHERE store = ? AND collection = ?", *self._key)
        return str(rows[0][0]) if rows else ""

    def save_cursor(self, cursor: str) -> None:
        if cursor != self.cursor():
            self._state.rows("REPLACE INTO ingest_cursors VALUES(?, ?, ?)", *self._key, cursor)
