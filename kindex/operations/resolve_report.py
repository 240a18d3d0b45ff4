"""What `kin resolve` has settled, and what is left."""

import os
import shlex
from typing import TypedDict

from kindex.merging.conflicts import EXISTENCE, Conflicted
from kindex.operations.common import counted
from kindex.operations.declaration import ShowPath
from kindex.workspace import Workspace
from merge_driver.snapshots import INDEX, is_snapshot
from vault import git_index
from vault.git_index import BASE
from vault.node import Value, one_line


class OpenField(TypedDict):
    field: str
    ours: Value
    theirs: Value


class OpenConflict(TypedDict):
    id: str
    type: str
    title: str
    file: str
    # Empty if only git still takes the file for unmerged.
    fields: list[OpenField]
    # The flags that settle it.
    next: str


class OtherFile(TypedDict):
    file: str
    next: str


class Resolution(TypedDict):
    # The files that are now merged and staged, or deleted.
    settled: list[str]
    # If a node was named, only what is left of that one.
    conflicts: list[OpenConflict]
    # Unmerged files under a `.kin` that are no node, or none that can be settled from here.
    other_files: list[OtherFile]
    left: int


def render(result: Resolution, show_path: ShowPath) -> str:
    lines = [f"{'Settled' if os.path.exists(file) else 'Deleted'} {show_path(file)}" for file in result["settled"]]
    for conflict in result["conflicts"]:
        lines += ["", "[{type}] {title} ({id})".format_map(conflict), f"  {show_path(conflict['file'])}"]
        for clash in conflict["fields"]:
            ours, theirs = (one_line(side, 400) or "(nothing)" for side in (clash["ours"], clash["theirs"]))
            lines += [f"  {clash['field']}", f"    ours:   {ours}", f"    theirs: {theirs}"]
        lines.append(f"  kin resolve {conflict['id']} {conflict['next']}")
    for other in result["other_files"]:
        lines += ["", show_path(other["file"]), f"  {other['next']}"]
    verdict = f"{counted(result['left'], 'conflict')} left." if result["left"] else "No conflicts."
    return "\n".join([*lines, "", verdict]).strip()


def described(conflicted: Conflicted) -> OpenConflict:
    node = conflicted.node
    return {
        "id": node.id,
        "type": node.type,
        "title": node.title,
        "file": conflicted.store.file(conflicted.path),
        "fields": [{"field": ",".join(it.fields), "ours": it.ours, "theirs": it.theirs} for it in conflicted.clashes],
        "next": _ways_out(conflicted),
    }


def _ways_out(conflicted: Conflicted) -> str:
    fields, text = [clash.fields[0] for clash in conflicted.clashes], conflicted.texts[conflicted.path]
    if EXISTENCE in fields:
        return "--keep or --delete"
    if not fields:
        as_it_is = "--delete accepts that the file is gone" if text is None else "--keep takes the file as it is now"
        return f"{as_it_is}, and --redo merges both sides again"
    # Our own markers say `ours`. Git's may enclose what would merge by field.
    is_by_line = conflicted.can_be_redone and "<<<<<<<" in (text or "") and "<<<<<<< ours" not in (text or "")
    return "--ours or --theirs" + " [--field NAME]" * (len(fields) > 1) + ", or --redo to merge by field" * is_by_line


def other_files(workspace: Workspace, listed: list[Conflicted]) -> list[OtherFile]:
    if not (repository := workspace.project.repository):
        return []
    known = {item.store.file(path) for item in listed for path in item.texts}
    own = workspace.own_store and workspace.own_store.project_way
    others: list[OtherFile] = []
    for path, stages in git_index.unmerged(repository, "").items():
        file = os.path.join(repository.root, path)
        folder, is_kins, name = f"/{path}".partition("/.kin/")
        if not is_kins or file in known or list(stages) == [BASE]:
            continue
        if f"{folder}/".lstrip("/") != own:
            way = f"kin resolve --project-path {shlex.quote(workspace.display(repository.root + folder))}"
        elif not is_snapshot(name) or "/" in name:
            way = "kin cannot merge this one. Settle it by hand, then `git add` it."
        elif BASE in stages and len(stages) == 2:
            way = f"One side deleted it: kin resolve {name} --keep or --delete"
        else:
            way = (
                "It is written anew once the nodes are settled."
                if name == INDEX
                else f"kin resolve {name} --ours, --theirs or --keep"
            )
        others.append({"file": file, "next": way})
    return others
