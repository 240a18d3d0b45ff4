"""Finding session tags: private nodes that name what is being worked on in a project."""

import zlib

from kindex.cache.cache import Record
from kindex.graph.selection import IS_TRANSCRIPT
from kindex.workspace import Workspace


def session_tags(workspace: Workspace, status: str = "", *, everywhere: bool = False) -> list[Record]:
    """The latest first. Only the data folder's own store is read, so a large repository costs nothing."""
    clause = (
        f"WHERE type = 'session' AND NOT {IS_TRANSCRIPT} AND ?1 IN ('', status) AND (?2 OR project = ?3)"
        " ORDER BY modified DESC, number DESC"
    )
    return workspace.cache_of(workspace.local_store).records(clause, [status, everywhere, workspace.project.key])


def own_tag(workspace: Workspace) -> Record | None:
    """The caller's active tag, else the project's latest active one, else its latest paused one."""
    active = session_tags(workspace, "active")
    # Learning the caller's name starts git, and among fewer than two it decides nothing.
    own = held_by_caller(workspace, active) if len(active) > 1 else []
    return next(iter(own or active or session_tags(workspace, "paused")), None)


def held_by_caller(workspace: Workspace, tags: list[Record]) -> list[Record]:
    """Those that this agent started, or was the last to resume."""
    return [tag for tag in tags if tag.header()[3].get("owner") == workspace.agent]


def token_of(tag_id: str) -> str:
    """What a commit records of a tag. It comes from the random id alone, so it tells nothing of the name."""
    return f"{zlib.crc32(tag_id.encode()):08x}"
