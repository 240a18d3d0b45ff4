"""Settings in force: the defaults, then the user's file, then the project's files."""

import os
from typing import Any, NamedTuple

from kindex.config.project import Project
from kindex.config.settings import DEFAULTS, default_of, project_may_set, typed
from vault.config_file import UnreadableConfig, line_of_key, read_config
from vault.errors import KinError, UsageError, did_you_mean
from vault.node import Header
from vault.schema import FORMAT
from vault.store import is_inside


def user_config_path() -> str:
    return os.path.join(_xdg("XDG_CONFIG_HOME", "~/.config"), "kindex", "kin.yaml")


def _xdg(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.expanduser(default)


class Flaw(NamedTuple):
    file: str
    place: int | str  # A line, or a dotted key.
    message: str
    # A fault leaves a setting unknown. Anything less is only ignored.
    is_fault: bool

    def line(self) -> int:
        return self.place if isinstance(self.place, int) else line_of_key(self.file, self.place)

    def __str__(self) -> str:
        return f"{self.file}:{self.line()}: {self.message}"


class Config:
    def __init__(self, project: Project, user_file: str | None, data_dir: str | None, profile: str | None) -> None:
        if user_file and not os.path.isfile(user_file):
            raise UsageError(f"The config file {user_file} does not exist.", "Check --config.")
        self.user_file = os.path.abspath(user_file or user_config_path())
        # By dotted key. Only what some file sets is here.
        self.values: dict[str, Any] = {}
        self.sources: dict[str, str] = {}
        self.flaws: list[Flaw] = []

        memo = os.path.join(_xdg("XDG_CACHE_HOME", "~/.cache"), "kindex")
        self._take(read_config(self.user_file, memo), self.user_file, from_project=False)
        self.require_sound()
        self.values.pop("format", None)
        for path in project.config_files():
            try:
                self._take(read_config(path, memo), path, from_project=True)
            except UnreadableConfig as error:
                self.flaws.append(Flaw(path, error.line, error.reason, is_fault=True))
        if self["format"] > FORMAT:
            raise KinError(
                f"{self.sources['format']} has format {self['format']}, and this kin reads up to format {FORMAT}.",
                "Upgrade kin.",
            )
        self.profile, self.profile_source = self._choose_profile(profile, project.start)
        own = f"profiles.{self.profile}." if self.profile else ""
        self.vault_key = own + "vault"
        self.vault = self._folder(self.values.get(self.vault_key, ""))
        chosen = self.values.get(own + "data_dir") or (f"~/.kindex-{self.profile}" if own else self["data_dir"])
        self.data_dir = os.path.realpath(os.path.expanduser(data_dir)) if data_dir else self._folder(chosen)

    @property
    def project_name(self) -> str:
        """Empty unless the project's own files give one, so that it is the same for everyone."""
        return "" if self.sources.get("name") == self.user_file else str(self["name"])

    def require_sound(self) -> None:
        """While a project's config is at fault, nobody knows what it allows: reads go on, and writes stop."""
        for flaw in self.flaws:
            if flaw.is_fault:
                raise KinError(str(flaw), "Repair the config, then try again.")

    def __getitem__(self, key: str) -> Any:
        """A setting, or a whole section as nested mappings."""
        if key in self.values:
            return self.values[key]
        default = default_of(key)
        if default is not None and not isinstance(default, dict):
            return default
        return self._section(key + ".", {} if key.startswith("profiles.") else default or {})

    def everything(self) -> dict[str, Any]:
        return self._section("", DEFAULTS)

    def _section(self, prefix: str, defaults: dict[str, Any]) -> dict[str, Any]:
        chosen = (key[len(prefix) :].partition(".")[0] for key in self.values if key.startswith(prefix))
        return {name: self[prefix + name] for name in (*defaults, *chosen)}

    def _folder(self, path: str) -> str:
        """A relative path counts from the user's config, so that it means the same in every folder."""
        return path and os.path.realpath(os.path.join(os.path.dirname(self.user_file), os.path.expanduser(path)))

    def _take(self, section: Header, path: str, from_project: bool, prefix: str = "") -> None:
        for name, value in section.items():
            key = prefix + name
            try:
                default = default_of(key)
            except KinError as error:
                # Ignoring a misspelt `audience: private` would share what was meant to stay private.
                self.flaws.append(Flaw(path, key, str(error), is_fault=from_project and "'audience'" in error.hint))
                continue
            if value in ("", "null", "~"):
                continue
            if isinstance(value, dict) and (default is None or isinstance(default, dict)):
                self._take(value, path, from_project, key + ".")
            elif from_project and not project_may_set(key):
                message = f"A project cannot set '{key}', so it is ignored. Use `kin config set --global`."
                self.flaws.append(Flaw(path, key, message, is_fault=False))
            else:
                try:
                    self._set(key, typed(key, value), path, unite=from_project)
                except KinError as error:
                    self.flaws.append(Flaw(path, key, str(error), is_fault=True))

    def _set(self, key: str, value: Any, path: str, unite: bool) -> None:
        earlier = self.values.get(key)
        if unite and isinstance(earlier, list) and isinstance(value, list):
            value = earlier + [item for item in value if item not in earlier]
        self.values[key] = value
        self.sources[key] = path

    def _choose_profile(self, asked: str | None, folder: str) -> tuple[str, str]:
        profiles = self["profiles"]
        roots = [(self._folder(root), name) for name in profiles for root in profiles[name].get("roots", [])]
        by_root = max(((len(root), name) for root, name in roots if is_inside(folder, root)), default=(0, ""))[1]
        for name, source in (
            (asked, "flag"),
            (os.environ.get("KIN_PROFILE"), "env"),
            (by_root, "roots"),
            (self["default_profile"], "default"),
        ):
            if name and name not in profiles:
                hint = did_you_mean(name, list(profiles)) or f"Add it under 'profiles' in {self.user_file}."
                raise UsageError(f"There is no profile '{name}'.", hint)
            if name:
                return name, source
        return "", "none"
