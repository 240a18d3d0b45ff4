"""`.kin/index.json`: the shared nodes in one file, for programs that cannot run kin."""

import os
from typing import Any

from kindex.cache.cache import Cache, Record
from merge_driver.snapshots import INDEX, index_text
from vault import files, git_index
from vault.store import Store

_VERSION = 2


def snapshot_file(store: Store) -> str:
    return os.path.join(os.path.dirname(store.root), INDEX)


def snapshot_text(cache: Cache, name: str, *, only_tracked: bool = False) -> str:
    """The same in every clone that has the same files. For a merge's commit, `only_tracked` leaves out drafts."""
    store, repository = cache.store, cache.store.repository()
    left_out = git_index.untracked(repository, store.prefix, only_ignored=not only_tracked) if repository else set()
    records = cache.records("WHERE audience != 'private' ORDER BY path")
    nodes = [_entry(record) for record in records if store.prefix + record.path not in left_out]
    return index_text({"nodes": nodes, "repo": name or None, "version": _VERSION})


def holds(file: str, text: str) -> bool:
    return (files.read_bytes(file, limit=None) or b"").replace(b"\r\n", b"\n") == text.encode()


def _entry(record: Record) -> dict[str, Any]:
    _, _, tags, fields = record.header()
    return {
        "id": record.id,
        "type": record.type,
        "title": record.title,
        "status": record.status,
        "path": record.path,
        "domains": sorted(tags),
        "standing": str(fields.get("standing", "unruled")).lower(),
        "weight": record.weight,
        **{key: fields[key] for key in ("referent", "asserted_at") if fields.get(key)},
    }
