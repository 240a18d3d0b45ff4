"""Where kindex 0.49 kept things. `kin status` asks this, so it costs a few `stat` calls."""

import os
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kindex.workspace import Workspace

DATABASES = ("kindex.db", "conv.db")
TOPIC_FOLDERS = ("topics", "skills")


class Find(NamedTuple):
    # A database, or a folder of topics.
    path: str
    # It lies in this project's `.kin`, as against the data folder that all projects used.
    is_the_projects: bool


def old_stores(workspace: Workspace) -> list[Find]:
    """The databases come first, as kindex copied topics into them and changed them there."""
    project = workspace.project
    tops = [*project.folders[:1], *([project.repository.main_root] if project.repository else [])]
    local = [os.path.join(top, ".kin", "local") for top in dict.fromkeys(tops)]
    folders = [(way, True) for folder in local if os.path.isdir(folder) for way in (f"{folder}/kindex", folder)]
    folders.append((workspace.config.data_dir, False))
    found = (
        Find(os.path.join(folder, name), is_local)
        for name in (*DATABASES, *TOPIC_FOLDERS)
        for folder, is_local in folders
    )
    by_path: dict[str, Find] = {}
    for find in filter(_holds_anything, found):
        by_path.setdefault(find.path, find)
    return list(by_path.values())


def _holds_anything(find: Find) -> bool:
    if not os.path.exists(find.path) or (find.is_the_projects and os.path.realpath(find.path) != find.path):
        return False
    is_folder = os.path.isdir(find.path)
    return os.access(find.path, os.R_OK) and bool(topic_files(find.path) if is_folder else os.path.getsize(find.path))


def topic_files(folder: str) -> list[str]:
    names = sorted(name for name in os.listdir(folder) if name.endswith(".md") and not name.startswith("."))
    return [file for name in names if not os.path.islink(file := os.path.join(folder, name))]


def stamp_of(path: str) -> str:
    """It changes when a database is written, or a folder gains a file. An empty log comes and goes with readers."""
    abouts = [os.stat(file) for file in (path, f"{path}-wal") if os.path.exists(file)]
    return " ".join(f"{about.st_size}:{about.st_mtime_ns}" for about in abouts if about.st_size or about is abouts[0])


def awaiting_migration(workspace: Workspace) -> list[Find]:
    if not (found := old_stores(workspace)):
        return []
    done = dict(workspace.state.rows("SELECT source, stamp FROM migrated"))
    return [it for it in found if done.get(it.path) != stamp_of(it.path)]


def note_as_migrated(workspace: Workspace, stamps: dict[str, str]) -> None:
    query = "INSERT INTO migrated VALUES(?1, ?2) ON CONFLICT DO UPDATE SET stamp = ?2 WHERE stamp != ?2"
    workspace.state.database.executemany(query, stamps.items())
