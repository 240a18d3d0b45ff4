"""The caches of all stores in reach, read as one set of nodes."""

import os
from collections import defaultdict
from functools import cached_property

from kindex.cache.cache import Cache, Record
from kindex.graph.selection import Selection
from vault.store import is_inside


class Graph:
    """A view that holds for one operation, so it may remember what it has looked up."""

    def __init__(self, caches: list[Cache]) -> None:
        self.caches = caches
        self._named: dict[str, list[tuple[int, Record]]] = {}
        self._has_every_name = False
        # What each link means, by its target and the folder that it is in.
        self.resolved: dict[object, Record | None] = {}
        self._holders: dict[str, dict[Cache, int]] = {}

    @cached_property
    def totals(self) -> dict[Cache, tuple[int, int]]:
        """Of each store that has any nodes: how many, and how many terms they have in all."""
        return {cache: totals for cache in self.caches if (totals := cache.totals())[0]}

    @cached_property
    def size(self) -> int:
        return sum(nodes for nodes, _ in self.totals.values())

    def select(self, selection: Selection, limit: int = -1) -> list[Record]:
        """The most recently changed first."""
        records = []
        for cache in self.caches:
            if selection.covers(cache.store):
                condition, bindings = selection.condition(cache.store)
                records += cache.records(f"WHERE {condition} ORDER BY modified DESC, path LIMIT ?", [*bindings, limit])
        records.sort(key=lambda record: -record.modified)
        return records if limit < 0 else records[:limit]

    def count(self, selection: Selection) -> int:
        total = 0
        for cache in self.caches:
            if selection.covers(cache.store):
                condition, bindings = selection.condition(cache.store)
                total += cache.rows(f"SELECT count(*) FROM nodes WHERE {condition}", *bindings)[0][0]
        return total

    def admits(self, selection: Selection, record: Record) -> bool:
        condition, bindings = selection.condition(record.store)
        query = f"SELECT 1 FROM nodes WHERE number = ? AND {condition}"
        return selection.covers(record.store) and bool(record.cache.rows(query, record.number, *bindings))

    def named(self, name: str) -> list[tuple[int, Record]]:
        """The nodes that go by a folded name, each with the kind of name that it is to them."""
        if name not in self._named and not self._has_every_name:
            self._named[name] = [match for cache in self.totals for match in cache.named(name)]
        return self._named.get(name, [])

    def called(self, name: str, *kinds: int) -> list[Record]:
        """The nodes to which a folded name is one of these kinds of name."""
        return [record for kind, record in self.named(name) if kind in kinds]

    def holders(self, phrase: str) -> dict[Cache, int]:
        """How many nodes of each store hold these terms in a row."""
        if phrase not in self._holders:
            self._holders[phrase] = {
                cache: cache.holders(phrase) if cache in self.totals else 0 for cache in self.caches
            }
        return self._holders[phrase]

    def count_holders(self, phrase: str) -> int:
        return sum(self.holders(phrase).values())

    def load_everything(self) -> dict[Cache, dict[int, Record]]:
        """Every record by its number. Afterwards `named` needs no query, for work on all links at once."""
        everything = {cache: {record.number: record for record in cache.records()} for cache in self.caches}
        named = defaultdict(list)
        for cache, records in everything.items():
            for name, kind, number in cache.rows("SELECT name, kind, node FROM names"):
                named[name].append((kind, records[number]))
        self._named, self._has_every_name = dict(named), True
        return everything

    def with_id_prefix(self, prefix: str) -> list[Record]:
        clause = "JOIN names ON node = number WHERE kind = 0 AND name >= ? AND name < ? LIMIT 10"
        return [record for cache in self.caches for record in cache.records(clause, [prefix, prefix + "\U0010ffff"])]

    def at_file(self, file: str) -> list[Record]:
        return [
            record
            for cache in self.caches
            if is_inside(file, cache.store.root)
            for record in cache.records("WHERE path = ?", [os.path.relpath(file, cache.store.root)])
        ]
