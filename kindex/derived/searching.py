"""Code and commits in a search. They get only the places that knowledge has no use for."""

from kindex.derived.following import derived_graph
from kindex.graph.selection import Selection
from kindex.retrieval.retrieve import NOTHING_LEFT, Results
from kindex.search import grounding
from kindex.search.hits import Hit
from kindex.search.language import Parsed, parse
from kindex.search.ranking import rank
from kindex.workspace import Workspace


def with_derived(
    workspace: Workspace, known: Results, query: str, selection: Selection, limit: int, plain: bool
) -> Results:
    """Where knowledge does not bear on the question at all and the code answers it, the code has half, and leads."""
    graph = derived_graph(workspace)
    if not graph.size:
        return known
    selection = selection._replace(scope="auto")
    of_knowledge, of_code = (
        Parsed(query, selection) if plain else parse(it, query, selection) for it in (workspace.graph, graph)
    )
    words, selection, conditions_suffice, remarks = of_code
    hits = rank(graph, words, selection, limit)[:limit]
    support, verdict = grounding.support(graph, words, hits)
    if conditions_suffice:
        ranked = {hit.record for hit in hits}
        hits += [Hit(record, {}) for record in graph.select(selection, limit) if record not in ranked]
        verdict = "grounded"
    if not hits or verdict == "ungrounded":
        return known
    # Such as that no node has `tag:code`.
    untrue = {NOTHING_LEFT, *of_knowledge.remarks}.difference(remarks)
    workspace.notices[:] = [notice for notice in workspace.notices if notice not in untrue]
    room = limit - len(known.hits)
    if known.grounding == "ungrounded" and (verdict == "grounded" or not known.hits):
        return Results([*hits[: max(room, limit // 2)], *known.hits][:limit], verdict, words, support)
    best = "grounded" if verdict == "grounded" and room else known.grounding
    return known._replace(hits=known.hits + hits[:room], grounding=best)
