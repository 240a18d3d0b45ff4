"""kin config and whoami."""

import json
import os
from typing import Annotated, Any, TypedDict

from git_hooks.leaks import find_leak
from kindex.config.config import user_config_path
from kindex.config.project import config_file_in
from kindex.config.settings import project_may_set, typed
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.config_file import set_config_values
from vault.errors import KinError
from vault.files import require_real
from vault.node import Plain, Value

Key = Annotated[str, Param("A setting, with dots between its parts: work_policy.linear.team.", "argument")]
_PATH_SETTINGS = ("vault", "data_dir")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def stored_form(value: Any) -> Value:
    return value if isinstance(value, str | list) else Plain(json.dumps(value))


def _flattened(value: Any, key: str = "") -> list[str]:
    if not isinstance(value, dict) or not value:
        return [f"{key}: {as_text(value)}".rstrip()]
    return [line for name, inner in value.items() for line in _flattened(inner, f"{key}.{name}".lstrip("."))]


def _render_settings(settings: dict[str, Any], show_path: ShowPath) -> str:
    sources = {key: ", ".join(map(show_path, files)) for key, files in settings["origins"].items()}
    lines = _flattened({key: value for key, value in settings.items() if key not in ("sources", "origins")})
    chosen = [f"{line}    # {sources[key]}" for line in lines if (key := line.partition(":")[0]) in sources]
    defaults = [line for line in lines if line.partition(":")[0] not in sources]
    return "\n".join([*chosen, *[""] * bool(chosen), "# Defaults", *defaults])


@operation(_render_settings)
def config_show(workspace: Workspace) -> dict[str, Any]:
    """Show every setting in force, and the files that it comes from."""
    config = workspace.config
    provenance = {"sources": config.sources, "origins": dict(config.origins)}
    return config.everything() | {"data_dir": config.data_dir, "vault": config.vault} | provenance


@operation(lambda value, _: "\n".join(_flattened(value)) if isinstance(value, dict) and value else as_text(value))
def config_get(workspace: Workspace, key: Key) -> Any:
    """Print one setting, or one section."""
    workspace.config.require_sound()  # Or a default would pass for what the project chose.
    return getattr(workspace.config, key) if key in _PATH_SETTINGS else workspace.config[key]


class SettingSet(TypedDict):
    key: str
    value: Any
    file: str


def render_set(done: SettingSet, show_path: ShowPath) -> str:
    return f"Set {done['key']} to {as_text(done['value'])} in {show_path(done['file'])}"


@operation(render_set, "changes", locked=False)
def config_set(
    workspace: Workspace,
    key: Key,
    value: Annotated[str, Param("The value. Commas part the members of a list.", "argument")],
    *,
    for_user: Annotated[bool, Param("In your own config, for every project.", flag="global")] = False,
) -> SettingSet:
    """Change a setting in the project's config, or in your own. The rest of the file is kept."""
    if key == "format":
        raise KinError("'format' names the layout of the files, and is not a choice.", "`kin init` writes it.")
    is_list = value.startswith("[") and value.endswith("]")
    wanted = typed(key, [item.strip(" \"'") for item in value[1:-1].split(",") if item.strip()] if is_list else value)
    if key.rpartition(".")[2] in _PATH_SETTINGS and value and not value.startswith("~"):
        wanted = os.path.abspath(value)
    in_project = not for_user and bool(workspace.project.key)
    if in_project and not project_may_set(key):
        raise KinError(f"A project cannot set '{key}', as everyone who clones it would be bound.", "Add --global.")
    if in_project and (leak := find_leak(value, [workspace.project.top])):
        raise KinError(
            f"The project's config is shared, and this value holds {leak}.", "Leave that out, or add --global."
        )
    # Not through `workspace.config`: a bad value must not stop the command that repairs it.
    file = (
        require_real(config_file_in(workspace.project.root))
        if in_project
        else workspace.config_file or user_config_path()
    )
    set_config_values(file, {tuple(key.split(".")): stored_form(wanted)}, None if in_project else 0o600)
    return {"key": key, "value": wanted, "file": os.path.abspath(file)}


class Identity(TypedDict):
    user: str
    agent: str


def _render_identity(who: Identity, _: ShowPath) -> str:
    return f"User:  {who['user']}\nAgent: {who['agent']}"


@operation(_render_identity)
def whoami(workspace: Workspace) -> Identity:
    """Show whom new nodes name as their author, and which agent holds your locks."""
    return {"user": workspace.user, "agent": workspace.agent}
