"""Whether the hits bear on the question at all, judged by its words."""

from typing import Literal

from kindex.graph.graph import Graph
from kindex.search.hits import Hit
from kindex.search.query import query_terms
from kindex.search.stop_words import is_vague

Verdict = Literal["grounded", "weak", "ungrounded", "uncalibrated"]

CAVEATS: dict[Verdict, str] = {
    "weak": "Grounding: weak. These match only part of the question.",
    "ungrounded": "Grounding: ungrounded. Nothing recorded seems to answer this, and these are only the nearest.",
}

WEAK, GROUNDED = 0.35, 0.6
_VAGUE_WEIGHT = 0.3
# Among this many words of text, a word that no node holds is half as telling as it can be.
_LARGE_TEXT = 20_000
JUDGED_HITS = 10
# No passage holds every word of a long question.
_MOST_WORDS = 10


def support(graph: Graph, query: str, hits: list[Hit]) -> float:
    """The share of the question's words that stand together in one passage of a good hit.

    A word that no node holds counts against it the more, the more text there is.
    """
    if any("name" in hit.signals for hit in hits[:1]):
        return 1
    length = sum(cache.totals()[1] for cache in graph.caches)
    absence = length / (length + _LARGE_TEXT)
    weights = {
        term.phrase: _VAGUE_WEIGHT if is_vague(term.phrase) else 1 for term in query_terms(query) if term.weight == 1
    }
    absent = sum(weight for phrase, weight in weights.items() if not any(graph.holders(phrase).values()))
    found = max(
        (
            sum(weights.get(phrase, 0) for phrase in hit.together) + ("date" in hit.signals)
            for hit in hits[:JUDGED_HITS]
        ),
        default=0,
    )
    whole = sum(weights.values()) or 1
    return min(1, found / ((whole + absence * absent) * min(1, _MOST_WORDS / whole)))


def verdict_of(share: float) -> Verdict:
    return "grounded" if share >= GROUNDED else "weak" if share >= WEAK else "ungrounded"
