"""kin why."""

import contextlib
import os
from collections import defaultdict
from typing import Annotated

from kindex.cache.cache import Record
from kindex.graph.places import count_without_paths, naming_file
from kindex.graph.selection import Selection
from kindex.graph.succession import in_force
from kindex.operations.common import Limit, Summary, headline, summarise
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.policy.governing import GOVERNING_TYPES, naming_place
from kindex.trust.referent import Lines, lines_within, split_place
from kindex.workspace import Workspace
from vault.commits import Blame
from vault.errors import KinError
from vault.node import one_line
from vault.store import is_inside

_PREVIEW_CHARACTERS = 300


class Governing(Summary):
    # A constraint's verify, warn or block.
    action: str
    reasons: list[str]
    content_preview: str


def render_governing(nodes: list[Governing], _: ShowPath) -> str:
    blocks = []
    for node in nodes:
        lines = [headline(node), *[f"action: {node['action']}"] * bool(node["action"])]
        lines += [node["content_preview"]] * (node["content_preview"].rstrip(".") not in ("", node["title"]))
        blocks.append("\n  ".join(lines + [f"← {reason}" for reason in node["reasons"]]))
    return "\n\n".join(blocks) or "No node in force governs it."


@operation(render_governing)
def why(
    workspace: Workspace,
    path: Annotated[
        str, Param("A file or a folder. Add :LINE, :FIRST-LAST or ::SYMBOL for part of a file.", "argument")
    ],
    *,
    limit: Limit = 20,
) -> list[Governing]:
    """See the constraints, decisions and other nodes in force that govern a file. Use it before changing one.

    They are those whose paths, files or referent name it, and those committed together with its lines.
    """
    file, lines = _place(workspace, path)
    # In a monorepo, the file's own nearest .kin is the one that knows it.
    workspace.move_to(file)
    project = workspace.project
    relative = os.path.relpath(file, project.top)
    repository = project.repository if project.folders and os.path.isfile(file) else None
    with contextlib.ExitStack() as stack:
        # It takes longest, so it runs beside all the rest, even the loading of this.
        blame = repository and stack.enter_context(contextlib.closing(Blame(repository, relative, lines)))
        from kindex.history.companions import companions

        graph = workspace.graph
        selection = Selection(retired=True, project=project.key)
        named = list(naming_place(workspace, selection, file, lines))
        what = "it" if not lines else f"line {lines[0]}" if lines[0] == lines[1] else "those lines"
        together = [
            (record, f"committed with {what} in {commit.name[:8]}: {one_line(commit.subject, 80)}", "commit")
            for record, commit in (companions(workspace, blame) if blame else [])
        ]
    reasons: dict[Record, list[str]] = defaultdict(list)
    for record, reason, source in named + together:
        for holding in in_force(graph, record):
            # A successor takes over the lists of paths, so if its own do not fit, that was meant.
            if holding == record or source in ("referent", "commit"):
                reasons[holding].append(reason if holding == record else f"it supersedes {record.id}: {reason}")
    by_name = {record for record, _, _ in named}
    found = [
        governing(record, reasons[record]) for record in sorted(reasons, key=lambda it: (it not in by_name, it.title))
    ]
    found.sort(key=lambda node: ((*GOVERNING_TYPES, node["type"]).index(node["type"]), node["action"] != "block"))
    mention_other_constraints(workspace)
    if len(found) > limit:
        workspace.notify(f"These are {limit} of {len(found):,}. Raise the limit for more, or name a line.")
    return found[:limit]


def mention_other_constraints(workspace: Workspace) -> None:
    workspace.mention_withheld_rules()
    if general := count_without_paths(workspace.graph, Selection(types=["constraint"], project=workspace.project.key)):
        workspace.notify(f"`kin status --type constraint` has {general:,} that name no paths, and so hold everywhere.")


def located(workspace: Workspace, name: str) -> str:
    """The real path of a file that is named from where the user stands, or from the project's top."""
    project = workspace.project
    here = os.getcwd() if is_inside(os.getcwd(), project.top) and not workspace.project_path else project.start
    places = [os.path.realpath(os.path.join(base, os.path.expanduser(name))) for base in (here, project.top)]
    return next(filter(os.path.exists, places), places[0])


def _place(workspace: Workspace, typed: str) -> tuple[str, Lines | None]:
    """The real path, and the lines."""
    project = workspace.project
    place = split_place(typed, lambda name: os.path.exists(located(workspace, name)))
    file = located(workspace, place.path)
    if not project.key or not is_inside(file, project.top):
        raise KinError(f"{typed} is not in this project.", "Run this where the file is, or give --project-path.")
    relative = workspace.display(file)
    if not os.path.exists(file):
        workspace.notify(f"There is no {relative} yet. This is what would govern it.")
    if not (place.lines or place.symbol) or not os.path.isfile(file):
        return file, None
    with open(file, "rb") as opened:
        if place.lines:
            return file, lines_within(place.lines, sum(1 for _ in opened), relative)
        from kindex.trust.checkout import MAX_REFERENT_BYTES
        from kindex.trust.digests import of_symbol

        return file, of_symbol(opened.read(MAX_REFERENT_BYTES), relative, place.symbol).lines


def governing(record: Record, reasons: list[str]) -> Governing:
    action = record.constraint_action()
    preview = one_line(record.excerpt(0, 4 * _PREVIEW_CHARACTERS), _PREVIEW_CHARACTERS)
    return {**summarise(record), "action": action, "reasons": list(dict.fromkeys(reasons)), "content_preview": preview}
