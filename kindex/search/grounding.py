"""Whether the hits bear on the question at all, judged by its words."""

import re
from typing import Literal, NamedTuple

from kindex.cache.analysis import is_unspaced
from kindex.graph.graph import Graph
from kindex.search.candidates import is_everywhere
from kindex.search.hits import Hit
from kindex.search.query import WORD_OF_A_TIME, Term, terms_among
from kindex.search.stop_words import is_vague

Verdict = Literal["grounded", "weak", "ungrounded", "uncalibrated"]

CAVEATS: dict[Verdict, str] = {
    "weak": "Grounding: weak. These match only part of the question.",
    "ungrounded": "Grounding: ungrounded. Nothing recorded seems to answer this, and these are only the nearest.",
}

GROUNDED = 0.6
# Among very little text, and among very much. The less there is, the less likely is a match by chance.
WEAK = 0.21, 0.38
JUDGED_HITS = 10
_VAGUE_WEIGHT = 0.3
# This many words of text are half way from very little to very much.
_LARGE_TEXT = 20_000
# No passage holds every word of a long question.
_MOST_WORDS = 10
_HOLDERS_OF_A_RARE_NAME = 3


class Support(NamedTuple):
    # The share of the question's words that stand together in one passage of a good hit.
    share: float
    verdict: Verdict


def support(graph: Graph, query: str, hits: list[Hit]) -> Support:
    """A word that no node holds counts against the question the more, the more text there is."""
    if any("name" in hit.signals for hit in hits[:1]):
        return Support(1, "grounded")
    length = sum(length for _, length in graph.totals.values())
    largeness = length / (length + _LARGE_TEXT)
    terms = terms_among(graph, query)
    of_a_time = {term.phrase for term in terms if term.weight == WORD_OF_A_TIME}
    weights = {term.phrase: _weight(graph, term) for term in terms if term.weight == 1 or term.phrase in of_a_time}
    unscored = {cache: [it for it in weights if is_everywhere(graph, cache, it)] for cache in graph.totals}

    def held_by(hit: Hit) -> set[str]:
        # `retry policy` stands for `retryPolicy`, and a node's day for the words that name it.
        joined = {phrase.replace(" ", "") for phrase in hit.together}
        return joined.union(
            hit.together, unscored[hit.record.cache], of_a_time if "date" in hit.signals else ()
        ).intersection(weights)

    held = [held_by(hit) for hit in hits[:JUDGED_HITS]]
    found = max((sum(weights[phrase] for phrase in phrases) for phrases in held), default=0)
    absent = sum(weights[phrase] for phrase in set(weights).difference(*held) if not graph.count_holders(phrase))
    whole = sum(weights.values()) or 1
    share = min(1, found / ((whole + largeness * absent) * min(1, _MOST_WORDS / whole)))
    if share >= GROUNDED:
        return Support(share, "grounded")
    is_weak = share >= WEAK[0] + largeness * (WEAK[1] - WEAK[0]) or (held and _has_a_rare_name(graph, query, held[0]))
    return Support(share, "weak" if is_weak else "ungrounded")


def _weight(graph: Graph, term: Term) -> float:
    # Where no spaces show the words, half of all pairs of characters straddle two.
    straddles = is_unspaced(term.phrase[0]) and not graph.count_holders(term.phrase)
    return _VAGUE_WEIGHT if straddles or is_vague(term.phrase) else term.weight


def _has_a_rare_name(graph: Graph, query: str, held: set[str]) -> bool:
    """Such as `Stripe` or `ECONNRESET`, which is worth a look however much else was said."""
    names = {word.lower() for word in re.findall(r"(?<=[\w,:] )[A-Z]\w\w+|\b\w+[A-Z]\w+", query)}
    return any(graph.count_holders(name) <= _HOLDERS_OF_A_RARE_NAME for name in names & held if not is_vague(name))
