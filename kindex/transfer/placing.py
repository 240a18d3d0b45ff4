"""Where each arrival goes, and which side holds each link."""

import contextlib
from collections import defaultdict
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID, plain_words
from kindex.graph.links import DEFAULT_EDGE_WEIGHT, link_name
from kindex.search.likeness import telling_words
from kindex.transfer.arrivals import Arrival
from kindex.transfer.gathering import Gathered, Note
from kindex.writing import guards
from kindex.writing.changeset import Changeset
from kindex.writing.screening import Sighting
from vault import files, names
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.names import fold
from vault.node import Edge, mapping_in, texts_in
from vault.store import Store


class Place(NamedTuple):
    store: Store
    path: str
    # What a link to it says.
    name: str
    # Of a node that is here already.
    record: Record | None = None


class Placing:
    """Everything is keyed by folded id."""

    def __init__(self, changes: Changeset, gathered: Gathered) -> None:
        self.changes, self.workspace, self.graph = changes, changes.workspace, changes.workspace.graph
        self.arrivals, self.links = gathered.arrivals, gathered.links
        self.held_back: list[Note] = []
        self.places: dict[str, Place] = {}
        self.editors: dict[str, NodeEditor] = {}
        self.edges: dict[str, list[Edge]] = {}
        self._taken: set[tuple[Store, str]] = set()
        self._vault = self.workspace.home_for("private")
        self._repository = self.workspace.home_for("team")
        for key in {*self.arrivals, *(fold(end) for link in self.links for end in link[:2])}:
            if record := self._held(key):
                self.places[key] = Place(record.store, record.path, link_name(self.graph, record), record)
        for key, arrival in self.arrivals.items():
            if key not in self.places:
                may_be_shared = arrival.is_for_a_repository and arrival.belonging.is_here
                self._settle(key, self._repository if may_be_shared else self._vault)
        self._note_private_names()
        while refused := self._render():
            for key, reason in refused.items():
                self.held_back.append(Note(self.arrivals[key].id, self.arrivals[key].title, reason))
                self._settle(key, self._vault)

    def _held(self, key: str) -> Record | None:
        arrival = self.arrivals.get(key)
        holders = self.graph.called(fold(arrival.id) if arrival else key, BY_ID)
        return max(holders, key=lambda it: it.path.endswith(arrival.own_path if arrival else ""), default=None)

    def _settle(self, key: str, store: Store) -> None:
        arrival = self.arrivals[key]
        store = self.workspace.local_store if arrival.is_local else store
        # Only a trusted file may choose a place among the user's own notes.
        own = arrival.own_path and store.new_nodes_folder * (not arrival.trust) + arrival.own_path
        if not store.shared and own.lower().endswith(".yaml"):
            own = names.without_extension(own) + ".md"
        usual = arrival.file_name(store)
        # A note that cannot have its id written down took another one when it first arrived.
        for record in self.graph.at_file(store.file(own)) if _is_plain(own) and self.graph.size else ():
            if files.read_bytes(record.file) == arrival.text(store, own, []).encode():
                self.places[key] = Place(store, own, record.id, record)
                return
        for path in filter(None, (own, usual)):
            with contextlib.suppress(KinError):
                if _is_plain(path) and (store, path.lower()) not in self._taken:
                    self.changes.require_vacant(store, path)
                    break
        else:
            path = f"{names.without_extension(usual)}-{names.derived_id('import', key)[:6]}.md"
            self.changes.require_vacant(store, path)
        self._taken.add((store, path.lower()))
        self.places[key] = Place(store, path, names.stem(path) if path == usual else arrival.id)

    def _note_private_names(self) -> None:
        """The guards know only the private nodes that are here already."""
        self._private_names: dict[str, Arrival] = {}
        self._private_titles: dict[str, Arrival] = {}
        shared = {key: it for key, it in self.arrivals.items() if self.places[key].store.shared}
        for key, arrival in self.arrivals.items() if shared else ():
            if arrival.audience == "private" and not self.places[key].record:
                self._private_names |= dict.fromkeys(self._names_of(key, arrival), arrival)
                words = " ".join(plain_words(arrival.title))
                if arrival.has_secret_title and arrival.origin != "vault" and len(telling_words(words)) > 1:
                    self._private_titles[words] = arrival
        for key, arrival in shared.items() if self._private_names else ():
            self._private_titles.pop(" ".join(plain_words(arrival.title)), None)
            for name in self._names_of(key, arrival):
                self._private_names.pop(name, None)
        if self._private_names:
            self.changes.screen.expect_private(self._private_titles)

    def _names_of(self, key: str, arrival: Arrival) -> set[str]:
        aliases = texts_in(arrival.fields.get("aliases", []))
        return {*map(names.link_identity, (arrival.id, arrival.title, names.stem(self.places[key].path), *aliases))}

    def _render(self) -> dict[str, str]:
        """Give each arrival its text. Returns why some of the new ones cannot be shared."""
        before, self.edges = self.edges, self._edges_by_holder()
        for key, arrival in self.arrivals.items():
            (store, path, *_), edges, editor = self.places[key], self.edges.get(key, []), self.editors.get(key)
            if not editor or editor.store != store or edges != before.get(key, []):
                if path.lower().endswith(".yaml") and not arrival.own_path.lower().endswith(".yaml"):
                    path = names.without_extension(path) + ".md"
                self.editors[key] = NodeEditor(arrival.text(store, path, edges), store, path)
        new = {key: editor for key, editor in self.editors.items() if not self.places[key].record}
        self.sightings = dict(zip(new, self.changes.screen.look_at([*new.values()]), strict=True))
        reasons = {key: self._obstacle(key, editor) for key, editor in new.items() if editor.store.shared}
        return {key: reason for key, reason in reasons.items() if reason}

    def _edges_by_holder(self) -> dict[str, list[Edge]]:
        """A shared file names only shared nodes, so any other link is kept on the private side, or not at all."""
        held: dict[str, dict[tuple[object, ...], Edge]] = defaultdict(dict)
        for link in self.links:
            source, target = self.places.get(fold(link.source)), self.places.get(fold(link.target))
            if not source or (source.store.shared and not target):
                continue
            weight = None if link.weight == DEFAULT_EDGE_WEIGHT else link.weight
            edge = Edge(link.type, target.name if target else link.target, link.why, weight)
            holder = link.source
            if source.store.shared and target and not target.store.shared:
                holder, edge = link.target, edge._replace(target=source.name, incoming=True)
            held[fold(holder)].setdefault((edge.type, edge.target, edge.incoming), edge)
        return {key: sorted(edges.values(), key=lambda edge: edge[:2]) for key, edges in held.items()}

    def _obstacle(self, key: str, editor: NodeEditor) -> str:
        fields, sighting = self.arrivals[key].fields, self.sightings[key]
        paths = texts_in([mapping_in(fields, "referent").get("path", ""), fields.get("files", "")])
        if any(paths) and (outside := _outside_path(editor)):
            return f"It names {outside}, which is outside the repository."
        if reason := self.private_mention(sighting):
            return reason
        return self.refusal(editor, None) if self.changes.screen.is_doubtful(editor, sighting) else ""

    def private_mention(self, sighting: Sighting) -> str:
        named = [self._private_names.get(names.link_identity(name)) for name in (*sighting.targets, *sighting.ids)]
        titles = (title for title in sighting.titles if not guards.is_shared_wording(self.graph, title))
        private = next(filter(None, [*named, *map(self._private_titles.get, titles)]), None)
        return f"It names your private node '{private.title}' ({private.id})." if private else ""

    def refusal(self, editor: NodeEditor, origin: guards.Origin | None) -> str:
        try:
            guards.require_no_new_errors(editor, origin.node if origin else None)
            if editor.store.shared:
                guards.require_shareable(self.workspace, editor, origin, set())
        except KinError as error:
            cause = error.cause.removeprefix("This node would be shared, and ").removeprefix("Nothing was written, as ")
            return cause[0].upper() + cause[1:]
        return ""


def _is_plain(path: str) -> bool:
    parts = path.split("/")
    return all(part and not part.startswith(".") and len(part.encode()) < 250 for part in parts) and (
        "\0" not in path and len(path) < 1000
    )


def _outside_path(editor: NodeEditor) -> str:
    node = editor.node
    paths = [*texts_in(mapping_in(node.fields, "referent").get("path", "")), *node.texts("files")]
    return next((path for path in paths if path.startswith(("/", "~/", "../"))), "")
