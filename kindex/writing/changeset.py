"""The files that one operation changes, checked and written together."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import apsw

from git_hooks import driver_setup
from kindex.cache.cache import Record
from kindex.state import activity
from kindex.workspace import Workspace
from kindex.writing import guards, verification
from kindex.writing.guards import Origin
from vault import files, ignore, recovery, transaction
from vault.dates import utc_stamp
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.node import field_changes
from vault.reader import read_node
from vault.schema import MAX_FILE_BYTES
from vault.store import Store
from vault.text import decode

if TYPE_CHECKING:
    from kindex.writing.screening import Screen, Sighting

# These rewrite links, or write a title down, and leave what a node claims as it was.
_REFILING = ("mv", "sync-links", "set-audience")


class _Draft(NamedTuple):
    origin: Origin | None  # None for a new node.
    editor: NodeEditor | None  # None for a deleted one.
    verbatim: bool = False

    @property
    def file(self) -> str | None:
        return self.editor.store.file(self.editor.path) if self.editor else None

    @property
    def data(self) -> bytes | None:
        return self.editor.text.encode() if self.editor else None

    @property
    def is_change(self) -> bool:
        return not self.origin or (self.origin.file, self.origin.data) != (self.file, self.data)


class Changeset:
    """Use it while the workspace is locked. Nothing touches the disk before `commit`."""

    def __init__(self, workspace: Workspace, action: str, *, force: bool = False) -> None:
        self.workspace = workspace
        self.action = action
        self.force = force
        self._drafts: dict[str, _Draft] = {}
        # Of many new files, all that is needed of their nodes. It spares parsing them here.
        self._sightings: dict[NodeEditor, Sighting] = {}
        self._node_test = functools.cache(ignore.node_test)
        self._real_folder = functools.cache(os.path.realpath)
        self._repository_key = functools.cache(workspace.repository_key)

    @functools.cached_property
    def screen(self) -> Screen:
        from kindex.writing.screening import Screen

        return Screen(self.workspace)

    def open(self, record: Record) -> NodeEditor:
        if record.file not in self._drafts:
            data = self._read(record)
            try:
                opened = NodeEditor(decode(data), record.store, record.path)
            except KinError as error:
                raise KinError(f"{record.file}: {error.cause}", error.hint) from None
            self._drafts[record.file] = _Draft(Origin(record.store, record.path, data, opened.node), opened)
        editor = self._drafts[record.file].editor
        assert editor is not None, "a deleted node cannot be edited"
        return editor

    def create(self, store: Store, path: str, text: str) -> NodeEditor:
        self.require_vacant(store, path)
        return self.adopt(NodeEditor(text, store, path))

    def adopt(self, editor: NodeEditor) -> NodeEditor:
        """A new file, whose place has passed `require_vacant`."""
        self._drafts[editor.store.file(editor.path)] = _Draft(None, editor)
        return editor

    def move(self, record: Record, store: Store, path: str) -> NodeEditor:
        editor = self.open(record)
        self.require_vacant(store, path)
        editor.relocate(store, path)
        return editor

    def delete(self, record: Record) -> None:
        self._drafts[record.file] = _Draft(self.origin(record), None)

    def origin(self, record: Record) -> Origin:
        """The file as it is now, if it may be changed."""
        data = self._read(record)
        return Origin(record.store, record.path, data, read_node(data, record.store, record.path))

    def put(self, store: Store, path: str, text: str | None) -> None:
        """Make a file hold just this, or with None delete it. It is an old or merged version, so nothing is checked."""
        data = files.read_bytes(files.require_real(store.file(path)))
        origin = None if data is None else Origin(store, path, data, read_node(data, store, path))
        if origin or text is not None:
            editor = None if text is None else NodeEditor(text, store, path)
            self._drafts[store.file(path)] = _Draft(origin, editor, verbatim=True)

    def _read(self, record: Record) -> bytes:
        guards.require_writable(self.workspace, record, self.force)
        data = files.read_bytes(record.file)
        if data is None:
            raise KinError(f"{record.file} was deleted meanwhile.", "Try again.")
        if len(data) > MAX_FILE_BYTES:
            raise KinError(
                f"{record.file} is over the limit of {MAX_FILE_BYTES >> 20} MB.", "Change or delete it by hand."
            )
        return data

    def require_vacant(self, store: Store, path: str) -> None:
        file = store.file(path)
        if os.path.lexists(file):
            raise KinError(f"{self.workspace.display(file)} exists already.", "Choose another name.")
        if not self._node_test(store)(path):
            raise KinError(
                f"kin skips {file}, so the node would vanish.", "Choose a place that is not hidden or in a .kinignore."
            )
        if self._real_folder(folder := os.path.dirname(file)) != folder:
            raise KinError(f"{file} is behind a symbolic link, and kin follows none in a store.", "Use a real folder.")

    def text_of(self, record: Record) -> str | None:
        """The text that a node will have, if this has opened it."""
        draft = self._drafts.get(record.file)
        return draft.editor.text if draft and draft.editor else None

    def check(self) -> list[str]:
        """A dry run: refuse what `commit` would refuse, and return the files that it would."""
        return [change.path for draft in self._finished_drafts() for change in _changes(draft)]

    def _finished_drafts(self) -> list[_Draft]:
        """The drafts that change something, with their ids written down, once all have passed the guards."""
        drafts = [draft for draft in self._drafts.values() if draft.is_change]
        edits = [(draft.origin, draft.editor) for draft in drafts if not draft.verbatim]
        being_shared = {origin.node.id for origin, editor in edits if origin and editor and editor.store.shared}
        cleared = self._cleared([editor for origin, editor in edits if editor and not origin])
        for origin, editor in edits:
            touches_repository = (origin and origin.store.shared) or (editor and editor.store.shared)
            if touches_repository:
                self.workspace.config.require_sound()
            if not editor or editor in cleared:
                continue
            if origin:
                editor.pin_id(origin.node.id)
            if origin and self.action in _REFILING:
                verification.carry_over(origin.node, editor)
            guards.require_no_new_errors(editor, origin.node if origin else None)
            if editor.store.shared:
                guards.require_shareable(self.workspace, editor, origin, being_shared)
        return drafts

    def _cleared(self, new: list[NodeEditor]) -> set[NodeEditor]:
        """Of many new files, those in which the guards would find nothing."""
        if len(new) < transaction.MANY:
            return set()
        self._sightings = dict(zip(new, self.screen.look_at(new), strict=True))
        return {editor for editor, seen in self._sightings.items() if not self.screen.is_doubtful(editor, seen)}

    def commit(self) -> list[str]:
        """Write everything or nothing. Returns the files that were written or deleted."""
        drafts = self._finished_drafts()
        if not drafts:
            return []
        folder = self.workspace.data_path("recovery")
        if len(drafts) < transaction.MANY:
            log = [self._keep_copies(draft, functools.partial(recovery.keep_copy, folder)) for draft in drafts]
        else:
            with recovery.Pack(folder) as pack:
                log = [self._keep_copies(draft, pack.keep_copy) for draft in drafts]
        changes = [
            change._replace(copy=entry.copy_after)
            for draft, entry in zip(drafts, log, strict=True)
            for change in _changes(draft)
        ]
        transaction.apply(changes, self.workspace.data_path())
        self.workspace.refresh()
        for origin, editor, _ in drafts:
            if origin and editor and (notice := verification.withdrawal(origin.node, editor.node)):
                self.workspace.notify(notice)
        # The files are written, so nothing below may make the operation look as if it had failed.
        try:
            activity.record(self.workspace.state, log)
            if any(entry.repository for entry in log):
                register_driver(self.workspace)
        except (apsw.Error, OSError, KinError) as error:
            self.workspace.notify(f"The change is saved, but the bookkeeping after it failed: {error}")
        return [change.path for change in changes]

    def _keep_copies(self, draft: _Draft, keep_copy: Callable[[str, bytes, str], str]) -> activity.Activity:
        origin, editor, _ = draft
        place = editor or origin
        assert place is not None
        file, data = place.store.file(place.path), draft.data
        node = (editor and self._sightings.get(editor)) or place.node
        return activity.Activity(
            at=utc_stamp(),
            actor=self.workspace.agent,
            action=self.action,
            repository=self._repository_key(place.store),
            store=place.store.root,
            path=place.path,
            node=node.id,
            type=node.type,
            title=node.title,
            changes=field_changes(origin.node, editor.node) if origin and editor else {},
            copy_before=origin and keep_copy(file, origin.data, "replaced" if editor else "deleted"),
            copy_after=None if data is None else keep_copy(file, data, "written"),
        )


def register_driver(workspace: Workspace) -> None:
    repository = workspace.project.repository
    if repository and os.access(repository.common_dir, os.W_OK) and not driver_setup.is_registered(repository):
        driver_setup.register(repository.root)
        workspace.notify("Registered the merge driver in this clone, so that git merges nodes field by field.")


def _changes(draft: _Draft) -> list[transaction.Change]:
    origin, editor, _ = draft
    if origin and origin.file == draft.file:
        return [transaction.Change(origin.file, origin.data, draft.data)]
    changes = [transaction.Change(origin.file, origin.data, None)] if origin else []
    if editor and (file := draft.file):
        moved_within = origin and origin.store == editor.store
        mode = files.mode_of(origin.file) if origin and moved_within else None if editor.store.shared else 0o600
        changes.insert(0, transaction.Change(file, None, draft.data, mode))
    return changes
