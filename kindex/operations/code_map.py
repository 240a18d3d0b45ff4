"""kin export code-map."""

import os
from typing import Annotated, Any, Literal, TypedDict

from kindex.derived import following
from kindex.derived.code_cache import CodeCache
from kindex.derived.code_map import code_map
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from merge_driver.snapshots import code_map_text
from vault import files
from vault.errors import KinError
from vault.schema import Audience


class CodeMap(TypedDict):
    # Empty unless it was written to one.
    file: str
    changed: list[str]
    map: dict[str, Any]


def _render(result: CodeMap, show_path: ShowPath) -> str:
    if not result["file"]:
        return code_map_text(result["map"]).rstrip("\n")
    sizes = " and ".join(counted(len(result["map"][f"{part}s"]), part) for part in ("node", "edge"))
    return f"{show_path(result['file'])} {'now has' if result['changed'] else 'is up to date, with'} {sizes}."


@operation(_render, "adds", locked=False)
def export_code_map(
    workspace: Workspace,
    *,
    directory: Annotated[str, Param("The folder to map. By default, the whole project.")] = "",
    project_name: Annotated[str, Param("By default, the name in the project's config.")] = "",
    output: Annotated[str, Param("Write this file, such as .kin/code-map.json, and not standard output.")] = "",
    limit: Annotated[int, Param("Refuse a map of more nodes than this.", minimum=0)] = 0,
    format: Annotated[Literal["json", "understand-anything"], Param("They are the same.")] = "json",
    audience: Annotated[Audience | None, Param("Has no effect: the map holds only what the code does.")] = None,
    active_only: Annotated[bool, Param("Has no effect: the map is always of the present code.")] = False,
) -> CodeMap:
    """Describe the code's files, classes and functions, and how they depend on each other, for other programs.

    The same code gives the same bytes in every checkout.
    """
    place = os.path.realpath(os.path.expanduser(directory or workspace.project.top))
    if not os.path.isdir(place) or not (directory or workspace.project.key):
        raise KinError(f"{place} is no project's folder.", "Name the folder that holds the code with --directory.")
    if output and os.path.isdir(os.path.expanduser(output)):
        raise KinError(f"{output} is a folder.", "Name the file to write, such as .kin/code-map.json.")
    cache = following.cache_for_a_map(workspace, place)
    assert isinstance(cache, CodeCache)
    cache.notice_new_programs()
    cache.refresh(workspace.progress)
    found = code_map(cache, project_name or workspace.config.project_name)
    if 0 < limit < len(found["nodes"]):
        raise KinError(f"The map would have {len(found['nodes']):,} nodes.", "Raise --limit, or name a --directory.")
    if not output:
        return {"file": "", "changed": [], "map": found}
    file, data = os.path.abspath(os.path.expanduser(output)), code_map_text(found).encode()
    changed = [file] * (files.read_bytes(file, None) != data)
    if changed:
        files.replace(file, data)
    return {"file": file, "changed": changed, "map": found}
