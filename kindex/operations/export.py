"""kin export graph."""

import json
import os
from typing import Annotated, Literal, TypedDict

from kindex import quoting
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.graph_export import write_output
from kindex.transfer import exporting
from kindex.transfer.database import is_database
from kindex.transfer.source import Row
from kindex.workspace import Workspace
from vault.errors import KinError
from vault.schema import Audience


class Records(list[Row]):
    """As `--json` gives them, and as text in the format that was asked for."""

    format = "json"

    def text(self) -> str:
        if self.format == "json":
            text = json.dumps(self, indent=2, ensure_ascii=False)
        else:
            text = "\n".join(json.dumps(record, ensure_ascii=False) for record in self)
        # Many programs, kindex 0.49 among them, take these two for the end of a line.
        return quoting.with_escaped_controls(text).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


class Saved(TypedDict):
    file: str
    nodes: int


def _render(result: Records | Saved, show_path: ShowPath) -> str:
    if isinstance(result, Records):
        return result.text()
    return f"Wrote {counted(result['nodes'], 'node')} to {show_path(result['file'])}"


@operation(_render)
def export_graph(
    workspace: Workspace,
    *,
    audience: Annotated[Audience, Param("Who will read it. private is everything, as it is.")] = "team",
    format: Annotated[Literal["json", "jsonl"] | None, Param("By default json, or as the output file ends.")] = None,
    active_only: Annotated[bool, Param("Leave out expired, archived, superseded and finished nodes.")] = False,
    output: Annotated[str, Param("Write to this file.")] = "",
    limit: Annotated[int | None, Param("At most this many nodes, in the order of their ids.", minimum=1)] = None,
) -> Records | Saved:
    """Write the nodes as JSON or JSONL, for `kin import` here or in kindex 0.49.

    For any audience but private, narrower nodes and all mentions of them are left out, as are people, contact data,
    secrets and local paths.
    """
    if is_database(os.path.expanduser(output)):
        raise KinError(f"{output} is a database, which the export would replace.", "Name a .json or .jsonl file.")
    export = exporting.export(workspace, audience, active_only, limit)
    records = Records(export.records)
    records.format = format or ("jsonl" if output.lower().endswith((".jsonl", ".ndjson")) else "json")
    if export.withheld:
        workspace.notify(
            f"Left out {counted(export.withheld, 'node')} not meant for the audience '{audience}'. "
            "`--audience private` includes every node."
        )
    if export.cut:
        workspace.notify(f"--limit left out {counted(export.cut, 'node')}.")
    for file in export.unreadable:
        workspace.notify(f"{workspace.display(file)} is left out, as it cannot be read in full. `kin lint` says why.")
    if output in ("", "-"):
        workspace.notify(f"Exported {counted(len(records), 'node')}.")
        return records
    return {"file": write_output(workspace, output, records.text(), audience, ".json or .jsonl"), "nodes": len(records)}
