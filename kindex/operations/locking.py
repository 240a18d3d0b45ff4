"""kin lock and unlock."""

import time
from typing import Annotated, TypedDict

from kindex.operations.common import Agent, NodeName
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.state import leases
from kindex.workspace import Workspace
from kindex.writing.guards import require_unlocked
from vault.dates import utc_stamp

Force = Annotated[bool, Param("Even if another agent holds the lock.")]


class LockState(TypedDict):
    id: str
    title: str
    agent: str | None
    expires_at: str | None


def _render(state: LockState, _: ShowPath) -> str:
    held = f"Locked by {state['agent']} until {state['expires_at']}" if state["agent"] else "Unlocked"
    return f"{held}: {state['title']} ({state['id']})"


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
    """Tell the other agents on this machine that you are working on a node. Their changes to it are refused."""
    workspace.act_as(agent)
    record = find(workspace, node_id)
    require_unlocked(workspace, record, force)
    taken = leases.Lease(*workspace.holder, note, time.time() + 60 * ttl_minutes)
    leases.take(workspace.state, "locks", workspace.repository_key(record.store), record.id, taken)
    return {"id": record.id, "title": record.title, "agent": taken.agent, "expires_at": utc_stamp(taken.expires)}


@operation(_render, "changes")
def unlock(workspace: Workspace, node_id: NodeName, *, agent: Agent = "", force: Force = False) -> LockState:
    """Release the lock on a node."""
    workspace.act_as(agent)
    record = find(workspace, node_id)
    require_unlocked(workspace, record, force)
    leases.release(workspace.state, "locks", workspace.repository_key(record.store), record.id)
    return {"id": record.id, "title": record.title, "agent": None, "expires_at": None}
