"""Writing a collection's changes, many at a time."""

import os
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from kindex.ingest import revising
from kindex.ingest.held import record_of
from kindex.ingest.run import Run
from kindex.writing.changeset import Changeset
from vault import names
from vault.errors import KinError
from vault.store import Store

# Other writers get their turn between batches, and an interrupted run keeps the finished ones.
_MOST_ITEMS, _MOST_CHARACTERS = 1000, 16 * 2**20


class _Pending(NamedTuple):
    key: str
    outcome: str
    change: Callable[[Changeset], None]


class Batch:
    def __init__(self, run: Run, store: Store) -> None:
        self._run, self._workspace, self._store = run, run.workspace, store
        self._pending: list[_Pending] = []
        self._size = 0

    @property
    def is_full(self) -> bool:
        return len(self._pending) >= _MOST_ITEMS or self._size >= _MOST_CHARACTERS

    def write(
        self, key: str, outcome: str, node_id: str, text: str, *, path: str, moves: bool, emptied: Sequence[str]
    ) -> None:
        """`path` is below the folder for new nodes. A node that exists goes there only if it `moves`."""

        def change(changes: Changeset) -> None:
            if not (record := record_of(self._workspace, node_id)):
                changes.create(self._store, self._store.new_nodes_folder + path, text)
                return
            editor, is_home = changes.open(record), record.store == self._store
            revising.revise(editor, text, emptied, is_home=is_home, force=self._run.request.force)
            wanted = record.store.new_nodes_folder + path
            # To macOS and Windows, a name in another case is taken by the file itself.
            if moves and names.fold(record.path) != names.fold(wanted):
                changes.move(record, record.store, wanted)

        self._size += len(text)
        self._add(_Pending(key, outcome, change))

    def retire(self, key: str, node_id: str, harmless: Container[str]) -> None:
        def change(changes: Changeset) -> None:
            if record := record_of(self._workspace, node_id):
                revising.retire(changes, record, harmless)

        self._add(_Pending(key, "removed", change))

    def _add(self, item: _Pending) -> None:
        self._run.counts[item.outcome] += 1
        self._pending.append(item)

    def commit(self) -> None:
        is_dry_run, pending = self._run.request.dry_run, self._pending
        with self._workspace.locked():
            try:
                self._apply(pending, only_check=is_dry_run)
            except KinError:
                # One item with a secret, say, must not keep the others out.
                pending = [item for item in pending if self._is_accepted(item)]
                self._apply(pending, only_check=is_dry_run)
            if not is_dry_run and any(item.outcome in ("removed", "renamed") for item in pending):
                self._remove_empty_folders()
        if pending and self._store.root not in self._run.folders:
            self._run.folders.append(self._store.root)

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

    def _remove_empty_folders(self) -> None:
        top = self._store.file(self._store.new_nodes_folder + self._run.source)
        for folder, _, files in os.walk(top, topdown=False) if os.path.realpath(top) == top else ():
            if not files and not os.listdir(folder):
                os.rmdir(folder)
