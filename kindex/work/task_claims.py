"""Taking a task and handing it back. The caller holds the write lock, which makes a claim atomic."""

import time

from kindex.cache.cache import Record
from kindex.state import leases
from kindex.work.tasks import Task
from kindex.workspace import Workspace
from kindex.writing.guards import require_unlocked
from vault.dates import utc_stamp
from vault.errors import KinError
from vault.node import one_line

_NOTE_CHARACTERS = 200


def claim(workspace: Workspace, task: Task, minutes: int, note: str, force: bool) -> None:
    """Claiming one's own task again renews the claim."""
    if not task.is_unfinished:
        raise KinError(
            f"'{task.title}' is {task.status}.",
            "Change its `expires` first." if task.status == "expired" else _how_to_reopen(task),
        )
    require_not_finished_elsewhere(task, force)
    require_unclaimed(workspace, task, force)
    require_unlocked(workspace, task.record, force)
    if awaited := [record.id for record in task.waits_for] + task.missing:
        workspace.notify(f"It still waits for {', '.join(awaited)}.")
    note = one_line(note, _NOTE_CHARACTERS) or (task.claim.note if task.claim and task.is_mine else "")
    lease = leases.Lease(*workspace.holder, note, time.time() + 60 * minutes)
    leases.take(workspace.state, "claims", workspace.repository_key(task.record.store), task.id, lease)


def release(workspace: Workspace, task: Task) -> None:
    leases.release(workspace.state, "claims", workspace.repository_key(task.record.store), task.id)


def require_unclaimed(workspace: Workspace, task: Task, force: bool) -> None:
    if not task.claim or task.is_mine:
        return
    holder = "another agent that goes by " * (task.claim.agent == workspace.agent) + task.claim.agent
    note = f" ({task.claim.note})" if task.claim.note else ""
    cause = f"'{task.title}' is claimed by {holder} until {utc_stamp(task.claim.expires)}{note}."
    if not force:
        raise KinError(
            cause,
            "Take another from `kin task ready`. If that agent is you, name it with --agent. --force overrides it.",
        )
    workspace.notify(f"Overriding the claim of {holder}.")


def require_not_anothers(workspace: Workspace, record: Record) -> None:
    """For a command that would end a task by other means than the task commands."""
    if record.type == "task":
        claim = leases.in_force(workspace.state, "claims", workspace.repository_key(record.store)).get(record.id)
        if claim and not workspace.holder.is_same(claim.holder):
            raise KinError(
                f"'{record.title}' is claimed by {claim.agent} until {utc_stamp(claim.expires)}.",
                f"Wait, or take the claim away with `kin task release {record.id} --force`.",
            )


def require_not_finished_elsewhere(task: Task, force: bool) -> None:
    if (ending := task.finished_elsewhere) and not force:
        raise KinError(
            f"'{task.title}' was marked {ending.status} {ending.place} by {ending.agent}, which is not merged here.",
            f"Merge that, or use --force. {_how_to_reopen(task)}",
        )


def _how_to_reopen(task: Task) -> str:
    return f"`kin task update {task.id} --status open` reopens it."
