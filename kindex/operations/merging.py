"""kin merge-kin and setup-merge."""

import os
from typing import Annotated, TypedDict

from git_hooks import driver_setup
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.errors import KinError


class Merged(TypedDict):
    clean: bool
    conflicts: list[str]


def _verdict(merged: Merged, _: ShowPath) -> str:
    """The registered command reads this one word. See `driver_setup.driver_command`."""
    return "clean" if merged["clean"] else "conflict"


def _clashed(merged: Merged) -> bool:
    return not merged["clean"]


@operation(_verdict, "changes", locked=False, failed=_clashed)
def merge_kin(
    workspace: Workspace,
    base: Annotated[str, Param("The common ancestor's file.", "argument")],
    ours: Annotated[str, Param("Our file, which the result replaces.", "argument")],
    theirs: Annotated[str, Param("Their file.", "argument")],
    path: Annotated[str, Param("The node's path in the repository.", "argument")] = "",
    *,
    marker_size: Annotated[int, Param("The length of conflict markers.", minimum=7, maximum=200)] = 7,
) -> Merged:
    """Merge three versions of a node or a snapshot, for git. A clash leaves markers and exits with 1."""
    from merge_driver.program import merge_files

    conflicts = merge_files(base, ours, theirs, path or ours, marker_size)
    if conflicts:
        workspace.notify(f"In {path or ours}, both sides changed: {', '.join(conflicts)}.")
    return {"clean": not conflicts, "conflicts": conflicts}


class DriverSetUp(TypedDict):
    registered: bool
    scope: str
    command: str
    dry_run: bool
    changed: list[str]


def _render_set_up(result: DriverSetUp, show_path: ShowPath) -> str:
    where = "for all your repositories" if result["scope"] == "global" else "in this clone"
    if not result["registered"]:
        return f"{'Would remove' if result['dry_run'] else 'Removed'} the merge driver {where}."
    if result["dry_run"]:
        return f"Would register the merge driver {where}, as:\n  {result['command']}"
    return "\n".join(
        [f"The merge driver is registered {where}.", *(f"  wrote {show_path(file)}" for file in result["changed"])]
    )


@operation(_render_set_up, "adds", locked=False)
def setup_merge(
    workspace: Workspace,
    *,
    for_all: Annotated[bool, Param("In your own git config, for every clone.", flag="global")] = False,
    dry_run: Annotated[bool, Param("Say what would change, and change nothing.")] = False,
    uninstall: Annotated[bool, Param("Remove it. git then merges nodes line by line.")] = False,
) -> DriverSetUp:
    """Register the merge driver with git. `kin init`, and the first write in a clone, do it too."""
    project = workspace.project
    if not project.repository and not for_all:
        raise KinError(f"{project.start} is not in a git repository.", "Run this in one, or add --global.")
    changed = []
    if uninstall and not dry_run:
        driver_setup.unregister(project.start, for_all=for_all)
    elif not dry_run:
        driver_setup.register(project.start, for_all=for_all)
        for store in [] if for_all else project.stores()[:1]:
            changed += driver_setup.add_attributes(os.path.dirname(store.root))
    return {
        "registered": not uninstall,
        "scope": "global" if for_all else "local",
        "command": driver_setup.driver_command(),
        "dry_run": dry_run,
        "changed": changed,
    }
