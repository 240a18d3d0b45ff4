"""Candidates that wait for a review, and the receipts of those that had one."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from kindex.state.state import State
from vault.dates import utc_stamp

Status = Literal["pending", "conflicted", "accepted", "rejected", "expired"]
WAITING = ("pending", "conflicted")
_IS_OPEN = "status IN ('pending', 'conflicted')"


class Candidate(NamedTuple):
    id: str
    # Empty for one that belongs to no project. Those are seen from every project.
    project: str
    status: Status
    created_at: str
    updated_at: str
    expires_at: str
    source_digest: str
    payload_digest: str
    from_transcript: bool
    # The digest of a key that later candidates may replace it by.
    replaces: str
    fingerprint: list[Any]
    # The proposal's fields and its `origin`. Empty in a receipt.
    payload: dict[str, Any]
    # Pairs of a node's id and a code.
    conflicts: list[list[str]]
    reviewed_at: str = ""
    reviewed_by: str = ""
    review_method: str = ""
    disposition_code: str = ""
    created_node_id: str = ""

    @property
    def is_waiting(self) -> bool:
        return self.status in WAITING


_AS_JSON = ("fingerprint", "payload", "conflicts")


def _read(row: tuple[Any, ...]) -> Candidate:
    held = dict(zip(Candidate._fields, row, strict=True))
    candidate = Candidate(**held | {key: json.loads(held[key]) for key in _AS_JSON})
    # Its time is up whether or not anything has pruned it yet.
    is_over = candidate.is_waiting and candidate.expires_at <= utc_stamp()
    return candidate._replace(status="expired", payload={}, conflicts=[]) if is_over else candidate


def seen_from(state: State, project: str) -> list[Candidate]:
    """The oldest first."""
    return list(map(_read, state.rows("SELECT * FROM candidates WHERE project IN (?, '') ORDER BY rowid", project)))


def rejected_outside(state: State, project: str) -> list[Candidate]:
    query = "SELECT * FROM candidates WHERE status = 'rejected' AND project NOT IN (?, '')"
    return list(map(_read, state.rows(query, project)))


def starting_with(state: State, prefix: str) -> list[Candidate]:
    return list(map(_read, state.rows("SELECT * FROM candidates WHERE substr(id, 1, ?) = ?", len(prefix), prefix)))


def waiting_by_project(state: State) -> dict[str, int]:
    query = f"SELECT project, count(*) FROM candidates WHERE {_IS_OPEN} AND expires_at > ? GROUP BY project"
    return dict(state.rows(query, utc_stamp()))


def save(state: State, *candidates: Candidate) -> None:
    """Whatever text these held before is gone afterwards."""
    rows = [
        [json.dumps(value) if key in _AS_JSON else value for key, value in it._asdict().items()] for it in candidates
    ]
    with _leaving_no_trace(state):
        state.database.executemany(f"REPLACE INTO candidates VALUES ({', '.join('?' * len(Candidate._fields))})", rows)


def expire(state: State) -> int:
    """In every project. Returns how many."""
    due = state.rows(f"SELECT * FROM candidates WHERE {_IS_OPEN} AND expires_at <= ?", utc_stamp())
    if due:
        ended: dict[str, Any] = {"updated_at": utc_stamp(), "disposition_code": "expired", "fingerprint": []}
        save(state, *(_read(row)._replace(**ended) for row in due))
    return len(due)


def erase(state: State, candidate_id: str) -> None:
    with _leaving_no_trace(state):
        state.database.execute("DELETE FROM candidates WHERE id = ?", (candidate_id,))


@contextlib.contextmanager
def _leaving_no_trace(state: State) -> Iterator[None]:
    """Left to itself, SQLite keeps deleted text in its free space and in its log."""
    state.database.pragma("secure_delete", True)
    with state.database:
        yield
    state.database.pragma("wal_checkpoint", "truncate")
