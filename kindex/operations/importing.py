"""kin import and kin migrate."""

import contextlib
import gc
import glob
import os
from collections.abc import Container, Iterator, Sequence
from typing import Annotated, Literal, TypedDict

from kindex.config import profiles
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.state.ingest import removed_by_hand
from kindex.transfer import finding, reminders
from kindex.transfer.gathering import Note
from kindex.transfer.importing import Import
from kindex.transfer.projects import Reach
from kindex.transfer.reading import read_file
from kindex.transfer.source import Source
from kindex.transfer.topics import read_topics
from kindex.workspace import Workspace
from vault.node import one_line

Trust = Annotated[bool, Param("It is your own: keep its verifications, and let its reminders' actions run.")]
_SHOWN = 10


class Read(TypedDict):
    file: str
    # database, json, jsonl or topics.
    kind: str
    records: int
    left_behind: list[str]


class Told(TypedDict):
    id: str
    title: str
    reason: str


class Imported(TypedDict):
    dry_run: bool
    sources: list[Read]
    created: int
    updated: int
    unchanged: int
    edges: int
    # How many new nodes went to each folder.
    folders: dict[str, int]
    # Meant for the team, but in the vault, as they cannot be shared.
    held_back: list[Told]
    # Records of which something was not taken.
    left_alone: list[Told]
    # New nodes that `kin lint` has an error for.
    faulty: list[Told]
    reminders: list[reminders.Reminder]


def _render(result: Imported, show_path: ShowPath) -> str:
    if not result["sources"]:
        return "Nothing to migrate."
    lines = []
    for source in result["sources"]:
        lines.append(f"Read {counted(source['records'], 'record')} from {show_path(source['file'])}")
        lines += [f"  left there, {what}" for what in source["left_behind"]]
    counts = f"{result['created']:,} created, {result['updated']:,} updated, {result['unchanged']:,} unchanged"
    opening = "Nothing was written. It would be" if result["dry_run"] else "Imported"
    lines.append(f"{opening}: {counts}, with {counted(result['edges'], 'link')}.")
    lines += [f"  {count:,} in {show_path(folder)}" for folder, count in result["folders"].items()]
    for heading, notes in (
        ("In your vault, as they cannot be shared", result["held_back"]),
        ("Not taken, or not in full", result["left_alone"]),
        ("Arrived with an error to mend", result["faulty"]),
    ):
        lines += _section(heading, [f"{one_line(it['title'], 60)} ({it['id']}): {it['reason']}" for it in notes])
    return "\n".join(lines + _section("Reminders", [*map(_reminder_line, result["reminders"])]))


def _section(heading: str, lines: list[str]) -> list[str]:
    more = [f"  and {len(lines) - _SHOWN:,} more, which --json lists"] * (len(lines) > _SHOWN)
    return [f"{heading}:", *(f"  {line}" for line in lines[:_SHOWN]), *more] if lines else []


def _reminder_line(it: reminders.Reminder) -> str:
    action = f"; its action is {'allowed' if it['action_allowed'] else 'off'}: {one_line(it['action'], 80)}"
    return f"{one_line(it['title'], 60)} ({it['id']}): due {it['due']}, {it['priority']}" + action * bool(it["action"])


@operation(_render, "changes")
def import_file(
    workspace: Workspace,
    filepath: Annotated[str, Param("A kindex.db, or a JSON or JSONL export.", "argument")],
    *,
    mode: Annotated[
        Literal["merge", "replace"], Param("For a node that is here: add what it lacks, or make it as its record is.")
    ] = "merge",
    format: Annotated[Literal["json", "jsonl", "sqlite"] | None, Param("By default, told from its contents.")] = None,
    dry_run: Annotated[bool, Param("Say what would happen, and write nothing.")] = False,
    trust: Trust = False,
) -> Imported:
    """Bring in the nodes of kindex 0.49's database, or of its export or ours.

    It is all or nothing, and safe to repeat. Private records go to your vault, and no node is deleted.
    """
    file = "/dev/stdin" if filepath == "-" else os.path.abspath(os.path.expanduser(filepath))
    known = {it.path: it for it in finding.old_stores(workspace)}.get(os.path.realpath(file))
    stamps = {known.path: finding.stamp_of(known.path)} if known else {}
    with _without_collection():
        source = read_file(file, format)
        return _carry_out(workspace, [(source, _reach(known) if known else "named")], stamps, mode, dry_run, trust)


