"""Proposed links, with the numbers that people know them by and what was decided."""

import json
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from kindex.state.state import State
from vault.dates import utc_stamp

Status = Literal["pending", "accepted", "rejected"]


class Suggestion(NamedTuple):
    # None until it is stored.
    number: int | None
    # Empty if both nodes are private, so that a decision on them holds in every project.
    repository: str
    # The nodes' ids.
    source: str
    target: str
    reason: str
    # What found it.
    origin: str
    status: Status = "pending"
    at: str = ""

    @property
    def pair(self) -> frozenset[str]:
        return frozenset((self.source, self.target))


def known(state: State, repositories: Iterable[str]) -> list[Suggestion]:
    query = "SELECT * FROM suggestions WHERE repository IN (SELECT value FROM json_each(?)) ORDER BY number"
    return [Suggestion(*row) for row in state.rows(query, json.dumps(list(repositories)))]


def offer(state: State, suggestions: Sequence[Suggestion]) -> None:
    """A pair that is known, either way round, keeps its number and its status. A pending one takes the new reason."""
    same_pair = "repository = ?1 AND (source, target) IN (VALUES (?2, ?3), (?3, ?2))"
    statements = (
        f"UPDATE suggestions SET source = ?2, target = ?3, reason = ?4, origin = ?5 WHERE {same_pair}"
        " AND status = 'pending'",
        "INSERT INTO suggestions SELECT NULL, ?1, ?2, ?3, ?4, ?5, 'pending', ?6"
        f" WHERE NOT EXISTS (SELECT 1 FROM suggestions WHERE {same_pair})",
    )
    with state.database:
        state.database.executemany(statements[0], [suggestion[1:6] for suggestion in suggestions])
        state.database.executemany(statements[1], [(*suggestion[1:6], utc_stamp()) for suggestion in suggestions])


def decide(state: State, number: int, status: Status) -> None:
    state.rows("UPDATE suggestions SET status = ? WHERE number = ?", status, number)
