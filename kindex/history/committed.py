"""One node's commits, followed by its id through renames and merges."""

import json
from collections.abc import Iterable

from kindex.history.commit_log import CommitLog
from kindex.history.parts import Part, fine_parts_of
from kindex.history.steps import Step, Version, are_alike

# Stands for the node itself among its parts.
_EXISTS = Part("node", "")


def committed_steps(log: CommitLog, node_id: str, paths: Iterable[str]) -> list[Step]:
    """The oldest first. `paths` are places where the node is known to have been."""
    named = {change.path for change in log.changes("instr(path, ?)", f"-{node_id}.")}
    steps = _reachable(log, node_id, {*paths, *named})
    if not named and any(step.version.has_id for step in steps):
        # It may have left under one name, and come back under another in a later commit.
        deleted = log.versions((change.path, max(change.before)) for change in log.changes("after = ''"))
        steps = _reachable(log, node_id, {*paths, *(version.path for version in deleted if version.node.id == node_id)})
    return with_own_changes_of_merges(_with_late_moves(_own_line(_in_time_order(steps), node_id)))


def _reachable(log: CommitLog, node_id: str, pending: set[str]) -> list[Step]:
    """Parents come first."""
    ids, looked_at = {node_id}, set()
    seen: list[Step] = []
    steps: list[Step] = []
    while pending:
        path = pending.pop()
        looked_at.add(path)
        seen += [step for step in log.steps(log.changes("path = ?", path)) if step not in seen]
        # A file without an id gets another when it moves, so one step can bring in others.
        while found := [step for step in seen if step not in steps and ids & {end.node.id for end in step.ends}]:
            steps += found
            ids.update(end.node.id for step in found for end in step.ends)
        pending |= {end.path for step in steps for end in step.ends} - looked_at
    in_order = log.changes("path IN (SELECT value FROM json_each(?)) ORDER BY number", json.dumps(list(looked_at)))
    places: dict[object, int] = {change.commit: place for place, change in enumerate(in_order)}
    return sorted(steps, key=lambda step: (places[step.commit], not step.old))


def _own_line(steps: list[Step], node_id: str) -> list[Step]:
    """Without the other files that have had one of its paths, and so one of its derived ids."""
    lines: dict[str, list[Step]] = {}
    for step in steps:
        version = step.old or step.version
        line = lines.setdefault(version.node.id, [])
        if line and not step.old and not version.has_id:
            last = line[-1]
            if last.version.node.id != version.node.id or (not last.new and not are_alike(last.version, version)):
                line = []
        line.append(step)
        lines[step.version.node.id] = line
    return lines.get(node_id, [])


def _with_late_moves(steps: list[Step]) -> list[Step]:
    """A copy whose original is deleted in a later commit is a move."""
    kept: list[Step] = []
    left_behind: set[str] = set()
    for step in steps:
        earlier = kept[-1].new if kept else None
        if earlier and step.new and step.action == "added" and step.new.path != earlier.path:
            left_behind.add(earlier.path)
            kept.append(step._replace(old=earlier))
        elif step.new or step.version.path not in left_behind:
            kept.append(step)
    return kept


def _in_time_order(steps: list[Step]) -> list[Step]:
    """By commit time, but never before the version that a step started from, whatever a clock said."""
    made: dict[str, int] = {}
    times = []
    for step in steps:
        starts = [version.blob for version in (step.old, *step.others) if version] or [""]
        times.append(max(step.commit.committed if step.commit else 0, *(made.get(blob, 0) for blob in starts)))
        made[step.new.blob if step.new else ""] = times[-1]
    return [step for _, step in sorted(zip(times, steps, strict=True), key=lambda pair: pair[0])]


def with_own_changes_of_merges(steps: list[Step]) -> list[Step]:
    """A merge that only combined its parents changed nothing of its own, and is left out."""
    if not any(step.action == "merged" for step in steps):
        return steps
    added: set[Part] = set()
    removed: set[Part] = set()
    kept: list[Step] = []
    for step in steps:
        if step.action == "merged" and not step.old and kept:
            step = step._replace(old=kept[-1].new)
        new_parts, lost_parts = _difference(step)
        if step.action == "merged":
            fields = {part.field for part in (new_parts - added) | (lost_parts - removed)}
            if not fields:
                continue
            step = step._replace(own_fields=tuple(fields), known_action="merged" if step.old and step.new else None)
        added, removed = added | new_parts, removed | lost_parts
        kept.append(step)
    return kept


def with_overruled(steps: list[Step], head: Version | None) -> list[Step]:
    """Mark each change that no later step undid, and that the branch still lacks: a merge chose otherwise."""
    is_a_line = all(
        (earlier.new and earlier.new.blob) == (later and later.blob)
        for earlier, later in zip(steps, [*(step.old for step in steps[1:]), head], strict=False)
    )
    if is_a_line:
        return steps
    final, marked = _parts(head), []
    undone: set[Part] = set()
    for step in reversed(steps):
        new_parts, lost_parts = _difference(step)
        missing = ((new_parts - final) | (lost_parts & final)) - undone
        fields = {"node"} if _EXISTS in missing else {part.field for part in missing} if head else set()
        marked.append(step._replace(overruled=tuple(sorted(fields))))
        undone |= new_parts | lost_parts
    return marked[::-1]


def _parts(version: Version | None) -> set[Part]:
    return fine_parts_of(version) | {_EXISTS} if version else set()


def _difference(step: Step) -> tuple[set[Part], set[Part]]:
    """What no parent had, and what every parent had that is now gone."""
    parents, own = [_parts(version) for version in (step.old, *step.others)], _parts(step.new)
    return own.difference(*parents), set.intersection(*parents) - own
