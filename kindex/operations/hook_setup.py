"""kin git-hook install, uninstall and status."""

import os
import shutil
from typing import Annotated, TypedDict

from git_hooks import driver_setup, shim
from git_hooks.managers import Husky, Lefthook, Plainly, manager_of
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.errors import KinError
from vault.git import find_repository, git_text, run_git
from vault.store import is_inside

RepoPath = Annotated[str, Param("The repository, if it is not this project's.")]


class Hook(TypedDict):
    name: str
    file: str
    # Why it will not fire. Empty if it will.
    obstacle: str


class Hooks(TypedDict):
    # git, husky, lefthook or pre-commit.
    manager: str
    installed: bool
    hooks: list[Hook]


def _render(result: Hooks, show_path: ShowPath) -> str:
    through = f", through {result['manager']}" * (result["manager"] != "git")
    if result["installed"]:
        return "\n".join(
            [f"kin's hooks will fire{through}:", *(f"  {show_path(hook['file'])}" for hook in result["hooks"])]
        )
    if all(hook["obstacle"] == "it is not installed" for hook in result["hooks"]):
        return "kin's hooks are not installed. `kin git-hook install` does that."
    lines = [f"  {hook['name']}: {hook['obstacle']}" for hook in result["hooks"] if hook["obstacle"]]
    return "\n".join([f"These hooks will NOT fire{through}:", *lines])


def _manager(workspace: Workspace, repo_path: str) -> Plainly:
    folder = os.path.realpath(repo_path) if repo_path else workspace.project.start
    if not os.path.isdir(folder) or not (repository := find_repository(folder)):
        raise KinError(f"{folder} is not in a git repository.", "Run this in one.")
    return manager_of(repository, driver_setup.program())


def _status(manager: Plainly) -> Hooks:
    program = git_text(manager.repository.root, "config", shim.PROGRAM_KEY)
    gone = "" if not program or shutil.which(program) else f"{program} is gone; run `kin git-hook install` again"
    hooks: list[Hook] = [
        {"name": name, "file": manager.of(name).file(name), "obstacle": manager.of(name).obstacle(name) or gone}
        for name in shim.HOOKS
    ]
    return {"manager": manager.name, "installed": not any(hook["obstacle"] for hook in hooks), "hooks": hooks}


def _is_missing(result: Hooks) -> bool:
    return not result["installed"]


@operation(_render, "adds", locked=False, failed=_is_missing)
def hook_install(workspace: Workspace, *, repo_path: RepoPath = "") -> Hooks:
    """Install the commit, merge and push hooks. A hook that is there already still runs, and can still refuse."""
    manager = _manager(workspace, repo_path)
    repository = manager.repository
    run_git(repository.root, "config", "--local", shim.PROGRAM_KEY, driver_setup.program())
    for hook in shim.HOOKS:
        manager.of(hook).install(hook)
    manager.finish()
    if isinstance(manager, Lefthook):
        workspace.notify("Its local config belongs to this worktree. Install again in any other, or commit it.")
    elif manager.is_in_work_tree or isinstance(manager, Husky):
        workspace.notify("These files are in the work tree. Commit them, so that other worktrees and clones have them.")
    elif not is_inside(manager.folder, repository.common_dir):
        workspace.notify(
            f"Every repository that uses {manager.folder} runs them now. Without a policy, they let all through."
        )
    if os.path.exists(os.path.join(repository.root, ".gitmodules")):
        workspace.notify("A submodule has hooks of its own: run this in each one that has a policy.")
    return _status(manager)


@operation(lambda _, __: "kin's hooks are removed, and any earlier ones are back.", "changes", locked=False)
def hook_uninstall(workspace: Workspace, *, repo_path: RepoPath = "") -> Hooks:
    """Remove the hooks, and put back what was there."""
    manager = _manager(workspace, repo_path)
    # A manager may have come since, or gone.
    for each in (
        manager,
        Plainly(manager.repository, manager.folder, ""),
        Lefthook(manager.repository, manager.folder, ""),
    ):
        for hook in shim.HOOKS:
            each.uninstall(hook)
    run_git(manager.repository.root, "config", "--local", "--unset", shim.PROGRAM_KEY, check=False)
    result = _status(manager)
    if any(not hook["obstacle"] for hook in result["hooks"]):
        workspace.notify("Your .pre-commit-config.yaml still runs kin. Take its kin- hooks out to stop that.")
    return result


@operation(_render, failed=_is_missing)
def hook_status(workspace: Workspace, *, repo_path: RepoPath = "") -> Hooks:
    """Say whether each hook will fire in this worktree. Exits with 1 if one will not."""
    return _status(_manager(workspace, repo_path))
