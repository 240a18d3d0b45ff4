"""kin supersede."""

from typing import Annotated

from kindex.cache.cache import Record
from kindex.graph.links import link_name
from kindex.graph.succession import successors
from kindex.operations.common import NodeName, Written, render_written
from kindex.operations.declaration import Param, operation
from kindex.operations.finding import find
from kindex.workspace import Workspace
from kindex.writing import edit_policy, new_node
from kindex.writing.changeset import Changeset
from vault.errors import KinError, UsageError
from vault.node import Edge, Header

# What the old node was about and where it applied. Its trust and its expiry were its own.
_CARRIED_OVER = (
    "tags", "intent", "paths", "files", "trigger", "action", "forbid", "require_change", "scope", "owner", "resets",
    "attention_triggers", "project",
)  # fmt: skip


class Superseded(Written):
    supersedes: str


@operation(render_written, "changes")
def supersede(
    workspace: Workspace,
    node_id: NodeName,
    new_text: Annotated[str, Param("What holds now.", "words", flag="text", stdin=True)],
    *,
    title: Annotated[str, Param("By default, the text's heading or first sentence.")] = "",
    reason: Annotated[str, Param("Why the old node no longer holds.")] = "",
    expires: Annotated[str, Param("The last day on which the new node holds.")] = "",
) -> Superseded:
    """Replace a node with a new one, and keep the old as history.

    The new node takes the old one's type, audience, tags and rule fields. The old one leaves default results.
    """
    body = new_node.body_from(new_text)
    title = " ".join(title.split()) or new_node.title_from(body)
    if not title:
        raise UsageError("There is no text for the new node.", "Give it as arguments, or on standard input.")
    record = find(workspace, node_id)
    changes = Changeset(workspace, "supersede")
    fields = retire(changes, record)
    fields |= {
        "type": record.type,
        "title": title,
        "audience": record.audience,
        "expires": new_node.date_argument(expires),
    }
    edge = Edge("supersedes", link_name(workspace.graph, record), reason)
    # The user's vault may be no safe place for a new private node, and `home_for` knows.
    store = workspace.home_for("private") if record.store.kind == "vault" else record.store
    new = new_node.create(changes, store, fields, [edge], body)
    return {
        "id": new.node.id,
        "title": title,
        "file": store.file(new.path),
        "supersedes": record.id,
        "message": f"Created {record.type}: {title} ({new.node.id}), in place of {record.id}",
        "changed": changes.commit(),
    }


def retire(changes: Changeset, record: Record) -> Header:
    """Mark a node as superseded. Returns the fields that its successor takes over."""
    workspace = changes.workspace
    if record.status == "superseded":
        successor = next(iter(successors(workspace.graph, record)), None)
        hint = f"Supersede '{successor.title}' ({successor.id}), which replaced it." if successor else "Add a new node."
        raise KinError(f"'{record.title}' is superseded already.", hint)
    old = changes.open(record)
    edit_policy.require_unmanaged(workspace, old.node)
    if record.type == "fact" and "subject" in old.node.fields:
        workspace.notify("`kin fact` will list neither node. To give a fact a new value, use `kin fact add --replace`.")
    own_status = old.node.fields.get("status")
    if not record.store.shared and own_status and old.node.text("status").lower() != record.status:
        workspace.notify(f"Its own status, {own_status}, gives way to 'superseded'.")
    old.set("status", "superseded")
    return {key: old.node.fields.get(key, "") for key in _CARRIED_OVER}
