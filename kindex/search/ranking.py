"""BM25 over all stores at once, plus the score of each node's best passage.

FTS5 picks each store's candidates. They are then scored here, from statistics summed over the
stores, because FTS5's own scores cannot be compared between databases.
"""

import json
import math
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from kindex.cache.cache import RECORD_COLUMNS, Cache, Record
from kindex.cache.keys import BY_ALIAS, BY_ID, BY_TITLE
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.query import Term, query_terms
from vault.names import fold

K1 = 1.2
B = 0.75
# Title; aliases and tags; other header values; body.
COLUMN_WEIGHTS = (3.0, 2.0, 1.0, 1.0)
PASSAGE_WEIGHT = 1.0
MIN_CANDIDATES = 60
MAX_TERMS = 48


class Hit(NamedTuple):
    record: Record
    score: float
    # The share of the query that the node matches at all, counting rare terms for more.
    coverage: float
    passage: tuple[int, int]  # Byte offsets in the body.

    def snippet(self) -> str:
        return " ".join(self.record.excerpt(*self.passage).split())


class _Weighted(NamedTuple):
    expression: str
    weight: float  # With the term's rarity over all stores.
    counts: dict[Cache, int]  # How many nodes of each store hold it.


def answer(graph: Graph, query: str, selection: Selection, limit: int) -> list[Hit]:
    """The best nodes for a question. One whose id, title or alias is the whole question comes first."""
    terms = query_terms(query)
    named = graph.called(fold(query), BY_ID, BY_TITLE, BY_ALIAS)
    return rank(graph, terms, selection, limit, first=named[:limit])


def rank(
    graph: Graph,
    terms: list[Term],
    selection: Selection,
    limit: int,
    most_terms: int = MAX_TERMS,
    first: Sequence[Record] = (),
) -> list[Hit]:
    totals = {cache: cache.totals() for cache in graph.caches}
    nodes = sum(count for count, _ in totals.values())
    shared_nodes = sum(count for cache, (count, _) in totals.items() if cache.store.shared)
    average_length = sum(length for _, length in totals.values()) / (nodes or 1)
    weighted = sorted(filter(None, (_weigh(graph, term, nodes) for term in terms)), key=lambda term: -term.weight)
    weighted = weighted[:most_terms]
    whole = sum(term.weight for term in weighted)
    hits: list[Hit] = []
    for cache in graph.caches:
        present = [term for term in weighted if term.counts[cache]]
        if not present or not selection.covers(cache.store):
            continue
        numbers = _candidates(cache, present, totals[cache][0], selection, max(MIN_CANDIDATES, 2 * limit))
        numbers += [record.number for record in first if record.cache is cache and graph.admits(selection, record)]
        # BM25 is in log odds. A question is as likely about the repository as about the vault, however large that is.
        prior = math.log(max(1, (nodes - shared_nodes) / shared_nodes)) if cache.store.shared else 0
        for hit in _score(cache, present, numbers, average_length):
            hits.append(hit._replace(score=hit.score + prior, coverage=hit.coverage / whole))
    lead = max((hit.score for hit in hits), default=0)
    hits = [hit._replace(score=hit.score + lead) if hit.record in first else hit for hit in hits]
    hits.sort(key=lambda hit: (-round(hit.score, 9), -hit.record.weight, not hit.record.store.shared, hit.record.path))
    return _with_room_for_the_repository(hits, limit)


def _weigh(graph: Graph, term: Term, nodes: int) -> _Weighted | None:
    counts = graph.holders(term.phrase)
    if not (holders := sum(counts.values())):
        return None
    return _Weighted(term.expression, term.weight * math.log(1 + (nodes - holders + 0.5) / (holders + 0.5)), counts)


def _candidates(cache: Cache, terms: list[_Weighted], nodes: int, selection: Selection, wanted: int) -> list[int]:
    # Terms that a third of the nodes hold cost the most and decide the least, so try without them first.
    telling = [term for term in terms if term.counts[cache] <= max(nodes / 3, 1000)]
    if telling and len(telling) < len(terms):
        found = _best_by_fts(cache, telling, nodes, selection, wanted)
        if len(found) >= wanted / 2:
            return found
    return _best_by_fts(cache, terms, nodes, selection, wanted)


