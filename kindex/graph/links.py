"""Which node a link means. Links are resolved when asked, so they follow targets that come and go."""

import json
import posixpath
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from kindex.cache.cache import EDGE_COLUMNS, RECORD_COLUMNS, Record
from kindex.cache.keys import BY_ALIAS, BY_FILE, BY_ID, last_word
from kindex.graph.graph import Graph
from vault.names import fold, link_identity, stem, without_extension
from vault.node import Edge
from vault.store import Store

DEFAULT_EDGE_WEIGHT = 0.5
# Further ways for a link to match, ranked among the kinds of name.
_BY_RELATIVE_PATH, _BY_PATH_FROM_ROOT, _BY_WRITTEN_ID = BY_FILE - 0.2, BY_FILE - 0.1, BY_ALIAS + 1


class Link(NamedTuple):
    """An edge with the node whose file holds it, and the node that it names."""

    holder: Record
    edge: Edge
    named: Record | None

    @property
    def source(self) -> Record | None:
        return self.named if self.edge.incoming else self.holder

    @property
    def target(self) -> Record | None:
        return self.holder if self.edge.incoming else self.named

    @property
    def weight(self) -> float:
        return DEFAULT_EDGE_WEIGHT if self.edge.weight is None else self.edge.weight


def candidates(graph: Graph, target: str, store: Store, path: str) -> list[Record]:
    """The nodes that a link in the file at `path` could equally mean, the likeliest first."""
    found = list(_matches(graph, target, store, path))
    # A note's file and its title often both match.
    if all(record == found[0][1] for _, record in found[1:]):
        return [record for _, record in found[:1]]

    def closeness(match: tuple[float, Record]) -> tuple[bool, float, bool, bool]:
        kind, record = match
        # A shared link must mean the same to everyone, whatever each has in a vault.
        return store.shared and not record.store.shared, kind, record.store.root != store.root, not record.live

    best = min(map(closeness, found))
    equals = {match[1] for match in found if closeness(match) == best}
    folders = path.split("/")[:-1]
    return sorted(
        equals, key=lambda record: (-_shared_folders(folders, record.path), record.path.count("/"), record.path)
    )


def _shared_folders(folders: list[str], path: str) -> int:
    pairs = zip(folders, path.split("/")[:-1], strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _matches(graph: Graph, target: str, store: Store, path: str) -> Iterator[tuple[float, Record]]:
    name = fold(without_extension(target))
    names_a_file = len(without_extension(target)) < len(target)
    for record in graph.called(link_identity(target), BY_ID):
        yield BY_ID, record
    namesakes = graph.called(name.rpartition("/")[2], BY_FILE)
    beside = namesakes and posixpath.normpath(posixpath.join(fold(posixpath.dirname(path)), name))
    for record in namesakes:
        same_store = record.cache.store.root == store.root
        whole = fold(without_extension(record.path))
        if same_store and whole == beside:
            yield _BY_RELATIVE_PATH, record
        elif same_store and whole == name.lstrip("/"):
            yield _BY_PATH_FROM_ROOT, record
        elif (same_store or not (names_a_file and store.shared)) and f"/{fold(record.store.prefix)}{whole}".endswith(
            f"/{name}"
        ):
            yield BY_FILE, record
    for kind, record in graph.named(fold(target)):
        if kind != BY_FILE and (record.store.root == store.root or not names_a_file):
            yield kind, record
    # A hand-written id such as `OPS-0071` ends a link too, but `plan` must not match `old-plan`.
    if name[-1:].isdigit():
        words = name.split("-")[-5:]
        for ending in ("-".join(words[start:]) for start in range(1, len(words))):
            if not ending.replace("-", "").isdigit():
                yield from ((_BY_WRITTEN_ID, record) for record in graph.called(ending, BY_ID))


def resolve(graph: Graph, target: str, store: Store, path: str) -> Record | None:
    """Notes in one folder often have the same links."""
    key = (target, store, path.rpartition("/")[0])
    if key not in graph.resolved:
        graph.resolved[key] = next(iter(candidates(graph, target, store, path)), None)
    return graph.resolved[key]


def held_by(graph: Graph, record: Record, limit: int = -1) -> list[Link]:
    return [Link(record, edge, resolve(graph, edge.target, record.store, record.path)) for edge in record.edges(limit)]


def naming(graph: Graph, record: Record) -> list[Link]:
    """The edges in other files that name this node."""
    return [link for link in maybe_naming(graph, record) if names_it(graph, link)]


def names_it(graph: Graph, link: Link) -> bool:
    return resolve(graph, link.edge.target, link.holder.store, link.holder.path) == link.named


def maybe_naming(graph: Graph, record: Record) -> Iterator[Link]:
    """Those that end like one of its names, which is quick to tell."""
    _, aliases, _, _ = record.header()
    words = json.dumps([last_word(name) for name in (record.id, record.path, record.title, *aliases)])
    query = (
        f"SELECT {RECORD_COLUMNS}, {EDGE_COLUMNS} FROM edges CROSS JOIN nodes ON node = number"
        " WHERE last_word IN (SELECT value FROM json_each(?)) ORDER BY path, position"
    )
    cut = len(Record._fields) - 1
    links = (
        Link(Record(cache, *row[:cut]), Edge(*row[cut:]), record)
        for cache in graph.caches
        for row in cache.rows(query, words)
    )
    return (link for link in links if link.holder != record)


def around(graph: Graph, record: Record) -> tuple[list[Link], list[Link]]:
    """A node's outgoing and incoming links."""
    links = distinct(held_by(graph, record) + naming(graph, record))
    return [link for link in links if link.source == record], [link for link in links if link.source != record]


def every_link(graph: Graph) -> Iterator[Link]:
    for cache, records in graph.load_everything().items():
        for number, *columns in cache.rows(f"SELECT node, {EDGE_COLUMNS} FROM edges"):
            holder, edge = records[number], Edge(*columns)
            yield Link(holder, edge, resolve(graph, edge.target, cache.store, holder.path))


def distinct(links: Iterable[Link]) -> list[Link]:
    """One link for each type and pair of ends, declared if any is. A node's link to itself is none."""
    kept: dict[tuple[object, ...], Link] = {}
    for link in links:
        if link.named != link.holder:
            other = (link.named.cache, link.named.number) if link.named else fold(link.edge.target)
            ends = ((link.holder.cache, link.holder.number), other)
            key = (link.edge.type, *(reversed(ends) if link.edge.incoming else ends))
            if key not in kept or (link.edge.declared and not kept[key].edge.declared):
                kept[key] = link
    return list(kept.values())


def link_name(graph: Graph, record: Record, path: str | None = None) -> str:
    """What to write in a link to this node, were it at `path`: its file's name, as Obsidian expects."""
    path = path or record.path
    if any(character in path for character in "[]|#"):
        return record.id
    name = stem(path)
    others = [other for other in graph.called(fold(name), BY_ID, BY_FILE) if other != record]
    if record.store.shared:
        others = [other for other in others if other.store.shared]
    if not others or link_identity(name) == fold(record.id):
        return name
    return without_extension(path) if "/" in path else record.id
