"""Choosing the version of a node to bring back, and reading its bytes."""

import re

from kindex.history.commit_log import log_of
from kindex.history.local import logged_steps
from kindex.history.past import moment_named
from kindex.history.steps import Step, Version, are_same
from kindex.history.timeline import Subject, steps_of
from kindex.state import activity
from kindex.workspace import Workspace
from vault import commits, files, recovery
from vault.errors import KinError
from vault.store import Store

LOCAL = "local-"


class Versions:
    """Those of one node, in git and among the recovery copies."""

    def __init__(self, workspace: Workspace, subject: Subject) -> None:
        self.workspace = workspace
        self.subject = subject
        self.steps = steps_of(workspace, subject)
        self.committed = [step for step in self.steps if step.commit]
        entries = activity.read(workspace.state, "node = ?", subject.id).values()
        # Also what was written on another branch, or in a worktree that has since been removed.
        places = {
            store._replace(root=entry.store)
            for entry in entries
            for store in workspace.stores
            if activity.is_about(entry, store, workspace.project.key)
        }
        logged = [step for store in places for step in logged_steps(workspace, store, subject.id, None)]
        self.logged = sorted(logged, key=lambda step: step.entry)

    def last(self) -> tuple[Store, Version] | None:
        """Of a node that is gone: as it was when it went."""
        committed = [step for step in self.committed if not step.overruled] or self.committed
        copied = [step for step in self.logged if step.version.copy]
        if committed and copied:
            held = next((step for step in reversed(committed) if step.new), committed[-1])
            is_later = copied[-1].time > (held.commit.committed if held.commit else 0)
            builds_on_it = any(are_same(end, committed[-1].version) for step in copied for end in step.ends)
            committed = [] if is_later or (builds_on_it and not self._is_held(copied[-1].version)) else committed
        return next(((step.store, step.version) for step in reversed(committed or copied)), None)

    def thrown_away(self, now: Version) -> tuple[Store, Version] | None:
        """What kin last wrote, if git never held it and the file has been put back to where that work began."""
        if not self.logged or not (last := self.logged[-1]).new or not last.new.copy or are_same(last.new, now):
            return None
        is_reset = any(are_same(step.old, now) for step in self.logged)
        return (last.store, last.new) if is_reset and not self._is_held(last.new) else None

    def _is_held(self, version: Version) -> bool:
        return any(are_same(step.new, version) for step in self.committed)

    def at(self, at: str) -> tuple[Store, Version] | None:
        if local := re.fullmatch(rf"{LOCAL}(\d+)([\^~]1?)?", at):
            steps = (step for step in self.logged if step.entry == int(local[1]))
            return next(
                ((step.store, found) for step in steps if (found := step.old if local[2] else step.version)), None
            )
        moment = moment_named(self.workspace, at)
        chosen: tuple[Store, Version] | None = None
        since = 0
        for store in self.workspace.stores:
            log = log_of(self.workspace, store)
            if log and (commit := moment.commit_in(log.repository)) and (version := self._in_commit(store, commit)):
                chosen, since = (store, version), commits.commit_time(log.repository, commit)
                break
        local_steps = [] if moment.commit else [step for step in self.steps if not step.commit and step.time >= since]
        for step in (step for step in local_steps if step.time <= moment.time):
            chosen = (step.store, step.new) if step.new else None
        return chosen

    def _in_commit(self, store: Store, commit: str) -> Version | None:
        log = log_of(self.workspace, store)
        assert log is not None
        ends = [end for step in self.steps for end in step.ends]
        ids, paths = {self.subject.id, *(end.node.id for end in ends)}, {self.subject.path, *(end.path for end in ends)}
        held = log.node_files(commit).items()
        likely = [file for file in held if file[0] in paths or self.subject.id in file[0]]
        return next((version for version in log.versions(likely) if version.node.id in ids), None)

    def data(self, store: Store, version: Version) -> bytes:
        if version.blob and (log := log_of(self.workspace, store)):
            return log.objects().blobs([version.blob])[0]
        if version.copy and (data := files.read_bytes(version.copy)) is not None:
            return data
        raise KinError(
            f"No copy of that version is left: kin keeps them for {recovery.KEEP_DAYS} days, and git never held it.",
            f"`kin trail {self.subject.id} --json` has each field's old value.",
        )

    def choices(self, now: Version | None) -> list[tuple[str, Step]]:
        """The versions that differ from the present one and from each other, by what `at` takes. The newest first."""
        named = [(step.commit.name[:12], step) for step in self.committed if step.commit]
        for step in self.logged:
            named += [(f"{LOCAL}{step.entry}^", step._replace(new=step.old)), (f"{LOCAL}{step.entry}", step)]
        distinct: list[tuple[str, Step]] = []
        for name, step in sorted(named, key=lambda pair: (pair[1].commit is None, pair[0].endswith("^"))):
            is_known = any(are_same(step.new, other) for other in (now, *(other.new for _, other in distinct)))
            if step.new and (step.new.blob or step.new.copy) and not step.new.node.conflicted and not is_known:
                distinct.append((name, step))
        return sorted(distinct, key=lambda pair: (pair[1].time, pair[1].entry))[::-1]
