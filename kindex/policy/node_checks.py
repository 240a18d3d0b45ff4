"""What `kin lint` would say of the nodes that a change touches, and what they must not bring into git."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence

from git_hooks.change import Change
from git_hooks.leaks import find_leak
from git_hooks.violations import Violation
from kindex.cache.cache import EDGE_COLUMNS, Cache, Record
from kindex.cache.keys import BY_ID, last_word
from kindex.graph.contradictions import cycles, rival_successors
from kindex.graph.graph import Graph
from kindex.graph.links import Link, around, held_by, resolve
from kindex.history.commit_log import CommitLog, log_of
from kindex.history.gone import Deletions
from kindex.history.steps import Step, Version, paired
from kindex.policy.standing import cache_in
from kindex.workspace import Workspace
from kindex.writing.edit_policy import rewritten_fields
from vault import files, git_index
from vault.names import fold, link_identity, stem
from vault.node import Edge
from vault.store import Store, is_in_kin_folder

_ORDERING = ("depends_on", "blocks", "supersedes")
_UNTRACKED_NAMED = 5


def leaks_in(workspace: Workspace, change: Change) -> Iterator[Violation]:
    paths = [path for path in change.paths if is_in_kin_folder(path)]
    change.load(paths)
    local = (os.path.expanduser("~"), workspace.project.top)
    for path in paths:
        lines = [(number, line.decode(errors="replace")) for number, line in change.added_lines(path)]
        for number, line in lines if find_leak("\n".join(line for _, line in lines), local) else []:
            if leak := find_leak(line, local):
                message = f"This line holds {leak}. Take it out, or run `kin set-audience NODE private`."
                yield Violation("error", "leak", message, path, number)


def check_nodes(
    workspace: Workspace, change: Change, stores: Sequence[Store], *, is_staged: bool
) -> Iterator[Violation]:
    repository = change.repository
    own = [log for store in stores if (log := log_of(workspace, store)) and log.repository == repository]
    steps = {log: _steps(log, change) for log in own}
    untracked = {log: _untracked(log) if is_staged else [] for log in own}
    for log, paths in untracked.items():
        if paths:
            named = ", ".join(paths[:_UNTRACKED_NAMED]) + f" and {len(paths) - _UNTRACKED_NAMED:,} more" * (
                len(paths) > _UNTRACKED_NAMED
            )
            yield Violation(
                "warning", "untracked-node", f"Untracked or ignored, so not shared: {named}.", log.folder.rstrip("/")
            )
    if not any(steps.values()):
        return
    graph = Graph([cache_in(workspace, repository, store, change.new) for store in stores])
    for log in (log for log in own if steps[log]):
        cache = next(cache for cache in graph.caches if cache.store.root == log.store.root)
        yield from _Check(workspace, graph, cache, log, untracked[log]).run(steps[log])


def _steps(log: CommitLog, change: Change) -> list[Step]:
    touched = set(change.paths)
    if not any(path.startswith(log.folder) for path in touched):
        return []
    if (after := log.node_differences(change.olds[0], change.new)) is None:
        before, after = log.node_files(change.olds[0]), log.node_files(change.new)
    else:
        before = {path: change.old_blob(log.folder + path) for path in after}
    ends = [[file for file in side.items() if file[1] and log.folder + file[0] in touched] for side in (before, after)]
    log.versions(ends[0] + ends[1])
    return [Step(log.store, *pair) for pair in paired(*map(log.versions, ends))]


def _untracked(log: CommitLog) -> list[str]:
    listed = git_index.untracked(log.repository, log.folder, only_ignored=False)
    return sorted(filter(log.is_node, (path.removeprefix(log.folder) for path in listed)))


def _names(version: Version) -> set[str]:
    node = version.node
    return {fold(name) for name in (node.id, node.title, stem(version.path), *node.aliases)}


def _means(edge: Edge, names: set[str]) -> bool:
    return bool(names & {link_identity(edge.target), fold(stem(edge.target)), fold(edge.target)})


class _Check:
    """`graph` is as it will be. Only the touched nodes and their neighbours are looked at."""

    def __init__(self, workspace: Workspace, graph: Graph, cache: Cache, log: CommitLog, untracked: list[str]) -> None:
        from vault.reader import read_node

        self.workspace = workspace
        self.graph = graph
        self.cache = cache
        self.log = log
        self.deletions = Deletions(workspace)
        store = log.store
        self.left_out = [
            Version(path, read_node(files.read_bytes(store.file(path)) or b"", store, path)) for path in untracked
        ]

    def run(self, steps: list[Step]) -> Iterator[Violation]:
        records = []
        for step in steps:
            if step.old and not step.new:
                yield from self._links_to_deleted(step.old)
            for record in self.cache.records("WHERE path = ?", [step.new.path]) if step.new else []:
                records.append(record)
                yield from self._own_faults(step, record)
        yield from self._contradictions(records)

    def _error(self, path: str, line: int, code: str, message: str) -> Violation:
        return Violation("error", code, message, self.log.folder + path, line)

    def _own_faults(self, step: Step, record: Record) -> Iterator[Violation]:
        node, path = step.version.node, record.path
        for problem in (problem for problem in node.problems if problem.severity == "error"):
            yield self._error(path, problem.line, problem.code, problem.message)
        for twin in (twin for twin in self.graph.called(fold(node.id), BY_ID) if twin != record):
            yield self._error(path, 1, "duplicate-id", f"The id {node.id} is also in {twin.path}. Give one a new id.")
        for link in (link for link in held_by(self.graph, record) if not link.named):
            if missing := next((other for other in self.left_out if _means(link.edge, _names(other))), None):
                yield self._error(path, link.edge.line, "untracked-link", self._add_it("It links to", missing))
            elif not os.path.isfile(os.path.join(os.path.dirname(record.file), link.edge.target)) and (
                absence := self.deletions.explain(link)
            ):
                yield self._error(path, link.edge.line, "deleted-link", absence)
        for other in self.left_out if step.action == "superseded" else []:
            if any(edge.type == "supersedes" and _means(edge, _names(step.version)) for edge in other.node.edges):
                yield self._error(path, 1, "untracked-link", self._add_it("It is superseded by", other))
        if step.old and step.old.node.type in ("decision", "constraint") and not step.old.node.damage:
            fields = [
                key
                for key in rewritten_fields(self.workspace, step.old.node, node)
                if key in ("title", "content", "type")
            ]
            if fields:
                message = (
                    f"This rewrites the {' and '.join(fields)} of the {step.old.node.type} '{step.old.node.title}'. "
                    f"To keep what it said, append to it or run `kin supersede {node.id} TEXT`."
                )
                yield Violation("warning", "rewritten", message, self.log.folder + path, node=node.id)

    def _add_it(self, relation: str, missing: Version) -> str:
        file = shlex.quote(self.log.folder + missing.path)
        return f"{relation} '{missing.node.title}', which this commit lacks. Run `git add {file}`."

    def _links_to_deleted(self, deleted: Version) -> Iterator[Violation]:
        names = _names(deleted)
        query = f"SELECT node, {EDGE_COLUMNS} FROM edges WHERE last_word IN (SELECT value FROM json_each(?))"
        for number, *columns in self.cache.rows(query, json.dumps(list(map(last_word, names)))):
            holder, edge = self.cache.record(number), Edge(*columns)
            if _means(edge, names) and not resolve(self.graph, edge.target, holder.store, holder.path):
                message = f"[[{edge.target}]] names a node that is being deleted. Remove the link too."
                yield self._error(holder.path, edge.line, "deleted-link", message)

    def _contradictions(self, touched: list[Record]) -> Iterator[Violation]:
        reached = [record for record in touched if any(edge.type in _ORDERING for edge in record.edges())]
        seen = set(reached)
        links: dict[Link, None] = {}
        for record in reached:
            for link in (
                link for side in around(self.graph, record) for link in side if link.edge.declared and link.named
            ):
                links[link] = None
                if (
                    link.edge.type in _ORDERING
                    and (other := link.named if link.holder == record else link.holder)
                    and other not in seen
                ):
                    seen.add(other)
                    reached.append(other)
        for (holder, edge, _), code, message in (*rival_successors(list(links)), *cycles(list(links))):
            if holder.cache is self.cache and any(record == holder or record.id in message for record in touched):
                yield self._error(holder.path, edge.line, code, message)
