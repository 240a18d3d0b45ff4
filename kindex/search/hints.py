"""The few nodes that a prompt is clearly about."""

from kindex.cache.cache import Record
from kindex.cache.keys import plain_words
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.hints_prompt import own_text, sentences_in
from kindex.search.likeness import telling_words
from kindex.search.query import query_terms
from kindex.search.ranking import by_words


def hints(graph: Graph, prompt: str, selection: Selection) -> list[Record]:
    """At most three, the best first, and usually none."""
    text = " ".join(sentences_in(own_text(prompt)))
    found: dict[str, Record] = {}
    for hit in by_words(graph, list(query_terms(text))[:60], selection, 3, 12):
        title = set(telling_words(" ".join(plain_words(hit.record.title))))
        shared = title.intersection(plain_words(text))
        if len(shared) >= max(2, len(title) * 0.6) and hit.coverage >= 0.6:
            found.setdefault(hit.record.title, hit.record)
    return list(found.values())
