"""The nodes that git or the activity log knows, and that are in no store now."""

import re
from collections.abc import Iterator
from functools import cached_property

from kindex.cache.keys import BY_ID
from kindex.graph.links import Link
from kindex.history.commit_log import log_of
from kindex.history.timeline import Subject
from kindex.state import activity
from kindex.workspace import Workspace
from vault.dates import seconds_of
from vault.names import RANDOM_ID, fold, link_identity, stem
from vault.store import Store


def gone_nodes(workspace: Workspace) -> list[Subject]:
    """The most recently seen first."""
    seen = [entry for store in workspace.stores for entry in deleted_from_git(workspace, store)]
    for entry in activity.latest_of_each_node(workspace.state):
        for store in workspace.stores:
            if activity.is_about(entry, store, workspace.project.key):
                seen.append((seconds_of(entry.at), Subject(entry.node, entry.type, entry.title, store, entry.path)))
    latest: dict[str, Subject] = {}
    for _, subject in sorted(seen, key=lambda entry: entry[0], reverse=True):
        # One that went private is gone from git too, and stays private.
        if subject.id not in latest or (latest[subject.id].store.shared and not subject.store.shared):
            latest[subject.id] = subject
    return [subject for subject in latest.values() if not workspace.graph.called(fold(subject.id), BY_ID)]


def deleted_from_git(workspace: Workspace, store: Store) -> Iterator[tuple[float, Subject]]:
    """With the time at which each was last seen."""
    if not (log := log_of(workspace, store)):
        return
    last = log.changes("number IN (SELECT max(number) FROM changes GROUP BY path) AND after != '' ORDER BY number")
    held = log.files(log.head, [change.path for change in last])
    # No commit deletes what a merge leaves out.
    steps = log.steps([change for change in last if change.path not in held])
    steps += [step for step in log.steps(log.changes("after = '' ORDER BY number")) if not step.new]
    timed = [(float(step.commit.committed), step.version) for step in steps if step.commit]
    timed += [(float("inf"), old) for old, new in log.uncommitted(workspace) if old and not new]
    for time, (path, node, *_) in timed:
        yield time, Subject(node.id, node.type, node.title, store, path)


def names_of(subject: Subject) -> set[str]:
    return {fold(name) for name in (subject.id, subject.title, stem(subject.path))}


class Deletions:
    """Tells a link to a node that was deleted from one to a node that nobody has written yet."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @cached_property
    def _by_name(self) -> dict[str, Subject]:
        graph, shared = self.workspace.graph, [store for store in self.workspace.stores if store.shared]
        deleted = (subject for store in shared for _, subject in deleted_from_git(self.workspace, store))
        gone = (it for it in deleted if not any(record.store.shared for record in graph.called(fold(it.id), BY_ID)))
        return {name: subject for subject in gone for name in names_of(subject)}

    def explain(self, link: Link) -> str:
        target = link.edge.target
        names = (link_identity(target), fold(stem(target)), fold(target))
        if gone := next((self._by_name[name] for name in names if name in self._by_name), None):
            way_out = "" if link.named else f", or run `kin restore {gone.id}`"
            return f"[[{target}]] names a node that was deleted. Remove the link{way_out}."
        log = log_of(self.workspace, link.holder.store)
        # Without the history, a name that ends in an id is the best sign that there was such a node.
        # With `inherits`, it may be a parent's.
        if log and log.boundary and re.fullmatch(RANDOM_ID, names[0]) and not self.workspace.config["inherits"]:
            return f"[[{target}]] names a node that is no longer here. Remove the link."
        return ""
