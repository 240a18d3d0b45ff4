"""A node that a search found, with the reasons for its place."""

from collections.abc import Iterable
from typing import NamedTuple

from kindex.cache.cache import Record


class Hit(NamedTuple):
    record: Record
    # The parts of its score, by name. `--explain` shows them.
    signals: dict[str, float]
    # The share of the query that the node matches at all, counting rare terms for more.
    coverage: float = 0
    passage: tuple[int, int] = (0, 400)  # Byte offsets in the body.
    # The query's terms that stand in that passage or in the header.
    together: frozenset[str] = frozenset()
    # Of a node that links led to: the way there from a direct hit, which comes first.
    via: tuple[Record, ...] = ()

    @property
    def score(self) -> float:
        return sum(self.signals.values())

    def plus(self, signal: str, value: float) -> Hit:
        return Hit(self.record, self.signals | {signal: value}, *self[2:]) if value else self

    def snippet(self) -> str:
        return " ".join(self.record.excerpt(*self.passage).split())


def best_first(hits: Iterable[Hit]) -> list[Hit]:
    """A total order, the same in every clone."""
    return sorted(hits, key=lambda hit: (-round(hit.score, 9), not hit.record.store.shared, hit.record.path))
