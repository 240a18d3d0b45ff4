"""The settings in force for a project, with its profile and the folders that follow from that."""

import os

from kindex.config import profiles
from kindex.config.inheritance import Chain, project_folder_of
from kindex.config.layers import Layers
from kindex.config.project import Project
from kindex.config.trust import Requests, decisions
from vault import files
from vault.config_file import read_config
from vault.errors import KinError, UsageError
from vault.git import find_repository
from vault.node import Header
from vault.schema import FORMAT
from vault.store import NODES_FOLDER, Store, is_inside


def user_config_path() -> str:
    return os.path.join(_xdg("XDG_CONFIG_HOME", "~/.config"), "kindex", "kin.yaml")


def memo_folder() -> str:
    """Outside the data folder, which is not known until the configs are read."""
    return os.path.join(_xdg("XDG_CACHE_HOME", "~/.cache"), "kindex")


def _xdg(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.expanduser(default)


def read_from_disk(file: str) -> Header | None:
    return read_config(file, memo_folder()) if os.path.isfile(file) else None


class Config(Layers):
    def __init__(self, project: Project, user_file: str | None, data_dir: str | None, profile: str | None) -> None:
        if user_file and not os.path.isfile(user_file):
            raise UsageError(f"The config file {user_file} does not exist.", "Check --config.")
        user_file = os.path.abspath(user_file or user_config_path())
        super().__init__(user_file, read_from_disk(user_file) or {})
        self.require_sound()
        self.take_project(Chain(project.config_files(), project.top, read_from_disk))
        if self["format"] > FORMAT:
            raise KinError(
                f"{self.sources['format']} has format {self['format']}, and this kin reads up to format {FORMAT}.",
                "Upgrade kin.",
            )
        self.inherited_stores = inherited_stores(self.parents)
        outside = [store.root for store in self.inherited_stores if not is_inside(store.root, project.top)]
        own_choice = self.sources.get("profile") == user_file
        self.requests = Requests("" if own_choice else self["profile"], outside)
        self.granted, self.refused = decisions(user_file, project.key) if any(self.requests) else (Requests(),) * 2
        wished = self["profile"] if own_choice or self.granted.profile == self["profile"] else ""
        self.profile, self.profile_source = profiles.choose(self, project, profile, wished)
        self.vault_key = f"profiles.{self.profile}.vault" if self.profile else "vault"
        self.vault = profiles.folder_named(self, self.values.get(self.vault_key, ""))
        own_folder = profiles.data_dir_of(self, self.profile)
        self.data_dir = os.path.realpath(os.path.expanduser(data_dir)) if data_dir else own_folder
        # A folder that was only named for one command does not become the profile's.
        self.owns_data_dir = self.data_dir == own_folder
        profiles.require_own(self.data_dir, self.profile)

    @property
    def project_name(self) -> str:
        """Empty unless the project's own files give one, so that it is the same for everyone."""
        return "" if self.sources.get("name") == self.user_file else str(self["name"])

    @property
    def searchable_stores(self) -> list[Store]:
        """Those that it inherits."""
        withheld = set(self.requests.stores) - set(self.granted.stores)
        return [store for store in self.inherited_stores if store.root not in withheld]

    @property
    def awaiting_trust(self) -> Requests:
        """What the project asks for that would make a difference, and that the user has not decided."""
        decided = (self.granted, self.refused)
        is_open = self.requests.profile not in (self.profile, *(side.profile for side in decided))
        stores = [root for root in self.requests.stores if not any(root in side.stores for side in decided)]
        return Requests(self.requests.profile * (is_open and self.profile_source not in ("flag", "env")), stores)


def inherited_stores(parents: list[str]) -> list[Store]:
    """The nearest first."""
    stores = []
    for folder in filter(None, map(project_folder_of, reversed(parents))):
        root = os.path.join(folder, NODES_FOLDER)
        if os.path.isdir(root):
            repository = find_repository(folder)
            prefix = os.path.relpath(root, repository.root if repository else folder) + "/"
            stores.append(Store("repository", files.require_real(root), prefix, read_only=True))
    return stores
