"""Writing a collection's changes, many at a time."""

import os
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from kindex.ingest import revising
from kindex.ingest.held import record_of
from kindex.ingest.run import Run
from kindex.writing.changeset import Changeset
from vault import names
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.store import Store

# Other writers get their turn between batches, and an interrupted run keeps the finished ones.
_MOST_ITEMS, _MOST_CHARACTERS = 1000, 16 * 2**20


class _Pending(NamedTuple):
    key: str
    outcome: str
    # Gives the file, if it makes a new one.
    change: Callable[[Changeset], NodeEditor | None]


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

        def change(changes: Changeset) -> NodeEditor | None:
            if not (record := record_of(self._workspace, node_id)):
                return changes.create(self._store, self._store.new_nodes_folder + path, text)
            editor, is_home = changes.open(record), record.store == self._store
            revising.revise(editor, text, emptied, is_home=is_home, force=self._run.request.force)
            wanted = record.store.new_nodes_folder + path
            # To macOS and Windows, a name in another case is taken by the file itself.
            if moves and names.fold(record.path) != names.fold(wanted):
                changes.move(record, record.store, wanted)
            return None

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
        with self._workspace.locked():
            pending, first, created = self._pending, Changeset(self._workspace, "ingest"), {}
            try:
                for item in pending:
                    created[item] = item.change(first)
                self._finish(first)
            except KinError:
                # One item with a secret, say, must not keep the others out.
                new = [*filter(None, created.values())]
                seen = zip(new, first.screen.look_at(new), strict=True)
                cleared = {editor for editor, sighting in seen if not first.screen.is_doubtful(editor, sighting)}
                pending = [item for item in pending if created.get(item) in cleared or self._is_accepted(item)]
                second = Changeset(self._workspace, "ingest")
                second.screen = first.screen
                for item in pending:
                    item.change(second)
                self._finish(second)
            if not self._run.request.dry_run and any(item.outcome in ("removed", "renamed") for item in pending):
                self._remove_empty_folders()
        if pending and self._store.root not in self._run.folders:
            self._run.folders.append(self._store.root)

    def _finish(self, changes: Changeset) -> None:
        changes.check() if self._run.request.dry_run else changes.commit()

    def _is_accepted(self, item: _Pending) -> bool:
        try:
            item.change(alone := Changeset(self._workspace, "ingest"))
            alone.check()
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
