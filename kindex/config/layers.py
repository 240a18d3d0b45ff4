"""Settings from several files, of which later ones win: the defaults, the user's own, and then a project's."""

from collections import defaultdict
from typing import Any, NamedTuple

from kindex.config.inheritance import Chain
from kindex.config.settings import DEFAULTS, UnknownSetting, default_of, project_may_set, typed
from vault.config_file import line_of_key
from vault.errors import KinError
from vault.node import Header

# What says which project a config is, and so is not passed on.
_NOT_INHERITED = ("format", "name", "description", "inherits")
_DECIDE_POLICY = ("work_policy", "inherits")


class Flaw(NamedTuple):
    file: str
    place: int | str  # A line, or a dotted key.
    message: str
    # A fault leaves unknown where a write belongs or what it may do. Anything less is only ignored.
    is_fault: bool
    # Whether it leaves the work policy unknown.
    hides_policy: bool = False

    @property
    def is_error(self) -> bool:
        return self.is_fault or self.hides_policy

    def line(self) -> int:
        return self.place if isinstance(self.place, int) else line_of_key(self.file, self.place)

    def __str__(self) -> str:
        return f"{self.file}:{self.line()}: {self.message}"


class Layers:
    def __init__(self, user_file: str, user_values: Header) -> None:
        self.user_file = user_file
        # By dotted key. Only what some file sets is here.
        self.values: dict[str, Any] = {}
        # The files that each value comes from. Only a list has more than one.
        self.origins: dict[str, list[str]] = defaultdict(list)
        self.flaws: list[Flaw] = []
        # The configs that the project inherits from, the weakest first.
        self.parents: list[str] = []
        self._take(user_values, user_file, from_project=False)
        self.values.pop("format", None)

    @property
    def sources(self) -> dict[str, str]:
        """The last file to have a say in each value."""
        return {key: files[-1] for key, files in self.origins.items()}

    def take_project(self, chain: Chain) -> None:
        for file, values, is_inherited in chain.layers:
            passed_on = {key: value for key, value in values.items() if not is_inherited or key not in _NOT_INHERITED}
            self._take(passed_on, file, from_project=True)
            self.parents += [file] * is_inherited
        for file, line, message in chain.breaks:
            # Without a parent, writes can go on as long as the project names its own audience.
            is_fault = bool(line) or self.sources.get("audience", self.user_file) == self.user_file
            self.flaws.append(Flaw(file, line or "inherits", message, is_fault, hides_policy=True))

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
        inner = (key[len(prefix) :] for key in self.values if key.startswith(prefix))
        # A name may begin with a dot, as an extension does.
        chosen = (key[:1] + key[1:].partition(".")[0] for key in inner)
        return {name: self[prefix + name] for name in (*defaults, *chosen)}

    def _take(self, section: Header, path: str, from_project: bool, prefix: str = "") -> None:
        for name, value in section.items():
            key = prefix + name
            try:
                default = default_of(key)
            except UnknownSetting as error:
                # Ignoring a misspelt `audience: private` would share what was meant to stay private.
                is_fault = from_project and error.nearest == "audience"
                hides_policy = key.startswith(_DECIDE_POLICY) or error.nearest.startswith(_DECIDE_POLICY)
                self.flaws.append(Flaw(path, key, str(error), is_fault, hides_policy))
                continue
            if value in ("", "null", "~"):
                continue
            if isinstance(value, dict) and (default is None or isinstance(default, dict)):
                self._forget(key)
                self._take(value, path, from_project, key + ".")
            elif from_project and not project_may_set(key):
                message = f"A project cannot set '{key}', so it is ignored. Use `kin config set --global`."
                self.flaws.append(Flaw(path, key, message, is_fault=False))
            else:
                try:
                    self._set(key, typed(key, value), path, unite=from_project)
                except KinError as error:
                    self.flaws.append(Flaw(path, key, str(error), True, key.startswith(_DECIDE_POLICY)))

    def _set(self, key: str, value: Any, path: str, unite: bool) -> None:
        earlier = self.values.get(key)
        if unite and isinstance(earlier, list) and isinstance(value, list):
            value = earlier + [item for item in value if item not in earlier]
        else:
            for replaced in [key, *(inner for inner in self.values if inner.startswith(f"{key}."))]:
                self._forget(replaced)
        self.values[key] = value
        self.origins[key].append(path)

    def _forget(self, key: str) -> None:
        """A value, when a later file has another or a whole section in its place."""
        self.values.pop(key, None)
        self.origins.pop(key, None)
