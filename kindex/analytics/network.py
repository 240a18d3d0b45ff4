"""The selected nodes and the links among them, in the form that graph algorithms need."""

from collections.abc import Callable, Container, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from kindex.cache.cache import Record
from kindex.graph.census import in_order, until_a_change, wiring
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection


class Connection(NamedTuple):
    source: int
    target: int
    type: str
    weight: float


class Network:
    """A node is a position among all nodes, the same in every network of one graph. Sessions are never members."""

    def __init__(self, graph: Graph, selection: Selection) -> None:
        self.graph = graph
        self.selection = selection
        self._rows: list[tuple[int, bool, int]] = in_order(graph, "number", selection)
        self.size = len(self._rows)
        self.members = [node for node, row in enumerate(self._rows) if row[1]]

    def record(self, node: int) -> Record:
        index, _, number = self._rows[node]
        return self.graph.caches[index].record(number)

    def column(self, name: str) -> list[Any]:
        """One column of the cache's `nodes` table, by node."""
        return [row[2] for row in in_order(self.graph, name)]

    @cached_property
    def _by_number(self) -> dict[tuple[int, int], int]:
        return {(index, number): node for node, (index, is_member, number) in enumerate(self._rows) if is_member}

    def node_of(self, record: Record) -> int | None:
        """None if it is no member."""
        return self._by_number.get((self.graph.caches.index(record.cache), record.number))

    def rows(self, query: str, *bindings: Any) -> list[tuple[int, Any]]:
        """Of a query for a node's number and a value: each member that it finds, with the value."""
        return sorted(
            (self._by_number[index, number], value)
            for index, cache in enumerate(self.graph.caches)
            for number, value in cache.rows(query, *bindings)
            if (index, number) in self._by_number
        )

    def remember(self, name: str, compute: Callable[[], Any], *key: object) -> Any:
        return until_a_change(self.graph, name, repr((self.selection, key)), compute)

    @cached_property
    def _links(self) -> list[tuple[int, int, str, float, int]]:
        members = set(self.members)
        return [link for link in wiring(self.graph).links if link[0] in members and link[1] in members]

    @cached_property
    def connections(self) -> list[Connection]:
        """One for each type and pair of ends, sorted. Of two weights the greater counts."""
        weights = {(source, target, kind): weight for source, target, kind, weight, _ in self._links}
        return [Connection(*key, weight) for key, weight in weights.items()]

    @cached_property
    def neighbours(self) -> list[set[int]]:
        """By node. A link joins its ends whatever its direction and type."""
        found: list[set[int]] = [set() for _ in range(self.size)]
        for source, target, _, _, _ in self._links:
            found[source].add(target)
            found[target].add(source)
        return found

    @cached_property
    def targets(self) -> list[set[int]]:
        """By node, those that it links to."""
        found: list[set[int]] = [set() for _ in range(self.size)]
        for source, target, _, _, _ in self._links:
            found[source].add(target)
        return found

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Each two neighbours once, sorted."""
        return [(one, other) for one in self.members for other in sorted(self.neighbours[one]) if one < other]

    def by_degree(self, nodes: Iterable[int]) -> list[int]:
        return sorted(nodes, key=lambda node: (-len(self.neighbours[node]), node))

    def rings(self, centre: int, hops: int, within: Container[int] | None = None) -> list[set[int]]:
        """The centre, the nodes one link away, and so on. A path runs only through nodes `within`."""
        rings, seen = [{centre}], {centre}
        while len(rings) <= hops:
            reached = {other for node in rings[-1] for other in self.neighbours[node]} - seen
            if not (ring := reached if within is None else {node for node in reached if node in within}):
                break
            rings.append(ring)
            seen |= ring
        return rings

    @cached_property
    def components(self) -> list[list[int]]:
        """The largest first. A node without links is one."""
        found, seen = [], set[int]()
        for node in self.members:
            if node not in seen:
                found.append(sorted(member for ring in self.rings(node, self.size) for member in ring))
                seen.update(found[-1])
        return sorted(found, key=len, reverse=True)
