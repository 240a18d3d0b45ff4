"""Changing an ingested node without losing what people did to it."""

from collections.abc import Container

from kindex.cache.cache import Record
from kindex.graph import links
from kindex.ingest.document import Mark
from kindex.writing.changeset import Changeset
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.reader import parse_node
from vault.schema import SET_KEYS


def revise(editor: NodeEditor, text: str, *, is_home: bool, force: bool) -> None:
    """`text` is what a new node would hold. One that is not `is_home` was given another audience."""
    mark = Mark.of(editor.node.fields)
    if mark.fits_file(editor.text) and is_home:
        editor.replace_text(text)
    elif mark.fits_body(editor.node.body) or not mark.digest or force:
        _bring_up_to_date(editor, text)
    else:
        raise KinError("Its node's text was edited since.", "--force replaces that text.")


def _bring_up_to_date(editor: NodeEditor, text: str) -> None:
    """The tags, links and keys that people added stay."""
    fresh, old = parse_node(text, editor.store, editor.path), editor.node
    if not Mark.of(old.fields).digest:
        editor.set("status", "")  # It was archived when its item went, and the item is back.
    for key, value in fresh.fields.items():
        if key in SET_KEYS and isinstance(value, list):
            editor.add_members(key, [member for member in value if member not in old.fields.get(key, [])])
        elif key not in ("audience", "project"):
            editor.set(key, value)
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
        editor.set("state", {"ingested": mark.ingested, "item": mark.item})
