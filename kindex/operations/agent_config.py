"""kin agent-config."""

from typing import Annotated, Any, Literal, TypedDict

from kindex.config.config import user_config_path
from kindex.config.settings import DEFAULTS, typed
from kindex.hooks import Adapter
from kindex.hooks.conversation import Conversation, override_sections
from kindex.hooks.event import Event
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.settings import SettingSet, as_text, render_set, stored_form
from kindex.workspace import Workspace
from vault.config_file import set_config_values
from vault.errors import KinError, UsageError, did_you_mean

Client = Annotated[Adapter | None, Param("The agent's host.")]
Instance = Annotated[str, Param("A conversation's id, or a name given with --agent-instance.")]

# How an agent is spoken to, and never where anything is stored or sent.
_TUNABLE = [
    *(f"{section}.{name}" for section in ("attention", "hooks", "sim") for name in DEFAULTS[section]),
    "collab.display",
    "collab.prompt_cooldown_minutes",
]


class Tuning(TypedDict):
    client: str
    instance: str
    allowed_keys: list[str]
    effective: dict[str, Any]
    # For each key that is overridden: `client` or `instance`.
    overrides: dict[str, str]


def _render(tuning: Tuning, _: ShowPath) -> str:
    notes = {key: f"    # for this {scope}" for key, scope in tuning["overrides"].items()}
    return "\n".join(f"{key}: {as_text(value)}{notes.get(key, '')}" for key, value in tuning["effective"].items())


@operation(_render)
def agent_config_show(workspace: Workspace, *, client: Client = None, instance: Instance = "") -> Tuning:
    """Show the hooks' settings, as they are for one client or conversation."""
    if instance and not client:
        raise UsageError("An instance belongs to a client.", "Add --client.")
    conversation = Conversation(workspace, Event(client or "plain", instance=instance))
    sections = zip(("client", "instance"), override_sections(client or "plain", instance), strict=False)
    return {
        "client": client or "",
        "instance": instance,
        "allowed_keys": _TUNABLE,
        "effective": {key: conversation.setting(key) for key in _TUNABLE},
        "overrides": {
            key: scope for scope, section in sections for key in _TUNABLE if ".".join((*section, key)) in workspace.config.values
        },
    }


@operation(render_set, "changes", locked=False)
def agent_config_set(
    workspace: Workspace,
    key: Annotated[str, Param("One of the settings that `show` lists.", "argument")],
    value: Annotated[str, Param("Its value, or `inherit` to remove the override.", "argument")],
    *,
    client: Client = None,
    instance: Instance = "",
    scope: Annotated[Literal["client", "instance"] | None, Param("By default, the narrowest that is named.")] = None,
    for_user: Annotated[bool, Param("It always goes in your own config.", flag="global")] = False,
) -> SettingSet:
    """Override one of the hooks' settings, for one client or conversation."""
    if key not in _TUNABLE:
        hint = f"{did_you_mean(key, _TUNABLE)} `kin agent-config show` lists those that can."
        raise KinError(f"'{key}' cannot be set for an agent.", hint.strip())
    if not client:
        raise UsageError("No client is named.", "Add --client, or use `kin config set --global` for all of them.")
    if scope == "instance" and not instance:
        raise UsageError("No instance is named.", "Add --instance.")
    place = (*override_sections(client, "" if scope == "client" else instance)[-1], *key.split("."))
    wanted = None if value == "inherit" else typed(key, value)
    file = workspace.config_file or user_config_path()
    set_config_values(file, {place: None if wanted is None else stored_form(wanted)}, 0o600)
    return {"key": ".".join(place), "value": wanted, "file": file}
