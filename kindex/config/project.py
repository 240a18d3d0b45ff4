"""The project that a command runs in: its repository, and its `.kin` folders from the nearest up."""

import os
from typing import NamedTuple

from vault.errors import UsageError
from vault.files import require_real
from vault.git import Repository, find_repository, folders_upward
from vault.store import NODES_FOLDER, Store


class Project(NamedTuple):
    start: str
    repository: Repository | None
    # From `start` up to the top of the repository.
    ancestors: list[str]
    # Those of them that hold a `.kin`.
    folders: list[str]

    @property
    def top(self) -> str:
        return self.repository.root if self.repository else self.folders[-1] if self.folders else self.start

    @property
    def root(self) -> str:
        return self.folders[0] if self.folders else self.top

    @property
    def key(self) -> str:
        """What a private node's `project` holds: the same in every worktree, and empty outside a project."""
        if not self.repository and not self.folders:
            return ""
        return shorten_home(self.repository.main_root if self.repository else self.top)

    def config_files(self) -> list[str]:
        """Weakest first."""
        candidates = [os.path.join(self.top, name) for name in ("conv.yaml", "kin.yaml")]
        candidates += [config_file_in(folder) for folder in reversed(self.folders)]
        return [require_real(path) for path in candidates if os.path.isfile(path)]

    def stores(self) -> list[Store]:
        """The nearest takes writes, and inherits from those above it."""
        folders = [folder for folder in self.folders if os.path.isdir(os.path.join(folder, ".kin"))]
        roots = [require_real(os.path.join(folder, NODES_FOLDER)) for folder in folders]
        return [
            Store("repository", root, os.path.relpath(root, self.top) + "/", read_only=index > 0)
            for index, root in enumerate(roots)
        ]

    def left_out(self) -> list[str]:
        """The `.kin` files that apply here, but that a sparse checkout has left out."""
        if not self.repository:
            return []
        paths = [os.path.relpath(os.path.join(folder, ".kin"), self.top) for folder in self.ancestors]
        return self.repository.left_out_by_sparse_checkout(paths)


def project_variable() -> str:
    return os.environ.get("KIN_PROJECT_PATH") or os.environ.get("KIN_PROJECT", "")


def project_around(path: str) -> Project:
    """The nearest to a file or folder, which need not exist."""
    return find_project(next(filter(os.path.isdir, folders_upward(path))))


def find_project(path: str | None) -> Project:
    named = path or project_variable()
    start = os.path.realpath(os.path.expanduser(named) if named else os.getcwd())
    if not os.path.isdir(start):
        raise UsageError(f"The project folder {start} does not exist.", "Check --project-path and KIN_PROJECT.")
    repository = find_repository(start)
    ancestors = folders_upward(start)
    if repository:
        ancestors = ancestors[: ancestors.index(repository.root) + 1]

    def has_kin(folder: str) -> bool:
        marker = os.path.join(folder, ".kin")
        # With no repository to bound the walk, a stranger's folder in a shared parent must not count.
        return os.path.lexists(marker) and (repository is not None or os.lstat(marker).st_uid == os.getuid())

    return Project(start, repository, ancestors, list(filter(has_kin, ancestors)))


def config_file_in(folder: str) -> str:
    """`.kin/config`, or the plain `.kin` file that came before it."""
    marker = os.path.join(folder, ".kin")
    return marker if os.path.isfile(marker) else os.path.join(marker, "config")


def shorten_home(path: str) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    return "~" + path[len(home) :] if path.startswith(home + os.sep) else path
