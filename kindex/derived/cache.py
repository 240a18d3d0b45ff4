"""What the caches of code and of commits have in common."""

import contextlib
import os
from collections import Counter
from typing import TYPE_CHECKING

import apsw

from kindex.cache.cache import Cache
from kindex.cache.database import VERSION, cache_file
from kindex.sqlite import connect
from vault.node import Header, Node
from vault.schema import DEFAULT_WEIGHT
from vault.store import Store

if TYPE_CHECKING:
    from kindex.cache.update import Progress

# Raise this whenever the same code or commits would give other rows.
_REVISION = 2


class DerivedCache(Cache):
    version = VERSION * 100 + _REVISION

    def __init__(self, root: str, folder: str, source: str, tables: str = "") -> None:
        super().__init__(Store("derived", root, read_only=True), folder, f".{source}")
        self._tables += tables
        self._folder, self.source = folder, source
        # What the last refresh did, and what it left out and why.
        self.counts: Counter[str] = Counter()
        self.skipped: list[tuple[str, str]] = []
        self.is_dry_run = False

    def start_from(self, other_root: str) -> None:
        """A new worktree's code is nearly that of the main one, and copying is far quicker than parsing."""
        twin = cache_file(self._folder, self.store._replace(root=other_root)) + f".{self.source}"
        if self.file and not os.path.exists(self.file) and os.path.exists(twin):
            with (
                contextlib.suppress(apsw.Error),
                contextlib.closing(connect(twin)) as source,
                self.database.backup("main", source, "main") as backup,
            ):
                backup.step()
            self.close()  # Opening it again checks its version.

    def _refresh(self, progress: Progress) -> None:
        self.release()
        self.rows("BEGIN")
        if self._is_behind() and not self.is_dry_run:
            version = self.database.pragma("data_version")
            self.rows("COMMIT; BEGIN IMMEDIATE")
            if self.database.pragma("data_version") == version or self._is_behind():
                self._catch_up(progress)
            self.rows("COMMIT; BEGIN")

    def _is_behind(self) -> bool:
        """Compare with the source, and note what differs."""
        raise NotImplementedError

    def _catch_up(self, progress: Progress) -> None:
        raise NotImplementedError


def derived_node(
    node_id: str, node_type: str, title: str, body: str, tags: list[str], aliases: list[str], fields: Header
) -> Node:
    return Node(
        node_id, node_type, title, "active", "team", "", "", "", DEFAULT_WEIGHT, aliases, tags, fields, body, [], []
    )
