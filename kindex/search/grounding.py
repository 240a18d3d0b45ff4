"""Whether the hits bear on the question at all, judged by its words."""

from typing import Literal

from kindex.graph.graph import Graph
from kindex.search.candidates import is_everywhere
from kindex.search.hits import Hit
from kindex.search.query import WORD_OF_A_TIME, query_terms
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
    length = sum(length for _, length in graph.totals.values())
    absence = length / (length + _LARGE_TEXT)
    terms = query_terms(query)
    of_a_time = {term.phrase for term in terms if term.weight == WORD_OF_A_TIME}
    weights = {
        term.phrase: _VAGUE_WEIGHT if is_vague(term.phrase) else term.weight
        for term in terms
        if term.weight == 1 or term.phrase in of_a_time
    }
    everywhere = {phrase for phrase in weights if is_everywhere(graph, phrase)}

    def held_by(hit: Hit) -> set[str]:
        # `retry policy` stands for `retryPolicy`, and a node's day for the words that name it.
        joined = {phrase.replace(" ", "") for phrase in hit.together}
        return joined.union(hit.together, everywhere, of_a_time if "date" in hit.signals else ()).intersection(weights)

    held = [held_by(hit) for hit in hits[:JUDGED_HITS]]
    found = max((sum(weights[phrase] for phrase in phrases) for phrases in held), default=0)
    absent = sum(weights[it] for it in set(weights).difference(*held) if not any(graph.holders(it).values()))
    whole = sum(weights.values()) or 1
    return min(1, found / ((whole + absence * absent) * min(1, _MOST_WORDS / whole)))


def verdict_of(share: float) -> Verdict:
    return "grounded" if share >= GROUNDED else "weak" if share >= WEAK else "ungrounded"
