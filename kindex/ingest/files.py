"""Markdown and text files, and the decision records among them."""

import contextlib
import os
import re
import time
from functools import cached_property
from typing import TYPE_CHECKING

from kindex.derived.following import lasting_place
from kindex.ingest.document import Document, body_digest
from kindex.ingest.file_sides import Side, sides_for
from kindex.ingest.node_paths import MARKDOWN
from kindex.ingest.record_folders import RecordFolders
from kindex.ingest.run import NotHere, Run
from kindex.ingest.tree import Tree, read_text
from kindex.state.ingest import remembered
from vault import dates
from vault.errors import KinError, UsageError
from vault.git import find_repository, folders_upward
from vault.node import Edge
from vault.scan import stamp_of
from vault.store import is_inside

if TYPE_CHECKING:
    from kindex.ingest.decision_records import Decision

_EXTENSIONS = (*MARKDOWN, ".mdx", ".txt", ".text", ".rst", ".adoc", ".org")
_NO_PROSE = re.compile(r"(?i)cmakelists\.txt|robots\.txt|(?:[\w-]{0,20}requirements[\w-]{1,20}|requirements)\.txt")
# Records in these are other people's, or made up.
_NOT_OURS = re.compile(r"(?i)/(?:vendor|third[_-]?party|external|testdata|(?:test|fixture|example|sample|template)s?)/")

type _Keys = dict[Side, set[str]]


def ingest(run: Run) -> None:
    if "://" in run.request.place:
        raise UsageError("`files` reads a folder or a file.", "For an address, run `kin ingest web ADDRESS`.")
    if not (run.request.place or run.workspace.project.key):
        raise NotHere("This is no project, so it has no decision records.", "Name a folder or a file.")
    run.request = run.request._replace(place=(place := _in_this_worktree(run, run.request.place)))
    # A worktree of another repository is remembered as itself.
    if place and _in_this_worktree(run, lasting := lasting_place(run.workspace, place)) == place:
        run.repeat_with["place"] = lasting
    _Files(run).ingest()


def _stamp(file: str) -> str:
    """Empty if the file has to be read."""
    try:
        stamp = stamp_of(os.lstat(file), time.time_ns())
    except OSError:
        return ""
    return "" if stamp is None else str(stamp)


def _in_this_worktree(run: Run, place: str) -> str:
    """Worktrees share what `all` repeats, and each has nodes of its own files."""
    if not (place and (here := run.workspace.project.repository)):
        return place
    if there := find_repository(place):
        return here.root + place.removeprefix(there.root) if here.common_dir == there.common_dir else place
    # The worktrees of a bare repository go by its folder.
    return here.root + place.removeprefix(here.main_root) if is_inside(place, here.main_root) else place


