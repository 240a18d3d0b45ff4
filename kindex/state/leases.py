"""Locks on nodes and claims on tasks: an agent's word, which lapses, that it is at work on something."""

import os
import time
from typing import Literal, NamedTuple

from kindex.state.state import State

Table = Literal["locks", "claims"]


class Holder(NamedTuple):
    agent: str
    # The process of the server that it works through, if it has only its default name. Else 0.
    server: int = 0

    def is_same(self, other: Holder) -> bool:
        """Two agents in one checkout have one default name. While both run, their servers tell them apart."""
        are_two = bool(self.server and other.server) and self.server != other.server and _is_running(other.server)
        return self.agent == other.agent and not are_two


class Lease(NamedTuple):
    agent: str
    server: int
    note: str
    expires: float

    @property
    def holder(self) -> Holder:
        return Holder(self.agent, self.server)


def in_force(state: State, table: Table, repository: str) -> dict[str, Lease]:
    """By the nodes' ids."""
    query = f"SELECT node, agent, server, note, expires FROM {table} WHERE repository = ? AND expires > ?"
    return {node: Lease(*rest) for node, *rest in state.rows(query, repository, time.time())}


def take(state: State, table: Table, repository: str, node_id: str, lease: Lease) -> None:
    """The caller holds the write lock, and has seen under it that nobody else has the lease."""
    query = f"REPLACE INTO {table}(repository, node, agent, server, note, expires) VALUES(?, ?, ?, ?, ?, ?)"
    state.rows(query, repository, node_id, *lease)


def release(state: State, table: Table, repository: str, node_id: str) -> None:
    state.rows(f"DELETE FROM {table} WHERE repository = ? AND node = ?", repository, node_id)


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