@operation(_render, "changes")
def migrate(
    workspace: Workspace,
    *,
    check: Annotated[bool, Param("Say what there is to migrate, and write nothing.")] = False,
    trust: Trust = False,
) -> Imported:
    """Import what kindex 0.49 kept in your data folder and in this project: databases and Markdown topics.

    They are only read. A team node goes into this repository only if it is known to be this project's.
    """
    found = finding.old_stores(workspace) if trust else finding.awaiting_migration(workspace)
    stamps = {it.path: finding.stamp_of(it.path) for it in found}
    sources = [((read_topics if os.path.isdir(it.path) else read_file)(it.path), _reach(it)) for it in found]
    for notice in _what_else_there_is(workspace):
        workspace.notify(notice)
    with _without_collection():
        return _carry_out(workspace, sources, stamps, "merge", check, trust, removed_by_hand(workspace.state))


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """All that an import makes is needed until its end, so looking for garbage would only cost a tenth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _reach(find: finding.Find) -> Reach:
    return "project" if find.is_the_projects else "global"


def _what_else_there_is(workspace: Workspace) -> Iterator[str]:
    if os.path.isfile(published := os.path.join(workspace.project.root, ".kin", "knowledge.jsonl")):
        shown = workspace.display(published)
        yield f"{shown} holds nodes that your team published. `kin import {shown}` brings them in."
    for name in ("inbox", "archive"):
        if glob.glob("*", root_dir=(folder := workspace.data_path(name))):
            yield f"What is in {workspace.display(folder)} is not migrated."
    for name in workspace.config["profiles"]:
        folder = profiles.data_dir_of(workspace.config, name)
        if folder != workspace.data_path() and any(os.path.exists(f"{folder}/{it}") for it in finding.DATABASES):
            yield f"The profile '{name}' has a database of its own, for `kin migrate --profile {name}`."


def _carry_out(
    workspace: Workspace,
    sources: Sequence[tuple[Source, Reach]],
    stamps: dict[str, str],
    mode: str,
    dry_run: bool,
    trust: bool,
    unwanted: Container[str] = (),
) -> Imported:
    state, replace = workspace.state, mode == "replace"
    run = Import(workspace, sources, replace=replace, trust=trust, unwanted=unwanted)
    rows = (row for source, _ in sources for row in source.reminders)
    new_reminders = reminders.reminders_to_save(state, rows, replace=replace, trust=trust)
    if dry_run:
        run.changes.check()
    else:
        with state.database:
            reminders.save(state, new_reminders)
            run.commit()
            finding.note_as_migrated(workspace, stamps)
    if count := run.counts["unverified"]:
        workspace.notify(
            f"The verification of {counted(count, 'node')} is kept only as a note. "
            "If the source is your own, run this again with --trust."
        )
    if count := run.counts["unshared"]:
        cause = "nothing shows that this is their project"
        cause = cause if workspace.opted_in else "no repository here has opted in with `kin init`"
        workspace.notify(
            f"Your vault takes {counted(count, 'node')} meant for a team, as {cause}. "
            "`kin list --audience team` has them, and `kin set-audience NODE team` shares one in its repository."
        )
    return {
        "dry_run": dry_run,
        "sources": [
            {"file": it.file, "kind": it.kind, "records": len(it.records), "left_behind": [*it.left_behind]}
            for it, _ in sources
        ],
        "created": run.counts["created"],
        "updated": run.counts["updated"],
        "unchanged": run.counts["unchanged"],
        "edges": run.links,
        "folders": dict(run.stores),
        "held_back": _told(run.held_back),
        "left_alone": _told(run.left_alone),
        "faulty": _told(run.faulty),
        "reminders": [*map(reminders.described, new_reminders)],
    }


def _told(notes: list[Note]) -> list[Told]:
    return [{"id": note.id, "title": note.title, "reason": note.reason} for note in sorted(notes)]
