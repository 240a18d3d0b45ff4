"""Keeping a set of node files in step with the items of one source."""

from collections.abc import Callable, Iterable
from functools import partial
from types import TracebackType
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID, filter_value
from kindex.graph import links
from kindex.graph.selection import Selection
from kindex.ingest.document import Document, Mark, body_digest, rendered
from kindex.ingest.run import Run
from kindex.state import ingest as ledger
from kindex.writing import new_node
from kindex.writing.changeset import Changeset
from vault import names
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.node import Header
from vault.reader import parse_node
from vault.schema import SET_KEYS

# Other writers get their turn between batches, and an interrupted run keeps the finished ones.
_BATCH_ITEMS, _BATCH_CHARACTERS = 1000, 16 * 2**20


class _Held(NamedTuple):
    id: str
    mark: Mark


class _Pending(NamedTuple):
    key: str
    outcome: str
    change: Callable[[Changeset], None]


class Collection:
    """Use it in a `with`. `name` tells it from the source's other collections, and is written into each node."""

    def __init__(self, run: Run, name: str, *, may_be_shared: bool = False, is_local: bool = False) -> None:
        """Its nodes are private, unless the user says otherwise or it `may_be_shared` and the repository opted in.

        One that `is_local` is private whatever anyone says, and stays out of a vault that may be synced.
        """
        self._run, self._workspace = run, run.workspace
        self.name = f"{run.source} {name}".strip()
        if is_local and run.request.audience not in ("", "private"):
            raise KinError(f"What comes from {run.source} is always private.", "Leave out --audience.")
        asked = run.request.audience or (None if may_be_shared else "private")
        self._audience = new_node.choose_audience(run.workspace, asked)
        self.store = run.workspace.local_store if is_local else run.workspace.home_for(self._audience)
        self._ledger = ledger.Ledger(run.workspace.state, self.store.root, self.name)
        self._held = self._nodes()
        self._stamps = self._ledger.stamps()
        self._removed = ledger.removed_by_hand(run.workspace.state)
        # For the adapter's own use, such as the time of its last look. It is saved only after a whole run.
        self.cursor = self._ledger.cursor() if self._held and not run.request.force else ""
        self._pending: list[_Pending] = []
        self._new_stamps: dict[str, tuple[str, str]] = {}
        self._size = 0

    def _nodes(self) -> dict[str, _Held]:
        marked = "number IN (SELECT node FROM fields WHERE key = 'state' AND value = ?)"
        records = self._workspace.graph.select(Selection(retired=True).where(marked, filter_value(self.name)))
        marks = ((it, Mark.of(it.header()[3])) for it in records if not it.store.read_only)
        return {mark.item: _Held(it.id, mark) for it, mark in marks if mark.ingested == self.name}

    def __enter__(self) -> "Collection":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, _: TracebackType | None) -> None:
        """What was read before a source failed is sound, and is kept."""
        if error is None or isinstance(error, KinError):
            self.flush()
        if error is None and not self._run.request.dry_run and not self._run.is_at_limit:
            self._ledger.save_cursor(self.cursor)

    @property
    def keys(self) -> set[str]:
        """Of the items that have a node."""
        return set(self._held)

    def is_current(self, key: str, stamp: str) -> bool:
        """Whether the item need not be read. A stamp is cheap to get and changes with the item, as a time does."""
        held = self._held.get(key)
        if not held or self._run.request.force or self._stamps.get(key) != (stamp, held.mark.digest):
            return False
        self._run.counts["unchanged"] += 1
        return True

    def id_of(self, key: str) -> str:
        return self._held[key].id if key in self._held else names.derived_id(self.name, key)

    def link_to(self, key: str, title: str) -> str:
        """What to write between `[[` and `]]` for an item, whether or not it has been put yet."""
        return names.stem(names.file_name(title, self.id_of(key)))

    def renamed_from(self, gone: Iterable[str], body: str) -> str:
        """Which of the items that are gone had this body, if just one did."""
        digest = body_digest(body)
        found = [key for key in gone if key in self._held and self._held[key].mark.digest.endswith(digest)]
        return found[0] if len(found) == 1 else ""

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
        path = self.store.new_nodes_folder + f"{self._run.source}/{names.file_name(document.title, node_id)}"
        self._queue(key, outcome, lambda changes: self._write(changes, node_id, path, text), len(text))

    def _own_fields(self, node_id: str) -> Header:
        audience = "" if self._audience == self.store.default_audience else self._audience
        own: Header = {"id": node_id, "audience": audience}
        return own | {"project": ""} if self.store.shared else own

    def remove(self, keys: Iterable[str]) -> None:
        """Of items that the source no longer has. A node that anyone changed or linked to is archived instead."""
        for key in keys:
            # One that was archived so has no digest.
            if (held := self._held.get(key)) and held.mark.digest:
                self._queue(key, "removed", partial(self._retire, node_id=held.id))

    def _queue(self, key: str, outcome: str, change: Callable[[Changeset], None], size: int = 0) -> None:
        self._run.counts[outcome] += 1
        self._pending.append(_Pending(key, outcome, change))
        self._size += size
        if len(self._pending) >= _BATCH_ITEMS or self._size >= _BATCH_CHARACTERS:
            self.flush()

    def _record(self, node_id: str) -> Record | None:
        return next(iter(self._workspace.graph.called(names.fold(node_id), BY_ID)), None)

    def _write(self, changes: Changeset, node_id: str, path: str, text: str) -> None:
        if not (record := self._record(node_id)):
            changes.create(self.store, path, text)
            return
        editor = changes.open(record)
        mark = Mark.of(editor.node.fields)
        if mark.fits_file(editor.text) and record.store == self.store:
            editor.replace_text(text)
        elif mark.fits_body(editor.node.body) or not mark.digest or self._run.request.force:
            _bring_up_to_date(editor, text)
        else:
            raise KinError("Its node's text was edited since.", "--force replaces that text.")

    def _retire(self, changes: Changeset, node_id: str) -> None:
        if not (record := self._record(node_id)):
            return
        editor = changes.open(record)
        mark = Mark.of(editor.node.fields)
        holders = (link.holder for link in links.naming(self._workspace.graph, record))
        if mark.fits_file(editor.text) and all(Mark.of(it.header()[3]).ingested == self.name for it in holders):
            changes.delete(record)
        else:
            editor.set("status", "archived")
            editor.set("state", {"ingested": mark.ingested, "item": mark.item})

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


def _bring_up_to_date(editor: NodeEditor, text: str) -> None:
    """The tags, links and keys that people added stay."""
    fresh, old = parse_node(text, editor.store, editor.path), editor.node
    if not Mark.of(old.fields).digest:
        editor.set("status", "")  # It was archived when its item went, and the item is back.
    for key, value in fresh.fields.items():
        if key in SET_KEYS and isinstance(value, list):
            editor.add_members(key, [member for member in value if member not in old.fields.get(key, [])])
        elif key not in ("audience", "project"):
            editor.set(key, value)
    editor.set_body(fresh.body)
