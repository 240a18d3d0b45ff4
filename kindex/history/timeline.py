"""Commits and local changes as one history of a node."""

import time
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.history.commit_log import CommitLog, log_of
from kindex.history.committed import committed_steps, with_overruled, with_own_changes_of_merges
from kindex.history.local import local_steps
from kindex.history.steps import Step, Version, are_same
from kindex.state import activity
from kindex.workspace import Workspace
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
    def of(cls, record: Record) -> Subject:
        return cls(record.id, record.type, record.title, record.store, record.path, record)


def steps_of(workspace: Workspace, subject: Subject) -> list[Step]:
    """The oldest first, through every store that the node has been in."""
    has_moved = activity.read(workspace.state, "node = ? AND action = 'set-audience'", subject.id)
    stores = [store for store in workspace.stores if has_moved and store != subject.store] + [subject.store]
    steps = interleaved([steps_in(workspace, store, subject) for store in stores])
    # The commit that takes it out of the repository, or first has it there, is only the end of its move.
    return [
        step._replace(known_action="moved", own_fields=())
        if step.commit and step.action in ("added", "deleted") and _is_elsewhere(step, steps[:place], subject)
        else step
        for place, step in enumerate(steps)
    ]


def _is_elsewhere(step: Step, earlier: list[Step], subject: Subject) -> bool:
    return any(other.store != step.store for other in earlier) if step.new else subject.store != step.store


def interleaved(histories: list[list[Step]]) -> list[Step]:
    """By time, with each history in its own order."""
    timed = []
    for steps in histories:
        latest = 0
        for step in steps:
            latest = max(latest, int(step.time))
            timed.append((latest, step))
    return [step for _, step in sorted(timed, key=lambda pair: pair[0])]


def steps_in(workspace: Workspace, store: Store, subject: Subject) -> list[Step]:
    record = subject.record if subject.store == store else None
    now = Version(record.path, record.node()) if record else None
    committed: list[Step] = []
    head = None
    if log := log_of(workspace, store):
        head = _at_head(workspace, log, subject)
        paths = [subject.path, head.path] if head else [subject.path]
        committed = committed_steps(log, head.node.id if head else subject.id, paths)
        if log.incoming and committed and not are_same(head, now):
            # The work tree is the merge that will be, and most of what is new in it is the other side's.
            merge = Step(store, head, now, time.time(), workspace.user, known_action="merged")
            return _with_restorations(with_overruled(with_own_changes_of_merges([*committed, merge]), now))
        committed = with_overruled(committed, head)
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
