"""kin task claim, release and cleanup."""

from typing import Annotated, TypedDict

from kindex.operations.common import Agent, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.task_common import Force, TaskName, TaskWritten, find_task, outcome, render_outcome, reread
from kindex.work import task_claims
from kindex.work.tasks import sweep_claims
from kindex.workspace import Workspace


class Swept(TypedDict):
    expired_claims: int


@operation(render_outcome, "adds")
def task_claim(
    workspace: Workspace,
    id: TaskName,
    *,
    agent: Agent = "",
    ttl_minutes: Annotated[int, Param("Minutes until it lapses.", flag="ttl", minimum=1, maximum=525_600)] = 120,
    note: Annotated[str, Param("What you are doing.")] = "",
    force: Force = False,
) -> TaskWritten:
    """Take a task before you start it, so that no other agent does.

    The claim holds in every worktree on this machine, and changes no file. Claim it again to renew it.
    """
    workspace.act_as(agent)
    task = find_task(workspace, id)
    task_claims.claim(workspace, task, ttl_minutes, note, force)
    return outcome(workspace, reread(workspace, task.record.file), "Renewed" if task.is_mine else "Claimed", [])


@operation(render_outcome, "changes")
def task_release(workspace: Workspace, id: TaskName, *, agent: Agent = "", force: Force = False) -> TaskWritten:
    """Hand a claimed task back, unfinished."""
    workspace.act_as(agent)
    task = find_task(workspace, id)
    task_claims.require_unclaimed(workspace, task, force)
    task_claims.release(workspace, task)
    if task.own_status == "in_progress":
        workspace.notify(f"Its file says in_progress. `kin task update {task.id} --status open` makes it ready again.")
    return outcome(workspace, reread(workspace, task.record.file), "Released" if task.claim else "Not claimed", [])


def _render_swept(swept: Swept, _: ShowPath) -> str:
    return f"Removed {counted(swept['expired_claims'], 'expired claim')}."


@operation(_render_swept, "changes")
def task_cleanup(workspace: Workspace) -> Swept:
    """Remove the claims that have expired. They hold nobody up even before that."""
    return {"expired_claims": sweep_claims(workspace)}
