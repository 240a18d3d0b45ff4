"""What happened lately, to all nodes."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from kindex.cache.cache import Cache
from kindex.graph.selection import Selection
from kindex.history.commit_log import CommitLog, log_of
from kindex.history.local import local_steps
from kindex.history.steps import Pair, Step, Version
from kindex.history.timeline import Subject, steps_in
from kindex.state import activity
from kindex.workspace import Workspace
from vault.dates import utc_stamp


class Wanted(NamedTuple):
    since: int
    actor: str
    limit: int

    def admits(self, time: float, *names: str) -> bool:
        return time >= self.since and any(self.actor.casefold() in name.casefold() for name in names)


def latest_steps(workspace: Workspace, selection: Selection, wanted: Wanted) -> list[Step]:
    """The newest first."""
    ranked: list[tuple[float, Step]] = []
    for cache in workspace.graph.caches:
        if not selection.covers(cache.store):
            continue
        log = log_of(workspace, cache.store)
        for steps in _local(workspace, cache, log, wanted):
            # Times are in seconds, so the activity log orders them. An edit by hand precedes the entry after it.
            rank = float("inf")
            for step in reversed(steps):
                rank = step.entry or rank - 0.5
                ranked += [(rank, step)] * (step.action != "present" and wanted.admits(step.time, step.actor))
        ranked += [(0, step) for step in _committed(workspace, cache, log, wanted)] if log else []
    return [step for _, step in sorted(ranked, key=lambda pair: (-int(pair[1].time), -pair[0]))][: wanted.limit]


def _committed(workspace: Workspace, cache: Cache, log: CommitLog, wanted: Wanted) -> list[Step]:
    changes = [
        change
        for change in log.changes("authored >= ? ORDER BY authored DESC, number DESC", wanted.since)
        if change.commit.name not in log.boundary and wanted.admits(change.commit.authored, *change.commit.names)
    ]
    steps: list[Step] = []
    for start in range(0, len(changes), wanted.limit):
        found = _in_context(workspace, cache, log, log.steps(changes[start : start + wanted.limit]))
        steps += [step for step in found if step not in steps[-wanted.limit :]] if steps else found
        if len(steps) >= wanted.limit:
            break
    return steps


def _in_context(workspace: Workspace, cache: Cache, log: CommitLog, steps: list[Step]) -> list[Step]:
    """Where a merge had a hand in a node, only its whole trail tells what each step came to."""
    at_head = log.files(log.head, list({step.version.path for step in steps}))

    def is_plain(step: Step) -> bool:
        path = step.version.path
        if not step.new or step.action == "merged":
            return not step.new and path not in at_head
        return at_head.get(path) == step.new.blob or bool(log.changes("path = ? AND before = ?", path, step.new.blob))

    trails: dict[str, list[Step]] = {}
    for step in steps:
        if step.version.node.id not in trails and not is_plain(step):
            trails[step.version.node.id] = steps_in(workspace, cache.store, _subject(cache, step.version))
    placed = []
    for step in steps:
        own = [other for other in trails.get(step.version.node.id, []) if other.commit == step.commit]
        placed += own[:1] or [step] * (step.action != "merged")
    return placed


def _subject(cache: Cache, version: Version) -> Subject:
    node = version.node
    records = cache.records("WHERE id = ?", [node.id])
    return Subject.of(records[0]) if records else Subject(node.id, node.type, node.title, cache.store, version.path)


def _local(workspace: Workspace, cache: Cache, log: CommitLog | None, wanted: Wanted) -> Iterator[list[Step]]:
    """For each node, the steps that no commit holds."""
    store = cache.store
    clause = "store = ? AND at >= ? AND instr(lower(actor), lower(?)) AND (action, type) != ('ingest', 'session')"
    bindings = (store.root, utc_stamp(wanted.since), wanted.actor)
    last = {
        entry.node: entry for entry in activity.read(workspace.state, clause, *bindings, limit=wanted.limit).values()
    }

    def changed_at(pair: Pair) -> float:
        file = store.file(pair[1].path) if pair[1] else store.root
        return os.path.getmtime(file) if os.path.exists(file) else 0

    for place, pair in enumerate(sorted(log.uncommitted(workspace) if log else [], key=changed_at, reverse=True)):
        version = Step(store, *pair).version
        if not log or not (last.pop(version.node.id, None) or place < wanted.limit):
            continue
        if log.incoming:
            yield [step for step in steps_in(workspace, store, _subject(cache, version)) if not step.commit]
        else:
            held = log.changes("path = ?", (pair[0] or version).path)
            since = max((change.commit.committed for change in held), default=None)
            yield local_steps(workspace, store, version.node.id, pair, since)
    for node_id, entry in last.items():
        record = next(iter(cache.records("WHERE id = ?", [node_id])), None)
        # One that is missing though kin did not delete it is most likely on another branch.
        is_elsewhere = not record and entry.copy_after
        if not log or not (is_elsewhere or log.changes("path = ?", record.path if record else entry.path)):
            steps = local_steps(workspace, store, node_id, (None, record and Version(record.path, record.node())), None)
            yield [step for step in steps if step.command or step.new]
