"""The code and commits that the user has asked to follow, and their caches."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from kindex.graph.graph import Graph
from kindex.state import ingest
from kindex.workspace import Workspace
from vault.errors import KinError
from vault.git import find_repository
from vault.store import is_inside

if TYPE_CHECKING:
    from kindex.derived.cache import DerivedCache

SOURCES = ("code", "commits")


def lasting_place(workspace: Workspace, place: str) -> str:
    """A folder of a linked worktree stands for that folder in every worktree."""
    place = place or workspace.project.top
    repository = find_repository(place)
    return os.path.join(repository.main_root, repository.way_to(place)).rstrip("/") if repository else place


def _here(workspace: Workspace, place: str) -> tuple[str, str]:
    """The root that ids start from, and the way from there."""
    project = workspace.project
    repository, own = find_repository(place), project.repository
    if own and is_inside(place, own.main_root) and (not repository or repository.common_dir == own.common_dir):
        return project.top, place[len(own.main_root) + 1 :]
    root = (
        repository.root if repository else project.top if project.folders and is_inside(place, project.top) else place
    )
    return root, place[len(root) + 1 :]


def followed(workspace: Workspace) -> dict[tuple[str, str], list[dict[str, Any]]]:
    """The requests by source and root: those made here, and those made anywhere about this project."""
    found = defaultdict(list)
    if os.path.exists(workspace.data_path("state.db")):
        for project, source, request in ingest.of_sources(workspace.state, SOURCES):
            root, way = _here(workspace, request["place"])
            if project == workspace.project.key or root == workspace.project.top:
                found[source, root].append(request | {"way": way})
    return dict(sorted(found.items(), key=lambda it: it[0][1] != workspace.project.top))


def cache_with(workspace: Workspace, source: str, request: dict[str, Any]) -> DerivedCache:
    """As it would be with this request too."""
    root, way = _here(workspace, request["place"])
    others = [it for it in followed(workspace).get((source, root), []) if it["way"] != way]
    return _cache(workspace, source, root, [*others, request | {"way": way}])


def cache_for_a_map(workspace: Workspace, place: str) -> DerivedCache:
    """Of that folder alone, so that the map does not depend on what this user has ingested."""
    root, way = _here(workspace, lasting_place(workspace, place))
    is_as_followed = all(it["way"] == way and not it["unity"] for it in followed(workspace).get(("code", root), []))
    return _cache(workspace, "code" if is_as_followed else "map", root, [{"way": way, "unity": False}])


def _cache(workspace: Workspace, source: str, root: str, requests: list[dict[str, Any]]) -> DerivedCache:
    cache: DerivedCache
    folder, config = workspace.cache_folder(), workspace.config
    if source == "commits":
        from kindex.derived.commit_cache import CommitCache

        cache = CommitCache(root, folder, requests[-1]["since"], requests[-1]["limit"])
    else:
        from kindex.derived.code_cache import CodeCache
        from kindex.derived.source_files import Wanted

        further = config["code_ingest.include_extensions"].items()
        wanted = Wanted(
            tuple(dict.fromkeys(it["way"] for it in requests)),
            config["code_ingest.unity"] or any(it["unity"] for it in requests),
            tuple((extension.lstrip("*.").lower(), str(language)) for extension, language in further),
            tuple(config["code_ingest.exclude"]),
        )
        cache = CodeCache(root, folder, wanted, source)
    if (repository := find_repository(root)) and repository.main_root != root:
        cache.start_from(repository.main_root)
    if earlier := workspace.databases.get(key := f"{source} {root}"):
        earlier.close()
    workspace.databases[key] = cache
    return cache


def derived_graph(workspace: Workspace, sources: Iterable[str] = SOURCES) -> Graph:
    """As the files and the branch are now. Empty in a view of the past."""
    knowledge, sources = workspace.graph, tuple(sources)
    memo = knowledge.caches[0].memo
    if (derived_graph, sources) not in memo:
        graph = memo[derived_graph, sources] = Graph([])
        for (source, root), requests in {} if knowledge.caches[0].store.as_of else followed(workspace).items():
            try:
                if source in sources:
                    (cache := _cache(workspace, source, root, requests)).refresh(workspace.progress)
                    graph.caches.append(cache)
            except KinError as error:
                workspace.notify(f"The {source} of {workspace.display(root)} is missing from this answer. {error}")
    found: Graph = memo[derived_graph, sources]
    return found
