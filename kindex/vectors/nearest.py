"""How near nodes are to one question's vector."""

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.vectors.space import texts_of
from kindex.vectors.store import EACH_KEY, VectorStore, as_json

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Up to this many nodes of a store are all compared, so that a filter or a small repository loses none to a large vault.
_FEW_NODES = 300
_PASSAGES_FOR_A_NODE = 15


class Match(NamedTuple):
    # Of its nearest passage.
    similarity: float
    passage: tuple[int, int]
    # The sum of its passages' vectors.
    whole: NDArray[Any]


class Nearness:
    def __init__(self, graph: Graph, store: VectorStore, query: NDArray[Any]) -> None:
        store.require_size(len(query))
        self.graph = graph
        self.store = store
        self.query = query

    def nearest(self, selection: Selection, wanted: int) -> list[tuple[Record, float]]:
        """Up to `wanted` of each store, the nearest first."""
        found = []
        for cache in self.graph.caches:
            one = Graph([cache])
            condition, bindings = selection.condition(cache.store)
            query = f"SELECT text_key FROM nodes WHERE {condition} LIMIT {_FEW_NODES + 1}"
            keys = [key for (key,) in cache.rows(query, *bindings)] if selection.covers(cache.store) else []
            if len(keys) <= _FEW_NODES:
                own = self._among(one, selection, self.store.passages_of(keys)) if keys else []
            else:
                for most in (max(200, wanted * _PASSAGES_FOR_A_NODE), wanted * _PASSAGES_FOR_A_NODE * 20):
                    if len(own := self._among(one, selection, self.store.nearest(self.query, most))) >= wanted:
                        break
            found += own[:wanted]
        return sorted(found, key=lambda it: -it[1])

    def matches(self, records: Iterable[Record]) -> dict[Record, Match]:
        """Of those that have vectors."""
        query = "SELECT text_key FROM nodes WHERE number = ?"
        keys = {record: record.cache.rows(query, record.number)[0][0] for record in records}
        passages, vectors = self.store.passages_of(keys.values())
        similarities = vectors @ self.query if passages else vectors
        by_text, start = {}, 0
        for text, group in groupby(passages, key=lambda passage: passage[0]):
            stop = start + len(list(group))
            best = start + int(similarities[start:stop].argmax())
            by_text[text] = Match(float(similarities[best]), passages[best][1:], vectors[start:stop].sum(axis=0))
            start = stop
        return {record: by_text[key] for record, key in keys.items() if key in by_text}

    def _among(
        self, graph: Graph, selection: Selection, found: tuple[list[tuple[bytes, int, int]], NDArray[Any]]
    ) -> list[tuple[Record, float]]:
        passages, vectors = found
        similarities = (vectors @ self.query).tolist() if passages else []
        best = {text: similarity for similarity, (text, _, _) in sorted(zip(similarities, passages, strict=True))}
        texts = texts_of(graph, selection.where(f"text_key IN {EACH_KEY}", as_json(best)))
        pairs = [(record, best[text]) for text, records in texts.items() for record in records]
        return sorted(pairs, key=lambda pair: (-pair[1], pair[0].path))
