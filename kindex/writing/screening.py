"""A quick look at many new files at once, which leaves the guards only those that raise a doubt."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from git_hooks.leaks import find_leak
from kindex.cache.analysis import chunks_in
from kindex.cache.keys import plain_words
from kindex.cache.parallel import map_in_order
from kindex.workspace import Workspace
from kindex.writing import guards
from vault.editor import NodeEditor
from vault.reader import parse_node
from vault.schema import MAX_FILE_BYTES
from vault.store import Store

_HEX_AS_H = bytes(ord("h") if chr(byte) in "0123456789abcdef" else 32 for byte in range(256))
# Forked workers find their texts here, which spares sending them.
_UNDER_WAY: dict[int, tuple[Screen, Sequence[NodeEditor]]] = {}


class Sighting(NamedTuple):
    id: str
    type: str
    title: str
    has_errors: bool
    # The rest is known only of shared files: a secret or a local path, and what may name a private node.
    leak: str = ""
    targets: Sequence[str] = ()
    ids: Sequence[str] = ()
    titles: Sequence[str] = ()


class Screen:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen: dict[tuple[Store, str, str, str], Sighting] = {}
        self._expects_private_nodes = False
        self._local_folders = guards.local_folders(workspace)

    def expect_private(self, titles: Iterable[str]) -> None:
        """Private nodes are about to be made, so look for these titles' plain words too."""
        self._expects_private_nodes = True
        _file_under_longest_word(titles, self._titles)

    @cached_property
    def _titles(self) -> dict[str, set[str]]:
        return _file_under_longest_word(guards.private_titles(self._workspace.graph), defaultdict(set))

    @cached_property
    def _has_private_nodes(self) -> bool:
        stores = (cache.store for cache in self._workspace.graph.totals)
        return any(not store.shared or store.read_only for store in stores)

    def look_at(self, editors: Sequence[NodeEditor]) -> list[Sighting]:
        unseen = [editor for editor in editors if _key(editor) not in self._seen]
        if any(editor.store.shared for editor in unseen):
            _ = self._titles, self._has_private_nodes  # A worker must not use this process's databases.
        _UNDER_WAY[id(self)] = self, unseen
        try:
            sightings = map_in_order(partial(_look, id(self)), range(len(unseen)))
            self._seen.update(zip(map(_key, unseen), sightings, strict=True))
        finally:
            del _UNDER_WAY[id(self)]
        return [self._seen[_key(editor)] for editor in editors]

    def sighting(self, editor: NodeEditor) -> Sighting:
        document, text = editor.document, editor.text
        seeks_names = editor.store.shared and (self._has_private_nodes or self._expects_private_nodes)
        # Parsing the body takes longest, and it gives only links, a missing title and conflicts.
        needs_body = seeks_names or document.syntax != "yaml" or "<<<<<<<" in text
        node = parse_node(text if needs_body else document._replace(body="").text, editor.store, editor.path)
        if not needs_body and not node.text("title"):
            node = parse_node(text, editor.store, editor.path)
        has_errors = len(text.encode()) > MAX_FILE_BYTES or any(it.severity == "error" for it in node.problems)
        sighting = Sighting(str(node.id), node.type, node.title, has_errors)
        if not editor.store.shared:
            return sighting
        text = f"{editor.path}\n{text}"
        sighting = sighting._replace(leak=str(find_leak(text, self._local_folders) or ""))
        if not seeks_names:
            return sighting
        return sighting._replace(targets=sorted(guards.link_targets(node)), ids=_ids_in(text), titles=self._in(text))

    def _in(self, text: str) -> list[str]:
        if not self._titles:
            return []
        wording = " " + "".join(map(_words_of, chunks_in(text)))
        words = set(wording.split())
        titles = (title for word in words & self._titles.keys() for title in self._titles[word])
        return sorted(title for title in titles if words.issuperset(title.split()) and f" {title} " in wording)

    def is_doubtful(self, editor: NodeEditor, sighting: Sighting) -> bool:
        if sighting.has_errors or sighting.leak:
            return True
        if not (sighting.targets or sighting.ids or sighting.titles):
            return False
        return guards.may_name_private(self._workspace.graph, editor, sighting.targets, sighting.ids, sighting.titles)


def _key(editor: NodeEditor) -> tuple[Store, str, str, str]:
    return editor.store, editor.path, editor.document.header, editor.document.body


def _look(job: int, index: int) -> Sighting:
    screen, editors = _UNDER_WAY[job]
    return screen.sighting(editors[index])


def _file_under_longest_word(titles: Iterable[str], filed: dict[str, set[str]]) -> dict[str, set[str]]:
    for title in titles:
        filed[max(title.split(), key=len)].add(title)
    return filed


@functools.lru_cache(200_000)
def _words_of(chunk: str) -> str:
    return "".join(f"{word} " for word in plain_words(chunk))


def _ids_in(text: str) -> list[str]:
    """A search for a fixed string is many times faster than one for a run of hex digits."""
    data = text.encode()
    runs = (data[found.start() : found.end()] for found in re.finditer(b"h" * 12 + b"h*", data.translate(_HEX_AS_H)))
    return sorted({run.decode() for run in runs if len(run) == 12})
