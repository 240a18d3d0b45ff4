"""Parameters and results that several operations share."""

import os
from collections.abc import Sequence
from typing import Annotated, TypedDict

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.selection import Scope, Selection
from kindex.operations.declaration import Param, ShowPath
from kindex.trust.marks import bracketed, marks, validity_mark
from kindex.workspace import Workspace
from vault.names import split_tags
from vault.store import NODES_FOLDER

NodeName = Annotated[str, Param("The node's id, the start of its id, its title, an alias, or its file.", "argument")]
TagFilter = Annotated[Sequence[str], Param("Only nodes with all of these tags.", split=split_tags)]
Mine = Annotated[bool, Param("Only nodes that you wrote or own.", rare=True)]
GraphScope = Annotated[Scope, Param("Where to look: the repository (project), your vault (global), or both (auto).")]
WriteScope = Annotated[Scope, Param("global: private, for all projects.", only="mcp")]
SourceRefs = Annotated[Sequence[str], Param("Nodes that it was drawn from.", only="mcp")]
IncludeArchived = Annotated[bool, Param("Also expired, archived and superseded nodes.")]
At = Annotated[
    str, Param("As git held it then: a branch, tag or commit, a date, or a span such as '2 weeks ago'.", rare=True)
]
TrustedOnly = Annotated[bool, Param("Only verified nodes that hold now, and are not contradicted or stale.")]
KeywordsOnly = Annotated[bool, Param("Use no vectors, even if they are on.", only="cli")]
Agent = Annotated[str, Param("Act under this name, not your own.")]
Limit = Annotated[int, Param("At most this many.", minimum=1)]


class Summary(TypedDict):
    id: str
    type: str
    title: str
    status: str
    audience: str
    weight: float
    date: str
    conflicted: bool
    # Any of invalidated, not-yet-valid, stale-referent, unchecked-referent and, in a search, contradicted.
    marks: list[str]
    # The folder of the project that it is inherited from. Empty for one's own.
    inherited_from: str
    file: str


class Written(TypedDict):
    id: str
    title: str
    file: str
    message: str
    # Every file that was written or deleted. Empty if there was nothing to change.
    changed: list[str]


def summarise(record: Record, graph: Graph | None = None) -> Summary:
    is_inherited = record.store.read_only and record.store.shared
    return {
        "id": record.id,
        "type": record.type,
        "title": record.title,
        "status": _status(record),
        "audience": record.audience,
        "weight": record.weight,
        "date": record.date,
        "conflicted": record.conflicted,
        "marks": marks(record, graph),
        "inherited_from": record.store.root.removesuffix(f"/{NODES_FOLDER}") * is_inherited,
        "file": record.file,
    }


def _status(record: Record) -> str:
    return "expired" if record.expired and record.status == "active" else record.status


def status_in_a_word(record: Record) -> str:
    """For a node that is only named, as at the far end of a link."""
    return (record.live and validity_mark(record)) or _status(record)


def headline(summary: Summary) -> str:
    notes = [summary["id"], summary["date"], summary["audience"]]
    notes += [summary["status"]] * (summary["status"] != "active") + ["CONFLICTED"] * summary["conflicted"]
    notes += [f"from {os.path.basename(summary['inherited_from'])}"] * bool(summary["inherited_from"])
    return f"[{summary['type']}] {summary['title']} ({', '.join(notes)}){bracketed(summary['marks'])}"


def narrow_to_trusted(workspace: Workspace, selection: Selection) -> tuple[Selection, dict[str, int]]:
    """For `TrustedOnly`. Also how many nodes each reason leaves out, which it tells in a notice."""
    from kindex.trust.reasons import only_trusted

    trusted = only_trusted(workspace.graph, selection)
    if counts := [f"{count:,} {code}" for code, count in trusted.omissions.items()]:
        workspace.notify(f"Not looked at, as untrusted: {', '.join(counts)}. `kin show NODE` tells why.")
    return trusted


def written(record: Record, message: str, changed: list[str]) -> Written:
    message = message if changed else f"Nothing to change in '{record.title}' ({record.id})."
    return {"id": record.id, "title": record.title, "file": record.file, "message": message, "changed": changed}


def render_written(result: Written, show_path: ShowPath) -> str:
    lines = [f"  {'wrote' if os.path.exists(file) else 'deleted'} {show_path(file)}" for file in result["changed"]]
    return "\n".join([result["message"], *lines])


def go_back_to(workspace: Workspace, at: str) -> None:
    if at:
        from kindex.history.past import look_back

        look_back(workspace, at)


def people(workspace: Workspace, mine: bool) -> list[str]:
    return [workspace.user, workspace.agent] if mine else []


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
