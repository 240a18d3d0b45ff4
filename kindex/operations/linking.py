"""kin link and unlink."""

import re
from typing import Annotated

from kindex.graph.links import DEFAULT_EDGE_WEIGHT, held_by
from kindex.operations.common import Written, render_written, written
from kindex.operations.declaration import Param, operation
from kindex.operations.finding import find
from kindex.work.task_dependencies import require_sound_edge
from kindex.workspace import Workspace
from kindex.writing import edges
from kindex.writing.changeset import Changeset
from vault.addresses import CODE, COMMIT
from vault.errors import KinError, UsageError, did_you_mean
from vault.names import fold, link_identity
from vault.node import Edge
from vault.schema import EDGE_TYPES

Source = Annotated[str, Param("The node that the link starts from.", "argument")]
Target = Annotated[str, Param("The node that it points to.", "argument")]


def _edge_type(typed: str) -> str:
    name = "_".join(typed.lower().replace("-", " ").split())
    if not re.fullmatch(r"\w{1,60}", name):
        raise UsageError(f"'{typed[:60]}' is no name for a relationship.", "Use one word, such as depends_on.")
    return name if name in EDGE_TYPES else typed.strip()


@operation(render_written, "adds")
def link(
    workspace: Workspace,
    node_a: Source,
    node_b: Target,
    relationship: Annotated[str, Param(f"{', '.join(EDGE_TYPES)}, or your own.", "argument")] = "relates_to",
    *,
    reason: Annotated[str, Param("Why they are linked.", flag="why")] = "",
    weight: Annotated[float | None, Param("How strongly, from 0 to 1. By default 0.5.", minimum=0, maximum=1)] = None,
) -> Written:
    """Link one node to another, when the relation matters for later work. Again, it updates the reason or weight."""
    edge_type = _edge_type(relationship)
    source, target = (find(workspace, name, or_derived=True) for name in (node_a, node_b))
    if source == target:
        raise KinError(f"'{source.title}' cannot be linked to itself.", "Name two nodes.")
    if edge_type not in EDGE_TYPES:
        workspace.notify(f"'{edge_type}' is a relationship of your own. {did_you_mean(edge_type, EDGE_TYPES)}".strip())
    require_sound_edge(workspace.graph, source, edge_type, target)
    changes = Changeset(workspace, "link")
    between = edges.links_between(changes, source, target)
    old = next((link for link in between if link.edge.type == edge_type and link.edge.declared), None)
    why = reason or (old.edge.why if old else "")
    strength = weight if weight is not None else old.weight if old else DEFAULT_EDGE_WEIGHT
    written_weight = None if strength == DEFAULT_EDGE_WEIGHT else strength
    if not old:
        edges.declare(changes, source, target, Edge(edge_type, "", why, written_weight))
    elif (old.edge.why, old.weight) != (why, strength):
        edges.revise(changes, old, why, written_weight)
    return written(source, f"Linked: {source.title} → {edge_type} → {target.title}", changes.commit())


@operation(render_written, "changes")
def unlink(
    workspace: Workspace,
    node_a: Source,
    node_b: Target,
    relationship: Annotated[str, Param("By default, links of every type.", "argument")] = "",
) -> Written:
    """Remove the links from one node to another."""
    source = find(workspace, node_a, or_derived=True)
    changes = Changeset(workspace, "unlink")
    # The other node may be gone, which is a good reason to unlink it.
    wanted = (fold(node_b), link_identity(node_b), link_identity(CODE + node_b), fold(COMMIT + node_b[:12]))
    links = [
        link
        for link in held_by(workspace.graph, source)
        if not link.named and link_identity(link.edge.target) in wanted and source.store.kind != "derived"
    ]
    other = node_b
    if not links:
        target = find(workspace, node_b, or_derived=True)
        links, other = edges.links_between(changes, source, target), target.title
        if not links and edges.links_between(changes, target, source):
            raise KinError(f"The link runs from '{other}' to '{source.title}'.", "Name the two in that order.")
    links = [link for link in links if not relationship or link.edge.type == _edge_type(relationship)]
    in_text = [f"{workspace.display(link.holder.file)}:{link.edge.line}" for link in links if not link.edge.declared]
    if not links:
        kind = f"{relationship} link" if relationship else "link"
        raise KinError(
            f"There is no {kind} from '{source.title}' to '{other}'.", f"`kin show {source.id}` lists its links."
        )
    if len(in_text) == len(links):
        raise KinError(f"That link is part of the text, at {in_text[0]}.", "Take it out by hand.")
    if in_text:
        workspace.notify(f"The text still mentions it, at {in_text[0]}.")
    for link in links:
        if link.edge.declared:
            edges.remove(changes, link)
    return written(source, f"Unlinked: {source.title} → {other}", changes.commit())
