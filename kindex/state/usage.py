"""How often agents have used each node, and which projects wait for upkeep. No node file holds any of it."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from kindex.state.state import State

# The key of a node's repository, which is empty for a private one, and its id.
NodeKey = tuple[str, str]


class Use(NamedTuple):
    turns: int
    last: float


def note_opened(state: State, project: str, node: NodeKey) -> None:
    state.rows("INSERT OR IGNORE INTO opened VALUES(?, ?, ?)", project, *node)


def end_turn(state: State, project: str, worktree: str, agent: str, cited: Iterable[NodeKey]) -> set[NodeKey]:
    """Count one use of each node that was cited, opened or changed since the last turn, and queue upkeep."""
    with state.database:
        used = {*cited, *state.rows("DELETE FROM opened WHERE project = ? RETURNING repository, node", project)}
        used |= set(
            state.rows(
                "SELECT repository, node FROM activity WHERE actor = ?1 AND repository IN ('', ?2)"
                " AND type != 'session' AND number > (SELECT activity FROM turns WHERE worktree = ?3)",
                *(agent, project, worktree),
            )
        )
        begin_turn(state, worktree)
        state.database.executemany(
            "INSERT INTO usage VALUES(?, ?, 1, ?) ON CONFLICT DO UPDATE SET turns = turns + 1, last = excluded.last",
            [(*node, time.time()) for node in used],
        )
        queue_upkeep(state, project)
    return used


def begin_turn(state: State, worktree: str) -> None:
    """What was changed before it is not the turn's use."""
    state.rows("REPLACE INTO turns SELECT ?, coalesce(max(number), 0) FROM activity", worktree)


def queue_upkeep(state: State, project: str) -> None:
    state.rows("INSERT OR IGNORE INTO upkeep VALUES(?, ?)", project, time.time())


def upkeep_queued_at(state: State, project: str) -> float | None:
    return next((at for (at,) in state.rows("SELECT at FROM upkeep WHERE project = ?", project)), None)


def use_of(state: State, node: NodeKey) -> Use | None:
    rows = state.rows("SELECT turns, last FROM usage WHERE repository = ? AND node = ?", *node)
    return Use(*rows[0]) if rows else None


def most_used(state: State, repository: str, since: float, limit: int) -> list[str]:
    query = "SELECT node FROM usage WHERE repository = ? AND last > ? ORDER BY turns DESC, last DESC LIMIT ?"
    return [node for (node,) in state.rows(query, repository, since, limit)]
