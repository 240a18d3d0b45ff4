"""kin check."""

import os
from collections.abc import Sequence
from typing import Annotated, TypedDict

from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.why import Governing, governing, located, mention_other_constraints, render_governing
from kindex.policy.governing import blocks, findings_by_project, reasons_of
from kindex.policy.plans import Edit, Plan
from kindex.workspace import Workspace
from vault.errors import KinError, UsageError
from vault.git import find_repository


class Checked(TypedDict):
    # The ids of the blocking rules that forbid this text, or that name this command.
    blocked_by: list[str]
    nodes: list[Governing]


def _render(result: Checked, show_path: ShowPath) -> str:
    blockers = result["blocked_by"]
    verdict = f"It runs into {counted(len(blockers), 'blocking rule')}: {', '.join(blockers)}.\n\n" * bool(blockers)
    return verdict + render_governing(result["nodes"], show_path)


@operation(_render, failed=lambda result: bool(result["blocked_by"]))
def check(
    workspace: Workspace,
    paths: Annotated[
        Sequence[str], Param("Files that you mean to change.", "words", split=lambda path: [path], explained=True)
    ] = (),
    *,
    command: Annotated[str, Param("A shell command that you mean to run. It is not run.", explained=True)] = "",
    text: Annotated[str, Param("The text that you mean to write.", stdin=True, explained=True)] = "",
) -> Checked:
    """Test a planned change or command against the constraints and decisions.

    It changes and runs nothing, and fails if a blocking rule forbids the text or names the command.
    """
    if not (paths or command.strip() or text.strip()):
        raise UsageError("There is nothing to check.", "Give a file, a command or a text.")
    files = [located(workspace, name) for path in paths for name in _names_in(workspace, path)]
    for file in files:
        if not find_repository(file) and not (workspace.project.key and file.startswith(workspace.project.top)):
            raise KinError(f"{file} is in no project.", "Run this where the file is, or give --project-path.")
    edits = [Edit(file, text) for file in files] or [Edit(workspace.project.top, text, "")] * bool(text)
    mention_other_constraints(workspace)
    result: Checked = {"blocked_by": [], "nodes": []}
    for found in findings_by_project(workspace, Plan(workspace.project.start, edits, command)):
        for record, own in found.items():
            result["nodes"].append(governing(record, reasons_of(own)))
            result["blocked_by"] += [record.id] * (blocks(record) and any(it.is_breach for it in own))
    return result


def _names_in(workspace: Workspace, path: str) -> list[str]:
    """A comma parts several, unless it is in a file's name."""
    return (
        [path]
        if os.path.exists(located(workspace, path))
        else [name.strip() for name in path.split(",") if name.strip()]
    )
