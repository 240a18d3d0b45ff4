"""Which nodes are worth scoring. FTS5 picks them, in each store by itself."""

import math
from typing import Any, NamedTuple

from kindex.cache.cache import Cache
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.query import Term

# Title; aliases and tags; other header values; body.
COLUMN_WEIGHTS = (3.0, 2.0, 1.0, 1.0)
MAX_TERMS = 48
# Among more holders than this, scoring each one is what a search spends its time on.
_MANY_HOLDERS = 400
# The share of a query's weight that may lie in terms that find no node by themselves.
_SUPPORTING_SHARE = 0.4

# The numbers of some nodes of each store.
Pool = dict[Cache, list[int]]


class Weighted(NamedTuple):
    term: Term
    weight: float  # With the term's rarity over all stores.
    counts: dict[Cache, int]  # How many nodes of each store hold it.


def rarity(holders: float, nodes: int) -> float:
    return math.log(1 + (nodes - holders + 0.5) / (holders + 0.5))


def weighed(graph: Graph, terms: list[Term], most: int = MAX_TERMS) -> list[Weighted]:
    """The rarest of those that any node holds, in the order of the query."""
    found = []
    for term in terms:
        counts = graph.holders(term.phrase)
        if holders := sum(counts.values()):
            found.append(Weighted(term, term.weight * rarity(holders, graph.size), counts))
    kept = {it.term for it in sorted(found, key=lambda it: -it.weight)[:most]}
    return [it for it in found if it.term in kept]


def best_by_words(graph: Graph, terms: list[Weighted], selection: Selection, wanted: int) -> Pool:
    pool = {}
    for cache in graph.caches:
        present = sorted((it for it in terms if it.counts[cache]), key=lambda it: -it.weight)
        if present and selection.covers(cache.store):
            leading = _leading(cache, present)
            pool[cache] = _best_by_fts(cache, present, leading, selection, wanted)
            if len(pool[cache]) < wanted and leading < len(present):
                pool[cache] = _best_by_fts(cache, present, len(present), selection, wanted)
    return pool


def _leading(cache: Cache, terms: list[Weighted]) -> int:
    """How many of the rarest terms find nodes. Common ones cost the most and decide the least, so they only add."""
    count, room = len(terms), _SUPPORTING_SHARE * sum(it.weight for it in terms)
    while terms[count - 1].counts[cache] > _MANY_HOLDERS and (room := room - terms[count - 1].weight) > 0:
        count -= 1
    return count


def _best_by_fts(cache: Cache, terms: list[Weighted], leading: int, selection: Selection, wanted: int) -> list[int]:
    nodes = cache.totals()[0]
    bindings: list[Any] = []
    for it in terms:
        # Swap the rarity that FTS5 finds in this store, by its documented formula, for the one over all stores.
        own_rarity = math.log((nodes - it.counts[cache] + 0.5) / (it.counts[cache] + 0.5))
        bindings += [it.weight / (own_rarity if own_rarity > 0 else 1e-6), it.term.expression]
    part = f"SELECT rowid AS node, bm25(terms, {str(COLUMN_WEIGHTS)[1:-1]}) * ? AS part FROM terms WHERE terms MATCH ?"
    supporting = [f"{part} AND +rowid IN (SELECT node FROM found)"] * (len(terms) - leading)
    condition, filters = selection.condition(cache.store)
    query = (
        f"WITH found AS MATERIALIZED ({' UNION ALL '.join([part] * leading)}),"
        f" parts AS MATERIALIZED ({' UNION ALL '.join(['SELECT * FROM found', *supporting])})"
        " SELECT number FROM (SELECT node, sum(part) AS score FROM parts GROUP BY node)"
        f" CROSS JOIN nodes ON node = number WHERE {condition} ORDER BY score, path LIMIT ?"
    )
    return [number for (number,) in cache.rows(query, *bindings, *filters, wanted)]
