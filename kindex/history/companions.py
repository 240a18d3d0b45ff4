"""The nodes that were committed together with a file's lines."""

import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.history.commit_log import CommitLog, log_of
from kindex.workspace import Workspace
from vault.commits import Blame, Commit, FileChange, shallow_hint
from vault.errors import KinError
from vault.names import RANDOM_ID, fold, link_identity
from vault.scan import stamp_of

# A commit with more nodes than this is an import or a clean-up, and says nothing of its code.
_MOST_NODES_IN_A_COMMIT = 10


def companions(workspace: Workspace, blame: Blame) -> list[tuple[Record, Commit]]:
    """The newest commit first. If git cannot tell, that is only a notice: the other sources still hold."""
    logs = [log for store in workspace.stores if store.shared and (log := log_of(workspace, store))]
    logs = [log for log in logs if log.repository == workspace.project.repository]
    try:
        found = [pair for names in _batches(logs, blame) for log in logs for pair in _in_commits(workspace, log, names)]
    except KinError as error:
        workspace.notify(f"The nodes committed with it are left out. {error}")
        return []
    return sorted(found, key=lambda pair: (-pair[1].authored, pair[1].name))


def _batches(logs: list[CommitLog], blame: Blame) -> Iterator[set[str]]:
    """An agent asks about one file again and again, so git's answer is kept until the file or the branch changes."""
    for log in logs[:1]:
        stamp = stamp_of(os.stat(os.path.join(log.repository.root, blame.path)), time.time_ns())
        question = json.dumps([blame.path, blame.lines, stamp, log.boundary])
        if known := log.rows("SELECT names FROM blames WHERE head = ? AND question = ?", log.head, question):
            yield set(known[0][0].split())
            return
        found: set[str] = set()
        for names in blame.batches():
            found |= names
            yield names
        if stamp:
            keep = "DELETE FROM blames WHERE head != ?; INSERT INTO blames VALUES(?, ?, ?)"
            log.write(partial(log.rows, keep, log.head, log.head, question, " ".join(found)))


def _in_commits(workspace: Workspace, log: CommitLog, names: set[str]) -> Iterator[tuple[Record, Commit]]:
    if names.intersection(log.boundary):
        workspace.notify(shallow_hint(log.repository).strip())
    by_commit: dict[Commit, list[FileChange]] = defaultdict(list)
    for change in log.changes_of(list(names.difference(log.boundary))):
        if len(change.before) == 1:
            by_commit[change.commit].append(change)
    for commit, changes in by_commit.items():
        moved = {change.before[0] for change in changes if not change.after}
        written = [change for change in changes if change.after and change.after not in moved]
        for change in written if len(written) <= _MOST_NODES_IN_A_COMMIT else []:
            yield from ((record, commit) for record in _node_written(workspace, log, change)[:1])


def _node_written(workspace: Workspace, log: CommitLog, change: FileChange) -> list[Record]:
    """Loading the parsers would take a third of the whole, and a file's name or its bytes mostly tell its id."""
    graph, in_name = workspace.graph, link_identity(change.path)
    if re.fullmatch(RANDOM_ID, in_name):
        return graph.called(in_name, BY_ID)
    for record in graph.at_file(log.store.file(change.path)):
        if f"id: {record.id}".encode() in log.objects().blobs([change.after])[0].splitlines():
            return [record]
    [version] = log.versions([(change.path, change.after)])
    return graph.called(fold(version.node.id), BY_ID)
