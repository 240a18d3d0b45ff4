"""kin classify."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, TypedDict

from kindex.graph.selection import Scope, Selection
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from vault.errors import KinError
from vault.store import is_inside

if TYPE_CHECKING:
    from kindex.capture.classifying import Note, Proposal


class Proposed(TypedDict):
    id: str
    title: str
    file: str
    # Each is empty if the note has its own, or if nothing is sure enough.
    type: str
    tags: list[str]
    confidence: float
    reason: str


class Classified(TypedDict):
    loose: int
    looked_at: int
    proposals: list[Proposed]
    applied: bool
    changed: list[str]


def _render(result: Classified, show_path: ShowPath) -> str:
    if not result["loose"]:
        return "No note lacks a type or tags."
    lines = []
    for it in result["proposals"]:
        parts = [f"type: {it['type']}"] * bool(it["type"]) + [f"tags: {', '.join(it['tags'])}"] * bool(it["tags"])
        lines += [
            f"{it['title']} ({show_path(it['file'])})",
            f"  {'; '.join(parts)} ({it['confidence']}: {it['reason']})",
        ]
    proposed, looked_at, unseen = len(result["proposals"]), result["looked_at"], result["loose"] - result["looked_at"]
    summary = f"Proposals for {proposed:,} of {counted(looked_at, 'loose note')}."
    summary += f" Nothing is sure enough{' for the others' * bool(proposed)}." * (proposed < looked_at)
    summary += f" {unseen:,} more were not looked at: raise --limit, or name a folder." * bool(unseen)
    outcome = f"Changed {counted(len(result['changed']), 'file')}." if result["applied"] else "--apply writes them."
    return "\n".join([*lines, *[""] * bool(lines), summary, *[outcome] * bool(lines)])


@operation(_render, "adds", locked=False, quotes_nodes=True, calls_out=True)
def classify(
    workspace: Workspace,
    notes: Annotated[
        Sequence[str], Param("Notes or folders. By default all, the latest first.", "words", split=lambda it: [it])
    ] = (),
    *,
    apply: Annotated[bool, Param("Write the proposals into the notes' headers.")] = False,
    limit: Annotated[int, Param("The most proposals, and the most notes sent to a model.", minimum=1, rare=True)] = 20,
    graph: Annotated[
        Scope, Param("Only the repository's notes (project), or only your own (global).", rare=True)
    ] = "auto",
    no_model: Annotated[bool, Param("Ask no model, even if one is on.", rare=True)] = False,
) -> Classified:
    """Propose a type and tags for notes that lack them, after the notes that are like them.

    It leaves out a note where it is unsure. If a model is on, the start of each note is sent to it.
    """
    from kindex.capture.classifying import notes_in

    everything = list(notes_in(workspace.graph, Selection(project=workspace.project.key)))
    places = [_place_named(workspace, name) for name in notes]
    loose = [
        note
        for note in everything
        if note.is_loose
        and Selection(scope=graph).covers(note.record.store)
        and (not places or any(is_inside(note.record.file, place) for place in places))
    ]
    loose.sort(key=lambda note: -note.record.modified)
    uses_a_model = workspace.config["llm.enabled"] and not no_model
    proposals: list[Proposed] = []
    looked_at = 0
    for note, proposal in _judged(workspace, everything, loose[:limit] if uses_a_model else loose, uses_a_model):
        looked_at += 1
        if proposal:
            record = note.record
            proposals.append({"id": record.id, "title": record.title, "file": record.file, **proposal._asdict()})  # type: ignore[typeddict-item]
        if len(proposals) == limit:
            break
    changed = _apply(workspace, proposals) if apply and proposals else []
    return {"loose": len(loose), "looked_at": looked_at, "proposals": proposals, "applied": apply, "changed": changed}


def _place_named(workspace: Workspace, name: str) -> str:
    for base in (os.getcwd(), workspace.project.start, *(store.root for store in workspace.stores)):
        folder = os.path.realpath(os.path.join(base, os.path.expanduser(name)))
        has_notes = any(is_inside(folder, it.root) or is_inside(it.root, folder) for it in workspace.stores)
        if name.strip() and has_notes and os.path.isdir(folder):
            return folder
    return find(workspace, name).file


def _judged(
    workspace: Workspace, everything: list[Note], loose: list[Note], uses_a_model: bool
) -> Iterator[tuple[Note, Proposal | None]]:
    from kindex.capture.classifying import Classifier

    shared = [note for note in everything if note.record.store.shared and note.record.audience != "private"]
    classifiers = {True: Classifier(shared), False: Classifier(everything)}
    answers: dict[str, Proposal | None] = {}
    if uses_a_model:
        from kindex.capture.classifying_model import NOTES_IN_A_CALL, by_model

        try:
            for is_shared, classifier in classifiers.items():
                own = [note for note in loose if note.record.store.shared == is_shared]
                for start in workspace.progress(range(0, len(own), NOTES_IN_A_CALL), "Classifying"):
                    batch = own[start : start + NOTES_IN_A_CALL]
                    files = (note.record.file for note in batch)
                    answers.update(zip(files, by_model(workspace, classifier, batch), strict=True))
        except KinError as error:
            workspace.notify(f"{counted(len(loose) - len(answers), 'note')} went without the model: {error}")
    for note in loose:
        file = note.record.file
        yield note, answers[file] if file in answers else classifiers[note.record.store.shared].propose(note)


def _apply(workspace: Workspace, proposals: list[Proposed]) -> list[str]:
    """The files may have been edited while a model was thinking, so each is looked at again."""
    from kindex.capture.classifying import Note

    with workspace.locked():
        changes = Changeset(workspace, "classify")
        for proposal in proposals:
            for record in workspace.graph.at_file(proposal["file"]):
                try:
                    editor = changes.open(record)
                    note = Note(record, editor.node.tags, editor.node.fields, "")
                    if proposal["type"] and note.lacks("type"):
                        editor.set("type", proposal["type"])
                    if proposal["tags"] and note.lacks("tags"):
                        editor.set("tags", [*proposal["tags"]])
                except KinError as error:
                    workspace.notify(f"Skipped '{record.title}': {error.cause}")
        return changes.commit()
