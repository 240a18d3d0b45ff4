"""The nodes that a collection has already, and which of them a new item was before it was renamed."""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from kindex.cache.cache import RECORD_COLUMNS, Record
from kindex.cache.keys import BY_ID, filter_value
from kindex.ingest.document import Mark, body_digest
from kindex.workspace import Workspace
from vault import names
from vault.store import Store

# How much of two texts with one title is compared, and how alike in percent they must be to be one item's.
_COMPARED_CHARACTERS, _LIKENESS = 5000, 60
_MARK_COLUMNS = ", ".join(f"coalesce(header ->> '$[3].state.{key}', '')" for key in Mark._fields)
_MARKED = f"""SELECT {RECORD_COLUMNS}, {_MARK_COLUMNS} FROM nodes CROSS JOIN details ON node = number
    WHERE number IN (SELECT node FROM fields WHERE key = 'state' AND value = ?)"""


class Held(NamedTuple):
    record: Record
    mark: Mark

    @property
    def path(self) -> str:
        return self.record.path.removeprefix(self.record.store.new_nodes_folder)


def held_by(workspace: Workspace, collection: str, home: Store) -> dict[str, Held]:
    """By the item's key. Of a file and a later copy of it, the first counts."""
    cut, project = len(Record._fields) - 1, workspace.project.key
    found = [
        Held(Record(cache, *row[:cut]), Mark(*row[cut:]))
        for cache in workspace.graph.caches
        if not cache.store.read_only
        for row in cache.rows(_MARKED, filter_value(collection))
    ]
    found.sort(key=lambda it: (-it.record.modified, it.record.path))
    # A node that was taken out of another repository is still that one's.
    own = (it for it in found if not home.shared or it.record.store.shared or it.record.project == project)
    return {it.mark.item: it for it in own if it.mark.ingested == collection}


def record_of(workspace: Workspace, node_id: str) -> Record | None:
    """As it is now. A held record's number is void once a batch has been written."""
    return next(iter(workspace.graph.called(names.fold(node_id), BY_ID)), None)


class Renames:
    def __init__(self, workspace: Workspace, held: dict[str, Held]) -> None:
        self._workspace, self._held = workspace, held
        self._by_body: dict[str, list[str]] = defaultdict(list)
        self._by_title: dict[str, list[str]] = defaultdict(list)
        for key, (record, mark) in held.items():
            if mark.digest:
                self._by_body[mark.digest.partition("x")[2]].append(key)
                self._by_title[record.title].append(key)

    def old_key(self, gone: Container[str], body: str, title: str) -> str:
        def is_left(key: str) -> bool:
            return key in gone and key in self._held

        same = [*filter(is_left, self._by_body.get(body_digest(body), []))]
        if len(same) != 1 and (namesakes := [*filter(is_left, self._by_title.get(title, []))]):
            same = [key for key in namesakes if key in same] or [key for key in namesakes if self._is_like(key, body)]
        return same[0] if len(same) == 1 else ""

    def _is_like(self, key: str, body: str) -> bool:
        from rapidfuzz.fuzz import ratio

        record = record_of(self._workspace, self._held[key].record.id)
        old = record.excerpt(0, _COMPARED_CHARACTERS) if record else ""
        return ratio(old.split(), body[:_COMPARED_CHARACTERS].split()) >= _LIKENESS
