"""What is left to decide of a conflicted node, and its text once some of that is decided."""

from collections import defaultdict
from typing import Literal, NamedTuple

from kindex.cache.cache import Cache
from vault import files
from vault.conflicts import Conflict, find_conflicts, resolved
from vault.document import split
from vault.git_index import BASE, OURS, THEIRS, Stages
from vault.node import Node, Value, field_changes
from vault.reader import parse_node
from vault.store import Store
from vault.text import decode

Side = Literal["ours", "theirs"]
# What two sides can disagree on beside fields: whether the node stays, and the name of its file.
EXISTENCE, FILE_NAME = "node", "file"


class Clash(NamedTuple):
    # Several, where markers enclose several keys. A passage of the body is `content:N`.
    fields: list[str]
    ours: Value
    theirs: Value
    # Where its markers start in the text, if it has any.
    start: int = -1


class Conflicted(NamedTuple):
    store: Store
    # Two, if each side renamed it: ours and theirs.
    paths: list[str]
    text: str
    node: Node
    clashes: list[Clash]

    def decided(self, clashes: list[Clash], side: Side) -> str:
        starts = {clash.start for clash in clashes}
        return resolved(self.text, lambda found: _side(self.text, found, side if found.start in starts else None))


def conflicted_nodes(cache: Cache, entries: dict[str, Stages]) -> list[Conflicted]:
    """`entries` are the index's unmerged ones, by their paths in the store."""
    paths = {path for path, _ in cache.problems("code = 'conflict'")}
    paths -= {path for path, _ in cache.problems("code = 'unreadable'")}
    # Each half of a double rename holds the same text, under one side's stage.
    twins: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for path in sorted(paths, key=lambda path: (list(entries.get(path, ())), path)):
        text = decode(files.read_bytes(cache.store.file(path)) or b"")
        is_half = list(entries.get(path, ())) in ([OURS], [THEIRS])
        twins[text if is_half else path, is_half].append(path)
    found = [_conflicted(cache.store, group, entries.get(group[0], {})) for group in twins.values()]
    return sorted(found, key=lambda conflicted: conflicted.paths)


def _conflicted(store: Store, paths: list[str], stages: Stages) -> Conflicted:
    text = decode(files.read_bytes(store.file(paths[0])) or b"")
    lines = {problem.line for problem in parse_node(text, store, paths[0]).problems if problem.code == "conflict"}
    # The others are quotations.
    real = [found for found in find_conflicts(text) if text.count("\n", 0, found.start) + 1 in lines]

    def view(theirs: Conflict | None) -> str:
        return resolved(
            text, lambda found: _side(text, found, "theirs" if found == theirs else "ours" if found in real else None)
        )

    ours = parse_node(view(None), store, paths[0])
    body_start = len(text) - len(split(text, paths[0]).body)
    clashes = []
    for found in real:
        changes = field_changes(ours, parse_node(view(found), store, paths[0]))
        fields = [key for key in changes if key != "content"]
        if len(changes) == 1 and fields and found.start < body_start:
            clashes.append(Clash(fields, *changes[fields[0]], found.start))
        else:
            passage = f"content:{1 + sum(clash.fields[-1].startswith('content') for clash in clashes)}"
            fields += [passage] * ("content" in changes or not fields)
            clashes.append(Clash(fields, found.ours.strip("\r\n"), found.theirs.strip("\r\n"), found.start))
    if BASE in stages and len(stages) == 2:
        our_wish, their_wish = ("changed" if side in stages else "deleted" for side in (OURS, THEIRS))
        clashes.append(Clash([EXISTENCE], our_wish, their_wish))
    if len(paths) == 2:
        clashes.append(Clash([FILE_NAME], paths[0], paths[1]))
    return Conflicted(store, paths, text, ours, clashes)


def _side(text: str, found: Conflict, side: Side | None) -> str:
    """Without a side, the conflict as it stands."""
    return text[found.start : found.end] if side is None else found.ours if side == "ours" else found.theirs
