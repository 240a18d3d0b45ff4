"""kin restore."""

import os
import posixpath
from typing import Annotated

from kindex.graph.succession import successors
from kindex.history.past import look_back
from kindex.history.retrieval import LOCAL, Versions
from kindex.history.steps import Version
from kindex.history.timeline import Subject
from kindex.operations.common import NodeName, Written, render_written
from kindex.operations.declaration import Param, operation
from kindex.operations.events import event_of, subject_named, when
from kindex.operations.finding import find, named
from kindex.workspace import Workspace
from kindex.writing import guards
from kindex.writing.changeset import Changeset
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.ignore import node_test
from vault.names import file_name
from vault.store import Store
from vault.text import decode, with_newlines_of

_CHOICES_SHOWN = 10


@operation(render_written, "changes")
def restore(
    workspace: Workspace,
    node_id: NodeName,
    *,
    at: Annotated[str, Param("A commit, a date, or a version such as local-12 from the node's trail.")] = "",
    force: Annotated[bool, Param("Restore it although another agent has locked it.")] = False,
) -> Written:
    """Undo a deletion or a change: bring back a node as it was.

    It also brings back what kin wrote and git never held, after `git clean` or `git reset --hard`.
    """
    subject = _subject(workspace, node_id, at)
    record = subject.record and find(workspace, node_id)
    now = Version(record.path, record.node()) if record else None
    versions = Versions(workspace, subject)
    chosen = versions.at(at.strip()) if at else versions.thrown_away(now) if now else versions.last()
    if not chosen:
        raise _no_version(versions, now, at)
    source, version = chosen
    if (damage := version.node.damage) and damage.code == "unreadable":
        place = f"`git show {version.blob}` prints it" if version.blob else f"It is in {version.copy}"
        raise KinError(
            f"That version of '{subject.title}' is too large or is not UTF-8, so kin cannot write it.", f"{place}."
        )
    editor = NodeEditor(decode(versions.data(source, version)), source, version.path)
    changes = Changeset(workspace, "restore", force=force)
    was_misplaced = not record and subject.store.shared and version.node.audience == "private"
    store = workspace.home_for("private") if was_misplaced else subject.store
    if store.read_only:
        raise KinError(f"'{subject.title}' was in {store.root}.", "Restore it from there, with --project-path.")
    before = changes.origin(record) if record else None
    _move(editor, subject, store, record.path if record else _vacant_path(store, source, version))
    if store.shared and version.node.audience == "private" != editor.node.audience:
        raise KinError(
            f"That version of '{subject.title}' is private.", "Make the node private first, with `kin set-audience`."
        )
    if store.shared:
        workspace.config.require_sound()
        guards.require_shareable(workspace, editor, before, set())
    if record and editor.node.status != "superseded":
        for later in successors(workspace.graph, record):
            workspace.notify(
                f"'{later.title}' still supersedes it. Run `kin unlink {later.id} {record.id}` if it does not."
            )
    changes.put(store, editor.path, with_newlines_of(before and before.data, editor.text))
    changed, title = changes.commit(), editor.node.title
    message = f"Restored {title} ({subject.id})" if changed else f"'{title}' ({subject.id}) is that version already."
    return {"id": subject.id, "title": title, "file": store.file(editor.path), "message": message, "changed": changed}


def _subject(workspace: Workspace, name: str, at: str) -> Subject:
    try:
        return subject_named(workspace, name)
    except KinError:
        if not at or at.startswith(LOCAL) or named(workspace, name):
            raise
    # It may be on another branch, or have had another title then.
    stores = workspace.stores
    look_back(workspace, at)
    then = find(workspace, name)
    workspace.forget()
    if named(workspace, then.id):
        raise KinError(f"'{name}' is now called '{find(workspace, then.id).title}'.", f"Name it by its id, {then.id}.")
    if not (store := next((store for store in stores if store.root == then.store.root), None)):
        raise KinError("This branch has no .kin to restore it to.", "Run `kin init` first.")
    return Subject(then.id, then.type, then.title, store, then.path)


def _vacant_path(store: Store, source: Store, version: Version) -> str:
    own = version.path if source.kind == store.kind else store.new_nodes_folder + posixpath.basename(version.path)
    fresh = store.new_nodes_folder + file_name(version.node.title, version.node.id)
    for path in (own, fresh):
        if node_test(store)(path) and not os.path.lexists(store.file(path)):
            return path
    raise KinError(f"{store.file(own)} is taken or ignored.", "Move what is there, then try again.")


def _move(editor: NodeEditor, subject: Subject, store: Store, path: str) -> None:
    """To where the node is now. Its id and its audience never go back."""
    if editor.path.lower().endswith(".yaml") and not path.lower().endswith(".yaml"):
        editor.convert_to_markdown()
    editor.store, editor.path = store, path
    editor.replace_text(editor.text)
    if editor.node.id != subject.id and editor.header_is_patchable:
        editor.set("id", subject.id)
    audience = subject.record.audience if subject.record else editor.node.audience
    if editor.node.audience != audience:
        editor.set("audience", "" if audience == store.default_audience else audience)


def _no_version(versions: Versions, now: Version | None, at: str) -> KinError:
    subject = versions.subject
    name = f"'{subject.title}' ({subject.id})"
    cause = f"{name} is here." if now else f"No copy of {name} is left."
    cause = f"There is no version of {name} at {at} that it can take." if at else cause
    events = [(label, event_of(step)) for label, step in versions.choices(now)[:_CHOICES_SHOWN]]
    listed = "".join(
        f"\n  --at {label:<12}  {when(event)}  {'before ' * label.endswith('^')}{event['actor']}: {event['subject']}"
        for label, event in events
    )
    return KinError(cause, f"Choose a version:{listed}" if listed else "No other version is kept.")
