"""A step of a node's history, as a result and as text."""

import itertools
import os
from typing import TypedDict

from kindex.history.gone import gone_nodes, names_of
from kindex.history.parts import field_parts
from kindex.history.retrieval import LOCAL
from kindex.history.steps import Action, Step
from kindex.history.timeline import Subject
from kindex.operations.finding import MIN_ID_PREFIX, find, named
from kindex.workspace import Workspace
from merge_driver.chunks import common_ends
from vault.commits import shallow_hint
from vault.dates import local_stamp, seconds_of, utc_stamp
from vault.errors import KinError
from vault.names import fold, link_identity, stem
from vault.node import Value, one_line

_WIDTH = 160
_PASSAGES_SHOWN = 6


class Diff(TypedDict):
    old: Value
    new: Value


class Details(TypedDict):
    type: str
    # By field. The body is `content`.
    diffs: dict[str, Diff]


class Event(TypedDict):
    timestamp: str
    action: Action
    target_id: str
    target_title: str
    actor: str
    # Empty for a change that no commit holds.
    commit: str
    # The commit's subject, or kin's command.
    subject: str
    # What `kin restore --at` takes to bring this version back. Empty for a change by hand.
    version: str
    file: str
    moved_from: str
    # The fields in which a later merge set this change aside; `node` for all of it.
    overruled: list[str]
    details: Details


def diffs_of(step: Step) -> dict[str, Diff]:
    return {field: {"old": old, "new": new} for field, (old, new) in step.changes.items()}


def event_of(step: Step) -> Event:
    node, commit = step.version.node, step.commit
    paths = [version.path for version in step.ends]
    return {
        "timestamp": utc_stamp(step.time),
        "action": step.action,
        "target_id": node.id,
        "target_title": node.title,
        "actor": step.actor,
        "commit": commit.name if commit else "",
        "subject": commit.subject if commit else step.command and f"kin {step.command}",
        "version": commit.name[:12] if commit else f"{LOCAL}{step.entry}" if step.entry else "",
        "file": step.store.file(paths[-1]),
        "moved_from": step.store.file(paths[0]) if paths[0] != paths[-1] else "",
        "overruled": list(step.overruled),
        "details": {"type": node.type, "diffs": diffs_of(step)},
    }


def when(event: Event) -> str:
    return local_stamp(seconds_of(event["timestamp"]))


def origin(event: Event) -> str:
    """Who made the change, and in what."""
    if event["action"] == "present":
        return f"{event['version'][:8]}, where this clone's history begins" if event["commit"] else "before any record"
    where = event["commit"][:8] or event["version"] or "by hand"
    return f"{event['actor']}, {where}" + f": {one_line(event['subject'], 80)}" * bool(event["subject"])


def event_lines(event: Event) -> list[str]:
    """What changed, indented. A new or a deleted node's fields go without saying."""
    lines = []
    if event["moved_from"]:
        files = (event["moved_from"], event["file"])
        lines.append("file: " + " → ".join(os.path.relpath(file, os.path.commonpath(files)) for file in files))
    diffs = event["details"]["diffs"]
    is_back = event["action"] == "restored" and not any(diff["old"] for diff in diffs.values())
    if event["action"] not in ("added", "deleted", "present") and not is_back:
        lines += diff_lines(diffs)
    if fields := event["overruled"]:
        lines.append("a merge set this aside" + f" for {', '.join(fields)}" * (fields != ["node"]))
    return [f"    {line}" for line in lines]


def diff_lines(diffs: dict[str, Diff]) -> list[str]:
    lines = []
    for field, diff in diffs.items():
        old, new = diff["old"], diff["new"]
        if field == "content":
            marked = [f"  {sign} {text}" for sign, text in _passages_in_short(str(old), str(new))]
            unshown = len(marked) - _PASSAGES_SHOWN
            lines += ["content:" if marked else "content: only blank lines", *marked[:_PASSAGES_SHOWN]]
            lines += [f"  … and {unshown} more, which --json has"] * (unshown > 0)
        else:
            lines.append(f"{field}: {value_change(field, old, new)}")
    return lines


def value_change(field: str, old: Value, new: Value) -> str:
    if isinstance(old, str) and isinstance(new, str):
        return " → ".join(one_line(value, _WIDTH) or "(none)" for value in (old, new))
    before, after = ([part.text for part in field_parts(field, value)] for value in (old, new))
    marked = [f"+{text}" for text in after if text not in before] + [f"-{text}" for text in before if text not in after]
    return one_line(", ".join(marked), 2 * _WIDTH) or "in another order"


def changed_lines(old: str, new: str) -> list[tuple[str, str]]:
    """Each after a minus or a plus. Blank ones are left out."""
    import difflib

    before, after = ([line for line in body.split("\n") if line.strip()] for body in (old, new))
    marked = itertools.islice(difflib.unified_diff(before, after, n=0), 2, None)
    return [(line[0], line[1:]) for line in marked if line[0] != "@"]


def _passages_in_short(old: str, new: str) -> list[tuple[str, str]]:
    """Of a long paragraph that was reworded, from shortly before the first difference."""
    passages = changed_lines(old, new)
    shortened = []
    for sign, text in passages[:_PASSAGES_SHOWN]:
        twins = (other for other_sign, other in passages[:50] if other_sign != sign)
        same = max((common_ends(list(text), list(other))[0] for other in twins), default=0)
        start = text.rfind(" ", 0, same - 30) + 1 if len(text) > _WIDTH and same > _WIDTH / 2 else 0
        shortened.append((sign, "…" * bool(start) + text[start : start + _WIDTH] + "…" * (len(text) > start + _WIDTH)))
    return shortened + passages[_PASSAGES_SHOWN:]


def subject_named(workspace: Workspace, name: str) -> Subject:
    """A node that is there or, failing that, one that was."""
    if named(workspace, name):
        return Subject.of(find(workspace, name, to_read=True))
    gone = gone_nodes(workspace)
    wanted = {fold(name), fold(stem(name)), link_identity(name.strip(" []"))}
    found = [subject for subject in gone if wanted & names_of(subject)] or [
        subject for subject in gone if len(name) >= MIN_ID_PREFIX and fold(subject.id).startswith(fold(name))
    ]
    if len(found) == 1:
        return found[0]
    listed = "".join(f"\n  {subject.id}  [{subject.type}] {subject.title}" for subject in (found or gone)[:10])
    if found:
        raise KinError(f"'{name}' could mean {len(found)} deleted nodes. Use one of these ids:", listed)
    try:
        return Subject.of(find(workspace, name))
    except KinError as error:
        lately = f"\nThe last to go were:{listed}" * bool(gone)
        raise KinError(error.cause, error.hint + shallow_hint(workspace.project.repository) + lately) from None


def mention_a_short_history(workspace: Workspace, steps: list[Step]) -> None:
    for step in steps:
        if step.commit and step.action == "present":
            workspace.notify(shallow_hint(step.store.repository()).strip())
