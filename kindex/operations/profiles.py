"""kin profile and trust."""

import os
import re
from collections.abc import Sequence
from typing import Annotated, TypedDict

from kindex.config import profiles
from kindex.config.config import read_from_disk, user_config_path
from kindex.config.layers import Layers
from kindex.config.project import shorten_home
from kindex.config.trust import Requests, Trust
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.config_file import set_config_values
from vault.errors import KinError, UsageError
from vault.node import Value


class Profile(TypedDict):
    name: str
    data_dir: str
    vault: str
    roots: list[str]
    default: bool
    # The size of its own nodes, cache and state.
    bytes: int


def _own_settings(workspace: Workspace) -> Layers:
    """Not `workspace.config`: these commands must work while no profile can be chosen."""
    file = os.path.abspath(workspace.config_file or user_config_path())
    settings = Layers(file, read_from_disk(file) or {})
    settings.require_sound()
    return settings


def _profile(settings: Layers, name: str) -> Profile:
    folder = profiles.data_dir_of(settings, name)
    held = (os.path.join(path, file) for path, _, names in os.walk(folder) for file in names)
    return {
        "name": name,
        "data_dir": folder,
        "vault": profiles.vault_of(settings, name),
        "roots": profiles.roots_of(settings, name),
        "default": name == settings["default_profile"],
        "bytes": sum(os.lstat(file).st_size for file in held if os.path.lexists(file)),
    }


def _render_profile(profile: Profile, _: ShowPath) -> str:
    lines = [
        profile["name"] + " (default)" * profile["default"],
        f"  data:  {shorten_home(profile['data_dir'])} ({profile['bytes'] / 2**20:,.1f} MB)",
    ]
    lines += [f"  vault: {shorten_home(profile['vault'])}"] * bool(profile["vault"])
    return "\n".join(lines + [f"  root:  {shorten_home(root)}" for root in profile["roots"]])


def _render_profiles(found: list[Profile], show_path: ShowPath) -> str:
    return "\n".join(_render_profile(profile, show_path) for profile in found) or "No profiles."


@operation(_render_profiles)
def profile_list(workspace: Workspace) -> list[Profile]:
    """List your profiles. Each has private nodes, a cache and local state of its own."""
    settings = _own_settings(workspace)
    return [_profile(settings, name) for name in settings["profiles"]]


class Chosen(TypedDict):
    profile: str | None
    # flag, env, project, roots, default or none.
    source: str
    data_dir: str


def _render_chosen(chosen: Chosen, _: ShowPath) -> str:
    name = f"{chosen['profile']} (via {chosen['source']})" if chosen["profile"] else "No profile"
    return f"{name}: {shorten_home(chosen['data_dir'])}"


@operation(_render_chosen)
def profile_which(workspace: Workspace) -> Chosen:
    """Show the profile that applies here, and what chose it."""
    config = workspace.config
    return {"profile": config.profile or None, "source": config.profile_source, "data_dir": config.data_dir}


