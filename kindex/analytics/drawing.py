"""Nodes and links as Mermaid, DOT or GraphML. In each, whatever a title holds stays text."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from kindex.analytics.network import Connection, Network
from kindex.quoting import without_controls
from vault.node import one_line

Format = Literal["mermaid", "dot", "graphml"]

# Mermaid's default `maxTextSize` and `maxEdges`. Past either it draws only an error.
MERMAID_CHARACTERS, MERMAID_EDGES = 50_000, 500
_LONGEST_LABEL, _LINE = 100, 32
_PLAIN_TYPE = "relates_to"


class Figure(NamedTuple):
    # Its id, made unique if two files have it.
    key: str
    title: str
    type: str
    status: str
    audience: str
    tags: str


class Drawing(NamedTuple):
    figures: dict[int, Figure]
    connections: list[Connection]
    centre: int | None

    def of(self, nodes: Sequence[int]) -> Drawing:
        figures = {node: self.figures[node] for node in sorted(nodes)}
        connections = [link for link in self.connections if link.source in figures and link.target in figures]
        return Drawing(figures, connections, self.centre)

    def written(self, form: Format) -> str:
        return "\n".join(_WRITERS[form](self))

    def fits_mermaid(self) -> bool:
        # JavaScript counts UTF-16 units, and a printed diagram ends in a newline.
        return (
            len(self.connections) <= MERMAID_EDGES
            and len(self.written("mermaid").encode("utf-16-le")) // 2 < MERMAID_CHARACTERS
        )


def drawing_of(network: Network, nodes: Sequence[int], centre: int | None = None) -> Drawing:
    """A link is drawn only if both of its ends are."""
    ids, *columns = map(network.column, ("id", "title", "type", "status", "audience"))
    tags: dict[int, list[str]] = {}
    for node, tag in network.rows("SELECT node, tag FROM tags"):
        tags.setdefault(node, []).append(tag)
    figures, keys = {}, set()
    for node in sorted(nodes):
        key = ids[node]
        while key in keys:
            key += "_"
        keys.add(key)
        figures[node] = Figure._make((key, *(column[node] for column in columns), ", ".join(tags.get(node, ()))))
    return Drawing(figures, network.connections, centre).of(nodes)


def _label(text: str) -> str:
    return _printable(one_line(text, _LONGEST_LABEL))


def _printable(text: str) -> str:
    return without_controls(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _mermaid(drawing: Drawing) -> list[str]:
    names = {node: f"n{index}" for index, node in enumerate(drawing.figures, 1)}
    lines = ["flowchart LR"]
    lines += [f"  {names[node]}[{_in_mermaid(figure.title)}]" for node, figure in drawing.figures.items()]
    for source, target, kind, _ in drawing.connections:
        lines.append(f"  {names[source]} -->{f'|{_in_mermaid(kind)}|' * (kind != _PLAIN_TYPE)} {names[target]}")
    return lines + ([] if drawing.centre is None else [f"  style {names[drawing.centre]} stroke-width:4px"])


def _in_mermaid(text: str) -> str:
    """Even in quotes it reads HTML, Markdown, formulas, icons, directives and `direction TB`.

    So ASCII punctuation becomes an entity, but for a few marks where they mean nothing. Mermaid marks
    entities with ° and ¶ while it works.
    """
    harmless = r"[\w ,'?!/(]|(?<=[^\W\d])\)|(?<=\w)-|(?<=\w)(?<!www)\.(?=\w)|[^\x00-\x7f°¶]"
    meant = rf"(?i)(?<=direction) |(?<![^\W_])_|_(?![^\W_])|(?!{harmless})."
    return '"' + (re.sub(meant, lambda found: f"#{ord(found[0])};", _label(text)) or "#32;") + '"'


def _dot(drawing: Drawing) -> list[str]:
    import textwrap

    names = {node: _in_dot(figure.key) for node, figure in drawing.figures.items()}
    lines = ["digraph kindex {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    for node, figure in drawing.figures.items():
        label = _in_dot("\n".join(textwrap.wrap(_label(figure.title), _LINE, break_on_hyphens=False)))
        emphasis = ", penwidth=3" * (node == drawing.centre)
        lines.append(f"  {names[node]} [label={label}, class={_in_dot(figure.type)}{emphasis}];")
    for source, target, kind, _ in drawing.connections:
        lines.append(
            f"  {names[source]} -> {names[target]}{f' [label={_in_dot(_label(kind))}]' * (kind != _PLAIN_TYPE)};"
        )
    return [*lines, "}"]


def _in_dot(text: str) -> str:
    """Graphviz reads entities and its own escapes, such as \\\\N, inside quotes."""
    return '"' + text.translate({ord("\\"): r"\\", ord('"'): r"\"", ord("&"): "&amp;", ord("\n"): r"\n"}) + '"'


def _graphml(drawing: Drawing) -> list[str]:
    from html import escape

    def data(key: str, value: str) -> str:
        return f'<data key="{key}">{escape(_printable(value), quote=False)}</data>' if value else ""

    # Gephi, yEd and Cytoscape look for `label`.
    fields = ("label", "type", "status", "audience", "tags")
    keys = [(field, "node", "string") for field in fields] + [
        ("relation", "edge", "string"),
        ("weight", "edge", "double"),
    ]
    names = {node: escape(figure.key) for node, figure in drawing.figures.items()}
    return [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(f'  <key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>' for key, owner, kind in keys),
        '  <graph id="kindex" edgedefault="directed">',
        *(
            f'    <node id="{names[node]}">{"".join(map(data, fields, figure[1:], strict=False))}</node>'
            for node, figure in drawing.figures.items()
        ),
        *(
            f'    <edge source="{names[source]}" target="{names[target]}">'
            f"{data('relation', kind)}{data('weight', str(weight))}</edge>"
            for source, target, kind, weight in drawing.connections
        ),
        "  </graph>",
        "</graphml>",
    ]


_WRITERS: dict[Format, Callable[[Drawing], list[str]]] = {"mermaid": _mermaid, "dot": _dot, "graphml": _graphml}
