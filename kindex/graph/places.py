"""The nodes that name a file of the project: by a pattern, or as a registered file."""

from collections import defaultdict
from collections.abc import Iterator

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from vault.patterns import Globs, is_under


def naming_file(graph: Graph, selection: Selection, path: str) -> Iterator[tuple[Record, str, str]]:
    """Each node with the key that names `path`, and that key's words.

    A folder's path ends in a slash, and the top's is empty.
    """
    for cache in graph.caches:
        if not selection.covers(cache.store):
            continue
        named: dict[tuple[int, str], list[str]] = defaultdict(list)
        query = "SELECT node, key, place FROM places WHERE key != 'referent' ORDER BY node, position"
        for number, key, place in cache.rows(query):
            named[number, key].append(place)
        for (number, key), places in named.items():
            globs = Globs(places)
            fitting = globs.candidates(path) if key == "paths" else [it for it in places if is_under(path, it)]
            is_inside = path[-1:] in ("", "/") and any(place.lstrip("/").startswith(path) for place in places)
            if is_inside or (fitting and (key != "paths" or globs.select(path))):
                record = cache.record(number)
                if graph.admits(selection, record):
                    yield record, key, ", ".join(fitting or places)


def count_without_paths(graph: Graph, selection: Selection) -> int:
    total = 0
    for cache in graph.caches:
        condition, bindings = selection.condition(cache.store)
        query = f"SELECT count(*) FROM nodes WHERE {condition} AND number NOT IN (SELECT node FROM places)"
        total += cache.rows(query, *bindings)[0][0]
    return total
