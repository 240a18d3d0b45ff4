"""kin lock and unlock."""

import time
from typing import Annotated, TypedDict

from kindex.cache.cache import Record
from kindex.operations.common import Agent, NodeName
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.state import leases
from kindex.workspace import Workspace
from kindex.writing.guards import require_unlocked
from vault.dates import utc_stamp
from vault.node import one_line

_NOTE_CHARACTERS = 200

Force = Annotated[bool, Param("Even if another agent holds the lock.")]


class LockState(TypedDict):
    id: str
    title: str
    agent: str | None
    expires_at: str | None


def _render(state: LockState, _: ShowPath) -> str:
    held = f"Locked by {state['agent']} until {state['expires_at']}" if state["agent"] else "Unlocked"
    return f"{held}: {state['title']} ({state['id']})"


def _take_away(workspace: Workspace, record: Record, force: bool) -> None:
    require_unlocked(workspace, record, force)
    held = leases.in_force(workspace.state, "locks", workspace.repository_key(record.store)).get(record.id)
    if held and not workspace.holder.is_same(held.holder):
        workspace.notify(f"The lock was {held.agent}'s, who is not told. `kin coord post` can tell them.")


@operation(_render, "adds")
def lock(
    workspace: Workspace,
    node_id: NodeName,
    *,
    ttl_minutes: Annotated[int, Param("Minutes until the lock lapses.", flag="ttl", minimum=1, maximum=525_600)] = 60,
    note: Annotated[str, Param("What you are doing.")] = "",
    agent: Agent = "",
    force: Force = False,
) -> LockState:
    """Lock a node while you work on it. Other agents' changes to it are refused, in every worktree."""
    workspace.act_as(agent)
    record = find(workspace, node_id)
    _take_away(workspace, record, force)
    # The note is quoted in other agents' refusals.
    taken = leases.Lease(*workspace.holder, one_line(note, _NOTE_CHARACTERS), time.time() + 60 * ttl_minutes)
    leases.take(workspace.state, "locks", workspace.repository_key(record.store), record.id, taken)
    return {"id": record.id, "title": record.title, "agent": taken.agent, "expires_at": utc_stamp(taken.expires)}


@operation(_render, "changes")
def unlock(workspace: Workspace, node_id: NodeName, *, agent: Agent = "", force: Force = False) -> LockState:
    """Release the lock on a node."""
    workspace.act_as(agent)
    record = find(workspace, node_id)
    _take_away(workspace, record, force)
    leases.release(workspace.state, "locks", workspace.repository_key(record.store), record.id)
    return {"id": record.id, "title": record.title, "agent": None, "expires_at": None}
