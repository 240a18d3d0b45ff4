"""Keeping a set of node files in step with the items of one source."""

from collections.abc import Container, Iterable
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING

from kindex.ingest.document import Document, rendered
from kindex.ingest.held import Renames, held_by, record_of
from kindex.ingest.node_paths import node_path
from kindex.ingest.run import Run
from kindex.state import ingest as ledger
from vault import names
from vault.errors import KinError
from vault.node import Header

if TYPE_CHECKING:
    from kindex.ingest.batches import Batch


class Collection:
    """Use it in a `with`. `name` tells it from the source's other collections, and is written into each node.

    The code that writes is loaded only when needed, as that takes longer than a repeat which finds no change.
    """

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
        self._audience = audience or run.request.audience or ("" if may_be_shared else "private")
        if self._audience != "private":
            from kindex.writing.new_node import choose_audience

            self._audience = choose_audience(run.workspace, self._audience or None)
        self.store = run.workspace.local_store if is_local else run.workspace.home_for(self._audience)
        self._ledger = ledger.Ledger(run.workspace.state, self.store.root, self.name)
        self._held = held_by(run.workspace, self.name, self.store)
        self._ids = {held.record.id for held in self._held.values()}
        self._new_ids: dict[str, str] = {}
        # Two repositories may both have a `README.md`, and one may inherit from the other.
        self._id_kind = f"{self.name} {run.workspace.config['name']}" if self.store.shared else self.name
        self._stamps = self._ledger.stamps()
        self._new_stamps: dict[str, tuple[str, str]] = {}
        self._batch: Batch | None = None
        # For the adapter's own use, such as the time of its last look. It is saved only after a whole run.
        # It is void once nodes have gone by other means, as with `git clean`, so that they come back.
        count, _, cursor = self._ledger.cursor().partition(" ")
        is_whole = count.isdigit() and int(count) <= len(self._held)
        self.cursor = cursor if self._held and is_whole and not run.request.force else ""

    def __enter__(self) -> Collection:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        """What was read before a source failed is sound, and is kept."""
        if error is None or isinstance(error, KinError):
            self.flush()
        if error is None and self._run.folders:
            # Indexing the last batch would else be left to the next command, which may be a hook with a deadline.
            _ = self._workspace.graph
        if error is None and not self._run.request.dry_run and not self._run.is_at_limit:
            cursor = self.cursor and f"{len(held_by(self._workspace, self.name, self.store))} {self.cursor}"
            self._ledger.save_cursor(cursor)

    @property
    def keys(self) -> set[str]:
        """Of the items that have a node."""
        return set(self._held)

    def header_of(self, key: str) -> Header:
        """Of the item's node. Empty if it has none."""
        record = record_of(self._workspace, self.id_of(key)) if key in self._held else None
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
        if key not in self._new_ids:
            # An item that once had this key keeps its id under another, and two keys may differ only in Unicode form.
            seed = key
            while (node_id := names.derived_id(self._id_kind, seed)) in self._ids:
                seed += "\n"
            self._new_ids[key] = node_id
            self._ids.add(node_id)
        return self._new_ids[key]

    def link_to(self, key: str, title: str) -> str:
        """What to write between `[[` and `]]` for an item, whether or not it has been put yet."""
        node_id = self.id_of(key)
        name = names.stem(self._held[key].record.path) if key in self._held else ""
        return name if name.endswith(node_id) else names.stem(names.file_name(title, node_id))

    def renamed_from(self, gone: Container[str], body: str, title: str = "") -> str:
        """Which of the items that are gone had this body, or else this title and most of it, if just one did."""
        return self._renames.old_key(gone, body, title)

    @cached_property
    def _renames(self) -> Renames:
        return Renames(self._workspace, self._held)

    def rename(self, old_key: str, new_key: str) -> None:
        """The node keeps its id and its links. `put` the item afterwards."""
        self._held[new_key] = self._held.pop(old_key)

    def put(self, document: Document, stamp: str = "") -> None:
        key, node_id = document.key, self.id_of(document.key)
        held = self._held.get(key)
        if not held and not self._run.request.force and node_id in self._removed:
            self._run.skip(key, "You removed its node. --force brings it back.")
            return
        text, mark = rendered(document, self.name, self._own_fields(node_id))
        self._new_stamps[key] = stamp, mark.digest
        if held and held.mark == mark and not self._run.request.force:
            self._run.counts["unchanged"] += 1
            return
        outcome = "added" if not held else "updated" if held.mark.item == key else "renamed"
        moves = outcome == "renamed" and bool(document.path)
        path = held.path if held and not moves else self._path_for(document, node_id)
        emptied = [name for name, value in document.fields.items() if not value]
        self._batch_with_room().write(key, outcome, node_id, text, path=path, moves=moves, emptied=emptied)

    @cached_property
    def _removed(self) -> set[str]:
        return ledger.removed_by_hand(self._workspace.state)

    def _own_fields(self, node_id: str) -> Header:
        audience = "" if self._audience == self.store.default_audience else self._audience
        own: Header = {"id": node_id, "audience": audience}
        return own | {"project": ""} if self.store.shared else own

    def _path_for(self, document: Document, node_id: str) -> str:
        if not document.path:
            return f"{self._run.source}/{names.file_name(document.title, node_id)}"
        path = f"{self._run.source}/{node_path(document.path, is_shared=self.store.shared)}"
        if self._owners.setdefault(names.fold(path), node_id) == node_id:
            return path
        return f"{names.without_extension(path)}-{node_id}.md"

    @cached_property
    def _owners(self) -> dict[str, str]:
        """The id that has each path, as macOS and Windows compare them."""
        return {names.fold(held.path): held.record.id for held in self._held.values()}

    def remove(self, keys: Iterable[str]) -> None:
        """Of items that the source no longer has. A node that anyone changed or linked to is archived instead."""
        # One that was archived so has no digest.
        going = {key: held.record.id for key in sorted(keys) if (held := self._held.get(key)) and held.mark.digest}
        if going:
            self.flush()  # So that links which this run takes out no longer count.
        # Among private nodes, a link from the same source dangles just as it does there. A shared one would fail lint.
        harmless = set(going.values()) if self.store.shared else self._ids
        for key, node_id in going.items():
            self._batch_with_room().retire(key, node_id, harmless)

    def _batch_with_room(self) -> Batch:
        from kindex.ingest.batches import Batch

        if self._batch and self._batch.is_full:
            self.flush()
        self._batch = self._batch or Batch(self._run, self.store)
        return self._batch

    def flush(self) -> None:
        batch, stamps = self._batch, self._new_stamps
        self._batch, self._new_stamps = None, {}
        if batch:
            batch.commit()
        if stamps and not self._run.request.dry_run:
            # A stamp is harmless while its node does not have that digest, as when the item was refused.
            self._ledger.save_stamps(stamps)
