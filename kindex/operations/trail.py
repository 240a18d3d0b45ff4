"""kin trail."""

from typing import TypedDict

from kindex.graph.succession import supersessions
from kindex.history.gone import gone_nodes, names_of
from kindex.history.timeline import Subject, interleaved, steps_of
from kindex.operations.common import NodeName
from kindex.operations.declaration import ShowPath, operation
from kindex.operations.events import Event, event_lines, event_of, mention_a_short_history, origin, subject_named, when
from kindex.workspace import Workspace
from vault.names import link_identity


class Named(TypedDict):
    id: str
    type: str
    title: str
    # `deleted` for one that is in no store now.
    status: str


class Trail(TypedDict):
    node: Named
    # It and the nodes that it supersedes or is superseded by, the oldest first.
    chain: list[Named]
    # The newest first.
    activity_log: list[Event]


def _label(node: Named) -> str:
    return f"[{node['type']}] {node['title']} ({node['id']}, {node['status']})".replace(", active)", ")")


def _render(result: Trail, _: ShowPath) -> str:
    lines = [_label(result["node"])]
    if has_chain := len(result["chain"]) > 1:
        lines += ["", "Supersession, the oldest first:", *(f"  {_label(node)}" for node in result["chain"])]
    lines.append("")
    for event in result["activity_log"]:
        which = f" {event['target_id']}" * has_chain
        lines += [f"{when(event)}  {event['action']}{which} ({origin(event)})", *event_lines(event)]
    return "\n".join(lines)


@operation(_render)
def trail(workspace: Workspace, node_id: NodeName) -> Trail:
    """See the history of a node: every change with its commit, author and fields, the newest first.

    It follows the node through renames, what it supersedes or is superseded by, and edits that are
    not committed. It also finds deleted nodes.
    """
    subject = subject_named(workspace, node_id)
    chain = _chain(workspace, subject)
    steps = interleaved([steps_of(workspace, member) for member in chain])
    mention_a_short_history(workspace, steps)
    return {
        "node": _named(subject),
        "chain": [_named(member) for member in chain],
        "activity_log": [event_of(step) for step in reversed(steps)],
    }


def _chain(workspace: Workspace, subject: Subject) -> list[Subject]:
    generations = {subject: 0}
    members = [subject]
    for member in members:
        for link in supersessions(workspace.graph, member.record) if member.record else []:
            is_older = link.source == member.record
            if other := (link.target if is_older else link.source):
                found = [Subject.of(other)]
            else:
                found = [gone for gone in gone_nodes(workspace) if link_identity(link.edge.target) in names_of(gone)]
            if found and found[0] not in generations:
                generations[found[0]] = generations[member] + (-1 if is_older else 1)
                members.append(found[0])
    return sorted(members, key=generations.__getitem__)


def _named(subject: Subject) -> Named:
    status = subject.record.status if subject.record else "deleted"
    return {"id": subject.id, "type": subject.type, "title": subject.title, "status": status}
