"""The nodes that name a file of the project: by a pattern, as a registered file, or in a link."""

from collections import defaultdict
from collections.abc import Iterator

from kindex.cache.cache import Cache, Record
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from vault.patterns import Globs, is_under


def naming_file(graph: Graph, selection: Selection, path: str) -> Iterator[tuple[Record, str, str]]:
    """Each node with the key that names `path`, and that key's words.

    A folder's path ends in a slash, and the top's is empty.
    """
    for cache, number, key, places in _places(graph, selection):
        if key == "referent":
            continue
        globs = Globs(places)
        fitting = globs.candidates(path) if key == "paths" else [it for it in places if is_under(path, it)]
        is_inside = path[-1:] in ("", "/") and any(place.lstrip("/").startswith(path) for place in places)
        if is_inside or (fitting and (key != "paths" or globs.select(path))):
            yield cache.record(number), key, ", ".join(fitting or places)


def naming_files(graph: Graph, selection: Selection, paths: list[str]) -> dict[Record, str]:
    """Each node that names any of these files, with the first of them. A referent counts as it is written."""
    found = {}
    for cache, number, key, places in _places(graph, selection) if paths else ():
        globs = Globs(places)
        named = (it for it in paths if (globs.select(it) if key == "paths" else any(is_under(it, p) for p in places)))
        if path := next(named, None):
            found[cache.record(number)] = path
    return found


def _places(graph: Graph, selection: Selection) -> Iterator[tuple[Cache, int, str, list[str]]]:
    for cache in (cache for cache in graph.caches if selection.covers(cache.store)):
        condition, bindings = selection.condition(cache.store)
        named: dict[tuple[int, str], list[str]] = defaultdict(list)
        query = f"SELECT node, key, place FROM places CROSS JOIN nodes ON node = number WHERE {condition}"
        for number, key, place in cache.rows(f"{query} ORDER BY node, position", *bindings):
            named[number, key].append(place)
        yield from ((cache, number, key, places) for (number, key), places in named.items())


def count_without_paths(graph: Graph, selection: Selection) -> int:
    total = 0
    for cache in graph.caches:
        condition, bindings = selection.condition(cache.store)
        placed = "SELECT node FROM places WHERE key != 'code'"
        query = f"SELECT count(*) FROM nodes WHERE {condition} AND number NOT IN ({placed})"
        total += cache.rows(query, *bindings)[0][0]
    return total
