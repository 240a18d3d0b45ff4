"""What differs between two commits' nodes, or between a commit's and the work tree's."""

from kindex.history.commit_log import CommitLog
from kindex.history.steps import Step, Version, paired
from kindex.workspace import Workspace
from vault import git_index


def between(log: CommitLog, base: str, tip: str) -> list[Step]:
    return _compare(log, log.node_files(base), log.node_files(tip), [])


def up_to_now(workspace: Workspace, log: CommitLog, base: str) -> list[Step]:
    cache = next(cache for cache in workspace.graph.caches if cache.store == log.store)
    edited = {path.removeprefix(log.folder) for path in git_index.uncommitted(log.repository, log.folder)}
    records = cache.records()
    blobs = log.files(log.head, [record.path for record in records if record.path not in edited])
    unsaved = [Version(record.path, record.node()) for record in records if record.path in edited]
    return _compare(log, log.node_files(base), blobs, unsaved)


def _compare(log: CommitLog, old: dict[str, str], new: dict[str, str], unsaved: list[Version]) -> list[Step]:
    before, after = sorted(old.items() - new.items()), sorted(new.items() - old.items())
    log.versions(before + after)  # Fetches them in one go.
    steps = [Step(log.store, *pair) for pair in paired(log.versions(before), log.versions(after) + unsaved)]
    return [step for step in steps if step.action != "edited" or step.changes]