@operation(_render_profile, "adds", locked=False)
def profile_create(
    workspace: Workspace,
    name: Annotated[str, Param("One word, such as work.", "argument")],
    *,
    roots: Annotated[Sequence[str], Param("The folders under which it applies.")] = (),
    vault: Annotated[str, Param("Its folder of notes.")] = "",
    default: Annotated[bool, Param("Use it outside all roots.")] = False,
) -> Profile:
    """Add a profile to your own config. Its data folder is --data-dir, or else ~/.kindex-NAME."""
    if not re.fullmatch(r"\w[\w-]{0,60}", name):
        raise UsageError(f"'{name[:60]}' is no name for a profile.", "Use one word, such as work.")
    settings = _own_settings(workspace)
    if name in settings["profiles"]:
        raise KinError(f"There is a profile '{name}' already.", f"Change it in {settings.user_file}.")
    folder, notes, *places = (
        path and os.path.realpath(os.path.expanduser(path))
        for path in (workspace.data_dir or f"~/.kindex-{name}", vault, *roots)
    )
    profiles.require_own(settings, folder, name)
    for place in filter(None, (folder, notes)):
        profiles.require_apart(settings, place, name)
    if os.path.exists(folder) and not _could_be_a_data_folder(folder):
        raise KinError(
            f"{folder} holds other things, and kin would make it private and git-ignored.", "Name a new folder."
        )
    for other in settings["profiles"]:
        if taken := set(places) & set(profiles.roots_of(settings, other)):
            raise KinError(f"{min(taken)} is a root of the profile '{other}' already.", "Choose another.")
    own: dict[str, Value] = {"data_dir": shorten_home(folder), "vault": shorten_home(notes)}
    own["roots"] = [shorten_home(root) for root in places]
    values: dict[tuple[str, ...], Value] = {("profiles", name, key): value for key, value in own.items() if value}
    set_config_values(settings.user_file, values | ({("default_profile",): name} if default else {}), 0o600)
    settings, old_folder = _own_settings(workspace), profiles.data_dir_of(settings, "")
    in_use = {profiles.data_dir_of(settings, other) for other in settings["profiles"]}
    if default and os.path.isdir(old_folder) and old_folder not in in_use:
        workspace.notify(
            f"No command reaches {shorten_home(old_folder)} now. "
            f"To keep using it, run `kin profile create NAME --data-dir {shorten_home(old_folder)}`."
        )
    if folder == old_folder and settings["vault"] and not notes:
        workspace.notify(
            f"Your vault is no part of it: `kin init --profile {name} --vault {settings['vault']}` adds it."
        )
    return _profile(settings, name)


def _could_be_a_data_folder(folder: str) -> bool:
    held = set(os.listdir(folder)) if os.path.isdir(folder) else {"a file"}
    return not held or bool(held & {"state.db", "kindex.db", "conv.db", "voices"}) or {"cache", ".gitignore"} <= held


class Trusted(TypedDict):
    project: str
    trusted: bool
    profile: str
    # The folders of inherited nodes outside the project.
    stores: list[str]


def _render_trusted(result: Trusted, _: ShowPath) -> str:
    asked = [f"  use the profile '{result['profile']}'"] * bool(result["profile"])
    asked += [f"  search {shorten_home(root)}" for root in result["stores"]]
    if not asked:
        return f"{result['project']} asks for nothing that needs your trust."
    return "\n".join([f"{result['project']} may{' not' * (not result['trusted'])}:", *asked])


@operation(_render_trusted, "changes", locked=False)
def trust_project(
    workspace: Workspace,
    *,
    revoke: Annotated[bool, Param("Withdraw all that it was allowed, and stop being asked.")] = False,
) -> Trusted:
    """Let this project choose its profile, and search the nodes that it inherits from outside itself.

    That holds for what its config asks for now. If it asks for more later, kin says so.
    """
    workspace.mentions_flaws = False
    settings = _own_settings(workspace)
    if not (project := workspace.project.key):
        raise KinError("This folder is in no project.", "Run this in the repository that you mean.")
    trust = Trust(settings.user_file, workspace.project)
    if revoke:
        trust.revoke(Requests())  # First, in case what was allowed is what stops the config from loading.
        trust.revoke(requests := workspace.config.requests)
    else:
        requests = workspace.config.requests
        for flaw in (flaw for flaw in workspace.config.flaws if flaw.is_error):
            raise KinError(str(flaw), "Until that is mended, kin cannot tell what the project asks for.")
        if requests.profile and requests.profile not in settings["profiles"]:
            raise KinError(
                f"This project asks for the profile '{requests.profile}', and you have none of that name.",
                "Make it with `kin profile create` first.",
            )
        trust.grant(requests)
    return {"project": project, "trusted": not revoke, "profile": requests.profile, "stores": list(requests.stores)}
