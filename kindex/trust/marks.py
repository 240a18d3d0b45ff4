"""The warnings that go with a node wherever it is shown. Every search loads this, so it is kept light."""

from kindex.cache.cache import Cache, Record
from kindex.graph.graph import Graph

REFERENT_CODES = {"stale": "stale-referent", "missing": "stale-referent", "unreadable": "unchecked-referent"}


def marks(record: Record, graph: Graph | None = None) -> list[str]:
    """With the graph, also what other nodes say of it."""
    own = (validity_mark(record), _referent_mark(record))
    return list(filter(None, (*own, _contradiction_mark(graph, record) if graph else "")))


def bracketed(node_marks: list[str]) -> str:
    return "".join(f" [{mark}]" for mark in node_marks)


def _contradiction_mark(graph: Graph, record: Record) -> str:
    if not any(_having(cache, key) for cache in graph.totals for key in ("contradicts", "links")):
        return ""
    from kindex.trust.reasons import contradictors

    return "contradicted" * bool(contradictors(graph, record))


def validity_mark(record: Record) -> str:
    """`invalidated`, `not-yet-valid`, or empty."""
    if not _has(record, "invalidated") and not _has(record, "valid_at"):
        return ""
    from kindex.graph.succession import phase_of

    return phase_of(record)


def _referent_mark(record: Record) -> str:
    if not _has(record, "referent"):
        return ""
    from kindex.trust.freshness import check

    sighting = check(record)
    return REFERENT_CODES.get(sighting.state, "") if sighting else ""


def _has(record: Record, key: str) -> bool:
    return record.number in _having(record.cache, key)


def _having(cache: Cache, key: str) -> set[int]:
    """One look at an index answers for all of a store's nodes."""
    if (_having, key) not in cache.memo:
        cache.memo[_having, key] = {number for (number,) in cache.rows("SELECT node FROM fields WHERE key = ?", key)}
    numbers: set[int] = cache.memo[_having, key]
    return numbers
