"""Merging again, from git's index: by id where git went by likeness, and by field where it went by line."""

import functools
import posixpath
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kindex.cache.cache import Cache
from kindex.merging.unfinished import Unfinished, taking
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from merge_driver.node import are_different_nodes, id_in, merge_node, nodes_in
from vault import files
from vault.commits import merge_bases
from vault.git_index import BASE, OURS, THEIRS, Stages
from vault.names import file_name
from vault.reader import parse_node
from vault.text import with_newlines_of

# Where each side of a merge, a cherry-pick, a revert, a rebase or a stash pop comes from.
_SIDES = {OURS: ("HEAD",), THEIRS: ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^", "REBASE_HEAD", "refs/stash")}


class _Version(NamedTuple):
    path: str
    blob: str
    text: str

    @property
    def id(self) -> str:
        return id_in(self.text, self.path)


# One node's version at each stage.
_Node = dict[int, _Version]


class Redo:
    """For one store, while the workspace is locked. Paths are the store's."""

    def __init__(self, workspace: Workspace, cache: Cache, merge: Unfinished) -> None:
        self.workspace = workspace
        self.cache = cache
        self.store = cache.store
        self.merge = merge
        self.entries = merge.entries

    def run(self, forced: set[str]) -> list[str]:
        """Redo the files that are as git left them, and the `forced` ones. Returns those that are now settled."""
        nodes = list(self._by_id().values())
        edited = {path for path in self.entries if path not in forced and not self.merge.is_as_git_left_it(path)}
        while held_back := [node for node in nodes if edited & _paths(node)]:
            nodes = [node for node in nodes if node not in held_back]
            edited.update(*map(_paths, held_back))
        texts: dict[str, str | None] = {path: None for path in self.entries if path not in edited}
        still_open: dict[str, Stages] = {}
        # Of two nodes at one path, the one that came there by git's mistake gives way.
        for node in sorted(
            map(self._with_lost_base, nodes),
            key=lambda node: (not self._is_at_home(node), BASE in node, OURS not in node),
        ):
            if sides := self._placed(self._with_missed_side(node), texts):
                self._merge(node.get(BASE), sides, texts, still_open)
        changes = Changeset(self.workspace, "resolve")
        for path, text in texts.items():
            changes.put(self.store, path, text and with_newlines_of(files.read_bytes(self.store.file(path)), text))
        changes.commit()
        settled = sorted(texts.keys() - still_open.keys())
        self.merge.mark_settled(settled)
        self.merge.mark_unmerged(still_open)
        return [path for path in settled if texts[path] is not None]

    def _merge(
        self, base: _Version | None, sides: _Node, texts: dict[str, str | None], still_open: dict[str, Stages]
    ) -> None:
        first, *_, last = [*sides.values()] * 2
        text, clashes = merge_node(base.text if base else "", first.text, last.text, first.path)
        is_deleted_by_one = base is not None and len(sides) == 1
        # The halves of a double rename come from the index with their markers in them.
        has_markers = first.blob == last.blob and parse_node(text, self.store, first.path).conflicted
        is_open = is_deleted_by_one or first.path != last.path or bool(clashes) or has_markers
        for stage, version in sides.items():
            texts[version.path] = text
            if is_open:
                still_open.setdefault(version.path, {})[stage] = version.blob
        if is_open and base and (first.path == last.path or base.path not in (first.path, last.path)):
            # As git has it: with the sides if they share a path, and else under the old name.
            still_open.setdefault(first.path if first.path == last.path else base.path, {})[BASE] = base.blob

    def _by_id(self) -> dict[str, _Node]:
        nodes: dict[str, _Node] = defaultdict(dict)
        for path, stages in self.entries.items():
            versions = {stage: self._version(path, stage, blob, len(stages) == 1) for stage, blob in stages.items()}
            if BASE in versions and len(bases := nodes_in(versions[BASE].text, path)) > 1:
                base = versions.pop(BASE)
                for text in bases:
                    nodes[id_in(text, path)].setdefault(BASE, base._replace(text=text))
            ids = {stage: version.id for stage, version in versions.items()}
            if not are_different_nodes(ids.get(BASE), ids.get(OURS, ""), ids.get(THEIRS, "")):
                # Without an id, the two halves of a double rename still have one blob.
                ids = dict.fromkeys(
                    ids, max(ids.values(), default="") or (min(stages.values()) if len(stages) == 1 else path)
                )
            for stage, version in versions.items():
                name = ids[stage] or path
                is_twin = stage != BASE and stage in nodes[name]
                nodes[f"{name} {path}" if is_twin else name][stage] = version
        return nodes

    def _version(self, path: str, stage: int, blob: str, is_alone: bool) -> _Version:
        """Of a double rename, the index holds no side but their merge. It is of two nodes if git paired them badly."""
        merged = self._read(path, blob)
        if stage == BASE or not is_alone:
            return merged
        own = next((listing[path] for listing in map(self.merge.listing, _SIDES[stage]) if path in listing), None)
        side = taking("ours" if stage == OURS else "theirs", merged.text)
        version = self._read(path, own) if own else merged._replace(text=side)
        return version if version.id else merged

    def _with_missed_side(self, node: _Node) -> _Node:
        """Git takes a file that was both renamed and rewritten for a deleted one, and in a criss-cross even others."""
        if len(node) != 2 or BASE not in node or not node[BASE].id:
            return node
        kept, missed = (OURS, THEIRS) if OURS in node else (THEIRS, OURS)
        for record in self.cache.records("WHERE id = ?", [node[BASE].id]):
            if blob := self.merge.staged(record.path):
                version = self._read(record.path, blob)
                is_unedited = self.merge.work_text(record.path) == version.text
                return {kept: node[kept]._replace(path=record.path), missed: version} if is_unedited else node
        held = self._versions_in(node[kept], _SIDES[missed][:1]) if self._bases else []
        return {kept: node[kept], missed: held[0]._replace(path=node[kept].path)} if held else node

    def _with_lost_base(self, node: _Node) -> _Node:
        """In making one base of a criss-cross's several, git may lose a node that they have."""
        if BASE in node or len(self._bases) < 2 or not (side := next(iter(node.values()))).id:
            return node
        base = self._ancestor(side, self._bases)
        return node | {BASE: base} if base else node

    def _ancestor(self, side: _Version, commits: list[str]) -> _Version | None:
        """The node as these commits have it, merged into one version as git meant to."""
        found = self._versions_in(side, commits)
        if len(found) < 2:
            return next(iter(found), None)
        older = self._ancestor(side, merge_bases(self.merge.repository, *commits[:2]))
        text = functools.reduce(
            lambda merged, version: merge_node(older.text if older else "", merged, version.text, side.path).text,
            found[1:],
            found[0].text,
        )
        return found[0]._replace(text=text)

    def _versions_in(self, side: _Version, commits: Sequence[str]) -> list[_Version]:
        return [
            version
            for commit in commits
            for path, blob in self.merge.listing(commit).items()
            if (path == side.path or side.id in path) and (version := self._read(path, blob)).id == side.id
        ]

    @functools.cached_property
    def _bases(self) -> list[str]:
        return merge_bases(self.merge.repository, "HEAD", "MERGE_HEAD")

    def _is_at_home(self, node: _Node) -> bool:
        """Whether one of its sides has it at the path where the index does."""
        sides = ((name, version) for stage, version in node.items() for name in _SIDES.get(stage, ()))
        return any(self.merge.listing(name).get(version.path) == version.blob for name, version in sides)

    def _placed(self, node: _Node, texts: dict[str, str | None]) -> _Node:
        """The node's sides, each under a name that no other node has taken."""
        sides = {stage: node[stage] for stage in (OURS, THEIRS) if stage in node}
        for stage, version in sides.items():
            if texts.get(version.path) is not None:
                listings = map(self.merge.listing, _SIDES[stage])
                homes = [path for listing in listings for path, blob in listing.items() if blob == version.blob]
                parsed = parse_node(version.text, self.store, version.path)
                homes.append(posixpath.join(posixpath.dirname(version.path), file_name(parsed.title, parsed.id)))
                vacant = (path for path in homes if texts.get(path, self.merge.work_text(path)) is None)
                sides[stage] = version._replace(path=next(vacant, file_name(version.blob, parsed.id)))
        return sides

    def _read(self, path: str, blob: str) -> _Version:
        return _Version(path, blob, self.merge.text(blob))


def _paths(node: _Node) -> set[str]:
    return {version.path for version in node.values()}
