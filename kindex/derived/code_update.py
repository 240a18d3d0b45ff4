"""Reading the files that changed, and tracing again those whose names may now mean something else."""

import json
import zlib
from array import array
from collections import defaultdict

from kindex.cache import rows
from kindex.cache.keys import last_word
from kindex.cache.parallel import map_in_order
from kindex.cache.update import Progress
from kindex.code.outline import Import, Outline, Symbol, Use
from kindex.code.tracing import Tracer, offers
from kindex.derived.code_cache import CodeCache
from kindex.derived.code_nodes import SourceFile, code_id, read_file

# The type, reason and weight of each relation's edge.
EDGES = {
    "imports": ("depends_on", "imports", 0.7),
    "inherits": ("implements", "inherits", 0.8),
    "contains": ("context_of", "defined in", 0.6),
    "calls": ("relates_to", "calls", 0.5),
}
_FILES_IN_A_BATCH = 8


def update(cache: CodeCache, progress: Progress) -> None:
    digests = dict(cache.rows("SELECT path, digest FROM sources"))
    vanished = [digests[path] for path in cache.gone]
    outlines: dict[str, Outline] = {}
    changed_keys: set[str] = set()
    for path in cache.gone:
        changed_keys |= _replace_offers(cache, path, None)
        _delete_nodes(cache, path)
        for table in ("sources", "outlines", "consulted"):
            cache.rows(f"DELETE FROM {table} WHERE path = ?", path)

    root, unity = cache.store.root, cache.wanted.unity
    pending = [SourceFile(root, path, about[0], unity, digests.get(path)) for path, about in cache.changed.items()]
    readings = map_in_order(read_file, pending, _FILES_IN_A_BATCH)
    for (digest, outline, nodes, remark), file in zip(readings, progress(pending, "Reading code"), strict=True):
        path, (language, stamp, modified) = file.path, cache.changed[file.path]
        if digest is None:  # Unreadable is not deleted.
            cache.skipped.append((path, remark))
        elif outline is None:
            cache.rows("UPDATE sources SET stamp = ? WHERE path = ?", stamp, path)
            cache.counts["unchanged"] += 1
        else:
            is_renamed = path not in digests and digest in vanished
            cache.counts["renamed" if is_renamed else "updated" if path in digests else "added"] += 1
            if is_renamed:
                vanished.remove(digest)
            changed_keys |= _replace_offers(cache, path, outline)
            _delete_nodes(cache, path)
            for node in nodes:
                rows.insert(cache.database, node, (modified, path, None, None, False))
            cache.rows("REPLACE INTO sources VALUES(?, ?, ?, ?, ?)", path, stamp, digest, language, remark)
            cache.rows("REPLACE INTO outlines VALUES(?, ?)", path, json.dumps(outline))
            outlines[path] = outline
    cache.counts["removed"] += len(vanished)

    signs = set(map(_sign, changed_keys))
    for path, keys in cache.rows("SELECT path, keys FROM consulted") if signs else ():
        if path not in outlines and not signs.isdisjoint(array("I", keys)):
            outlines[path] = stored_outline(cache, path) or Outline()
    _trace(cache, outlines, progress)


def stored_outline(cache: CodeCache, path: str) -> Outline | None:
    for (text,) in cache.rows("SELECT outline FROM outlines WHERE path = ?", path):
        read_by, about, symbols, imports, uses, *rest = json.loads(text)
        parts = tuple(map(Symbol._make, symbols)), tuple(map(Import._make, imports)), tuple(map(Use._make, uses))
        return Outline(read_by, about, *parts, *rest)
    return None


def _sign(key: str) -> int:
    """Two keys with one sign only cost a needless tracing."""
    return zlib.crc32(key.encode())


def _delete_nodes(cache: CodeCache, path: str) -> None:
    for (number,) in cache.rows("SELECT number FROM nodes WHERE folder = ?", path):
        rows.delete(cache.database, number)


def _replace_offers(cache: CodeCache, path: str, outline: Outline | None) -> set[str]:
    """Returns the keys that now give something else."""
    old, new = (offers(path, it) if it else set() for it in (stored_outline(cache, path), outline))
    cache.database.executemany(
        "DELETE FROM offers WHERE (key, value, path) = (?, ?, ?)", [(*it, path) for it in old - new]
    )
    cache.database.executemany("INSERT INTO offers VALUES(?, ?, ?)", [(*it, path) for it in new - old])
    return {key for key, _ in old ^ new}


def _trace(cache: CodeCache, outlines: dict[str, Outline], progress: Progress) -> None:
    answers: dict[str, list[str]] = {}
    asked: set[str] = set()

    def look(key: str) -> list[str]:
        asked.add(key)
        if key not in answers:
            answers[key] = [it for (it,) in cache.rows("SELECT value FROM offers WHERE key = ? ORDER BY value", key)]
        return answers[key]

    for path in progress(list(outlines), "Tracing names"):
        asked.clear()
        by_source = defaultdict(list)
        for source, kind, target in sorted(Tracer(look, path).relations(outlines[path])):
            (edge_type, why, weight), target_id = EDGES[kind], code_id(*target)
            by_source[source].append((edge_type, target_id, why, weight, False, True, 0, last_word(target_id)))
        numbers = cache.rows("SELECT path, number FROM nodes WHERE folder = ?", path)
        cache.rows("DELETE FROM edges WHERE node IN (SELECT number FROM nodes WHERE folder = ?)", path)
        edges = [
            (number, at, *it) for place, number in numbers for at, it in enumerate(by_source[place[len(path) + 2 :]])
        ]
        cache.database.executemany(f"INSERT INTO edges VALUES(?{', ?' * 9})", edges)
        cache.rows("REPLACE INTO consulted VALUES(?, ?)", path, array("I", map(_sign, asked)).tobytes())
