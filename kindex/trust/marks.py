"""The warnings that go with a node wherever it is shown. Every search loads this, so it is kept light."""

from kindex.cache.cache import Record

REFERENT_CODES = {"stale": "stale-referent", "missing": "stale-referent", "unreadable": "unchecked-referent"}


def marks(record: Record) -> list[str]:
    return list(filter(None, (validity_mark(record), _referent_mark(record))))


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
    """One look at an index answers for all of a store's nodes."""
    cache = record.cache
    if (_has, key) not in cache.memo:
        cache.memo[_has, key] = {number for (number,) in cache.rows("SELECT node FROM fields WHERE key = ?", key)}
    return record.number in cache.memo[_has, key]
