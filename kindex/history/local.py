"""What happened to a node that git does not hold, from the activity log and the recovery copies."""

import os

from kindex.cache.keys import BY_ID
from kindex.history.parts import parts_of
from kindex.history.steps import Step, Version, are_same
from kindex.state import activity
from kindex.state.activity import Activity
from kindex.workspace import Workspace
from vault import recovery
from vault.dates import seconds_of
from vault.names import fold
from vault.node import Node, Value
from vault.schema import statuses_of
from vault.store import Store


def logged_steps(workspace: Workspace, store: Store, node_id: str, now: Version | None) -> list[Step]:
    """All that kin did to the node in this store, on any branch. The oldest first."""
    entries = activity.read(workspace.state, "node = ? AND store = ?", node_id, store.root)
    steps: list[Step] = []
    later = now.node if now else None
    for number, entry in reversed(entries.items()):
        # Once the copies are pruned, the logged changes still lead back from the version after.
        known = later or _stand_in(entry, store)
        new = _copy(store, entry, entry.copy_after, _changed(known, entry, 1))
        old = _copy(store, entry, entry.copy_before, _changed(new.node if new else known, entry, 0))
        action = {"mv": "moved", "restore": "restored"}.get(entry.action)
        if entry.action == "mv" and entry.changes.keys() - {"id"}:
            action = None  # It only followed another node's move.
        step = Step(store, old, new, seconds_of(entry.at), entry.actor, command=entry.action, entry=number)
        steps.append(step._replace(known_action=action))  # type: ignore[arg-type]
        later = old.node if old else None
    return steps[::-1]


def local_steps(
    workspace: Workspace, store: Store, node_id: str, ends: tuple[Version | None, Version | None], since: float | None
) -> list[Step]:
    """The way from the last commit's version to the work tree's. `since` is None if git never held the node."""
    head, now = ends
    if since is not None and are_same(head, now) and (not head or not now or head.path == now.path):
        return []
    logged = logged_steps(workspace, store, node_id, now)
    if since is not None:
        # Where the log last passed through the committed version. If it never did, only the clock can tell.
        starts = [index for index, step in enumerate(logged) if are_same(step.old, head)] or [
            index + 1 for index, step in enumerate(logged) if are_same(step.new, head)
        ]
        logged = logged[starts[-1] :] if starts else [step for step in logged if step.time > since and step.old]
        while logged and now and _left_no_trace(logged[-1], now):
            logged.pop()
    steps: list[Step] = []
    state = head
    for step in logged:
        if step.command == "set-audience" and not state:
            step = step._replace(old=None, known_action="moved", own_fields=())  # From another store.
        if not are_same(state, step.old):
            steps.append(_by_hand(workspace, store, state, step.old, step.time, is_first=not steps and since is None))
        steps.append(step._replace(old=step.old._replace(path=state.path)) if state and step.old else step)
        state = step.new
    has_left = not now and workspace.graph.called(fold(node_id), BY_ID)
    if not has_left and (not are_same(state, now) or (state and now and state.path != now.path)):
        # Deleting a file leaves its time on the folder, unless more has happened there since.
        place = store.file(now.path) if now else store.root
        time = max(os.path.getmtime(place) if os.path.exists(place) else 0, steps[-1].time if steps else 0)
        steps.append(_by_hand(workspace, store, state, now, time, is_first=not steps and not store.repository()))
    return steps


def _left_no_trace(step: Step, now: Version) -> bool:
    """It was stashed or thrown away, and what is there now was done apart from it."""
    added = parts_of(step.new) - parts_of(step.old)
    return bool(step.old and added) and not added & parts_of(now)


def _by_hand(
    workspace: Workspace, store: Store, old: Version | None, new: Version | None, time: float, is_first: bool
) -> Step:
    if is_first and new and not store.shared:
        created = min(time, seconds_of(new.node.created)) if new.node.created else time
        return Step(store, old, new, created, new.node.author, known_action="present")
    return Step(store, old, new, time, workspace.user)


def _copy(store: Store, entry: Activity, file: str | None, otherwise: Node) -> Version | None:
    if file is None:
        return None
    if (data := recovery.read_copy(file)) is None:
        return Version(entry.path, otherwise)
    from vault.reader import read_node

    return Version(entry.path, read_node(data, store, entry.path)._replace(id=entry.node), copy=file)


def _changed(node: Node, entry: Activity, side: int) -> Node:
    """With the entry's old values, or its new ones."""
    values: dict[str, Value] = {key: pair[side] for key, pair in entry.changes.items()}
    body = str(values.pop("content", node.body))
    fields = {key: value for key, value in (node.fields | values).items() if value}
    status = str(values.get("status", node.status)) or statuses_of(node.type)[0]
    return node._replace(fields=fields, body=body, status=status, title=str(fields.get("title", node.title)))


def _stand_in(entry: Activity, store: Store) -> Node:
    from vault.reader import parse_node

    return parse_node("", store, entry.path)._replace(id=entry.node, type=entry.type, title=entry.title)
