"""Pseudo-relevance feedback: a node gains from sharing its words with the best hits.

Comparing the passages at hand needs no second query, and measured as well as adding their words to the query.
"""

import math

from kindex.cache.analysis import chunks_in, terms_of
from kindex.search.hits import Hit
from kindex.search.stop_words import STOP_WORDS

WEIGHT = 2.0
VOTERS = 5
RERANKED = 20
# A copy or a shared template is no second opinion, so likeness counts only so far.
MOST_LIKENESS = 0.3
# What a voter gives itself, so that a lone good hit is not outvoted by a crowd of near misses.
OWN_VOTE = 0.25
_SURROUNDING_BYTES = 200


def with_agreement(hits: list[Hit]) -> list[Hit]:
    """`hits` are in order, and the result is not."""
    if len(hits) < 3 or (lead := hits[0].score) <= 0:
        return hits
    words = [_words_around(hit) for hit in hits[:RERANKED]]
    votes = votes_of(hits[:VOTERS])
    gains = [
        sum(
            vote * (OWN_VOTE if own is other else _likeness(own, other))
            for vote, other in zip(votes, words, strict=False)
        )
        for own in words
    ]
    return [hit.plus("agreement", WEIGHT * lead * gain) for hit, gain in zip(hits, gains, strict=False)] + hits[
        RERANKED:
    ]


def votes_of(voters: list[Hit]) -> list[float]:
    """They add up to one."""
    squares = [max(0, hit.score) ** 2 for hit in voters]
    return [square / (sum(squares) or 1) for square in squares]


def _words_around(hit: Hit) -> set[str]:
    start, end = hit.passage
    text = hit.record.excerpt(max(0, start - _SURROUNDING_BYTES), min(end, start + 2000) + _SURROUNDING_BYTES)
    text = f"{hit.record.title} {text}".lower()
    # Full analysis takes twice as long, and matters here only for scripts that put no spaces between words.
    is_latin = len(text.encode()) < 1.5 * len(text)
    return set(chunks_in(text) if is_latin else terms_of(text).split()) - STOP_WORDS


def _likeness(some: set[str], others: set[str]) -> float:
    return min(MOST_LIKENESS, len(some & others) / math.sqrt(len(some) * len(others) + 1))
