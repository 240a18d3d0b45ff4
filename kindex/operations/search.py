"""kin search."""

from typing import Annotated, TypedDict

from kindex.graph.links import distinct, held_by
from kindex.graph.selection import Selection
from kindex.operations.common import (
    At,
    GraphScope,
    IncludeArchived,
    KeywordsOnly,
    Mine,
    Summary,
    TagFilter,
    TrustedOnly,
    go_back_to,
    headline,
    narrow_to_trusted,
    people,
    summarise,
)
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.retrieval.retrieve import Results, retrieve
from kindex.search.grounding import CAVEATS, Verdict
from kindex.search.hits import Hit
from kindex.search.language import LONGEST_PARSED
from kindex.search.query import terms_among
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


class Step(TypedDict):
    id: str
    title: str


class Found(Summary):
    snippet: str
    content_preview: str
    tags: list[str]
    standing: str
    # The score, under the name that kindex 0.49's clients read.
    rrf_score: float
    # Of the whole result set.
    grounding: Verdict
    # Of a neighbour: the nodes whose links led to it, from a direct hit on.
    via: list[Step]
    # They add up to the score. Empty without --explain.
    signals: dict[str, float]
    kinbase: object
    kinbase_unknowns: list[object]
    edges: list[HitEdge]


def _render(hits: list[Found], _: ShowPath) -> str:
    blocks = []
    for hit in hits:
        lines = [headline(hit)]
        if hit["snippet"].rstrip(".") not in ("", hit["title"]):
            lines.append(f"  {hit['snippet']}")
        if hit["via"]:
            lines.append("  reached from: " + " → ".join(step["title"] for step in hit["via"]))
        if hit["signals"]:
            parts = (f"{name} {value:.2f}" for name, value in hit["signals"].items() if round(value, 2))
            lines.append(f"  score {hit['rrf_score']:.2f} = {' + '.join(parts)}".replace("+ -", "- "))
        if hit["edges"]:
            lines.append("  → " + "; ".join(dict.fromkeys(edge["to_title"] for edge in hit["edges"])))
        blocks.append("\n".join(lines))
    caveat = CAVEATS.get(hits[0]["grounding"]) if hits else "Nothing matches."
    return "\n\n".join(filter(None, [caveat, *blocks]))


@operation(_render)
def search(
    workspace: Workspace,
    query: Annotated[
        str,
        Param(
            'A question or some words. Also "a phrase", a OR b, -word, type:decision, tag:x, path:src/, '
            "created:2027-01..2027-03, or any header key:value.",
            "words",
        ),
    ],
    *,
    top_k: Annotated[int, Param("How many results.", minimum=1)] = 10,
    tags: TagFilter = (),
    node_type: Annotated[NodeType | None, Param("Only nodes of this type.", flag="type")] = None,
    mine: Mine = False,
    include_archived: IncludeArchived = False,
    trusted_only: TrustedOnly = False,
    hops: Annotated[
        int | None,
        Param("How many links to follow from the best hits. By default 2.", minimum=0, maximum=10, rare=True),
    ] = None,
    plain: Annotated[bool, Param("Take the query as words only, with no operators.", rare=True)] = False,
    keywords_only: KeywordsOnly = False,
    explain: Annotated[bool, Param("Show the signals behind each score.", rare=True)] = False,
    graph: GraphScope = "auto",
    at: At = "",
) -> list[Found]:
    """Find what is known about something.

    Use it before starting work and before adding a node. It covers the repository and your vault,
    and gives each node's best passage. It says when the hits match only weakly or not at all.
    """
    go_back_to(workspace, at)
    selection = Selection(
        types=[node_type] if node_type else [],
        tags=clean_tags(tags),
        people=people(workspace, mine),
        retired=include_archived,
        scope=graph,
    )
    if trusted_only:
        selection, _ = narrow_to_trusted(workspace, selection)
    results = retrieve(workspace, query, selection, top_k, hops=hops, plain=plain, keywords_only=keywords_only)
    has_room = len(results.hits) < top_k or results.grounding == "ungrounded"
    if has_room and graph != "global" and not trusted_only:
        from kindex.derived.searching import with_derived

        results = with_derived(workspace, results, query, selection, top_k, plain)
    if all(hit.record.store.kind != "derived" for hit in results.hits):
        _remark(workspace, query, selection, results)
    if explain and results.words:
        workspace.notify(f"Grounding: {results.grounding}. One passage holds {results.support:.0%} of the question.")
    return [_found(workspace, hit, results.grounding, explain) for hit in results.hits]


def _remark(workspace: Workspace, query: str, selection: Selection, results: Results) -> None:
    graph = workspace.graph
    words = [term.phrase for term in terms_among(graph, results.words)[:20] if term.is_word]
    absent = [word for word in words if not graph.count_holders(word)]
    if absent and results.hits:
        workspace.notify(f"No node holds the words: {', '.join(absent)}.")
    # Where something was found, a short word that is absent is more often a word than a slip.
    doubtful = [word for word in absent if len(word) >= (6 if results.hits else 4)]
    if doubtful and results.grounding != "grounded":
        from kindex.search.spelling import respelt

        if better := respelt(graph, selection, query[:LONGEST_PARSED], doubtful):
            workspace.notify(f"Did you mean: {better}")


def _found(workspace: Workspace, hit: Hit, grounding: Verdict, explain: bool) -> Found:
    record = hit.record
    _, _, tags, fields = record.header()
    links = [] if record.store.kind == "derived" else held_by(workspace.graph, record, _EDGES_SHOWN)
    edges: list[HitEdge] = [
        {"to": link.named.id, "to_title": link.named.title, "type": link.edge.type, "weight": link.weight}
        for link in distinct(links)
        if link.named and not link.edge.incoming
    ]
    return {
        **summarise(record, None if record.store.kind == "derived" else workspace.graph),
        "snippet": hit.snippet(),
        "content_preview": record.excerpt(0, 4 * _PREVIEW_CHARACTERS).strip()[:_PREVIEW_CHARACTERS],
        "tags": tags,
        "standing": str(fields.get("standing", "unruled")).lower(),
        "rrf_score": round(hit.score, 4),
        "grounding": grounding,
        "via": [{"id": step.id, "title": step.title} for step in hit.via],
        "signals": {name: round(value, 4) for name, value in hit.signals.items() if explain},
        "kinbase": fields.get("kinbase"),
        "kinbase_unknowns": [],
        "edges": edges,
    }
