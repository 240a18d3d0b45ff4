"""A store: one folder of node files."""

import os
from typing import Literal, NamedTuple

from vault.dates import today, utc_stamp
from vault.git import Repository, find_repository
from vault.names import derived_id

NODES_FOLDER = ".kin/nodes"


class Store(NamedTuple):
    # `vault` is the folder that the user chose; `local` is the one in the data folder.
    # A `derived` one has no node files: its root is that of some code, and its paths may end in `::SYMBOL`.
    kind: Literal["repository", "vault", "local", "derived"]
    root: str
    # For a repository, the way from its top to `root`, with a closing slash.
    prefix: str = ""
    read_only: bool = False
    # In a view of the past, the day on which expiry is judged.
    as_of: str = ""
    # And the time at which validity is, and the commit that the files are read from.
    as_of_time: str = ""
    commit: str = ""

    @classmethod
    def of_project(cls, top: str, way: str, *, read_only: bool = False) -> Store:
        """`way` leads from the repository's top to the folder that has the `.kin`, with a closing slash."""
        return cls("repository", os.path.join(top, way, NODES_FOLDER), f"{way}{NODES_FOLDER}/", read_only)

    @property
    def project_way(self) -> str:
        return self.prefix.removesuffix(f"{NODES_FOLDER}/")

    @property
    def shared(self) -> bool:
        return self.kind == "repository"

    @property
    def default_audience(self) -> str:
        return "team" if self.shared else "private"

    @property
    def new_nodes_folder(self) -> str:
        """In the user's own vault, kin keeps to one folder."""
        return "kin/" if self.kind == "vault" else ""

    @property
    def day(self) -> str:
        return self.as_of or today()

    @property
    def now(self) -> str:
        return self.as_of_time or utc_stamp()

    @property
    def top(self) -> str:
        """Of a shared store: the folder that its nodes' paths start from."""
        return f"{self.root}/".removesuffix(self.prefix).rstrip("/") or "/"

    def repository(self) -> Repository | None:
        """The one that may hold its history. The data folder ignores itself, whatever lies around it."""
        return None if self.kind == "local" else find_repository(self.root)

    def file(self, path: str) -> str:
        return os.path.join(self.root, path.partition("::")[0] if self.kind == "derived" else path)

    def derived_id(self, path: str) -> str:
        return derived_id(self.kind, self.prefix + path)

    def holds_nodes_in(self, name: str) -> bool:
        """Whether a file of this name is a node, and not an attachment or an editor's scratch file."""
        extensions = (".md", ".markdown", ".yaml") if self.shared else (".md", ".markdown")
        return name.lower().endswith(extensions) and not name.startswith((".", "~$"))


def is_in_kin_folder(path: str) -> bool:
    """Of a path from a repository's top. In a monorepo, any folder may have a `.kin`."""
    return "/.kin/" in f"/{path}"


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
