"""kin init."""

import os
from typing import Annotated, TypedDict

from git_hooks import driver_setup
from kindex.config import profiles
from kindex.config.project import config_file_in, shorten_home
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace, lies_in_a_shared_repository
from vault import files
from vault.config_file import set_config_values
from vault.errors import KinError
from vault.files import require_real
from vault.git import Repository, find_repository, git_text, run_git
from vault.node import Plain, Value
from vault.schema import FORMAT

_IGNORED = ("local/", "cache/", "tmp/", "private/", f"*{files.TEMPORARY_SUFFIX}")


class Initialised(TypedDict):
    # `repository`, `vault`, or `local` outside a repository.
    kind: str
    folder: str
    new_nodes: str
    audience: str
    changed: list[str]
    # Git remotes that a vault would publish to.
    remotes: list[str]


def _render(result: Initialised, show_path: ShowPath) -> str:
    folder = show_path(result["folder"])
    changed = [f"  wrote {show_path(file)}" for file in result["changed"]]
    if result["kind"] == "vault":
        lines = [
            f"Your vault is {folder}, and its notes are searched.",
            f"New private nodes go in {show_path(result['new_nodes'])}.",
            *changed,
        ]
        lines += [
            f"Take care: that folder is in a git repository that publishes to {remote}" for remote in result["remotes"]
        ]
    elif result["kind"] == "local":
        lines = [f"This is not a git repository, so what you add here is private, in {folder}."]
        lines += ["Run `kin init` in a repository to share nodes with a team."]
    else:
        lines = ["Kindex is set up." if changed else "Kindex was set up already.", *changed]
        if result["audience"] == "private":
            lines += [
                f"The config's audience is private, so only nodes added with `--audience team` are shared in {folder}."
            ]
        else:
            lines += [f"Nodes added here go in {folder}, and are shared with everyone who can read this repository."]
            lines += ["Use `--audience private` to keep one to yourself. Commit .kin with your code."]
    return "\n".join(lines)


@operation(_render, "adds")
def init(
    workspace: Workspace,
    *,
    vault: Annotated[str, Param("Only point your own config at this folder of notes.")] = "",
) -> Initialised:
    """Opt this git repository in to shared knowledge, or choose your private vault. It is safe to repeat."""
    if vault:
        return _choose_vault(workspace, os.path.realpath(os.path.expanduser(vault)))
    project, config = workspace.project, workspace.config
    if not project.repository:
        store = workspace.home_for("private")
        return {
            "kind": "local",
            "folder": store.root,
            "new_nodes": store.root,
            "audience": "private",
            "changed": [],
            "remotes": [],
        }
    config.require_sound()
    if left_out := project.left_out():
        raise KinError(f"A sparse checkout leaves out {left_out[0]}.", "Add its folder with `git sparse-checkout add`.")
    root = project.start if workspace.project_path else project.root
    folder = require_real(os.path.join(root, ".kin"))
    _upgrade_plain_file(folder)

    config_file = require_real(config_file_in(root))
    defaults: dict[str, Value] = {
        "format": Plain(FORMAT),
        "name": os.path.basename(project.repository.main_root if root == project.top else root),
        "audience": "team",
    }
    # An audience or a name that any of the project's files has chosen stays in force.
    settled = {
        key
        for key, source in config.sources.items()
        if source != config.user_file and os.path.dirname(source) in (root, folder)
    }
    # What is inherited from elsewhere may change, or be missing in another clone.
    chosen_in = config.sources.get("audience", config.user_file)
    if chosen_in in config.parents:
        defaults["audience"] = "private" if config["audience"] == "private" else "team"
    settled |= {"audience"} if chosen_in not in (config.user_file, *config.parents) else set()
    missing: dict[tuple[str, ...], Value] = {(key,): value for key, value in defaults.items() if key not in settled}
    changed = [config_file] if set_config_values(config_file, missing) else []
    changed += files.ensure_lines(os.path.join(folder, ".gitignore"), _IGNORED)
    changed += driver_setup.add_attributes(folder)
    if driver_setup.registered_command(project.top) != driver_setup.driver_command():
        driver_setup.register(project.top)
        changed.append(os.path.join(project.repository.common_dir, "config"))
    if is_ignored_by_git(project.repository, os.path.join(folder, "nodes")):
        workspace.notify("git ignores .kin here, so nothing would be shared. Take it out of your .gitignore.")
    audience = config["audience"] if "audience" in settled else defaults["audience"]
    return {
        "kind": "repository",
        "folder": os.path.join(folder, "nodes"),
        "new_nodes": os.path.join(folder, "nodes"),
        "audience": str(audience),
        "changed": changed,
        "remotes": [],
    }


def is_ignored_by_git(repository: Repository, nodes_folder: str) -> bool:
    question = ("--no-literal-pathspecs", "check-ignore", "-q", os.path.join(nodes_folder, "any.md"))
    return run_git(repository.root, *question, check=False).returncode == 0


def _upgrade_plain_file(marker: str) -> None:
    """A plain `.kin` file becomes `.kin/config`. At every step, the text is on disk somewhere."""
    staging = marker + ".upgrading"
    if os.path.isfile(marker):
        os.makedirs(require_real(staging), exist_ok=True)
        os.replace(marker, os.path.join(staging, "config"))
    if os.path.isdir(staging) and not os.path.islink(staging) and not os.path.exists(marker):
        os.replace(staging, marker)


def _choose_vault(workspace: Workspace, folder: str) -> Initialised:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise KinError(f"{folder} is a file.", "Name the folder that holds your notes.")
    if f"{os.sep}.kin{os.sep}" in folder + os.sep:
        raise KinError(f"{folder} is shared through git, and a vault is private.", "Name a folder outside .kin.")
    profiles.require_apart(workspace.config, folder, workspace.config.profile)
    if not os.path.isdir(folder):
        os.makedirs(folder, mode=0o700)
        workspace.notify(f"{folder} did not exist, and was created empty.")
    config = workspace.config
    if config.vault not in ("", folder):
        workspace.notify(f"Your vault was {config.vault}. Its notes stay there, and are no longer searched.")
    changed = set_config_values(config.user_file, {tuple(config.vault_key.split(".")): shorten_home(folder)}, 0o600)
    listed = git_text(folder, "remote", "-v").splitlines() if find_repository(folder) else []
    remotes = [" ".join(line.split()[:-1]) for line in listed if line.endswith("(push)")]
    return {
        "kind": "vault",
        "folder": folder,
        "new_nodes": workspace.local_store.root if lies_in_a_shared_repository(folder) else os.path.join(folder, "kin"),
        "audience": "private",
        "changed": [config.user_file] * changed,
        "remotes": remotes,
    }
