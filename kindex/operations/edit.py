"""kin edit."""

import os
from collections.abc import Callable, Sequence
from typing import Annotated

from kindex.cache.cache import Record
from kindex.operations.common import NodeName, Written, render_written, written
from kindex.operations.declaration import Param, operation
from kindex.operations.finding import find
from kindex.workspace import Workspace
from kindex.writing import edit_policy
from kindex.writing.changeset import Changeset
from kindex.writing.new_node import body_from, date_argument
from vault import files
from vault.dates import today
from vault.editor import NodeEditor
from vault.errors import KinError, UsageError
from vault.names import clean_tags, fold, split_tags, stem
from vault.node import Node, field_changes
from vault.schema import RETIRED_STATUSES
from vault.text import decode


@operation(render_written, "changes", locked=False)
def edit(
    workspace: Workspace,
    node_id: NodeName,
    *,
    title: Annotated[str, Param("A new title. The file keeps its name.")] = "",
    content: Annotated[str, Param("A new body, in place of the old.", stdin=True)] = "",
    append: Annotated[str, Param("A paragraph to add at the end.", stdin=True)] = "",
    add_tags: Annotated[Sequence[str], Param("Tags to add.", split=split_tags)] = (),
    remove_tags: Annotated[Sequence[str], Param("Tags to remove.", split=split_tags)] = (),
    intent: Annotated[str, Param("What the node is for.")] = "",
    expires: Annotated[str, Param("The last day on which it holds, or never.")] = "",
    force: Annotated[bool, Param("Edit it although another agent has locked it.")] = False,
) -> Written:
    """Correct or extend a node, in place of adding a near copy.

    Decisions, constraints, directives, checkpoints and watches take only an appended note or an
    expiry: supersede one to change what it says. At a terminal, no flags opens the node in $EDITOR.
    """
    if not (title or content or append or add_tags or remove_tags or intent or expires):
        if not workspace.run_editor:
            raise UsageError("No change was given.", "Name one, such as append; or at a terminal, set $EDITOR.")
        return _edit_by_hand(workspace, find(workspace, node_id), workspace.run_editor, force)
    with workspace.locked():
        record = find(workspace, node_id)
        changes = Changeset(workspace, "edit", force=force)
        editor = changes.open(record)
        old = editor.node
        edit_policy.require_unmanaged(workspace, old)
        editor.require_sound()
        if old.status in RETIRED_STATUSES:
            workspace.notify(f"This node is {old.status}, so it is left out of default results.")
        if title.strip() and " ".join(title.split()) != old.title:
            retitle(workspace, record, editor, " ".join(title.split()))
        if content:
            editor.set_body(body_from(content))
        if append.strip():
            is_additive = edit_policy.edit_class(workspace, old.type) == "additive"
            editor.append(f"Addendum, {today()}: " * is_additive + body_from(append))
        editor.add_tags(list(add_tags))
        if remove_tags:
            _remove_tags(workspace, editor, list(remove_tags))
        if intent:
            editor.set("intent", intent)
        if expires:
            editor.set("expires", "" if expires.lower() == "never" else date_argument(expires))
        return _commit(changes, record, old, editor.node)


def retitle(workspace: Workspace, record: Record, editor: NodeEditor, title: str) -> None:
    from kindex.graph.links import naming

    old_title = editor.node.title
    editor.set("title", title)
    if record.type == "fact" and "subject" in editor.node.fields:
        workspace.notify("Only its title changes. To give a fact a new value, use `kin fact add --replace`.")
    # Links that go by the old title would break. As an alias it keeps them, and no other file changes.
    if any(fold(link.edge.target) == fold(old_title) for link in naming(workspace.graph, record)):
        known = {fold(name) for name in (*editor.node.aliases, title, stem(record.path))}
        if fold(old_title) not in known:
            editor.add_members("aliases", [old_title])


def _remove_tags(workspace: Workspace, editor: NodeEditor, tags: list[str]) -> None:
    editor.remove_tags(tags)
    remaining = {fold(tag) for tag in editor.node.tags}
    for tag in clean_tags(tags):
        if fold(tag) in remaining:
            workspace.notify(f"#{tag} is written in the body, so the node keeps that tag. Take it out of the text.")


def _commit(changes: Changeset, record: Record, old: Node, new: Node) -> Written:
    if not old.damage:
        edit_policy.require_allowed(changes.workspace, old, new)
    fields = ", ".join(key for key in field_changes(old, new) if key != "id") or "layout"
    message = f"Edited {fields}: {new.title} ({record.id})"
    return written(record._replace(title=new.title), message, changes.commit())


def _edit_by_hand(workspace: Workspace, record: Record, run_editor: Callable[[str], None], force: bool) -> Written:
    """The person works on a copy, so that no lock is held meanwhile and the same checks apply after."""
    edit_policy.require_unmanaged(workspace, record.node())
    changes = Changeset(workspace, "edit", force=force)
    editor = changes.open(record)
    old, original = editor.node, editor.text.encode()
    draft = workspace.data_path("drafts", f"{os.urandom(3).hex()}-{os.path.basename(record.path)[-100:]}")
    files.write_new(draft, original, 0o600)
    workspace.refresh()
    try:
        run_editor(draft)
        editor.replace_text(decode(files.read_bytes(draft) or original))
        if editor.text.encode() != original and old.fields.get("id") and editor.node.id != old.id:
            raise KinError("The node's id was changed, which would break the links to it.", "Put it back.")
        with workspace.locked():
            result = _commit(changes, record, old, editor.node)
    except KinError as error:
        if files.read_bytes(draft) == original:
            files.remove(draft)
            raise
        raise KinError(error.cause, f"{error.hint} Your text is kept in {draft}") from None
    files.remove(draft)
    return result
