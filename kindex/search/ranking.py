"""Putting the signals together, from a question's words to its direct hits."""

import math
from typing import NamedTuple, Protocol

from kindex.cache.cache import Record
from kindex.cache.days import time_in
from kindex.cache.keys import BY_ALIAS, BY_ID, BY_TITLE
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.agreement import with_agreement
from kindex.search.candidates import MAX_TERMS, Pool, Weighted, best_by_words, rarity, weighed
from kindex.search.hits import Hit, best_first
from kindex.search.query import Term, terms_among
from kindex.search.scoring import scored
from vault.names import fold
from vault.schema import DEFAULT_WEIGHT

MIN_CANDIDATES = 32
# Weight and recency together move a score by no more than this share of it.
_NEAR_TIE = 0.02
_RECENCY_HALF_LIFE_MONTHS = 6


class Meaning(Protocol):
    """What vectors know of a question."""

    def nearest(self, selection: Selection, wanted: int) -> list[Record]: ...

    def blended(self, hits: list[Hit], unit: float) -> list[Hit]:
        """With its own signals added. `unit` puts them on the scale of the words' score."""


class TieBreakers(NamedTuple):
    weight: float = 0.1
    recency: float = 0.05


def by_words(
    graph: Graph, terms: list[Term], selection: Selection, limit: int, most_terms: int = MAX_TERMS
) -> list[Hit]:
    """With no signal but the words themselves."""
    weighted = weighed(graph, terms, most_terms)
    pool = best_by_words(graph, weighted, selection, max(MIN_CANDIDATES, 2 * limit))
    return with_room_for_the_repository(best_first(scored(graph, weighted, pool)), limit)


def rank(
    graph: Graph,
    query: str,
    selection: Selection,
    limit: int,
    meaning: Meaning | None = None,
    tie_breakers: TieBreakers = TieBreakers(),  # noqa: B008 - a tuple
) -> list[Hit]:
    """All that was scored, the best first. A node whose id, title or alias is the whole question leads."""
    terms = terms_among(graph, query)
    weighted = weighed(graph, terms)
    wanted = max(MIN_CANDIDATES, 2 * limit)
    pool = best_by_words(graph, weighted, selection, wanted)
    named = [
        record
        for record in graph.called(fold(query), BY_ID, BY_TITLE, BY_ALIAS)[:limit]
        if graph.admits(selection, record)
    ]
    _extend(pool, named + (meaning.nearest(selection, wanted * 3 // 4) if meaning else []))
    spans = []
    if days := time_in(query):
        from datetime import date

        from kindex.search import timing

        spans = timing.spans_of(days, date.fromisoformat(graph.caches[0].store.day))
    if spans:
        then = timing.within(selection, spans)
        dated = best_by_words(graph, weighted, then, wanted // 2)
        _extend(pool, [cache.record(number) for cache, numbers in dated.items() for number in numbers])
        # In `what happened yesterday` the time is all there is to go by.
        _extend(pool, [] if any(dated.values()) else graph.select(then, limit))
    hits = scored(graph, weighted, pool)
    if spans:
        hits = timing.with_timing(graph, hits, spans)
    if meaning:
        hits = meaning.blended(hits, _room_for_meaning(graph, terms, weighted, hits))
    hits = with_agreement(best_first(hit for hit in hits if hit.score > 0 or hit.record in named))
    lead = max((hit.score for hit in hits), default=0) or 1
    hits = [hit.plus("name", lead) if hit.record in named else hit for hit in hits]
    today = _months(graph.caches[0].store.day)
    return best_first(_with_ties_broken(hit, tie_breakers, today) for hit in hits)


def _room_for_meaning(graph: Graph, terms: list[Term], weighted: list[Weighted], hits: list[Hit]) -> float:
    """It grows with the question, and shrinks when one passage has all of its words: that is seldom chance."""
    absent = [term.weight for term in terms if not graph.count_holders(term.phrase)]
    whole = sum(it.weight for it in weighted) + rarity(1, graph.size) * sum(absent[:MAX_TERMS])
    together = max(hits, key=lambda hit: hit.score).together if hits else ()
    matched = sum(it.weight for it in weighted if it.term.phrase in together)
    return whole * (1.5 - (matched / (whole or 1)) ** 2)


def _extend(pool: Pool, records: list[Record]) -> None:
    for record in records:
        pool.setdefault(record.cache, []).append(record.number)


def _with_ties_broken(hit: Hit, shares: TieBreakers, today: float) -> Hit:
    record = hit.record
    unit = hit.score * min(0.1, _NEAR_TIE / (abs(shares.weight) + abs(shares.recency) or 1))
    age = max(0, today - _months(record.date))
    hit = hit.plus("weight", unit * shares.weight * 2 * (record.weight - DEFAULT_WEIGHT))
    return hit.plus("recency", unit * shares.recency * 0.5 ** (age / _RECENCY_HALF_LIFE_MONTHS))


def _months(day: str) -> float:
    return int(day[:4]) * 12 + int(day[5:7]) + int(day[8:10]) / 31


def with_room_for_the_repository(hits: list[Hit], limit: int) -> list[Hit]:
    """A vault of thousands can fill any list, so a third of it is held for shared nodes that match at all well."""
    if len(hits) <= limit or limit < 2:
        return hits[:limit]
    good_enough = max(hit.coverage for hit in hits[:limit]) / 4
    direct = ((place, hit) for place, hit in enumerate(hits) if not hit.via)
    shared = [place for place, hit in direct if hit.record.store.shared and hit.coverage >= good_enough]
    held = shared[: math.ceil(limit / 3)]
    others = [place for place in range(limit) if place not in held]
    return [hits[place] for place in sorted(held + others[: limit - len(held)])]
