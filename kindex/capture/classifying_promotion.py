"""What a node takes from the note that it is promoted from, and how the two stay joined."""

import re
from collections.abc import Iterator

from kindex.cache.cache import Record
from kindex.code.symbols import find_symbol
from kindex.graph.graph import Graph
from kindex.graph.links import around, link_name, resolve
from kindex.writing import new_node
from kindex.writing.changeset import Changeset
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.markdown import leading_heading, outline
from vault.names import stem
from vault.node import Edge, Header

# The `source` of the archived private node that keeps the edges which a person's own note would else have to.
_ORIGIN = "kin promote"
_HEADING_LINES = r"\s*+(?:#.*+|.*+\n[=-]++ *+)\n?"
_COMMENT = rb"(?s)%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)"


def part_of(note: Record, section: str) -> tuple[str, str, str]:
    """The section's full name, its heading and its text. Without a section: none, the note's title and its body."""
    body, name, heading = note.node().body, "", note.title
    if section.strip():
        source = body.encode()
        symbol = find_symbol(source, f"{stem(note.path)}.md", section)
        if len(symbol.definitions) > 1:
            raise KinError(f"'{note.title}' has several sections called '{symbol.name}'.", "Rename one of them.")
        [found] = symbol.definitions
        body, name, heading = source[found.start : found.end].decode(), symbol.name, found.names[-1]
    if (name or leading_heading(body) == heading) and (lines := re.match(_HEADING_LINES, body)):
        body = body[lines.end() :]
    return name, heading, body.strip("\n")


def without_comments(text: str) -> str:
    """Reading view hides them, so their author may not know that they would be shared."""
    data = text.encode()
    masked = bytearray(re.sub(rb"`[^`\n]++`", lambda code: b" " * len(code[0]), data))
    for start, end in outline(text, thorough=True).code_blocks:
        masked[start:end] = b" " * (end - start)
    edges = [0, *(edge for comment in re.finditer(_COMMENT, masked) for edge in comment.span()), len(data)]
    return b"".join(data[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)).decode()


def with_private_links_as_words(graph: Graph, note: Record, text: str) -> str:
    data, pieces, position = text.encode(), [], 0
    for link in outline(text).links:
        named = resolve(graph, link.target, note.store, note.path)
        if link.start >= position and not (named and named.store.shared):
            written = data[link.start : link.end].decode().removeprefix("!")
            words = written[2:-2].rpartition("|")[2] if link.wiki else written[1:].partition("]")[0]
            pieces += [data[position : link.start], words.encode()]
            position = link.end
    return b"".join([*pieces, data[position:]]).decode()


def offspring(graph: Graph, note: Record) -> Iterator[tuple[Record, str]]:
    """Each node that was spawned from the note, with the edge's reason."""
    for link in around(graph, note)[1]:
        if link.edge.type == "spawned_from" and link.source:
            is_passed_on = _is_an_origin(link.source) and not _is_an_origin(note)
            yield from offspring(graph, link.source) if is_passed_on else [(link.source, link.edge.why)]


def reason_for(section: str) -> str:
    return f"promoted from its section {section}" if section else "promoted"


def tie(changes: Changeset, node: NodeEditor, note: Record, section: str) -> None:
    graph = changes.workspace.graph
    to_the_note = Edge("spawned_from", link_name(graph, note), reason_for(section))
    if note.store.shared or not node.store.shared:
        node.add_edge(to_the_note)
        return
    # A shared file never names a private one.
    incoming = to_the_note._replace(target=stem(node.path), incoming=True)
    origins = [link.source for link in around(graph, note)[1] if link.source and _is_an_origin(link.source)]
    is_made_by_kin = note.path.startswith(note.store.new_nodes_folder)
    if holder := note if is_made_by_kin else next(iter(origins), None):
        changes.open(holder).add_edge(incoming)
        return
    title = new_node.shortened_title(f"Origin: {note.title}")
    fields: Header = {
        "type": "artifact",
        "title": title,
        "status": "archived",
        "audience": "private",
        "source": _ORIGIN,
    }
    text = "This joins a note of yours to what was shared from it, so that the note need not change."
    new_node.create(
        changes, changes.workspace.home_for("private"), fields, [to_the_note._replace(why=""), incoming], text
    )


def _is_an_origin(record: Record) -> bool:
    return not record.store.shared and record.type == "artifact" and record.header()[3].get("source") == _ORIGIN
