"""The configured model together with its vectors."""

import os
import time
from typing import TYPE_CHECKING, NamedTuple

from kindex.cache.cache import RECORD_COLUMNS, Record
from kindex.cache.database import database_name
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.vectors.local import LocalEmbedder
from kindex.vectors.store import VectorStore
from kindex.workspace import Workspace
from vault.errors import KinError

if TYPE_CHECKING:
    from kindex.models.embedders import Embedder


class Space(NamedTuple):
    embedder: Embedder
    store: VectorStore

    @property
    def is_on(self) -> bool:
        return os.path.exists(self.store.file or "") and self.store.since() > 0

    def can_read(self, query: str) -> bool:
        return not isinstance(self.embedder, LocalEmbedder) or self.embedder.can_read(query)

    def require_on(self) -> None:
        if not self.is_on:
            raise KinError(
                f"Vectors are not on for {self.embedder.key}.",
                "Run `kin embed`, or `kin embed reindex` with filters for only some nodes.",
            )

    def turn_on(self) -> None:
        os.makedirs(os.path.dirname(self.store.file or ""), mode=0o700, exist_ok=True)
        with self.store.transaction():
            self.store.rows("INSERT INTO about SELECT ? WHERE NOT EXISTS (SELECT 1 FROM about)", time.time())


def space_of(workspace: Workspace) -> Space:
    """Loads no model and opens no file."""
    if workspace.config["embedding.provider"].lower() == "local":
        embedder: Embedder = LocalEmbedder(workspace.config["embedding.model"])
    else:
        from kindex.models.embedders import remote_embedder

        embedder = remote_embedder(workspace)
    file = os.path.join(workspace.vectors_folder, database_name(embedder.key))
    return Space(embedder, workspace.opened(file, lambda: VectorStore(file)))


def texts_of(graph: Graph, selection: Selection) -> dict[bytes, list[Record]]:
    """The nodes by the key of their text: shared ones first, then the most recently changed."""
    found: dict[bytes, list[Record]] = {}
    for cache in graph.caches:
        if selection.covers(cache.store):
            condition, bindings = selection.condition(cache.store)
            query = f"SELECT text_key, {RECORD_COLUMNS} FROM nodes WHERE {condition} ORDER BY modified DESC, path"
            for key, *columns in cache.rows(query, *bindings):
                found.setdefault(key, []).append(Record(cache, *columns))
    return found


def keys_in_reach(graph: Graph) -> list[bytes]:
    """One for each node, retired or not."""
    return [key for cache in graph.caches for (key,) in cache.rows("SELECT text_key FROM nodes")]
