"""How far a node of each type may be changed in place."""

from kindex.workspace import Workspace
from vault.errors import KinError
from vault.node import Node, field_changes
from vault.schema import default_edit_class

_OPEN_WHEN_ADDITIVE = ("id", "expires")
_OWN_COMMANDS = {
    "task": "Use `kin task update {id}`, `kin task done {id}` or `kin task cancel {id}`.",
    "session": "Use `kin tag update` or `kin tag end` for a tag. An ingested session follows its transcript.",
    "coordination": "Conversations are kept with `kin coord`.",
}


def edit_class(workspace: Workspace, node_type: str) -> str:
    chosen: str = workspace.config["edit_policy"].get(node_type, "")
    return chosen or default_edit_class(node_type)


def require_unmanaged(workspace: Workspace, node: Node) -> None:
    if edit_class(workspace, node.type) == "managed":
        otherwise = f"Change its file by hand, or run `kin config set edit_policy.{node.type} editable`."
        raise KinError(
            f"'{node.title}' is a {node.type}, and those are managed: this command does not change them.",
            _OWN_COMMANDS.get(node.type, otherwise).format(id=node.id),
        )


def rewritten_fields(workspace: Workspace, old: Node, new: Node) -> list[str]:
    """Those that a node of an additive type may not change in this way."""
    only_grew = new.body.startswith(old.body.rstrip())
    changed = field_changes(old, new) if edit_class(workspace, old.type) == "additive" else {}
    return [key for key in changed if key not in _OPEN_WHEN_ADDITIVE and (key != "content" or not only_grew)]


def require_allowed(workspace: Workspace, old: Node, new: Node) -> None:
    if refused := rewritten_fields(workspace, old, new):
        raise KinError(
            f"'{old.title}' is a {old.type}, and those are additive: kin does not change its {' or '.join(refused)}.",
            f"Use --append or --expires, or replace it with `kin supersede {old.id} TEXT`.",
        )
