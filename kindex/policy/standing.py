"""The work policy and the rules as they stand in a commit, in the index, or in the work tree."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from git_hooks.rules import Rule
from git_hooks.violations import Violation
from git_hooks.work_policy import WorkPolicy
from kindex.cache.cache import Cache, Record
from kindex.config.config import inherited_stores, memo_folder, read_from_disk
from kindex.config.inheritance import Chain
from kindex.config.layers import Layers
from kindex.graph.selection import Selection
from kindex.graph.succession import holds
from kindex.history.commit_log import log_of
from kindex.history.tree_cache import TreeCache
from kindex.workspace import Workspace
from vault.config_file import config_values
from vault.git import Repository, find_repository
from vault.names import fold, split_commas
from vault.node import Header, one_line
from vault.objects import named_objects
from vault.schema import RULE_TYPES
from vault.store import NODES_FOLDER, Store, is_inside

_REASON_CHARACTERS = 300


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
    reader = _TreeReader(repository, tree)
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
            folders[reader.store(folder)].append(folder)
        for store in inherited:
            is_own = store.repository() == repository
            folders[reader.store(store.prefix.removesuffix(f"{NODES_FOLDER}/")) if is_own else store] += projects[
                -1:
            ] or [""]
    for store, scope in folders.items():
        standing.stores.append(store)
        _take_rules(standing, cache_in(workspace, repository, store, tree), tuple(sorted(set(scope))), workspace)
    return standing


def in_work_tree(workspace: Workspace) -> Standing:
    config, top = workspace.config, workspace.project.top
    stores = list(
        {store.root: store for store in (*config.inherited_stores, *workspace.stores) if store.shared}.values()
    )
    standing = Standing([WorkPolicy.of(config["work_policy"])], [], _config_faults(config, top), stores, [])
    for store in stores:
        is_outside = not is_inside(store.root, top)
        _take_rules(
            standing,
            workspace.cache_of(store),
            ("" if is_outside else store.prefix.removesuffix(f"{NODES_FOLDER}/"),),
            workspace,
        )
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
    for record in cache.records(f"WHERE {condition} ORDER BY path", bindings):
        file = _from_top(record.file, workspace.project.top)
        if problem := broken.get(record.path):
            message = f"The {record.type} '{record.title}' cannot be applied. {problem.message}"
            standing.faults.append(Violation("error", "unreadable-policy", message, file, problem.line, record.id))
        elif holds(record):
            standing.rules.append(_rule(record)._replace(folders=folders, file=file))


def _rule(record: Record) -> Rule:
    fields = record.header()[3]

    def texts(key: str) -> tuple[str, ...]:
        value = fields.get(key, [])
        return tuple(item for item in value if isinstance(item, str) and item) if isinstance(value, list) else ()

    body = one_line(record.excerpt(0, 4 * _REASON_CHARACTERS)).removeprefix("# ")
    reason = (
        body.removeprefix(record.title).lstrip(" .")
        if body.startswith(record.title) and record.title[-1:] != "…"
        else body
    )
    # A checkpoint is there to be gone through.
    action = str(fields.get("action") or ("verify" if record.type == "checkpoint" else "warn")).strip().lower()
    triggers = tuple(fold(name).replace("_", "-") for name in split_commas(one_line(fields.get("trigger", ""))))
    paths, forbid, required = map(texts, ("paths", "forbid", "require_change"))
    return Rule(
        record.id, record.title, one_line(reason, _REASON_CHARACTERS), action, triggers, paths, forbid, required
    )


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


class _TreeReader:
    """Folders are from the top, with a closing slash."""

    def __init__(self, repository: Repository, tree: str) -> None:
        self.repository = repository
        self.tree = tree
        self._objects: dict[str, tuple[str, bytes] | None] = {}

    def nearest_projects(self, folders: set[str]) -> set[tuple[str, ...]]:
        """For each folder, those at or above it that have a `.kin`, from the top down."""
        ways = [["", *(folder[: end + 1] for end, mark in enumerate(folder) if mark == "/")] for folder in folders]
        above = {folder for way in ways for folder in way if "/.kin/" not in f"/{folder}"}
        self._load(["conv.yaml", "kin.yaml", *(folder + name for folder in above for name in (".kin", ".kin/config"))])
        return {tuple(folder for folder in way if self._objects.get(f"{folder}.kin")) for way in ways}

    def config_file(self, folder: str) -> str:
        kind, _ = self._objects[f"{folder}.kin"] or ("", b"")
        return os.path.join(self.repository.root, folder, ".kin" if kind == "blob" else ".kin/config")

    def store(self, folder: str) -> Store:
        return Store("repository", os.path.join(self.repository.root, folder, NODES_FOLDER), f"{folder}{NODES_FOLDER}/")

    def read(self, file: str) -> Header | None:
        if not is_inside(file, self.repository.root):
            return read_from_disk(file)
        path = os.path.relpath(file, self.repository.root)
        self._load([path])
        if found := self._objects[path]:
            return config_values(found[1], file, memo_folder()) if found[0] == "blob" else None
        # A submodule's files are in no tree of this repository.
        return read_from_disk(file) if find_repository(os.path.dirname(file)) != self.repository else None

    def _load(self, paths: Iterable[str]) -> None:
        wanted = [path for path in paths if path not in self._objects]
        asked = [path for path in wanted if self.tree and "\n" not in path]
        found = named_objects(self.repository, [f"{self.tree}:{path}" for path in asked]) if asked else []
        self._objects |= dict.fromkeys(wanted) | dict(zip(asked, found, strict=True))
