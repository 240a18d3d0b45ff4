"""kin search."""

from typing import Annotated, TypedDict

from kindex.graph.links import distinct, held_by
from kindex.graph.selection import Selection
from kindex.operations.common import (
    At,
    GraphScope,
    IncludeArchived,
    Mine,
    Summary,
    TagFilter,
    go_back_to,
    headline,
    people,
    summarise,
)
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.search.query import query_terms
from kindex.search.ranking import Hit, answer
from kindex.workspace import Workspace
from vault.names import clean_tags
from vault.schema import NodeType

_PREVIEW_CHARACTERS = 300
_EDGES_SHOWN = 5


class HitEdge(TypedDict):
    to: str
    to_title: str
    type: str
    weight: float


class Found(Summary):
    snippet: str
    content_preview: str
    tags: list[str]
    standing: str
    # A BM25 score, under the name that kindex 0.49's clients read.
    rrf_score: float
    kinbase: object
    kinbase_unknowns: list[object]
    edges: list[HitEdge]


def _render(hits: list[Found], _: ShowPath) -> str:
    blocks = []
    for hit in hits:
        lines = [headline(hit)]
        if hit["snippet"].rstrip(".") not in ("", hit["title"]):
            lines.append(f"  {hit['snippet']}")
        if hit["edges"]:
            lines.append("  → " + "; ".join(dict.fromkeys(edge["to_title"] for edge in hit["edges"])))
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) or "Nothing matches."


@operation(_render)
def search(
    workspace: Workspace,
    query: Annotated[
        str, Param("A question or some words, as you would say them. Quote one that holds a --flag.", "words")
    ],
    *,
    top_k: Annotated[int, Param("How many results.", minimum=1)] = 10,
    tags: TagFilter = (),
    node_type: Annotated[NodeType | None, Param("Only nodes of this type.", flag="type")] = None,
    mine: Mine = False,
    include_archived: IncludeArchived = False,
    graph: GraphScope = "auto",
    at: At = "",
) -> list[Found]:
    """Find what is known about something.

    Use it before starting work and before adding a node. It covers the repository and your vault,
    and gives each node's best passage.
    """
    go_back_to(workspace, at)
    selection = Selection(
        types=[node_type] if node_type else [],
        tags=clean_tags(tags),
        people=people(workspace, mine),
        retired=include_archived,
        scope=graph,
    )
    hits = answer(workspace.graph, query, selection, top_k)
    words = [term.phrase for term in query_terms(query)[:20] if term.weight == 1 and " " not in term.phrase]
    if hits and (absent := [word for word in words if not any(workspace.graph.holders(word).values())]):
        workspace.notify(f"No node holds the words: {', '.join(absent)}. These match only the rest of the question.")
    return [_found(workspace, hit) for hit in hits]


def _found(workspace: Workspace, hit: Hit) -> Found:
    record = hit.record
    _, _, tags, fields = record.header()
    edges: list[HitEdge] = [
        {"to": link.named.id, "to_title": link.named.title, "type": link.edge.type, "weight": link.weight}
        for link in distinct(held_by(workspace.graph, record, _EDGES_SHOWN))
        if link.named and not link.edge.incoming
    ]
    return {
        **summarise(record),
        "snippet": hit.snippet(),
        "content_preview": record.excerpt(0, 4 * _PREVIEW_CHARACTERS).strip()[:_PREVIEW_CHARACTERS],
        "tags": tags,
        "standing": str(fields.get("standing", "unruled")).lower(),
        "rrf_score": round(hit.score, 4),
        "kinbase": fields.get("kinbase"),
        "kinbase_unknowns": [],
        "edges": edges,
    }
