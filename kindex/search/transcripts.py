"""Old chat is worth finding, but a long session holds almost any words, and must not crowd knowledge out."""

from collections.abc import Callable

from kindex.graph.graph import Graph
from kindex.graph.selection import IS_TRANSCRIPT, Selection
from kindex.search.hits import Hit, best_first

_DISCOUNT = 0.5
# Beside knowledge, which gets the rest.
_SHARE = 3


def behind_knowledge(
    graph: Graph, selection: Selection, limit: int, rank: Callable[[Selection], list[Hit]]
) -> list[Hit]:
    """They are ranked apart, so that they take no node's place among the candidates."""
    probe = f"SELECT 1 FROM nodes WHERE {IS_TRANSCRIPT} LIMIT 1"
    if not any(cache.store.kind == "local" and cache.rows(probe) for cache in graph.caches):
        return rank(selection)
    knowledge = rank(selection.without_transcripts())
    chats = rank(selection.where(IS_TRANSCRIPT))[: max(1, limit // _SHARE, limit - len(knowledge))]
    # A note that has all that a session has of the question goes first, however often the session repeats it.
    marked_down = []
    for chat in chats:
        rivals = [hit.score for hit in knowledge[:limit] if hit.coverage >= chat.coverage]
        score = min([chat.score * _DISCOUNT, *(0.99 * score for score in rivals)])
        marked_down.append(chat.plus("transcript", score - chat.score))
    return best_first([*knowledge, *marked_down]) if knowledge else chats
