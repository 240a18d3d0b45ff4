"""kin index."""

import os
from typing import Annotated, TypedDict

from git_hooks import driver_setup
from kindex.graph.snapshot import holds, snapshot_file, snapshot_text
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from kindex.writing.changeset import register_driver
from merge_driver.snapshots import INDEX
from vault import files
from vault.errors import KinError


class Indexed(TypedDict):
    file: str
    stale: bool
    changed: list[str]


def _render(result: Indexed, show_path: ShowPath) -> str:
    file = show_path(result["file"])
    if result["stale"]:
        return f"{file} differs from the nodes. Run `kin index`."
    lines = [f"Wrote {show_path(changed)}" for changed in result["changed"]]
    return "\n".join(lines + [f"{file} is up to date."] * (result["file"] not in result["changed"]))


@operation(_render, "adds", failed=lambda result: result["stale"])
def index(
    workspace: Workspace,
    *,
    check: Annotated[bool, Param("Write nothing, and exit with 1 if the file is out of date.")] = False,
    output_dir: Annotated[str, Param("Write .kin/index.json under this folder instead.", only="cli")] = "",
    no_merge_driver: Annotated[bool, Param("Leave git's config and attributes alone.", only="cli")] = False,
) -> Indexed:
    """Write .kin/index.json, a list of the shared nodes for other programs. Searching does not need it."""
    cache = workspace.graph.caches[0]
    if cache.store != workspace.own_store:
        raise KinError("There are no shared nodes here, and the index lists no others.", "Run `kin init` first.")
    workspace.config.require_sound()
    if cache.problems("code = 'conflict'", 1):
        raise KinError("Some nodes have merge conflicts.", "Settle them with `kin resolve`, which also writes it.")
    file = files.require_real(
        os.path.join(os.path.realpath(output_dir), ".kin", INDEX) if output_dir else snapshot_file(cache.store)
    )
    text = snapshot_text(cache, workspace.config.project_name)
    is_current = holds(file, text)
    changed = [] if is_current or check else [file]
    if changed:
        files.replace(file, text.encode())
    if not (check or no_merge_driver) and workspace.project.repository:
        changed += driver_setup.add_attributes(os.path.dirname(cache.store.root))
        register_driver(workspace)
    return {"file": file, "stale": check and not is_current, "changed": changed}
