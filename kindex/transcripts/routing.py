"""Which profile and project a session belongs to, by the folder that it started in."""

import os
import zlib
from typing import NamedTuple

from kindex.config import profiles
from kindex.config.config import Config
from kindex.config.project import project_around
from kindex.config.trust import Trust
from vault.errors import KinError


class Route(NamedTuple):
    # None where that cannot be told.
    profile: str | None
    project: str
    # No root and no repository claims it.
    is_unclaimed: bool = False


class Router:
    def __init__(self, config: Config) -> None:
        self._config = config
        # A folder that was named for one command, with no profile, takes every session.
        self._is_routed = bool(config["profiles"]) and (bool(config.profile) or config.owns_data_dir)
        roots = sorted((name, profiles.roots_of(config, name)) for name in config["profiles"])
        rules = (config.profile, roots, config["default_profile"], config.trust.granted_profiles())
        # It changes with anything that could give a folder to another profile.
        self.signature = f"{zlib.crc32(ascii(rules).encode()):08x}" * self._is_routed
        self._routes: dict[str, Route] = {}

    def route(self, folder: str) -> Route:
        if folder not in self._routes:
            self._routes[folder] = self._judged(folder)
        return self._routes[folder]

    def _judged(self, folder: str) -> Route:
        """What chose this command's profile has no say, or one flag would pull in every profile's sessions."""
        config = self._config
        if not folder:
            return Route(None if self._is_routed else config.profile, "")
        try:
            project = project_around(folder)._replace(start=os.path.realpath(folder))
            if not self._is_routed:
                return Route(config.profile, project.key)
            wished = Trust(config.user_file, project).profile_for("")
        except KinError, OSError:
            return self._judged("")
        claimant = wished or profiles.by_roots(config, project)
        return Route(claimant or config["default_profile"], project.key, not claimant)
