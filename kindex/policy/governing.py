"""The rules and decisions in force that bear on a planned change or command."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Literal, NamedTuple

from git_hooks.rules import Rule
from kindex.cache.cache import Record
from kindex.config.project import project_around
from kindex.graph.places import naming_file
from kindex.graph.selection import Selection
from kindex.graph.succession import holds
from kindex.policy.plans import Edit, Plan
from kindex.workspace import Workspace
from vault.errors import KinError
from vault.node import texts_in
from vault.patterns import compiled
from vault.schema import OPERATIONAL_TYPES, RULE_TYPES
from vault.store import is_in_kin_folder, is_inside

if TYPE_CHECKING:
    from kindex.policy.shell import Step

# The weightiest first.
GOVERNING_TYPES = ("constraint", "decision", "directive", "checkpoint", "watch")
_REASONS = {"paths": "its paths hold", "files": "it is about", "code": "it links to", "referent": "its referent is"}
_MOST_LOOKED_AT = 200


class Finding(NamedTuple):
    record: Record
    reason: str
    # `forbids`: one of its patterns matches. `names`: it names the command. `covers`: it governs a written file.
    # `mentions`: it has words of the command, or governs a file that is only named.
    kind: Literal["forbids", "names", "covers", "mentions"]

    @property
    def is_breach(self) -> bool:
        return self.kind in ("forbids", "names")


def naming_place(
    workspace: Workspace, selection: Selection, file: str, lines: tuple[int, int] | None = None
) -> Iterator[tuple[Record, str, str]]:
    """Each node whose paths, files or referent name a file or folder of the project, with the reason and the key."""
    top = workspace.project.top
    relative = "" if file == top else os.path.relpath(file, top) + "/" * os.path.isdir(file)
    found = list(naming_file(workspace.graph, selection, relative))
    if bound := workspace.graph.select(selection._replace(having=["referent"])):
        from kindex.trust.freshness import referring_to

        found += [(record, "referent", str(referent)) for record, referent in referring_to(bound, file, lines)]
    return ((record, f"{_REASONS[key]} {place}", key) for record, key, place in found)


def findings_by_project(workspace: Workspace, plan: Plan) -> Iterator[dict[Record, list[Finding]]]:
    """A file or a step may lie in another worktree, or under a nearer `.kin`. Each answer lasts until the next."""
    here, profile = workspace.project, workspace.config.profile
    steps = []
    if plan.command.strip():
        from kindex.policy.shell import steps_of

        steps = list(steps_of(plan.command, plan.folder))

    def root_of(path: str) -> str:
        project = here if path in (here.start, here.top) else project_around(path)
        return project.root if project.key else here.root

    parts: dict[str, tuple[list[Edit], list[Step]]] = defaultdict(lambda: ([], []))
    for edit in islice(chain(plan.edits, *(step.files() for step in steps)), _MOST_LOOKED_AT):
        parts[root_of(edit.file)][0].append(edit)
    # What kin is given is text to look up or to record.
    for step in [step for step in steps if not step.only_looks and step.name != "kin"][:_MOST_LOOKED_AT]:
        parts[root_of(step.folder)][1].append(step)
    for root, (edits, own_steps) in parts.items():
        if root != workspace.project.root:
            workspace.move_to(root)
        # An agent would carry one profile's knowledge into another.
        if workspace.config.profile == profile:
            yield _findings(workspace, edits, own_steps)
    if workspace.project.root != here.root:
        workspace.move_to(here.start)


def reasons_of(findings: list[Finding]) -> list[str]:
    """Of one node: why it came up, and what else it asks for."""
    fields = findings[0].record.header()[3]
    demands = {"forbid": "no added line may match", "require_change": "these must change too:"}
    if any(finding.kind == "forbids" for finding in findings):
        del demands["forbid"]
    surest = [finding for finding in findings if finding.kind != "mentions"] or findings
    reasons = list(dict.fromkeys(finding.reason for finding in surest))[:3]
    return reasons + [
        f"{words} {', '.join(texts_in(fields[key]))}" for key, words in demands.items() if fields.get(key)
    ]


def _findings(workspace: Workspace, edits: list[Edit], steps: list[Step]) -> dict[Record, list[Finding]]:
    """The weightiest first."""
    selection = Selection(types=GOVERNING_TYPES, project=workspace.project.key)
    found = [*_of_edits(workspace, selection, edits), *_of_steps(workspace, selection, steps)]

    def weight(finding: Finding) -> tuple[bool, bool, int, str]:
        record = finding.record
        return not finding.is_breach, not blocks(record), GOVERNING_TYPES.index(record.type), record.title

    by_node: dict[Record, list[Finding]] = {}
    for finding in sorted(dict.fromkeys(found), key=weight):
        by_node.setdefault(finding.record, []).append(finding)
    return {record: own for record, own in by_node.items() if holds(record)}


def blocks(record: Record) -> bool:
    return record.type in RULE_TYPES and str(record.header()[3].get("action", "")).strip().lower() == "block"


def _of_edits(workspace: Workspace, selection: Selection, edits: Sequence[Edit]) -> Iterator[Finding]:
    top = workspace.project.top
    forbidding = _forbidding(workspace, selection) if any(edit.new for edit in edits) else []
    for edit in (edit for edit in dict.fromkeys(edits) if workspace.project.key and is_inside(edit.file, top)):
        path = os.path.relpath(edit.file, top)
        if edit.file == top and (edit.new or not edit.is_written):  # Text that is meant for no file in particular.
            yield from _forbidden(forbidding, edit.added_lines(), "the text")
            continue
        for record, reason, _ in naming_place(workspace, selection, edit.file):
            yield Finding(record, reason, "covers" if edit.is_written else "mentions")
        # A folder stands for some file in it.
        rules = [
            (record, rule) for record, rule in forbidding if rule.governed([path + "/_" * os.path.isdir(edit.file)])
        ]
        if rules and not is_in_kin_folder(path):
            yield from _forbidden(rules, edit.added_lines(), f"the new text of {path}")


def _forbidding(workspace: Workspace, selection: Selection) -> list[tuple[Record, Rule]]:
    records = workspace.graph.select(selection._replace(types=RULE_TYPES, having=["forbid"]))
    if not records:
        return []
    from kindex.policy.rules import rule_of

    return [(record, rule_of(record)) for record in records]


def _forbidden(rules: list[tuple[Record, Rule]], lines: list[bytes], what: str) -> Iterator[Finding]:
    for record, rule in rules:
        for pattern in rule.forbid:
            with contextlib.suppress(KinError):  # A pattern that cannot run is reported among its file's errors.
                if any(map(compiled(pattern).search, lines)):
                    yield Finding(record, f"it forbids /{pattern}/, which {what} matches", "forbids")


def _of_steps(workspace: Workspace, selection: Selection, steps: list[Step]) -> Iterator[Finding]:
    if not steps:
        return
    from kindex.policy.commands import Run, bearings
    from kindex.policy.rules import rule_of

    runs = list({run.text: run for run in map(Run, steps)}.values())
    everywhere = [(record, rule) for record, rule in _forbidding(workspace, selection) if not rule.paths]
    # An editing program may just as well be taking the forbidden text out.
    lines = [line for run in runs if not run.edits_files for line in run.text.encode().splitlines()]
    yield from _forbidden(everywhere, lines, "the command")
    # Decisions are many, so only those are read that have a trigger or speak of one of the programs.
    programs = sorted({run.telling_program for run in runs} - {""})
    triggered = "number IN (SELECT node FROM fields WHERE key IN ('trigger', 'attention_triggers'))"
    decisions = selection._replace(types=["decision"]).where(
        f"({triggered}{' OR instr(title_words, ?) ' * len(programs)} OR instr(title, '`'))", *programs
    )
    for narrowed in (selection._replace(types=OPERATIONAL_TYPES), decisions):
        for record in workspace.graph.select(narrowed):
            rule = rule_of(record)
            for reason, is_named in (bearing for run in runs for bearing in bearings(record, rule, run)):
                yield Finding(record, reason, "names" if is_named else "mentions")
