"""Keeping a set of node files in step with the items of one source."""

import os
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from functools import cached_property, partial
from types import TracebackType
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID, filter_value
from kindex.graph.selection import Selection
from kindex.ingest import revising
from kindex.ingest.document import Document, Mark, body_digest, rendered
from kindex.ingest.run import Run
from kindex.state import ingest as ledger
from kindex.writing import new_node
from kindex.writing.changeset import Changeset
from vault import names
from vault.errors import KinError
from vault.node import Header

# Other writers get their turn between batches, and an interrupted run keeps the finished ones.
_BATCH_ITEMS, _BATCH_CHARACTERS = 1000, 16 * 2**20
# How much of two texts with one title is compared, and how alike in percent they must be to be one item's.
_COMPARED_CHARACTERS, _LIKENESS = 5000, 60


class _Held(NamedTuple):
    record: Record
    mark: Mark


class _Pending(NamedTuple):
    key: str
    outcome: str
    change: Callable[[Changeset], None]


class Collection:
    """Use it in a `with`. `name` tells it from the source's other collections, and is written into each node."""

    def __init__(
        self, run: Run, name: str, *, may_be_shared: bool = False, is_local: bool = False, audience: str = ""
    ) -> None:
        """Its nodes are private, unless the user says otherwise or it `may_be_shared` and the repository opted in.

        One that `is_local` is private whatever anyone says, and stays out of a vault that may be synced. An adapter
        that sorts its items into several collections gives each its `audience`.
        """
        self._run, self._workspace = run, run.workspace
        self.name = f"{run.source} {name}".strip()
        if is_local and run.request.audience not in ("", "private"):
            raise KinError(f"What comes from {run.source} is always private.", "Leave out --audience.")
        asked = audience or run.request.audience or (None if may_be_shared else "private")
        self._audience = new_node.choose_audience(run.workspace, asked)
        self.store = run.workspace.local_store if is_local else run.workspace.home_for(self._audience)
        self._ledger = ledger.Ledger(run.workspace.state, self.store.root, self.name)
        self._held = self._nodes()
        self._ids = {held.record.id for held in self._held.values()}
        # Two repositories may both have a `README.md`, and one may inherit from the other.
        self._id_kind = f"{self.name} {run.workspace.config['name']}" if self.store.shared else self.name
        self._stamps = self._ledger.stamps()
        self._removed = ledger.removed_by_hand(run.workspace.state)
        # For the adapter's own use, such as the time of its last look. It is saved only after a whole run.
        # It is void once nodes have gone by other means, as with `git clean`, so that they come back.
        count, _, cursor = self._ledger.cursor().partition(" ")
        is_whole = count.isdigit() and int(count) <= len(self._held)
        self.cursor = cursor if self._held and is_whole and not run.request.force else ""
        self._pending: list[_Pending] = []
        self._new_stamps: dict[str, tuple[str, str]] = {}
        self._size = 0

    def _nodes(self) -> dict[str, _Held]:
        marked = "number IN (SELECT node FROM fields WHERE key = 'state' AND value = ?)"
        records = self._workspace.graph.select(Selection(retired=True).where(marked, filter_value(self.name)))
        # A node that was taken out of another repository is still that one's.
        project = self._workspace.project.key
        own = (it for it in records if it.store.shared or not self.store.shared or it.project == project)
        marks = ((it, Mark.of(it.header()[3])) for it in own if not it.store.read_only)
        return {mark.item: _Held(it, mark) for it, mark in marks if mark.ingested == self.name}

    def __enter__(self) -> Collection:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        """What was read before a source failed is sound, and is kept."""
        if error is None or isinstance(error, KinError):
            self.flush()
        if error is None and self._run.folders:
            self._remove_empty_folders()
            # Indexing the last batch would else be left to the next command, which may be a hook with a deadline.
            _ = self._workspace.graph
        if error is None and not self._run.request.dry_run and not self._run.is_at_limit:
            self._ledger.save_cursor(self.cursor and f"{len(self._nodes())} {self.cursor}")

    @property
    def keys(self) -> set[str]:
        """Of the items that have a node."""
        return set(self._held)

    def header_of(self, key: str) -> Header:
        """Of the item's node. Empty if it has none."""
        record = self._record(self.id_of(key)) if key in self._held else None
        return record.header()[3] if record else {}

    def is_current(self, key: str, stamp: str) -> bool:
        """Whether the item need not be read. A stamp is cheap to get and changes with the item, as a time does."""
        held = self._held.get(key)
        if not held or self._run.request.force or self._stamps.get(key) != (stamp, held.mark.digest):
            return False
        self._run.counts["unchanged"] += 1
        return True

    def id_of(self, key: str) -> str:
        if key in self._held:
            return self._held[key].record.id
        # An item that once had this key keeps its id under another.
        while (node_id := names.derived_id(self._id_kind, key)) in self._ids:
            key += "\n"
        return node_id

    def link_to(self, key: str, title: str) -> str:
        """What to write between `[[` and `]]` for an item, whether or not it has been put yet."""
        node_id = self.id_of(key)
        name = names.stem(self._held[key].record.path) if key in self._held else ""
        return name if name.endswith(node_id) else names.stem(names.file_name(title, node_id))

    def renamed_from(self, gone: Container[str], body: str, title: str = "") -> str:
        """Which of the items that are gone had this body, or else this title and most of it, if just one did."""

        def left(sign: str) -> list[str]:
            return [key for key in self._by_sign.get(sign, []) if key in gone and key in self._held]

        same = left(body_digest(body))
        if len(same) != 1 and (namesakes := left(f"title {title}")):
            same = [key for key in namesakes if key in same] or [key for key in namesakes if self._is_like(key, body)]
        return same[0] if len(same) == 1 else ""

    @cached_property
    def _by_sign(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for key, (record, mark) in self._held.items():
            for sign in (mark.digest.partition("x")[2], f"title {record.title}") if mark.digest else ():
                keys[sign].append(key)
        return keys

    def _is_like(self, key: str, body: str) -> bool:
        from rapidfuzz.fuzz import ratio

        record = self._record(self.id_of(key))
        old = record.excerpt(0, _COMPARED_CHARACTERS) if record else ""
        return ratio(old.split(), body[:_COMPARED_CHARACTERS].split()) >= _LIKENESS

    def rename(self, old_key: str, new_key: str) -> None:
        """The node keeps its id and its links. `put` the item afterwards."""
        self._held[new_key] = self._held.pop(old_key)

    def put(self, document: Document, stamp: str = "") -> None:
        key, node_id = document.key, self.id_of(document.key)
        held = self._held.get(key)
        if not held and node_id in self._removed and not self._run.request.force:
            self._run.skip(key, "You removed its node. --force brings it back.")
            return
        text, mark = rendered(document, self.name, self._own_fields(node_id))
        self._new_stamps[key] = stamp, mark.digest
        if held and held.mark == mark and not self._run.request.force:
            self._run.counts["unchanged"] += 1
            return
        outcome = "added" if not held else "updated" if held.mark.item == key else "renamed"
        name = document.path or names.file_name(document.title, node_id)
        path = f"{self._run.source}/{name}"
        moves = outcome == "renamed" and bool(document.path)
        self._queue(key, outcome, partial(self._write, node_id=node_id, path=path, text=text, moves=moves), len(text))

    def _own_fields(self, node_id: str) -> Header:
        audience = "" if self._audience == self.store.default_audience else self._audience
        own: Header = {"id": node_id, "audience": audience}
        return own | {"project": ""} if self.store.shared else own

    def remove(self, keys: Iterable[str]) -> None:
        """Of items that the source no longer has. A node that anyone changed or linked to is archived instead."""
        # One that was archived so has no digest.
        going = {key: held.record.id for key in sorted(keys) if (held := self._held.get(key)) and held.mark.digest}
        if going:
            self.flush()  # So that links which this run takes out no longer count.
        # Among private nodes, a link from the same source dangles just as it does there. A shared one would fail lint.
        harmless = set(going.values()) if self.store.shared else self._ids
        for key, node_id in going.items():
            self._queue(key, "removed", partial(self._retire, node_id=node_id, harmless=harmless))

    def _queue(self, key: str, outcome: str, change: Callable[[Changeset], None], size: int = 0) -> None:
        self._run.counts[outcome] += 1
        self._pending.append(_Pending(key, outcome, change))
        self._size += size
        if len(self._pending) >= _BATCH_ITEMS or self._size >= _BATCH_CHARACTERS:
            self.flush()

    def _record(self, node_id: str) -> Record | None:
        return next(iter(self._workspace.graph.called(names.fold(node_id), BY_ID)), None)

    def _write(self, changes: Changeset, node_id: str, path: str, text: str, moves: bool) -> None:
        if not (record := self._record(node_id)):
            changes.create(self.store, self.store.new_nodes_folder + path, text)
            return
        revising.revise(changes.open(record), text, is_home=record.store == self.store, force=self._run.request.force)
        if moves and record.path != record.store.new_nodes_folder + path:
            changes.move(record, record.store, record.store.new_nodes_folder + path)

    def _retire(self, changes: Changeset, node_id: str, harmless: Container[str]) -> None:
        if record := self._record(node_id):
            revising.retire(changes, record, harmless)

    def flush(self) -> None:
        pending, stamps = self._pending, self._new_stamps
        self._pending, self._new_stamps, self._size = [], {}, 0
        if pending:
            with self._workspace.locked():
                try:
                    self._apply(pending, only_check=self._run.request.dry_run)
                except KinError:
                    # One item with a secret, say, must not keep the others out.
                    sound = [item for item in pending if self._is_accepted(item)]
                    self._apply(sound, only_check=self._run.request.dry_run)
            if self.store.root not in self._run.folders:
                self._run.folders.append(self.store.root)
        if not self._run.request.dry_run:
            # A refused item's stamp is harmless, as its node does not have that digest.
            self._ledger.save_stamps(stamps)

    def _remove_empty_folders(self) -> None:
        if self._run.request.dry_run or not (self._run.counts["removed"] or self._run.counts["renamed"]):
            return
        top = self.store.file(self.store.new_nodes_folder + self._run.source)
        with self._workspace.locked():
            for folder, _, files in os.walk(top, topdown=False) if os.path.realpath(top) == top else ():
                if not files and not os.listdir(folder):
                    os.rmdir(folder)

    def _apply(self, pending: list[_Pending], only_check: bool) -> None:
        changes = Changeset(self._workspace, "ingest")
        for item in pending:
            item.change(changes)
        changes.check() if only_check else changes.commit()

    def _is_accepted(self, item: _Pending) -> bool:
        try:
            self._apply([item], only_check=True)
        except KinError as error:
            self._run.counts[item.outcome] -= 1
            self._run.skip(item.key, str(error))
            return False
        return True
