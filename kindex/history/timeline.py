"""Commits and local changes as one history: of a node, or of everything lately."""

import math
import os
from collections.abc import Iterator
from typing import NamedTuple

from kindex.cache.cache import Cache, Record
from kindex.graph.selection import Selection
from kindex.history.commit_log import CommitLog, log_of
from kindex.history.committed import committed_steps, with_overruled
from kindex.history.local import local_steps
from kindex.history.steps import Pair, Step, Version
from kindex.state import activity
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.store import Store


class Subject(NamedTuple):
    """A node that is there, or was."""

    id: str
    type: str
    title: str
    store: Store
    path: str
    record: Record | None = None

    @classmethod
    def of(cls, record: Record) -> "Subject":
        return cls(record.id, record.type, record.title, record.store, record.path, record)


def steps_of(workspace: Workspace, subject: Subject) -> list[Step]:
    """The oldest first, through every store that the node has been in."""
    has_moved = activity.read(workspace.state, "node = ? AND action = 'set-audience'", subject.id)
    stores = [store for store in workspace.stores if has_moved and store != subject.store] + [subject.store]
    return interleaved([_steps_in(workspace, store, subject) for store in stores])


def interleaved(histories: list[list[Step]]) -> list[Step]:
    """By time, with each history in its own order."""
    timed = []
    for steps in histories:
        latest = 0
        for step in steps:
            latest = max(latest, int(step.time))
            timed.append((latest, step))
    return [step for _, step in sorted(timed, key=lambda pair: pair[0])]


def _steps_in(workspace: Workspace, store: Store, subject: Subject) -> list[Step]:
    record = subject.record if subject.store == store else None
    now = Version(record.path, record.node()) if record else None
    committed: list[Step] = []
    head = None
    if log := log_of(workspace, store):
        head = _at_head(workspace, log, subject)
        paths = [subject.path, head.path] if head else [subject.path]
        committed = with_overruled(committed_steps(log, head.node.id if head else subject.id, paths), head)
    since = max((step.commit.committed for step in committed if step.commit), default=None)
    return _with_restorations(committed + local_steps(workspace, store, subject.id, (head, now), since))


def _at_head(workspace: Workspace, log: CommitLog, subject: Subject) -> Version | None:
    for version in log.versions(log.files(log.head, [subject.path]).items()):
        if version.node.id == subject.id:
            return version
    pairs = log.uncommitted(workspace)
    return next((old for old, new in pairs if old and subject.id in (old.node.id, new and new.node.id)), None)


def _with_restorations(steps: list[Step]) -> list[Step]:
    return [
        step._replace(old=earlier.old, known_action="restored")
        if earlier and not earlier.new and not step.old
        else step
        for earlier, step in zip([None, *steps], steps, strict=False)
    ]


def latest_steps(workspace: Workspace, selection: Selection, since: float, actor: str, limit: int) -> list[Step]:
    """The newest first."""
    steps: list[Step] = []
    for cache in workspace.graph.caches:
        if selection.covers(cache.store):
            log = log_of(workspace, cache.store)
            for step in list(_latest_local(workspace, cache, log, since, actor, limit))[::-1]:
                steps += [step] * (step.time >= since and step.action != "present" and _is_by(actor, step.actor))
            steps += _latest_committed(log, since, actor, limit) if log else []
    return sorted(steps, key=lambda step: (-int(step.time), step.commit is not None, -(step.entry or math.inf)))[:limit]


def _is_by(actor: str, *names: str) -> bool:
    return any(actor.casefold() in name.casefold() for name in names)


def _latest_committed(log: CommitLog, since: float, actor: str, limit: int) -> list[Step]:
    steps: list[Step] = []
    changes = log.changes("authored >= ? ORDER BY authored DESC, number DESC", since)
    changes = [
        change
        for change in changes
        if change.commit.name not in log.boundary and _is_by(actor, change.commit.author, change.commit.email)
    ]
    for start in range(0, len(changes), limit):
        for step in log.steps(changes[start : start + limit]):
            own = [step]
            if step.action == "merged":
                whole = committed_steps(log, step.version.node.id, [step.version.path])
                own = [other for other in whole if other.commit == step.commit]
            steps += [other for other in own if other not in steps]
        if len(steps) >= limit:
            break
    return steps


def _latest_local(
    workspace: Workspace, cache: Cache, log: CommitLog | None, since: float, actor: str, limit: int
) -> Iterator[Step]:
    store = cache.store
    clause = "store = ? AND at >= ? AND instr(lower(actor), lower(?))"
    entries = activity.read(workspace.state, clause, store.root, utc_stamp(since), actor, limit=limit)

    def changed_at(pair: Pair) -> float:
        file = store.file(pair[1].path) if pair[1] else store.root
        return os.path.getmtime(file) if os.path.exists(file) else 0

    last = {entry.node: entry for entry in entries.values()}
    pairs = sorted(log.uncommitted(workspace) if log else [], key=changed_at, reverse=True)
    for place, (old, new) in enumerate(pairs):
        assert log is not None
        version = Step(store, old, new).version
        if last.pop(version.node.id, None) or place < limit:
            held = log.changes("path = ?", (old or version).path)
            committed = max((change.commit.committed for change in held), default=None)
            yield from local_steps(workspace, store, version.node.id, (old, new), committed)
    for node_id, entry in last.items():
        record = next(iter(cache.records("WHERE id = ?", [node_id])), None)
        # One that is missing though kin did not delete it is most likely on another branch.
        if log and (
            log.changes("path = ?", record.path if record else entry.path) or (not record and entry.copy_after)
        ):
            continue
        steps = local_steps(workspace, store, node_id, (None, record and Version(record.path, record.node())), None)
        yield from (step for step in steps if step.command or step.new)
