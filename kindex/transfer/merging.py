"""What becomes of a node that is here already when its record arrives."""

from kindex.graph.graph import Graph
from kindex.graph.links import resolve
from kindex.transfer.conversion import KEPT, UNCONFIRMED
from kindex.trust.claim import is_verified
from vault.editor import NodeEditor
from vault.names import link_identity
from vault.node import Edge, Node, OneLine, as_list, mapping_in
from vault.schema import EDGE_KEYS, SET_KEYS

# An import never moves a node, and verification has rules of its own.
_UNTOUCHED = ("id", "audience", "project", "verified", UNCONFIRMED, *EDGE_KEYS)
# Leaving one of these out is a choice too, such as reopening a task.
_DEFAULTED = ("type", "title", "status", "weight", "standing")


def merge(graph: Graph, editor: NodeEditor, new: Node) -> list[str]:
    """Add what the node lacks. Returns the keys in which it differs, and keeps its own value."""
    old, differing = editor.node, []
    # Whatever a verified node gained would cost it its verification.
    may_fill = not is_verified(old)
    for key, value in new.fields.items():
        held = old.fields.get(key)
        if key in _UNTOUCHED or held == value or (key in ("type", "title") and getattr(old, key) == getattr(new, key)):
            continue
        if key == KEPT and isinstance(held, dict) and isinstance(value, dict):
            editor.set(key, value | held if may_fill else held)
        elif key in SET_KEYS and (may_fill or key in ("tags", "aliases", "files")):
            editor.add_members(key, [member for member in as_list(value) if member not in as_list(held or [])])
        elif not held and may_fill and key not in _DEFAULTED:
            editor.set(key, value)
        else:
            differing.append(key)
    if new.body.strip() not in ("", old.body.strip()):
        if old.body.strip() or not may_fill:
            differing.append("content")
        else:
            editor.set_body(new.body)
    add_missing_edges(graph, editor, [edge for edge in new.edges if edge.declared])
    if may_fill and is_verified(new):
        _take_verification(editor, new)
    return differing


def replace(graph: Graph, editor: NodeEditor, text: str) -> None:
    """A private file also holds the edges of shared nodes, which are not its record's to replace."""
    old, new = editor.node, NodeEditor(text, editor.store, editor.path)
    if new.header_is_patchable:
        add_missing_edges(graph, new, [edge for edge in old.edges if edge.incoming])
        if is_verified(old) and UNCONFIRMED in new.node.fields:
            _take_verification(new, old)
    if (new.node.fields, new.node.body) != (old.fields, old.body):
        editor.replace_text(new.text)


def _take_verification(editor: NodeEditor, verified: Node) -> None:
    """If the two make the same claim, and differ only in having been imported with and without trust."""
    trial = NodeEditor(editor.text, editor.store, editor.path)
    for key in (UNCONFIRMED, "verified"):
        trial.set(key, "")
    trial.set("verified", OneLine(mapping_in(verified.fields, "verified")))
    if is_verified(trial.node):
        editor.replace_text(trial.text)


def add_missing_edges(graph: Graph, editor: NodeEditor, edges: list[Edge]) -> None:
    def identity(edge: Edge) -> tuple[object, ...]:
        named = resolve(graph, edge.target, editor.store, editor.path)
        return edge.type, edge.incoming, named or link_identity(edge.target)

    held = {identity(edge) for edge in editor.node.edges if edge.declared}
    for edge in edges:
        if identity(edge) not in held:
            editor.add_edge(edge)
