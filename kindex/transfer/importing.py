"""One import: every node and reminder of some sources, or none."""

import contextlib
import os
from collections import Counter
from collections.abc import Container, Sequence

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.transfer import merging
from kindex.transfer.gathering import Note, gather
from kindex.transfer.placing import Placing
from kindex.transfer.projects import Reach
from kindex.transfer.source import Source
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from kindex.writing.guards import Origin
from vault import files
from vault.dates import seconds_of, utc_stamp
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.names import fold
from vault.schema import MAX_FILE_BYTES
from vault.text import decode


class Import:
    """Making one drafts it all, and `commit` writes it. The workspace is locked throughout."""

    def __init__(
        self,
        workspace: Workspace,
        sources: Sequence[tuple[Source, Reach]],
        *,
        replace: bool,
        trust: bool,
        unwanted: Container[str] = (),
    ) -> None:
        self.workspace, self._replace = workspace, replace
        self.changes = Changeset(workspace, "import")
        # How many new nodes each store takes.
        self.stores = Counter[str]()
        workspace.graph.load_everything()
        gathered = gather(workspace, sources, trust)
        self.counts = Counter(unchanged=len(gathered.unchanged))
        self.left_alone, self.faulty = gathered.repeated, list[Note]()
        for key, arrival in list(gathered.arrivals.items()):
            if arrival.id in unwanted and not workspace.graph.called(key, BY_ID):
                self.left_alone.append(Note(arrival.id, arrival.title, "You removed it with `kin rm`."))
                del gathered.arrivals[key]
        self._placing = placing = Placing(self.changes, gathered)
        self.held_back = placing.held_back
        self.links = sum(map(len, placing.edges.values()))
        self.links += sum(len(it.get("edges", ())) for source, _ in sources for it in source.records if "kin" in it)
        for key, place in placing.places.items():
            if not place.record:
                self._create(key)
            elif key in placing.arrivals:
                self._update(key, place.record)
            elif key in placing.edges and not place.store.read_only:
                merging.add_missing_edges(workspace.graph, self.changes.open(place.record), placing.edges[key])

    def _create(self, key: str) -> None:
        arrival, editor = self._placing.arrivals[key], self._placing.editors[key]
        store, sighting = editor.store, self._placing.sightings[key]
        if not sighting.has_errors:
            self.changes.adopt(editor)
        elif len(editor.text.encode()) > MAX_FILE_BYTES:
            raise KinError(
                f"The record {arrival.id} is over the limit of {MAX_FILE_BYTES >> 20} MB, so nothing was imported.",
                "Split it, or take it out.",
            )
        else:
            self.changes.put(store, editor.path, editor.text)
            error = next(problem for problem in editor.node.problems if problem.severity == "error")
            self.faulty.append(Note(arrival.id, arrival.title, error.message))
        if keys := ", ".join(arrival.unread_dates):
            reason = f"What it has as {keys} is no clear date, and is only kept under `kindex`."
            self.left_alone.append(Note(arrival.id, arrival.title, reason))
        self.counts["created"] += 1
        self.counts["unverified"] += arrival.claims_verification and not arrival.trust
        is_unshared = arrival.is_for_a_repository and not store.shared
        self.counts["unshared"] += is_unshared and not (arrival.belonging.is_here and self.workspace.opted_in)
        self.stores[store.root] += 1

    def _update(self, key: str, record: Record) -> None:
        arrival, arrived = self._placing.arrivals[key], self._placing.editors[key]
        data = files.read_bytes(record.file) or b""
        outcome, reason = "unchanged", ""
        if data != arrived.text.encode():
            try:
                editor = NodeEditor(decode(data), record.store, record.path)
                origin = Origin(record.store, record.path, data, editor.node)
                reason = self._revise(editor, arrived)
                obstacle = "" if editor.text.encode() == data else self._obstacle(key, editor, origin)
            except KinError as error:
                obstacle = error.cause
            if obstacle:
                reason = obstacle
            elif editor.text.encode() != data:
                self.changes.open(record).replace_text(editor.text)
                outcome = "updated"
        self.counts[outcome] += 1
        if reason:
            self.left_alone.append(Note(arrival.id, arrival.title, reason))

    def _revise(self, editor: NodeEditor, arrived: NodeEditor) -> str:
        if self._replace and arrived.path != editor.path:
            return "Yours is a .yaml file, which only `--mode merge` changes."
        if self._replace:
            merging.replace(self.workspace.graph, editor, arrived.text)
        elif differing := merging.merge(self.workspace.graph, editor, arrived.node):
            return f"Yours differs in {', '.join(differing)}, and was kept. `--mode replace` takes the record's."
        return ""

    def _obstacle(self, key: str, editor: NodeEditor, origin: Origin) -> str:
        if editor.store.read_only:
            return "It is inherited from another project."
        if len(self.workspace.graph.called(fold(origin.node.id), BY_ID)) > 1:
            return "Two files here have its id."
        if editor.store.shared and self._placing.arrivals[key].audience == "private":
            return "The record is private, and the node here is shared."
        if fold(editor.node.id) != fold(origin.node.id) and editor.node.fields.get("id"):
            return "The record's header has another id."
        mention = editor.store.shared and self._placing.private_mention(self.changes.screen.look_at([editor])[0])
        return mention or self._placing.refusal(editor, origin)

    def commit(self) -> None:
        self.changes.commit()
        # A node's time of last change is its file's, and recency counts in ranking.
        now = utc_stamp()
        for key, arrival in self._placing.arrivals.items():
            store, path, _, record = self._placing.places[key]
            if not record and "1971" < arrival.modified < now:
                with contextlib.suppress(OSError):
                    os.utime(store.file(path), (seconds_of(arrival.modified),) * 2)
