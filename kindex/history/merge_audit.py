"""Comparing a finished merge by id. Git goes by likeness, and calls no driver for what it takes to be clear."""

from collections.abc import Iterator

from kindex.cache.cache import Cache
from kindex.graph.checks import Finding, finding
from kindex.history.commit_log import CommitLog
from kindex.history.comparison import between
from kindex.history.parts import fine_parts_of
from kindex.history.steps import Step, Version, are_same
from vault import commits


def audit_merge(cache: Cache, log: CommitLog, merge: str) -> list[Finding]:
    """Of the nodes that are still as the commit left them. Nothing, if it is no merge."""
    parents = commits.parents_of(log.repository, merge) if merge else []
    if len(parents) != 2 or not (bases := commits.merge_bases(log.repository, *parents)):
        return []
    audit = _Audit(cache, log, merge)
    found = list(audit.dropped(parents, bases))
    for base in bases:
        for deleting, other in (parents, parents[::-1]):
            found += audit.deletions(base, deleting, other, is_criss_cross=len(bases) > 1)
    return list({(item["file"], item["code"]): item for item in found}.values())


class _Audit:
    def __init__(self, cache: Cache, log: CommitLog, merge: str) -> None:
        self.cache = cache
        self.log = log
        self.merge = merge

    def dropped(self, parents: list[str], bases: list[str]) -> Iterator[Finding]:
        """A node that neither side deleted."""
        lost = {parent: _deleted(between(self.log, parent, self.merge)) for parent in parents}
        was_there = {node_id for base in bases for node_id in _deleted(between(self.log, base, self.merge))}
        for parent, versions in lost.items():
            for node_id, version in versions.items():
                in_both = all(node_id in other for other in lost.values())
                if (in_both or node_id not in was_there) and not self.cache.records("WHERE id = ?", [node_id]):
                    message = (
                        f"The merge dropped {_named(version)}, which no branch deleted. {_way_back(version, parent)}"
                    )
                    yield self._finding(version, "error" if in_both else "warning", "dropped-node", message)

    def deletions(self, base: str, deleting: str, other: str, is_criss_cross: bool) -> Iterator[Finding]:
        """What became of the nodes that one side deleted."""
        own_steps = between(self.log, base, deleting)
        if not (deleted := _deleted(own_steps)):
            return
        changed = {step.old.node.id: step for step in between(self.log, base, other) if step.old}
        for node_id, version in deleted.items():
            step = changed.get(node_id, Step(self.log.store, version, version))
            if not step.new:
                continue
            if kept := self._as_merged(step.new.path, node_id):
                # For any other, git stopped to ask.
                if is_criss_cross or step.new.path != version.path:
                    message = f"One branch deleted {_named(kept)}, and the merge kept it. `kin rm` deletes it again."
                    yield self._finding(kept, "warning", "deletion-undone", message)
                continue
            edit = fine_parts_of(step.new) ^ fine_parts_of(version)
            for added in (own.new for own in own_steps if own.new and not own.old and edit):
                result = self._as_merged(added.path, added.node.id)
                if result and result.blob != added.blob and edit & (fine_parts_of(result) ^ fine_parts_of(added)):
                    message = f"The merge gave this node an edit to {_named(version)}. {_way_back(added, deleting)}"
                    yield self._finding(result, "error", "misplaced-edit", message)

    def _as_merged(self, path: str, node_id: str) -> Version | None:
        blob = self.log.node_files(self.merge).get(path)
        for record in self.cache.records("WHERE path = ? AND id = ?", [path, node_id]) if blob else []:
            merged = self.log.versions([(path, str(blob))])[0]
            if are_same(merged, Version(path, record.node())):
                return merged
        return None

    def _finding(self, version: Version, severity: str, code: str, message: str) -> Finding:
        return finding(self.log.store.file(version.path), 1, severity, code, message)


def _deleted(steps: list[Step]) -> dict[str, Version]:
    return {step.old.node.id: step.old for step in steps if step.old and not step.new}


def _named(version: Version) -> str:
    return f"'{version.node.title}' ({version.node.id})"


def _way_back(version: Version, commit: str) -> str:
    return f"Run `kin restore {version.node.id} --at {commit[:12]}`."
