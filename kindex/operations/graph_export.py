"""kin graph export."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from typing import Annotated, TypedDict

from kindex.analytics.drawing import MERMAID_CHARACTERS, MERMAID_EDGES, Drawing, Format, drawing_of
from kindex.analytics.network import Network
from kindex.graph.selection import Selection
from kindex.operations.common import GraphScope, IncludeArchived, TagFilter, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.workspace import Workspace
from vault import files
from vault.errors import KinError, UsageError, did_you_mean
from vault.names import clean_tags, without_extension
from vault.schema import AUDIENCES, NODE_TYPES, Audience
from vault.store import is_inside

_BY_EXTENSION: dict[str, Format] = {".dot": "dot", ".gv": "dot", ".graphml": "graphml", ".xml": "graphml"}


class Export(TypedDict):
    format: str
    nodes: int
    edges: int
    # How many nodes were left out for their audience, and how many for the size.
    withheld: int
    cut: int
    # The file that was written, or else the text.
    file: str
    text: str


def _render(export: Export, show_path: ShowPath) -> str:
    contents = f"{counted(export['nodes'], 'node')} and {counted(export['edges'], 'link')}"
    return f"Wrote {contents} to {show_path(export['file'])}" if export["file"] else export["text"]


@operation(_render)
def graph_export(
    workspace: Workspace,
    node_id: Annotated[str, Param("Only this node and those around it.", "argument")] = "",
    *,
    format: Annotated[Format | None, Param("By default mermaid, or what the output file's name ends in.")] = None,
    hops: Annotated[int | None, Param("How many links away from the node. By default 1.", minimum=0)] = None,
    node_type: Annotated[Sequence[str], Param("Only nodes of these types.", flag="type")] = (),
    tags: TagFilter = (),
    audience: Annotated[Audience, Param("Who will see it. Nodes for a narrower audience are left out.")] = "team",
    limit: Annotated[int | None, Param("At most this many nodes, the nearest and best linked.", minimum=1)] = None,
    include_archived: IncludeArchived = False,
    graph: GraphScope = "auto",
    output: Annotated[str, Param("Write to this file.", only="cli")] = "",
) -> Export:
    """Draw the graph, or the part around a node, as Mermaid, DOT or GraphML. By default no private node is in it."""
    if hops is not None and not node_id:
        raise UsageError("--hops needs a node to count from.", "Name one: `kin graph export NODE --hops 2`.")
    form = format or _BY_EXTENSION.get(os.path.splitext(output)[1].lower(), "mermaid")
    selection = Selection(types=_types(node_type), tags=clean_tags(tags), retired=include_archived, scope=graph)
    wanted = set(Network(workspace.graph, selection).members)
    network = Network(workspace.graph, Selection(retired=True))
    audiences = network.column("audience")
    allowed = {node for node in network.members if audiences[node] in AUDIENCES[AUDIENCES.index(audience) :]}
    centre = _centre(workspace, network, node_id, allowed) if node_id else None

    def rings(within: set[int]) -> list[set[int]]:
        return [within] if centre is None else network.rings(centre, 1 if hops is None else hops, within)

    shown = rings(wanted & allowed)
    nodes = _by_importance(network, shown)
    drawing = drawing_of(network, nodes[:limit], centre)
    if form == "mermaid" and not drawing.fits_mermaid():
        drawing = _fitted(workspace, drawing, nodes, is_asked_for=limit is not None)
    withheld, cut = len(set().union(*rings(wanted)) - allowed), len(nodes) - len(drawing.figures)
    if withheld:
        workspace.notify(
            f"Left out {counted(withheld, 'node')} not meant for the audience '{audience}'. "
            "`--audience private` includes every node."
        )
    if cut:
        workspace.notify(f"These are the {len(drawing.figures):,} nearest and best linked of {len(nodes):,} nodes.")
    text = drawing.written(form)
    file = write_output(workspace, output, text, audience, ".mmd, .dot or .graphml") if output and output != "-" else ""
    return {
        "format": form,
        "nodes": len(drawing.figures),
        "edges": len(drawing.connections),
        "withheld": withheld,
        "cut": cut,
        "file": file,
        "text": "" if file else text,
    }


def _types(typed: Sequence[str]) -> list[str]:
    types = [name.lower() for name in typed]
    drawn = [name for name in NODE_TYPES if name != "session"]
    for name in types:
        if name not in drawn:
            hint = did_you_mean(name, drawn) or f"Use one of: {', '.join(drawn)}."
            raise UsageError(f"There is no type '{name[:60]}' to draw.", hint)
    return types


def _centre(workspace: Workspace, network: Network, name: str, allowed: set[int]) -> int:
    record = find(workspace, name, to_read=True)
    if (node := network.node_of(record)) is None:
        raise KinError(f"'{record.title}' is a session, and those are not drawn.", "Name another node.")
    if node not in allowed:
        raise KinError(
            f"'{record.title}' is for the audience '{record.audience}', and would be left out.",
            f"Add `--audience {record.audience}` if only they will see the result.",
        )
    return node


def _by_importance(network: Network, rings: list[set[int]]) -> list[int]:
    """By the links that may be shown, so that what is withheld leaves no trace."""
    shown = set().union(*rings)
    return [node for ring in rings for node in sorted(ring, key=lambda n: (-len(network.neighbours[n] & shown), n))]


def _fitted(workspace: Workspace, drawing: Drawing, nodes: list[int], *, is_asked_for: bool) -> Drawing:
    limits = f"Mermaid draws at most {MERMAID_EDGES} links and {MERMAID_CHARACTERS:,} characters"
    if is_asked_for:
        workspace.notify(f"{limits}, unless maxEdges and maxTextSize are raised. This is more.")
        return drawing
    workspace.notify(f"{limits}. For the rest, name a node, filter, or use `--format dot`.")
    # No node's line is shorter than ten characters.
    counts = range(1, min(len(nodes), MERMAID_CHARACTERS // 10) + 1)
    return drawing.of(
        nodes[: bisect_left(counts, True, key=lambda count: not drawing.of(nodes[:count]).fits_mermaid())]
    )


def write_output(workspace: Workspace, output: str, text: str, audience: str, endings: str) -> str:
    path = os.path.abspath(os.path.expanduser(output))
    if os.path.isdir(path) or os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise KinError(f"{output} is not a plain file.", "Name one, or leave out --output to print the result.")
    is_in_a_store = any(is_inside(os.path.realpath(path), store.root) for store in workspace.stores)
    if is_in_a_store and without_extension(path) != path:
        raise KinError(f"{output} would be a node's file.", f"Choose a name that ends in {endings}.")
    files.replace(path, f"{text}\n".encode(), 0o600 if audience == "private" else None)
    return path
