"""Finding session tags: private nodes that name what is being worked on in a project."""

import zlib

from kindex.cache.cache import Record
from kindex.workspace import Workspace


def session_tags(workspace: Workspace, status: str = "", *, everywhere: bool = False) -> list[Record]:
    """The latest first. Only the data folder's own store is read, so a large repository costs nothing."""
    clause = (
        "WHERE type = 'session' AND ?1 IN ('', status) AND (?2 OR project = ?3) ORDER BY modified DESC, number DESC"
    )
    return workspace.cache_of(workspace.local_store).records(clause, [status, everywhere, workspace.project.key])


def token_of(tag_id: str) -> str:
    """What a commit records of a tag. It comes from the random id alone, so it tells nothing of the name."""
    return f"{zlib.crc32(tag_id.encode()):08x}"
