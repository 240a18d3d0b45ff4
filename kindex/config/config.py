"""The settings in force for a project, with its profile and the folders that follow from that."""

import os

from kindex.config import profiles
from kindex.config.inheritance import Chain, project_folder_of
from kindex.config.layers import Flaw, Layers
from kindex.config.project import Project
from kindex.config.trust import Requests, Trust
from vault.config_file import read_config
from vault.errors import KinError, UsageError
from vault.git import find_repository
from vault.node import Header
from vault.schema import FORMAT
from vault.store import NODES_FOLDER, Store, is_inside


def user_config_path() -> str:
    return os.path.join(xdg_folder("XDG_CONFIG_HOME", "~/.config"), "kindex", "kin.yaml")


def memo_folder() -> str:
    """Outside the data folder, which is not known until the configs are read."""
    return os.path.join(xdg_folder("XDG_CACHE_HOME", "~/.cache"), "kindex")


def xdg_folder(variable: str, default: str) -> str:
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
        self.inherited_stores = inherited_stores(self)
        outside = [store.root for store in self.inherited_stores if not is_inside(store.root, project.top)]
        self.requests = Requests("" if self.sources.get("profile") == user_file else self["profile"], outside)
        self.trust = Trust(user_file, project)
        self.profile, self.profile_source = profiles.choose(
            self, project, profile, self.trust.profile_for(self.requests.profile)
        )
        self.vault_key = f"profiles.{self.profile}.vault" if self.profile else "vault"
        self.vault = profiles.vault_of(self, self.profile)
        own_folder = profiles.data_dir_of(self, self.profile)
        self.data_dir = os.path.realpath(os.path.expanduser(data_dir)) if data_dir else own_folder
        # A folder that was only named for one command does not become the profile's.
        self.owns_data_dir = self.data_dir == own_folder
        if self.profile or not self.owns_data_dir:
            profiles.require_own(self, self.data_dir, self.profile)

    @property
    def project_name(self) -> str:
        """Empty unless the project's own files give one, so that it is the same for everyone."""
        return "" if self.sources.get("name") == self.user_file else str(self["name"])

    @property
    def withheld_stores(self) -> list[str]:
        """The inherited ones that are not searched. Their constraints apply all the same."""
        return [root for root in self.requests.stores if root not in self.trust.stores]

    @property
    def awaiting_trust(self) -> Requests:
        """What the project asks for that would make a difference, and that the user has not decided."""
        is_open = self.requests.profile not in (self.profile, *self.trust.refused)
        stores = [root for root in self.withheld_stores if root not in self.trust.refused]
        return Requests(self.requests.profile * (is_open and self.profile_source not in ("flag", "env")), stores)


def inherited_stores(settings: Layers) -> list[Store]:
    """The nearest first. One that cannot be used becomes a flaw of the settings."""
    stores = []
    for parent in reversed(settings.parents):
        folder = project_folder_of(parent)
        root = os.path.join(folder, NODES_FOLDER)
        if folder and os.path.realpath(root) != root:
            message = f"{root} is a symbolic link, and kin follows none in a project. Put the real folder there."
            settings.flaws.append(Flaw(parent, 1, message, is_fault=False, hides_policy=True))
        elif folder and os.path.isdir(root):
            repository = find_repository(folder)
            prefix = os.path.relpath(root, repository.root if repository else folder) + "/"
            stores.append(Store("repository", root, prefix, read_only=True))
    return stores
