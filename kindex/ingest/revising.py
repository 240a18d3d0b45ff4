"""Changing an ingested node without losing what people did to it."""

from collections.abc import Container, Sequence

from kindex.cache.cache import Record
from kindex.graph import links
from kindex.ingest.document import Mark, body_digest
from kindex.writing.changeset import Changeset
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.node import Node, mapping_in
from vault.reader import parse_node
from vault.schema import SET_KEYS

_THE_USERS = ("audience", "project")
# An archived node has no digest. This tells, if its item returns, whether its text was edited.
_LAST_DIGEST = "last_digest"


def revise(editor: NodeEditor, text: str, emptied: Sequence[str], *, is_home: bool, force: bool) -> None:
    """`text` is what a new node would hold, and `emptied` the keys that the item has no value for.

    A node that is not `is_home` was given another audience.
    """
    mark = Mark.of(editor.node.fields)
    if mark.fits_file(editor.text) and is_home:
        editor.replace_text(text)
        return
    fresh = parse_node(text, editor.store, editor.path)
    written = mark.digest or str(mapping_in(editor.node.fields, "state").get(_LAST_DIGEST, ""))
    if not (force or any(it.endswith(body_digest(editor.node.body)) for it in (written, body_digest(fresh.body)))):
        raise KinError("Its node's text was edited since.", "--force replaces that text.")
    _bring_up_to_date(editor, fresh, emptied)


def _bring_up_to_date(editor: NodeEditor, fresh: Node, emptied: Sequence[str]) -> None:
    """The tags, links and keys that people added stay."""
    old = editor.node
    if not Mark.of(old.fields).digest:
        editor.set("status", "")  # It was archived when its item went, and the item is back.
    for key, value in fresh.fields.items():
        if key in SET_KEYS and isinstance(value, list):
            editor.add_members(key, [member for member in value if member not in old.fields.get(key, [])])
        elif key not in _THE_USERS:
            editor.set(key, value)
    for key in emptied:
        if key in old.fields and key not in (*SET_KEYS, *_THE_USERS):
            editor.set(key, "")
    editor.set_body(fresh.body)


def retire(changes: Changeset, record: Record, harmless: Container[str]) -> None:
    """Delete it, or archive it if it was changed or is linked to. Links from the `harmless` ids do not count."""
    editor = changes.open(record)
    mark = Mark.of(editor.node.fields)
    linking = (link for link in links.maybe_naming(changes.workspace.graph, record) if link.holder.id not in harmless)
    if mark.fits_file(editor.text) and not any(links.names_it(changes.workspace.graph, link) for link in linking):
        changes.delete(record)
    else:
        editor.set("status", "archived")
        editor.set("state", {"ingested": mark.ingested, "item": mark.item, _LAST_DIGEST: mark.digest})
