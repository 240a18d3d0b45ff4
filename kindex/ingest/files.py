"""Markdown and text files, and the decision records among them."""

import contextlib
import os
import re
import time

from kindex.ingest.decision_records import Decision, Folders, decisions
from kindex.ingest.document import Document
from kindex.ingest.file_sides import MARKDOWN, Side, sides_for
from kindex.ingest.notes import note, with_relative_links
from kindex.ingest.run import NotHere, Run
from kindex.ingest.tree import Tree, read_text
from kindex.state.ingest import remembered
from vault import dates
from vault.errors import KinError, UsageError
from vault.git import find_repository, folders_upward
from vault.node import Edge
from vault.scan import stamp_of
from vault.store import is_inside

_EXTENSIONS = (*MARKDOWN, ".mdx", ".txt", ".text", ".rst", ".adoc", ".org")
_NO_PROSE = re.compile(r"(?i)cmakelists\.txt|robots\.txt|(?:[\w-]{0,20}requirements[\w-]{1,20}|requirements)\.txt")
# Records in these are other people's, or made up.
_NOT_OURS = re.compile(r"(?i)/(?:vendor|third[_-]?party|external|testdata|(?:test|fixture|example|sample|template)s?)/")


def ingest(run: Run) -> None:
    if "://" in run.request.place:
        raise UsageError("`files` reads a folder or a file.", "For an address, run `kin ingest web ADDRESS`.")
    if not (run.request.place or run.workspace.project.key):
        raise NotHere("This is no project, so it has no decision records.", "Name a folder or a file.")
    _Files(run).ingest()


def _in_this_worktree(run: Run) -> str:
    """Worktrees share what `all` repeats, and each has nodes of its own files."""
    place, here = run.request.place, run.workspace.project.repository
    there = find_repository(place) if place else None
    return (
        here.root + place.removeprefix(there.root) if here and there and here.common_dir == there.common_dir else place
    )


class _Files:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.place = _in_this_worktree(run) or run.workspace.project.root
        # Without a place, only decision records are taken.
        self.takes_all = bool(run.request.place)
        self.tree = Tree(run.workspace, self.place)
        self.record_folders = Folders(self.tree.top)
        # What has been read, and not yet put. None for a file that could not be.
        self.documents: dict[str, Document | None] = {}

    def ingest(self) -> None:
        found = self.found()
        # A record's status may be told by its successor, so records are read every time, and all of them.
        records = decisions({it: read for it in found if self.record_folders.hold(it) and (read := self.read(it))})
        wanted = [file for file in found if self.is_in_scope(file)]
        sides, usual = sides_for(self.run, self.tree)
        gone = {side: self.gone(side, set(wanted)) for side in sides}
        if not self.takes_all:
            self.tree.skipped += [
                (it, "It is no decision record.") for it in wanted if it not in records and self.read(it)
            ]
            wanted = [file for file in wanted if file in records]
        for path, why in self.tree.skipped:
            self.skip(path, why)
        if not (wanted or any(gone.values()) or self.run.skipped):
            self.require_a_place()
        with contextlib.ExitStack() as stack:
            for side in sides:
                stack.enter_context(side.collection)
            if self.run.request.audience and usual is not sides[-1]:
                self.stop_keeping_private(sides.pop(), wanted)
            for file in self.run.progress(wanted):
                if not self.run.is_at_limit:
                    self.put(file, sides, usual, gone, records.get(file))
            # Until every new file was looked at, a missing one may yet prove to be renamed.
            for side in [] if self.run.is_at_limit or self.run.request.since else sides:
                side.collection.remove(gone[side])

    def is_in_scope(self, file: str) -> bool:
        if not is_inside(file, self.place):
            return False
        return self.takes_all or (self.record_folders.hold(file) and not _NOT_OURS.search(file, len(self.place)))

    def found(self) -> list[str]:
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
        tree, workspace = self.tree, self.run.workspace
        unmounted = set(tree.empty)
        if not tree.is_in_git and not os.path.lexists(self.place):
            parent = os.path.dirname(self.place)
            if self.place not in side.held or not os.path.isdir(parent) or not os.listdir(parent):
                unmounted.add(self.place)
        places = (it["place"] for source, it in remembered(workspace.state, workspace.project.key) if source == "files")
        # What is ignored may have been asked for by its own name.
        unseen = tree.unseen | {place for place in places if tree.ignored.intersection(folders_upward(place))}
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
        if file not in self.documents:
            try:
                read = note(file, read_text(file))
                way = file.removeprefix(self.tree.top).lstrip("/")
                self.documents[file] = read._replace(body=with_relative_links(read.body, way))
            except KinError as error:
                self.documents[file] = None
                self.skip(file, str(error))
        return self.documents[file]

    def skip(self, path: str, why: str) -> None:
        if self.is_in_scope(path):
            name = path.removeprefix(f"{self.tree.start}/") if path != self.place else self.run.workspace.display(path)
            self.run.skip(os.fsencode(name).decode(errors="replace"), why)

    def put(
        self, file: str, sides: list[Side], usual: Side, gone: dict[Side, set[str]], decision: Decision | None
    ) -> None:
        """A file that has a node keeps it on its side, also when it is renamed."""
        try:
            stat = os.lstat(file)
        except OSError as error:
            self.skip(file, f"The file cannot be read: {error.strerror}.")
            return
        # What was read earlier may be older than this look at the file.
        stamp = "" if file in self.documents else str(stamp_of(stat, time.time_ns()) or "")
        side = next((side for side in sides if file in side.held), None)
        is_old = self.run.request.since and dates.utc_stamp(stat.st_mtime) < self.run.request.since
        if is_old or (side and side.collection.is_current(side.key(file), stamp)) or not (read := self.read(file)):
            return
        del self.documents[file]
        for other in [] if side else sides:
            if not side and gone[other] and (old := other.collection.renamed_from(gone[other], read.body, read.title)):
                side = other
                side.collection.rename(old, side.key(file))
        side = side or usual
        fields = {**read.fields, "source": side.key(file), "project": side.project}
        document = read._replace(key=side.key(file), fields=fields, path=side.path(file))
        if decision:
            edges = [Edge("supersedes", side.link(file, older)) for older in decision.supersedes]
            document = document._replace(type="decision", fields=fields | decision.fields, edges=edges)
        side.collection.put(document, stamp)
