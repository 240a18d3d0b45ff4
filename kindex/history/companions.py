"""The nodes that were committed together with a file's lines."""

import threading
from collections import defaultdict
from collections.abc import Iterator

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.history.commit_log import CommitLog, log_of
from kindex.history.past import shallow_hint
from kindex.workspace import Workspace
from vault import commits
from vault.commits import Commit, FileChange
from vault.errors import KinError
from vault.git import Repository
from vault.names import fold, link_identity

# A commit with more nodes than this is an import or a clean-up, and says nothing of its code.
_MOST_NODES_IN_A_COMMIT = 10


class Companions(threading.Thread):
    """`git blame` takes longer than all else that `why` does, so it starts at once and runs beside it."""

    def __init__(self, repository: Repository, path: str, lines: tuple[int, int] | None) -> None:
        super().__init__()
        self._question = (repository, path, lines)
        self._commits: list[str] = []
        self._error: KinError | None = None
        self.start()

    def run(self) -> None:
        try:
            self._commits = commits.commits_behind(*self._question)
        except KinError as error:
            self._error = error

    def found(self, workspace: Workspace) -> list[tuple[Record, Commit]]:
        """The newest commit first. If git cannot tell, that is only a notice: the other sources still hold."""
        self.join()
        logs = [log for store in workspace.stores if store.shared and (log := log_of(workspace, store))]
        try:
            if self._error:
                raise self._error
            return [pair for log in logs for pair in self._in_store(workspace, log)]
        except KinError as error:
            workspace.notify(f"The nodes committed with it are left out. {error}")
            return []

    def _in_store(self, workspace: Workspace, log: CommitLog) -> Iterator[tuple[Record, Commit]]:
        if set(self._commits) & set(log.boundary):
            workspace.notify(shallow_hint(log.repository).strip())
        by_commit: dict[Commit, list[FileChange]] = defaultdict(list)
        for change in log.changes_in([name for name in self._commits if name not in log.boundary]):
            if len(change.before) == 1:
                by_commit[change.commit].append(change)
        for commit, changes in sorted(by_commit.items(), key=lambda pair: -pair[0].authored):
            moved = {change.before[0] for change in changes if not change.after}
            written = [change for change in changes if change.after and change.after not in moved]
            for change in written if len(written) <= _MOST_NODES_IN_A_COMMIT else []:
                # Most files have their id in their name, which spares reading them.
                records = workspace.graph.called(link_identity(change.path), BY_ID)
                if not records:
                    [version] = log.versions([(change.path, change.after)])
                    records = workspace.graph.called(fold(version.node.id), BY_ID)
                yield from ((record, commit) for record in records[:1])
