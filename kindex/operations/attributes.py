"""kin alias, register and set-state."""

import re
from typing import Annotated, Literal

from kindex.operations.common import NodeName, Written, render_written, written
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from kindex.writing.referents import stored_path
from vault.errors import KinError, UsageError
from vault.names import fold
from vault.node import Plain


class Aliases(Written):
    aka: list[str]


def _render_aliases(result: Aliases, show_path: ShowPath) -> str:
    return render_written(result, show_path) if result["message"] else "\n".join(result["aka"]) or "No aliases."


@operation(_render_aliases, "changes", locked=False)
def alias(
    workspace: Workspace,
    node_id: NodeName,
    action: Annotated[Literal["add", "remove", "list"], Param("What to do.", "argument")] = "list",
    alias_value: Annotated[str, Param("The other name.", "words", flag="alias")] = "",
) -> Aliases:
    """Add, remove or list the other names that a node is found and linked by."""
    if action == "list":
        record = find(workspace, node_id, to_read=True)
        return {**written(record, "", []), "message": "", "aka": record.node().aliases}
    if not (name := " ".join(alias_value.split())):
        raise UsageError(f"No alias was given to {action}.", f"Try `kin alias {node_id} {action} NAME`.")
    with workspace.locked():
        record = find(workspace, node_id)
        changes = Changeset(workspace, "alias")
        editor = changes.open(record)
        is_there = fold(name) in map(fold, editor.node.aliases)
        if action == "remove" and not is_there:
            raise KinError(f"'{record.title}' has no alias '{name}'.", f"`kin alias {record.id} list` lists them.")
        if action == "remove":
            editor.remove_members("aliases", lambda member: fold(str(member)) == fold(name))
        elif not is_there:
            editor.add_members("aliases", [name])
            for other in {other for _, other in workspace.graph.named(fold(name))} - {record}:
                workspace.notify(f"'{other.title}' ({other.id}) goes by that name too.")
        message = f"{'Added' if action == 'add' else 'Removed'} the alias '{name}': {record.title} ({record.id})"
        return {**written(record, message, changes.commit()), "aka": editor.node.aliases}


@operation(render_written, "adds")
def register(
    workspace: Workspace, node_id: NodeName, filepath: Annotated[str, Param("A file or folder.", "argument")]
) -> Written:
    """Note a file that a node is about."""
    record = find(workspace, node_id)
    _, path = stored_path(workspace, filepath, record.store)
    changes = Changeset(workspace, "register")
    editor = changes.open(record)
    if path not in editor.node.texts("files"):
        editor.add_members("files", [path])
    return written(record, f"Registered {path}: {record.title} ({record.id})", changes.commit())


@operation(render_written, "changes")
def set_state(
    workspace: Workspace,
    node_id: NodeName,
    key: Annotated[str, Param("The name of the value.", "argument")],
    value: Annotated[str, Param("Its new value. An empty one removes it.", "argument")],
) -> Written:
    """Keep a changing value, such as a count, on a directive or a watch."""
    if not key.strip():
        raise UsageError("The key is empty.", "Give the value a name.")
    record = find(workspace, node_id)
    changes = Changeset(workspace, "set-state")
    editor = changes.open(record)
    old = editor.node.fields.get("state", {})
    if not isinstance(old, dict):
        raise KinError(f"'{record.title}' uses the key 'state' for something else.", "Rename that key in its file.")
    state = old | {key: Plain(value) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?|true|false", value) else value}
    editor.set("state", {name: held for name, held in state.items() if value or name != key})
    return written(record, f"Set {key} to '{value}': {record.title} ({record.id})", changes.commit())