class _Files:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.place = run.request.place or run.workspace.project.root
        # Without a place, only decision records are taken.
        self.takes_all = bool(run.request.place)
        self.tree = Tree(run.workspace, self.place)
        self.record_folders = RecordFolders(self.tree.top)
        # What has been read, and not yet put. None for a file that could not be.
        self.documents: dict[str, Document | None] = {}
        self.found = self.find()
        self.among_records = set(filter(self.record_folders.hold, self.found))
        # A record's status may be told by its successor, so a change to one counts as a change to all.
        stamps = [_stamp(file) for file in sorted(self.among_records)]
        self.stamp_of_records = body_digest(repr(stamps)) if all(stamps) else ""

    def ingest(self) -> None:
        wanted = [file for file in self.found if self.is_in_scope(file)]
        sides, usual = sides_for(self.run, self.tree)
        gone = {side: self.gone(side, set(wanted)) for side in sides}
        if not self.takes_all:
            self.tree.skipped += [
                (it, "It is no decision record.") for it in wanted if it not in self.records and self.read(it)
            ]
            wanted = [file for file in wanted if file in self.records]
        for path, why in self.tree.skipped:
            self.skip(path, why)
        if not (wanted or any(gone.values()) or self.run.skipped):
            self.require_a_place()
        with contextlib.ExitStack() as stack:
            for side in sides:
                stack.enter_context(side.collection)
            if self.run.request.audience and usual is not sides[-1]:
                self.stop_keeping_private(sides.pop(), wanted)
            moved = {side: self.moved_away(side) for side in sides}
            for file in self.run.progress(wanted):
                if not self.run.is_at_limit:
                    self.put(file, sides, usual, gone, moved)
            # Until every new file was looked at, a missing one may yet prove to be renamed.
            for side in [] if self.run.is_at_limit or self.run.request.since else sides:
                side.collection.remove(gone[side])

    @cached_property
    def records(self) -> dict[str, Decision]:
        from kindex.ingest.decision_records import decisions

        return decisions({file: read for file in sorted(self.among_records) if (read := self.read(file))})

    @cached_property
    def followed_places(self) -> list[str]:
        workspace = self.run.workspace
        requests = (it for source, it in remembered(workspace.state, workspace.project.key) if source == "files")
        return [_in_this_worktree(self.run, it["place"]) for it in requests if it["place"]]

    def moved_away(self, side: Side) -> set[str]:
        """The keys from places that are no longer there. This may be one of them, under a new name."""
        return {key for place in self.followed_places if not os.path.lexists(place) for key in side.keys_in(place)}

    def is_in_scope(self, file: str) -> bool:
        if not is_inside(file, self.place):
            return False
        return self.takes_all or (self.record_folders.hold(file) and not _NOT_OURS.search(file, len(self.place)))

    def find(self) -> list[str]:
        """Of a single decision record, those beside it too."""
        is_one_record = self.place != self.tree.start and self.record_folders.hold(self.place)
        found = []
        for file in self.tree.files(lambda file: is_one_record or self.is_in_scope(file)):
            is_prose = file == self.place or not _NO_PROSE.fullmatch(os.path.basename(file))
            if is_prose and file.lower().endswith(_EXTENSIONS):
                found.append(file)
            elif self.takes_all:
                self.tree.skipped.append((file, "It is not Markdown or prose."))
        return sorted(found)

    def require_a_place(self) -> None:
        if not self.takes_all:
            raise NotHere("This project has no folder of decision records.", "For other files, name their folder.")
        if not os.path.lexists(self.place):
            raise NotHere(f"{self.run.workspace.display(self.place)} does not exist.", "Check the name.")

    def gone(self, side: Side, present: set[str]) -> set[str]:
        """The keys of the files that have a node there, and are known to be deleted or newly ignored."""
        tree = self.tree
        unmounted = set(tree.empty)
        if not tree.is_in_git and not os.path.lexists(self.place):
            parent = os.path.dirname(self.place)
            if self.place not in side.held or not os.path.isdir(parent) or not os.listdir(parent):
                unmounted.add(self.place)
        # What is ignored may have been asked for by its own name.
        unseen = tree.unseen | {it for it in self.followed_places if tree.ignored.intersection(folders_upward(it))}
        gone, doubtful = set(), set()
        for file in filter(self.is_in_scope, side.held - present):
            above = set(folders_upward(file))
            if above & unmounted and not self.run.request.force:
                doubtful |= above & unmounted
            elif not above & unseen:
                gone.add(side.key(file))
        why = "It is missing or empty, as when a drive is not mounted. --force removes its nodes."
        tree.skipped += [(folder, why) for folder in sorted(doubtful)]
        return gone

    def stop_keeping_private(self, private: Side, files: list[str]) -> None:
        """First, since a shared node may not bear a private one's name."""
        private.collection.remove(map(private.key, files))
        private.collection.flush()

    def read(self, file: str) -> Document | None:
        from kindex.ingest.notes import note  # A repeat that finds no change needs no parser.

        if file not in self.documents:
            try:
                self.documents[file] = note(file, read_text(file))
            except KinError as error:
                self.documents[file] = None
                self.skip(file, str(error))
        return self.documents[file]

    def skip(self, path: str, why: str) -> None:
        if self.is_in_scope(path):
            name = path.removeprefix(f"{self.tree.start}/") if path != self.place else self.run.workspace.display(path)
            self.run.skip(os.fsencode(name).decode(errors="replace"), why)

    def is_old(self, file: str) -> bool:
        if self.run.request.since:
            with contextlib.suppress(OSError):  # Reading it says why.
                return dates.utc_stamp(os.lstat(file).st_mtime) < self.run.request.since
        return False

    def put(self, file: str, sides: list[Side], usual: Side, gone: _Keys, moved: _Keys) -> None:
        """A file that has a node keeps it on its side, also when it is renamed."""
        stamp = self.stamp_of_records if file in self.among_records else _stamp(file)
        side = next((side for side in sides if file in side.held), None)
        is_passed_over = self.is_old(file) and not (side and file in self.among_records)
        if is_passed_over or (side and side.collection.is_current(side.key(file), stamp)):
            return
        decision = self.records.get(file) if file in self.among_records else None
        if not (read := self.read(file)):
            return
        del self.documents[file]
        for other in [] if side else (it for it in sides if gone[it] or moved[it]):
            body, renamed_from = other.placed(file, read).body, other.collection.renamed_from
            # A place that has gone may only be unmounted, so a likeness is not enough there.
            if old := renamed_from(gone[other], body, read.title) or renamed_from(moved[other], body):
                side = other
                side.collection.rename(old, side.key(file))
                break
        side = side or usual
        document = side.placed(file, read)
        if decision:
            edges = [Edge("supersedes", side.link(file, older)) for older in decision.supersedes]
            document = document._replace(type="decision", fields={**document.fields, **decision.fields}, edges=edges)
        side.collection.put(document, stamp)
