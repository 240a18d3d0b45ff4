"""Choosing the version of a node to bring back, and reading its bytes."""

import re
from functools import cached_property

from kindex.history.commit_log import log_of
from kindex.history.local import logged_steps
from kindex.history.past import moment_named
from kindex.history.steps import Step, Version, are_same
from kindex.history.timeline import Subject, steps_of
from kindex.state import activity
from kindex.workspace import Workspace
from vault import commits, recovery
from vault.errors import KinError
from vault.store import Store

LOCAL = "local-"


class Versions:
    """Those of one node, in git and among the recovery copies."""

    def __init__(self, workspace: Workspace, subject: Subject) -> None:
        self.workspace = workspace
        self.subject = subject
        self.steps = self._within_reach(steps_of(workspace, subject))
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
        self.logged = self._within_reach(sorted(logged, key=lambda step: step.entry))

    def _within_reach(self, steps: list[Step]) -> list[Step]:
        """What a shared node said while it was private is not for its shared file."""
        if not self.subject.store.shared:
            return steps
        shared = (step for step in steps if step.store.shared)
        return [step._replace(old=None) if step.command == "set-audience" else step for step in shared]

    def last(self) -> tuple[Store, Version] | None:
        """Of a node that is gone: as it was when it went."""
        committed = [step for step in self.committed if not step.overruled] or self.committed
        copied = next((step for step in reversed(self.logged) if step.version.copy), None)
        if committed and copied:
            made = max((step.commit.committed for step in committed if step.new and step.commit), default=0)
            # What kin deleted is the file's very last state, unless it was committed anew since.
            is_final = copied.time >= made and not (copied.new and copied.store.shared)
            is_unsaved = (is_final and not self._is_held(copied.version)) or self._goes_beyond(committed[-1].version)
            copied = copied if is_unsaved else None
        step = copied or (committed[-1] if committed else None)
        return (step.store, step.version) if step else None

    def thrown_away(self, now: Version) -> tuple[Store, Version] | None:
        """What kin last wrote, if the file has been put back to where that work began."""
        last = self.logged[-1] if self.logged else None
        is_lost = last and last.version.copy and not are_same(last.version, now) and self._goes_beyond(now)
        return (last.store, last.version) if last and is_lost else None

    def _goes_beyond(self, version: Version) -> bool:
        """Whether kin's last changes began at this version, and no commit on any branch holds them."""
        for place, end in enumerate(end for step in reversed(self.logged) for end in reversed(step.ends)):
            if are_same(end, version) or self._is_held(end):
                return place > 0 and are_same(end, version)
        return False

    def _is_held(self, version: Version) -> bool:
        return any(are_same(held, version) for held in self._held)

    @cached_property
    def _held(self) -> list[Version]:
        log = log_of(self.workspace, self.subject.store)
        elsewhere = log.elsewhere({step.version.path for step in self.logged}) if log else []
        return [step.new for step in self.committed if step.new] + elsewhere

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
            log = log_of(self.workspace, store) if store.shared or not self.subject.store.shared else None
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
        own = {end.blob for end in ends}

        def is_it(version: Version) -> bool:
            # Without an id, what this branch's history has at that path and the trail lacks is another note.
            is_stranger = not version.has_id and version.blob not in own and log.changes("after = ?", version.blob)
            return version.node.id in ids and not is_stranger

        return next(filter(is_it, log.versions(likely)), None)

    def data(self, store: Store, version: Version) -> bytes:
        if version.blob and (log := log_of(self.workspace, store)):
            return log.objects().blobs([version.blob])[0]
        if version.copy and (data := recovery.read_copy(version.copy)) is not None:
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
