"""Advisory locks, by which an agent says that it is working on a node."""

import time
from typing import NamedTuple

from kindex.state.state import State


class Lock(NamedTuple):
    agent: str
    note: str
    expires: float


def holder(state: State, repository: str, node_id: str) -> Lock | None:
    query = "SELECT agent, note, expires FROM locks WHERE repository = ? AND node = ? AND expires > ?"
    return next((Lock(*row) for row in state.rows(query, repository, node_id, time.time())), None)


def take(state: State, repository: str, node_id: str, lock: Lock) -> None:
    state.rows("REPLACE INTO locks VALUES(?, ?, ?, ?, ?)", repository, node_id, *lock)


def release(state: State, repository: str, node_id: str) -> None:
    state.rows("DELETE FROM locks WHERE repository = ? AND node = ?", repository, node_id)
