"""The work policy and the rules as they stand in a commit, in the index, or in the work tree."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from git_hooks.rules import Rule
from git_hooks.violations import Violation
from git_hooks.work_policy import WorkPolicy
from kindex.cache.cache import Cache, Record
from kindex.config.config import inherited_stores, read_from_disk
from kindex.config.inheritance import Chain
from kindex.config.layers import Layers
from kindex.graph.selection import Selection
from kindex.graph.succession import holds
from kindex.history.commit_log import log_of
from kindex.history.tree_cache import TreeCache
from kindex.policy.rules import rule_of
from kindex.policy.tree_configs import TreeConfigs
from kindex.workspace import Workspace
from vault.git import Repository
from vault.names import fold, split_commas
from vault.node import one_line
from vault.schema import RULE_TYPES
from vault.store import Store, is_inside


class Standing(NamedTuple):
    # One for each project that is concerned: a monorepo has several.
    policies: list[WorkPolicy]
    rules: list[Rule]
    # What leaves a policy or a rule unknown.
    faults: list[Violation]
    stores: list[Store]
    config_files: list[str]
    # Empty for the work tree.
    tree: str = ""


def in_tree(workspace: Workspace, repository: Repository, tree: str, paths: Sequence[str]) -> Standing:
    """Of the projects that these paths lie in. What is inherited from another repository is read as it is now."""
    reader = TreeConfigs(repository, tree)
    start = repository.way_to(workspace.project.start)
    nearest = reader.nearest_projects({path[: path.rfind("/") + 1] for path in paths} or {start})
    standing = Standing([], [], [], [], [], tree)
    folders: dict[Store, list[str]] = defaultdict(list)
    user_file = workspace.config.user_file
    for projects in nearest:
        own = [os.path.join(repository.root, name) for name in ("conv.yaml", "kin.yaml")]
        own += [reader.config_file(folder) for folder in projects]
        settings = Layers(user_file, read_from_disk(user_file) or {})
        settings.take_project(Chain(own, repository.root, reader.read))
        standing.policies.append(WorkPolicy.of(settings["work_policy"]))
        inherited = inherited_stores(settings)
        standing.faults.extend(_config_faults(settings, repository.root))
        standing.config_files.extend(_from_top(file, repository.root) for file in (*own, *settings.parents))
        for folder in projects:
            folders[Store.of_project(repository.root, folder)].append(folder)
        for store in inherited:
            is_own = store.repository() == repository
            folders[store._replace(read_only=not is_own)].append(projects[-1] if projects else "")
    for store, scope in folders.items():
        standing.stores.append(store)
        _take_rules(standing, cache_in(workspace, repository, store, tree), tuple(sorted(set(scope))), workspace)
    return standing


def in_work_tree(workspace: Workspace) -> Standing:
    config, top = workspace.config, workspace.project.top
    stores = {store.root: store for store in (*config.inherited_stores, *workspace.stores) if store.shared}
    standing = Standing([WorkPolicy.of(config["work_policy"])], [], _config_faults(config, top), [*stores.values()], [])
    for store in standing.stores:
        scope = "" if store in config.inherited_stores else store.project_way
        _take_rules(standing, workspace.cache_of(store), (scope,), workspace)
    return standing


def private_rules(workspace: Workspace) -> list[Rule]:
    """The user's own, for this project or for all. One that cannot be read binds nobody else, and lint names it."""
    standing = Standing([], [], [], [], [])
    for store in (store for store in workspace.stores if not store.shared):
        _take_rules(standing, workspace.cache_of(store), ("",), workspace)
    return standing.rules


def cache_in(workspace: Workspace, repository: Repository, store: Store, tree: str) -> Cache:
    log = log_of(workspace, store)
    if not log or log.repository != repository:
        return workspace.cache_of(store)
    cache = workspace.databases.get(f"{store.root} checked")
    if not isinstance(cache, TreeCache):
        cache = TreeCache(store, workspace.cache_folder(), ".checked", log, tree)
        workspace.databases[f"{store.root} checked"] = cache
    cache.tree = tree
    cache.refresh(workspace.progress)
    return cache


def _take_rules(standing: Standing, cache: Cache, folders: tuple[str, ...], workspace: Workspace) -> None:
    condition, bindings = Selection(types=RULE_TYPES, project=workspace.project.key).condition(cache.store)
    broken = dict(cache.problems("severity = 'error' AND code != 'private-in-repository'"))
    root = _from_top(cache.store.root, workspace.project.top)
    for record in cache.records(f"WHERE {condition} ORDER BY path", bindings):
        file = f"{root}/{record.path}"
        if problem := broken.get(record.path):
            message = f"The {record.type} '{record.title}' cannot be applied. {problem.message}"
            standing.faults.append(Violation("error", "unreadable-policy", message, file, problem.line, record.id))
        elif holds(record):
            standing.rules.append(rule_of(record)._replace(folders=folders, file=file))


def _config_faults(settings: Layers, top: str) -> list[Violation]:
    return [
        Violation(
            "error",
            "unreadable-policy",
            flaw.message,
            _from_top(flaw.file, top),
            flaw.place if isinstance(flaw.place, int) else 0,
        )
        for flaw in settings.flaws
        if flaw.hides_policy
    ]


def _from_top(file: str, top: str) -> str:
    return os.path.relpath(file, top) if is_inside(file, top) else file
