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
_BM25 = f"bm25(terms, {str(COLUMN_WEIGHTS)[1:-1]})"
_MATCHING = "FROM terms WHERE terms MATCH ?"
_LARGE_STORE = 1000
# With this many others to go by, a term that is everywhere adds only time.
_ENOUGH_TERMS = 3
# Among more holders than this, scoring each one is what a search spends its time on.
_MANY_HOLDERS = 400
# The share of a query's weight that may lie in terms that find no node by themselves.
_SUPPORTING_SHARE = 0.4

# The numbers of some nodes of each store.
Pool = dict[Cache, list[int]]


class Weighted(NamedTuple):
    term: Term
    weight: float  # With the term's rarity over all stores.
    counts: dict[Cache, int]  # How many nodes of each store hold it. 0 where it is not searched for.


def rarity(holders: float, nodes: int) -> float:
    return math.log(1 + (nodes - holders + 0.5) / (holders + 0.5))


def is_everywhere(graph: Graph, cache: Cache, phrase: str) -> bool:
    """A word that most of a large store's nodes hold, as a template's are, is a stop word there."""
    holders = graph.holders(phrase)[cache]
    return holders > _LARGE_STORE and holders > graph.totals[cache][0] / 2


def weighed(graph: Graph, terms: list[Term], most: int = MAX_TERMS) -> list[Weighted]:
    """The rarest of those that any node holds, in the order of the query."""
    found = [
        Weighted(term, term.weight * rarity(holders, graph.size), dict(graph.holders(term.phrase)))
        for term in terms
        if (holders := graph.count_holders(term.phrase))
    ]
    for cache in graph.totals:
        dull = [it for it in found if is_everywhere(graph, cache, it.term.phrase)]
        for it in dull if sum(1 for it in found if it.counts[cache]) - len(dull) >= _ENOUGH_TERMS else []:
            it.counts[cache] = 0
    found = [it for it in found if any(it.counts.values())]
    kept = {it.term for it in sorted(found, key=lambda it: -it.weight)[:most]}
    return [it for it in found if it.term in kept]


def best_by_words(graph: Graph, terms: list[Weighted], selection: Selection, wanted: int) -> Pool:
    pool = {}
    for cache in graph.caches:
        present = sorted((it for it in terms if it.counts[cache]), key=lambda it: -it.weight)
        if present and selection.covers(cache.store):
            pick = _in_a_large_store if graph.totals[cache][0] >= _LARGE_STORE else _in_a_small_store
            # FTS5 gives no weight to a term that is everywhere, though it would score each of its holders.
            telling = [it for it in present if not is_everywhere(graph, cache, it.term.phrase)]
            pool[cache] = (telling and pick(cache, telling, selection, wanted)) or []
            if not pool[cache] and telling != present:
                pool[cache] = pick(cache, present, selection, wanted)
    return pool


def _in_a_small_store(cache: Cache, terms: list[Weighted], selection: Selection, wanted: int) -> list[int]:
    nodes = cache.totals()[0]
    bindings: list[Any] = []
    for it in terms:
        # Swap the rarity that FTS5 finds in this store, by its documented formula, for the one over all stores.
        own_rarity = math.log((nodes - it.counts[cache] + 0.5) / (it.counts[cache] + 0.5))
        bindings += [it.weight / (own_rarity if own_rarity > 0 else 1e-6), it.term.expression]
    parts = " UNION ALL ".join([f"SELECT rowid AS node, {_BM25} * ? AS part {_MATCHING}"] * len(terms))
    scores = f"WITH parts AS MATERIALIZED ({parts}) SELECT node, sum(part) AS score FROM parts GROUP BY node"
    return _best(cache, scores, bindings, selection, wanted)


def _in_a_large_store(cache: Cache, terms: list[Weighted], selection: Selection, wanted: int) -> list[int]:
    """Its own rarities will do, which lets FTS5 score all terms in one pass."""
    scores = f"SELECT rowid AS node, {_BM25} AS score {_MATCHING}"
    # Common terms cost the most and decide the least, so at first they only add to what the others find.
    leading, room = list(terms), _SUPPORTING_SHARE * sum(it.weight for it in terms)
    while leading[-1].counts[cache] > _MANY_HOLDERS and (room := room - leading[-1].weight) > 0:
        leading.pop()
    # Most selections leave out few nodes, and looking each one up costs as much as scoring it.
    first_few = f"ORDER BY score LIMIT {3 * wanted}"
    attempts = [(f"{scores} {first_few}", [terms]), (scores, [terms])]
    if wanted <= sum(it.counts[cache] for it in leading) < terms[-1].counts[cache] / 2:
        attempts.insert(0, (f"{scores} AND +rowid IN (SELECT rowid {_MATCHING}) {first_few}", [terms, leading]))
    for query, groups in attempts:
        found = _best(cache, query, [_any_of(group) for group in groups], selection, wanted)
        if len(found) >= min(wanted, max(it.counts[cache] for it in terms)):
            break
    return found


def _any_of(terms: list[Weighted]) -> str:
    return " OR ".join(it.term.expression for it in terms)


def _best(cache: Cache, scores: str, bindings: list[Any], selection: Selection, wanted: int) -> list[int]:
    condition, filters = selection.condition(cache.store)
    query = f"SELECT number FROM ({scores}) CROSS JOIN nodes ON node = number WHERE {condition} ORDER BY score, path"
    return [number for (number,) in cache.rows(f"{query} LIMIT ?", *bindings, *filters, wanted)]
