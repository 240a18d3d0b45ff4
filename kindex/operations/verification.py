"""kin verify and invalidate."""

from typing import Annotated

from kindex.cache.cache import Record
from kindex.history.loosening import shortenings
from kindex.operations.arguments import time_argument, word_argument
from kindex.operations.common import NodeName, Written, render_written, written
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.operations.locking import Force
from kindex.operations.show import Shown, reason_lines, show
from kindex.trust.freshness import check
from kindex.trust.marks import REFERENT_CODES
from kindex.work.task_claims import require_not_anothers
from kindex.workspace import Workspace
from kindex.writing import verification
from kindex.writing.changeset import Changeset
from vault.dates import utc_stamp
from vault.errors import KinError, UsageError
from vault.node import Plain
from vault.schema import RULE_TYPES
from vault.validity import NEVER, Interval


class Judged(Shown, Written):
    """The node as it is afterwards."""


def _render(result: Judged, show_path: ShowPath) -> str:
    return render_written(result, show_path)


def _render_verified(result: Judged, show_path: ShowPath) -> str:
    return "\n".join([render_written(result, show_path), *reason_lines(result["untrusted_because"])])


@operation(_render_verified, "changes")
def verify(
    workspace: Workspace,
    node_id: NodeName,
    *,
    verified_by: Annotated[str, Param("Who checked it.", flag="by")],
    prov_method: Annotated[str, Param("How, such as source-check.", flag="method")],
    verified_at: Annotated[str, Param("When. By default, now.")] = "",
    valid_at: Annotated[str, Param("The time from which it holds.")] = "",
    invalid_at: Annotated[str, Param("The time from which it no longer holds. never takes an end away.")] = "",
    force: Force = False,
) -> Judged:
    """Vouch for a node that you have checked, so that trusted-only answers may use it.

    This covers what it says now. Any later change to that withdraws it.
    """
    by, method = word_argument(verified_by, "verifier's name"), word_argument(prov_method, "method")
    at, start = time_argument(verified_at) or utc_stamp(), time_argument(valid_at)
    end = NEVER if invalid_at.strip().lower() == NEVER else time_argument(invalid_at)
    record = find(workspace, node_id)
    changes = Changeset(workspace, "verify", force=force)
    editor = changes.open(record)
    editor.require_sound()
    if (sighting := check(record)) and REFERENT_CODES.get(sighting.state) == "stale-referent":
        raise KinError(
            f"'{record.title}' describes something that is no longer as it was. {sighting.note}",
            f"If it still holds, run `kin stale --rebind {record.id}` first.",
        )
    old = editor.node
    if start:
        editor.set("valid_at", Plain(start))
    if end == NEVER:
        editor.set("invalidated", "")
    elif end:
        verification.end(editor, by, "valid-until", end)
    interval = Interval.of(editor.node.fields)
    if editor.node.fields.get("valid_at") and not interval.start:
        raise KinError(
            f"The valid_at of '{record.title}' is no clear time, so kin cannot tell if it holds yet.",
            "Give it with --valid-at, as YYYY-MM-DD.",
        )
    if (start or end) and interval.end <= interval.start:
        raise UsageError(
            f"It would end at {interval.end or 'once'}, which is not after it starts at {interval.start}.",
            "Give a later --invalid-at, or never.",
        )
    if record.type in RULE_TYPES and (lost := list(shortenings(old, editor.node))):
        raise KinError(
            f"Verifying never loosens a {record.type}, and this would: {', and '.join(lost)}.",
            "Verify it without that time. `kin invalidate --at TIME` ends one.",
        )
    if not end and interval.end <= utc_stamp():
        workspace.notify("It stays invalidated. If it holds again, verify it with `--invalid-at never`.")
    verification.vouch(editor, by, method, at)
    return _commit(changes, record, f"Verified by {by} via {method}: {record.title} ({record.id})")


@operation(_render, "changes")
def invalidate(
    workspace: Workspace,
    node_id: NodeName,
    *,
    invalidated_by: Annotated[str, Param("Who says so.", flag="by")],
    disposition_code: Annotated[str, Param("Why, in a word, such as superseded or wrong.", flag="code")],
    invalid_at: Annotated[str, Param("The time from which it no longer holds. By default, now.", flag="at")] = "",
    force: Force = False,
) -> Judged:
    """Record that a node no longer holds. It can still be found, and is marked.

    Do not use it to get past a constraint: the commit that ends one is still judged by it.
    """
    by, code = word_argument(invalidated_by, "name"), word_argument(disposition_code, "code")
    at = time_argument(invalid_at) or utc_stamp()
    record = find(workspace, node_id)
    require_not_anothers(workspace, record)
    changes = Changeset(workspace, "invalidate", force=force)
    editor = changes.open(record)
    old, interval = editor.node, Interval.of(editor.node.fields)
    if not invalid_at and interval.end <= at:
        workspace.notify("It is invalidated already. To change since when, give --at.")
    else:
        verification.end(editor, by, code, at)
    if at <= interval.start:
        workspace.notify(f"It starts at {interval.start}, so now it holds at no time.")
    message = f"Invalidated from {at}: {record.title} ({record.id})"
    if record.type in RULE_TYPES and any(shortenings(old, editor.node)):
        message += f"\nThis LOOSENS the policy: the {record.type} is not enforced from then on."
        message += " It still judges the commit and the branch that hold this change." * record.store.shared
    return _commit(changes, record, message)


def _commit(changes: Changeset, record: Record, message: str) -> Judged:
    result = written(record, message, changes.commit())
    return {**show(changes.workspace, record.file), "message": result["message"], "changed": result["changed"]}
