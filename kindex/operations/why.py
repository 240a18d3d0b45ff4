"""kin why."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Annotated

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.graph.places import naming_file
from kindex.graph.selection import Selection
from kindex.graph.succession import in_force
from kindex.history.commit_log import log_of
from kindex.operations.common import Limit, Summary, counted, headline, summarise
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault import commits
from vault.commits import Commit, FileChange
from vault.errors import KinError, UsageError
from vault.names import fold, link_identity
from vault.node import one_line
from vault.store import is_inside

_FIRST = ("constraint", "decision", "directive", "checkpoint", "watch")
_REASONS = {"paths": "its paths hold", "files": "it is about", "referent": "its referent is"}
# A commit with more nodes than this is an import or a clean-up, and says nothing of its code.
_MOST_NODES_IN_A_COMMIT = 10
_PREVIEW_CHARACTERS = 300


class Governing(Summary):
    # A constraint's verify, warn or block.
    action: str
    reasons: list[str]
    content_preview: str


def _render(nodes: list[Governing], _: ShowPath) -> str:
    blocks = []
    for node in nodes:
        lines = [headline(node), *[f"action: {node['action']}"] * bool(node["action"])]
        lines += [node["content_preview"]] * (node["content_preview"].rstrip(".") not in ("", node["title"]))
        blocks.append("\n  ".join(lines + [f"← {reason}" for reason in node["reasons"]]))
    return "\n\n".join(blocks) or "No node in force governs it."


@operation(_render)
def why(
    workspace: Workspace,
    path: Annotated[str, Param("A file or a folder. Add :LINE or :FIRST-LAST for part of a file.", "argument")],
    *,
    limit: Limit = 20,
) -> list[Governing]:
    """See the constraints, decisions and other nodes in force that govern a file. Use it before changing one.

    They are those whose paths, files or referent name it, and those committed together with its lines.
    """
    relative, lines = _place(workspace, path)
    blamed = _start_blame(workspace, relative, lines)
    graph = workspace.graph
    reasons: dict[Record, list[str]] = defaultdict(list)
    selection = Selection(retired=True, project=workspace.project.key)
    named = [
        (record, f"{_REASONS[key]} {place}", key)
        for record, key, place in naming_file(graph, selection, relative, lines)
    ]
    what = "it" if not lines else f"line {lines[0]}" if lines[0] == lines[1] else "those lines"
    together = [
        (record, f"committed with {what} in {commit.name[:8]}: {one_line(commit.subject, 80)}", "commit")
        for record, commit in _committed_with(workspace, blamed())
    ]
    for record, reason, source in named + together:
        for holding in in_force(graph, record):
            # A successor takes over the lists of paths, so if its own do not fit, that was meant.
            if holding == record or source in ("referent", "commit"):
                reasons[holding].append(reason if holding == record else f"it supersedes {record.id}: {reason}")
    by_name = {record for record, _, _ in named}
    found = [
        _governing(record, reasons[record]) for record in sorted(reasons, key=lambda it: (it not in by_name, it.title))
    ]
    found.sort(key=lambda node: ((*_FIRST, node["type"]).index(node["type"]), node["action"] != "block"))
    if len(found) > limit:
        workspace.notify(f"These are {limit} of {len(found):,}. Raise the limit for more, or name a line.")
    return found[:limit]


def _place(workspace: Workspace, typed: str) -> tuple[str, tuple[int, int] | None]:
    """The path from the project's top, with a closing slash for a folder, and the lines."""
    project = workspace.project
    here = os.getcwd() if is_inside(os.getcwd(), project.top) and not workspace.project_path else project.start

    def located(name: str) -> str:
        places = [os.path.realpath(os.path.join(base, os.path.expanduser(name))) for base in (here, project.top)]
        return next(filter(os.path.exists, places), places[0])

    # Compilers add a column.
    span = (
        None
        if os.path.exists(located(typed))
        else re.fullmatch(r"(.+?)(?::|#L)(\d{1,9})(?:[-,]L?(\d{1,9})|:\d*)?", typed)
    )
    file = located(span[1] if span else typed)
    if not project.key or not is_inside(file, project.top):
        raise KinError(f"{typed} is not in this project.", "Run this where the file is, or give --project-path.")
    relative = os.path.relpath(file, project.top)
    if not os.path.exists(file):
        workspace.notify(f"There is no {relative} yet. This is what would govern it.")
    if not span or not os.path.isfile(file):
        return relative + "/" * os.path.isdir(file), None
    first, last = int(span[2]), int(span[3] or span[2])
    with open(file, "rb") as opened:
        length = sum(1 for _ in opened)
    if not 1 <= first <= min(last, length):
        raise UsageError(f"{relative} has {counted(length, 'line')}, so {typed[len(span[1]) :]} names none of them.")
    return relative, (first, min(last, length))


def _start_blame(workspace: Workspace, path: str, lines: tuple[int, int] | None) -> Callable[[], list[str]]:
    """It takes longest, so it runs beside the rest. What is returned waits for its commits."""
    repository, found = workspace.project.repository, []
    if not repository or path.endswith("/") or not workspace.project.folders:
        return list
    thread = threading.Thread(target=lambda: found.extend(commits.commits_behind(repository, path, lines)))
    thread.start()

    def result() -> list[str]:
        thread.join()
        return found

    return result


def _committed_with(workspace: Workspace, names: list[str]) -> Iterator[tuple[Record, Commit]]:
    graph = workspace.graph
    for store in workspace.stores:
        if not store.shared or not (log := log_of(workspace, store)):
            continue
        by_commit: dict[Commit, list[FileChange]] = defaultdict(list)
        for change in log.changes_in([name for name in names if name not in log.boundary]):
            by_commit[change.commit].append(change)
        for commit, changes in sorted(by_commit.items(), key=lambda pair: -pair[0].authored):
            moved = {change.before[0] for change in changes if not change.after}
            written = [change for change in changes if change.after and change.after not in moved]
            for change in written if len(written) <= _MOST_NODES_IN_A_COMMIT and len(changes[0].before) == 1 else []:
                # Most files have their id in their name, which spares reading them.
                records = graph.called(link_identity(change.path), BY_ID) or graph.called(
                    fold(log.versions([(change.path, change.after)])[0].node.id), BY_ID
                )
                yield from ((record, commit) for record in records[:1])


def _governing(record: Record, reasons: list[str]) -> Governing:
    action = str(record.header()[3].get("action", "warn")).lower() if record.type == "constraint" else ""
    preview = one_line(record.excerpt(0, 4 * _PREVIEW_CHARACTERS), _PREVIEW_CHARACTERS)
    return {**summarise(record), "action": action, "reasons": list(dict.fromkeys(reasons)), "content_preview": preview}
