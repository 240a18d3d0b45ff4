"""What the user has let each repository do. It is kept beside their config, as it may choose the data folder."""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from kindex.config.project import Project
from vault import files
from vault.errors import KinError


class Requests(NamedTuple):
    """A profile to use, and the folders of nodes from outside the project to search."""

    profile: str = ""
    stores: Sequence[str] = ()


class Trust:
    def __init__(self, user_config: str, project: Project) -> None:
        self._file = os.path.realpath(os.path.join(os.path.dirname(user_config), "trust.json"))
        self._project = project
        try:
            self._all: dict[str, Any] = json.loads(files.read_bytes(self._file) or b"{}")
            own = self._all.get(project.key, {})
            # By the folder, from the top, in which each was allowed: a monorepo's projects may differ.
            self._profiles: dict[str, str] = dict(own.get("profiles", {}))
            self.stores: set[str] = set(own.get("stores", []))
            # Profiles and stores.
            self.refused: set[str] = set(own.get("refused", []))
        except ValueError, TypeError, AttributeError:
            raise KinError(
                f"{self._file} cannot be read.", "Delete it, and run `kin trust` again where needed."
            ) from None

    def _folder(self, folder: str) -> str:
        return os.path.relpath(folder, self._project.top)

    def profile_for(self, wished: str) -> str:
        """What was last allowed here stays, while the config is broken, is from before, or asks for something new."""
        if not self._profiles:
            return ""
        if wished in self._profiles.values():
            return wished
        return next(filter(None, (self._profiles.get(self._folder(it)) for it in self._project.ancestors)), "")

    def granted_profiles(self) -> dict[str, object]:
        """In every repository."""
        return {key: own["profiles"] for key, own in self._all.items() if isinstance(own, dict) and own.get("profiles")}

    def grant(self, requests: Requests) -> None:
        self._profiles |= {self._folder(self._project.root): requests.profile} if requests.profile else {}
        self.stores.update(requests.stores)
        self.refused -= {requests.profile, *requests.stores}
        self._save()

    def revoke(self, requests: Requests) -> None:
        """All that the repository was ever allowed."""
        self._profiles, self.stores = {}, set()
        self.refused.update(filter(None, (requests.profile, *requests.stores)))
        self._save()

    def _save(self) -> None:
        own = {"profiles": self._profiles, "stores": sorted(self.stores), "refused": sorted(self.refused)}
        files.replace(self._file, json.dumps(self._all | {self._project.key: own}, indent=2).encode() + b"\n", 0o600)
