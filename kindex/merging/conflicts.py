"""What is left to decide of each conflicted node."""

import re
import zlib
from collections import defaultdict
from typing import NamedTuple

from kindex.cache.cache import Cache
from kindex.merging.unfinished import Side, Unfinished
from merge_driver.node import id_in
from vault import files
from vault.conflicts import Conflict, find_conflicts, resolved
from vault.document import split
from vault.git_index import BASE, OURS, THEIRS
from vault.node import Node, Value, field_changes
from vault.reader import parse_node
from vault.store import Store
from vault.text import decode

# What two sides can disagree on beside fields: whether the node stays, and the name of its file.
EXISTENCE, FILE_NAME = "node", "file"


class Clash(NamedTuple):
    # Several, where markers enclose several keys. A passage of the body is `content:` and a mark of its text,
    # which stays the same while others are decided.
    fields: list[str]
    ours: Value
    theirs: Value
    # Where its markers start in the text, if it has any.
    start: int = -1


class Conflicted(NamedTuple):
    store: Store
    merge: Unfinished | None
    # By path; None for a file that was deleted by hand. There are two if each side renamed it: ours and theirs.
    texts: dict[str, str | None]
    node: Node
    clashes: list[Clash]

    @property
    def path(self) -> str:
        return next(iter(self.texts))

    @property
    def can_be_redone(self) -> bool:
        return self.merge is not None and (
            len(self.texts) > 1 or {OURS, THEIRS} <= set(self.merge.entries.get(self.path, ()))
        )

    def decided(self, path: str, clashes: list[Clash], side: Side) -> str | None:
        text, starts = self.texts[path], {clash.start for clash in clashes}
        return text and resolved(text, lambda found: _side(text, found, side if found.start in starts else None))

    def stray_marker(self, path: str) -> str | None:
        """A line that is half of a conflict, and that neither side wrote."""
        known = _lines_of_sides(self.merge, path)
        markers = re.findall(r"(?m)^(?:<{7,}|>{7,}|\|{7,}) [^\r\n]*", self.texts[path] or "")
        return next((marker for marker in markers if marker not in known), None)


def conflicted_nodes(cache: Cache, merge: Unfinished | None) -> list[Conflicted]:
    store, entries = cache.store, merge.entries if merge else {}
    marked = {record.path for record in cache.records("WHERE has_markers")}.difference(cache.unmerged)
    groups: dict[object, dict[str, str | None]] = defaultdict(dict)
    for path in sorted(marked | entries.keys(), key=lambda path: (list(entries.get(path, ())), path)):
        stages = entries.get(path, {})
        if list(stages) == [BASE]:
            continue  # The old name of a renamed file.
        data = files.read_bytes(store.file(path))
        key: object = path
        if merge and len(stages) == 1:
            # One half of a double rename. Both have the node's id or, without one, the same blob.
            [blob] = stages.values()
            key = (id_in(merge.text(blob), path) or blob,)
        groups[key][path] = None if data is None else decode(data)
    return sorted((_conflicted(store, merge, texts) for texts in groups.values()), key=lambda item: item.path)


def _conflicted(store: Store, merge: Unfinished | None, texts: dict[str, str | None]) -> Conflicted:
    path, text = next(iter(texts.items()))
    stages = merge.entries.get(path, {}) if merge else {}
    # If someone has edited one of two halves, only the choice between the files is left.
    real = _real_conflicts(store, merge, path, text) if text and len(set(texts.values())) == 1 else []
    shown = text if text is not None else next(filter(None, merge.versions(path)[1:] if merge else []), "")

    def node_taking(theirs: Conflict | None) -> Node:
        def choose(found: Conflict) -> str:
            return _side(shown, found, "theirs" if found == theirs else "ours" if found in real else None)

        return parse_node(resolved(shown, choose), store, path)

    ours, body_start = node_taking(None), len(shown) - len(split(shown, path).body)
    clashes = []
    for found in real:
        changes = field_changes(ours, node_taking(found))
        fields = [key for key in changes if key != "content"]
        if len(changes) == 1 and fields and found.start < body_start:
            clashes.append(Clash(fields, *changes[fields[0]], found.start))
        else:
            mark = zlib.crc32((found.ours + found.theirs).encode()) >> 16
            fields += [f"content:{mark:04x}"] * ("content" in changes or not fields)
            clashes.append(Clash(fields, found.ours.strip("\r\n"), found.theirs.strip("\r\n"), found.start))
    if BASE in stages and len(stages) == 2:
        our_wish, their_wish = ("kept" if side in stages else "deleted" for side in (OURS, THEIRS))
        clashes.append(Clash([EXISTENCE], our_wish, their_wish))
    if len(texts) == 2:
        our_path, their_path = texts
        clashes.append(Clash([FILE_NAME], our_path, their_path))
    return Conflicted(store, merge, texts, ours, clashes)


def _real_conflicts(store: Store, merge: Unfinished | None, path: str, text: str) -> list[Conflict]:
    """The others are quotations. While the index has both sides, it tells for certain which those are."""
    if merge and len(merge.entries.get(path, ())) > 1:
        sides = merge.versions(path)[1:]
        whole = [(found, text[found.start : found.end].replace("\r\n", "\n")) for found in find_conflicts(text)]
        return [found for found, block in whole if not any(block in side for side in sides)]
    lines = {problem.line for problem in parse_node(text, store, path).problems if problem.code == "conflict"}
    return [found for found in find_conflicts(text) if text.count("\n", 0, found.start) + 1 in lines]


def _lines_of_sides(merge: Unfinished | None, path: str) -> set[str]:
    return {line for side in (merge.versions(path)[1:] if merge else []) for line in side.split("\n")}


def _side(text: str, found: Conflict, side: Side | None) -> str:
    """Without a side, the conflict as it stands."""
    return text[found.start : found.end] if side is None else found.ours if side == "ours" else found.theirs
