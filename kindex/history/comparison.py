"""What differs between two commits' nodes, or between a commit's and the work tree's."""

import re

from kindex.history.commit_log import CommitLog
from kindex.history.steps import Step, Version, paired
from kindex.workspace import Workspace
from vault import git_index
from vault.files import require_real
from vault.git import Repository
from vault.store import Store
from vault.trees import differences


def between(log: CommitLog, base: str, tip: str) -> list[Step]:
    return _compare(log, log.node_files(base), log.node_files(tip), [])


def up_to_now(workspace: Workspace, log: CommitLog, base: str) -> list[Step]:
    edited = {path.removeprefix(log.folder) for path in git_index.uncommitted(log.repository, log.folder)}
    records = workspace.cache_of(log.store).records()
    blobs = log.files(log.head, [record.path for record in records if record.path not in edited])
    unsaved = [Version(record.path, record.node()) for record in records if record.path in edited]
    return _compare(log, log.node_files(base), blobs, unsaved)


def stores_changed(repository: Repository, base: str, tip: str, *, and_since: bool) -> list[Store]:
    """Every `.kin` of the repository that differs, wherever it is and whether or not it is still there."""
    paths = [entry.path for entry in differences(repository, base, tip)] if base else []
    paths += git_index.uncommitted(repository, "") if and_since else []
    found = (re.match(r"(.*/|)\.kin(?:/nodes/|/\.kinignore$|ignore$)", path) for path in paths)
    stores = [Store.of_project(repository.root, way) for way in sorted({match[1] for match in found if match})]
    return [store for store in stores if require_real(store.root)]


def _compare(log: CommitLog, old: dict[str, str], new: dict[str, str], unsaved: list[Version]) -> list[Step]:
    before, after = sorted(old.items() - new.items()), sorted(new.items() - old.items())
    log.versions(before + after)  # Fetches them in one go.
    steps = [Step(log.store, *pair) for pair in paired(log.versions(before), log.versions(after) + unsaved)]
    return [step for step in steps if step.action != "edited" or step.changes]