def _best_by_fts(cache: Cache, terms: list[_Weighted], nodes: int, selection: Selection, wanted: int) -> list[int]:
    bindings: list[Any] = []
    for term in terms:
        # Swap the rarity that FTS5 finds in this store, by its documented formula, for the one over all stores.
        own_rarity = math.log((nodes - term.counts[cache] + 0.5) / (term.counts[cache] + 0.5))
        bindings += [term.weight / (own_rarity if own_rarity > 0 else 1e-6), term.expression]
    one_term = (
        f"SELECT rowid AS node, bm25(terms, {str(COLUMN_WEIGHTS)[1:-1]}) * ? AS part FROM terms WHERE terms MATCH ?"
    )
    condition, filters = selection.condition(cache.store)
    query = (
        f"WITH parts AS MATERIALIZED ({' UNION ALL '.join([one_term] * len(terms))})"
        " SELECT number FROM (SELECT node, sum(part) AS score FROM parts GROUP BY node)"
        f" CROSS JOIN nodes ON node = number WHERE {condition} ORDER BY score, path LIMIT ?"
    )
    return [number for (number,) in cache.rows(query, *bindings, *filters, wanted)]


def _score(cache: Cache, terms: list[_Weighted], numbers: list[int], average_length: float) -> list[Hit]:
    chosen = json.dumps(numbers)
    positions = cache.positions([term.expression for term in terms], chosen)
    query = (
        f"SELECT segments, {RECORD_COLUMNS} FROM nodes JOIN details ON node = number"
        " WHERE number IN (SELECT value FROM json_each(?))"
    )
    weights = [term.weight for term in terms]
    hits = []
    for segments, *columns in cache.rows(query, chosen):
        record = Record(cache, *columns)
        matches = positions.get(record.number, [[[]] * len(COLUMN_WEIGHTS)] * len(terms))
        hits.append(_hit(record, weights, matches, array("I", segments), average_length))
    return hits


def _hit(
    record: Record, weights: list[float], positions: list[list[list[int]]], segments: "array[int]", average: float
) -> Hit:
    term_ends = segments[1::2].tolist()
    shrink = 1 - B + B * record.length / average
    score = coverage = named_score = 0.0
    # By first segment. A match counts for the passage that starts in its segment, and for the one before.
    passages: dict[int, float] = {}
    for weight, (title, names, fields, body) in zip(weights, positions, strict=True):
        named = COLUMN_WEIGHTS[0] * len(title) + COLUMN_WEIGHTS[1] * len(names)
        if not (named or fields or body):
            continue
        coverage += weight
        score += weight * _saturated(named + (len(fields) + len(body)) / shrink)
        # A title heads each of its passages.
        headed = 1 if named else 0
        named_score += weight * headed
        counts: dict[int, int] = {}
        for position in body:
            segment = bisect_right(term_ends, position)
            counts[segment] = counts.get(segment, 0) + 1
            counts[segment - 1] = counts.get(segment - 1, 0) + 1
        for first, count in counts.items():
            passages[first] = passages.get(first, 0) + weight * (_saturated(count + headed) - headed)
    passages.pop(-1, None)
    # Of equal passages, take the earliest that opens with a match.
    best = max(passages.values(), default=0)
    first = min((start for start, value in passages.items() if value == best), default=0)
    if passages.get(first + 1) == best:
        first += 1
    byte_ends = [0, *segments[::2]]
    span = (byte_ends[first], byte_ends[min(first + 2, len(byte_ends) - 1)])
    return Hit(record, score + PASSAGE_WEIGHT * (named_score + best), coverage, span)


def _saturated(frequency: float) -> float:
    return frequency * (K1 + 1) / (frequency + K1)


def _with_room_for_the_repository(hits: list[Hit], limit: int) -> list[Hit]:
    """A vault of thousands can fill any list, so a third of it is held for shared nodes that match at all well."""
    if len(hits) <= limit or limit < 2:
        return hits[:limit]
    good_enough = max(hit.coverage for hit in hits[:limit]) / 4
    shared = [place for place, hit in enumerate(hits) if hit.record.store.shared and hit.coverage >= good_enough]
    held = shared[: math.ceil(limit / 3)]
    others = [place for place in range(limit) if place not in held]
    return [hits[place] for place in sorted(held + others[: limit - len(held)])]
