"""Which config files apply to a folder, through `inherits` and the folders above it."""

import os
from collections.abc import Callable
from typing import NamedTuple

from kindex.config.project import config_file_in
from vault.config_file import UnreadableConfig
from vault.git import find_repository, folders_upward
from vault.names import split_commas
from vault.node import Header
from vault.store import is_inside

MOST_LEVELS = 5
# Gives a config's values, or None if there is no such file. It may read a commit and not the disk.
Read = Callable[[str], Header | None]


class Layer(NamedTuple):
    file: str
    values: Header
    # As against one of the project's own files.
    is_inherited: bool


class Break(NamedTuple):
    """Why a part of the chain is unknown."""

    file: str
    line: int  # 0 for the line of `inherits`.
    message: str


class Chain:
    """The layers come weakest first, each after all that it inherits from."""

    def __init__(self, own_files: list[str], top: str, read: Read) -> None:
        self.layers: list[Layer] = []
        self.breaks: list[Break] = []
        self._own = own_files
        self._read = read
        self._seen: set[str] = set()
        for file in own_files:
            self._add(file, [])
        if not any(_parents_in(layer.values) for layer in self.layers):
            own, self.layers = self.layers, []
            self._add_the_one_above(top, [])
            self.layers += own

    def _add(self, file: str, heirs: list[str]) -> bool:
        """False if there is no such file."""
        if file in self._seen:
            return True
        try:
            values = self._read(file)
        except UnreadableConfig as error:
            self.breaks.append(Break(file, error.line, error.reason))
            return True
        if values is None:
            return False
        parents = _parents_in(values)
        for parent in parents:
            if fault := self._add_parent(parent, [*heirs, file]):
                self.breaks.append(Break(file, 0, fault))
        if not parents and file not in self._own and (folder := project_folder_of(file)):
            self._add_the_one_above(folder, [*heirs, file])
        self._seen.add(file)
        self.layers.append(Layer(file, values, file not in self._own))
        return True

    def _add_parent(self, written: str, heirs: list[str]) -> str:
        """Returns what is wrong, if anything."""
        if len(heirs) > MOST_LEVELS:
            return f"It inherits '{written}' through more than {MOST_LEVELS} levels. Shorten the chain."
        # kindex counts from the config's own folder, and its manual from the project's.
        bases = dict.fromkeys(filter(None, (os.path.dirname(heirs[-1]), project_folder_of(heirs[-1]))))
        places = [os.path.realpath(os.path.join(base, os.path.expanduser(written))) for base in bases]
        places = [*places, *filter(None, (_beside_the_main_worktree(base, written) for base in bases))]
        files = [file for place in places for file in _configs_at(place)]
        for file in (file for file in files if file not in heirs):
            if self._add(file, heirs):
                return ""
        if loop := next((file for file in files if file in heirs), None):
            return f"`inherits` makes a cycle: {' → '.join([*heirs[heirs.index(loop) :], loop])}. Take one of them out."
        return (
            f"It inherits '{written}', and there is no .kin/config or NAME.kin file there ({places[-1]}). "
            "Clone it or check out its submodule, or take it out of `inherits`."
        )

    def _add_the_one_above(self, folder: str, heirs: list[str]) -> None:
        for above in folders_upward(folder)[1:]:
            marker = os.path.join(above, ".kin")
            # A stranger's folder in a shared parent must not count.
            if os.path.lexists(marker) and os.lstat(marker).st_uid == os.getuid() and not _are_worktrees(above, folder):
                file = os.path.realpath(config_file_in(above))
                if file in heirs or file in self._own or self._add(file, heirs):
                    return


def _parents_in(values: Header) -> list[str]:
    listed = values.get("inherits", "")
    named = split_commas(listed) if isinstance(listed, str) else listed
    return [name.replace("\0", "") for name in named if isinstance(name, str) and name not in ("", "null", "~")]


def _beside_the_main_worktree(base: str, written: str) -> str:
    """A linked worktree may lie anywhere, and a sibling lies beside the repository itself."""
    if not (repository := find_repository(base)) or repository.main_root == repository.root:
        return ""
    place = os.path.realpath(os.path.join(repository.main_root, os.path.relpath(base, repository.root), written))
    return "" if is_inside(place, repository.main_root) else place


def _are_worktrees(first: str, second: str) -> bool:
    """Two of one repository, as when one is kept inside the other."""
    one, other = find_repository(first), find_repository(second)
    return one is not None and other is not None and one != other and one.common_dir == other.common_dir


def _configs_at(place: str) -> list[str]:
    """A repository chooses the path, so nothing is read that is not named as a kindex config is."""
    if place.endswith("/.kin/config"):
        return [place]
    if place.endswith("/.kin"):
        return [f"{place}/config", place]
    return [place] if place.endswith(".kin") else [f"{place}/.kin/config", f"{place}/.kin"]


def project_folder_of(config: str) -> str:
    """Empty for a file such as a voice, which belongs to no project."""
    return next((config.removesuffix(end) for end in ("/.kin/config", "/.kin") if config.endswith(end)), "")
