"""Finding and reading the configs that a commit or the index holds."""

import os
from collections.abc import Iterable

from kindex.config.config import memo_folder, read_from_disk
from vault.config_file import config_values
from vault.git import Repository, find_repository
from vault.node import Header
from vault.objects import named_objects
from vault.store import is_in_kin_folder, is_inside


class TreeConfigs:
    """Folders are from the top, with a closing slash."""

    def __init__(self, repository: Repository, tree: str) -> None:
        self.repository = repository
        self.tree = tree
        self._objects: dict[str, tuple[str, bytes] | None] = {}

    def nearest_projects(self, folders: set[str]) -> set[tuple[str, ...]]:
        """For each folder, those at or above it that have a `.kin`, from the top down."""
        ways = [["", *(folder[: end + 1] for end, mark in enumerate(folder) if mark == "/")] for folder in folders]
        above = {folder for way in ways for folder in way if not is_in_kin_folder(folder)}
        self._load(["conv.yaml", "kin.yaml", *(folder + name for folder in above for name in (".kin", ".kin/config"))])
        return {tuple(folder for folder in way if self._objects.get(f"{folder}.kin")) for way in ways}

    def config_file(self, folder: str) -> str:
        kind, _ = self._objects[f"{folder}.kin"] or ("", b"")
        return os.path.join(self.repository.root, folder, ".kin" if kind == "blob" else ".kin/config")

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
