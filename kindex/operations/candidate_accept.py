"""kin candidate accept."""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated

from kindex.cache.cache import Record
from kindex.capture.comparison import KEPT_UP_BY, Clash, clashes
from kindex.capture.proposal import Proposal
from kindex.capture.reviewing import Review, open_review, proposal_in, receipt
from kindex.graph.links import link_name
from kindex.operations.add import to_link
from kindex.operations.arguments import time_argument, word_argument
from kindex.operations.candidates import CandidateId, Detailed, Reviewer, detailed
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.operations.supersede import retire
from kindex.state import candidates
from kindex.workspace import Workspace
from kindex.writing import edit_policy, new_node, verification
from kindex.writing.changeset import Changeset
from vault.dates import utc_stamp
from vault.editor import NodeEditor
from vault.errors import KinError, UsageError
from vault.names import clean_tags, fold, split_tags, stem
from vault.node import Edge, Header, Plain, one_line
from vault.schema import AddableType, Audience
from vault.store import Store


class Accepted(Detailed):
    file: str
    message: str
    changed: list[str]


def render_accepted(it: Accepted, show_path: ShowPath) -> str:
    return f"{it['message']}\n  {it['audience']}: {show_path(it['file'])}"


@operation(render_accepted, "changes", quotes_nodes=True)
def candidate_accept(
    workspace: Workspace,
    candidate_id: CandidateId,
    *,
    review_token: Annotated[str, Param("From `kin candidate show`.")],
    reviewed_by: Reviewer,
    prov_method: Annotated[str, Param("How, such as source-check.", flag="method")],
    valid_at: Annotated[str, Param("The time from which it holds.", rare=True)] = "",
    invalid_at: Annotated[str, Param("The time from which it no longer holds.", rare=True)] = "",
    audience: Annotated[Audience | None, Param("In place of the one that was shown.", rare=True)] = None,
    node_type: Annotated[AddableType | None, Param("In place of its own type.", flag="type", rare=True)] = None,
    title: Annotated[str, Param("In place of its own title.", rare=True)] = "",
    content: Annotated[str, Param("In place of its own text.", stdin=True, rare=True)] = "",
    tags: Annotated[Sequence[str] | None, Param("In place of its own tags.", split=split_tags, rare=True)] = None,
    supersede: Annotated[str, Param("A node that it replaces, which settles a conflict.", rare=True)] = "",
    keep_both: Annotated[bool, Param("Accept it in spite of a conflict.", rare=True)] = False,
) -> Accepted:
    """Make a verified node of a candidate that you have checked."""
    by, method = word_argument(reviewed_by, "reviewer's name"), word_argument(prov_method, "method")
    start, end = time_argument(valid_at), time_argument(invalid_at)
    if end and end <= start:
        raise UsageError(f"It would end at {end}, which is not after it starts.", "Give a later --invalid-at.")
    review = open_review(workspace, candidate_id)
    candidate, own = review.candidate, proposal_in(review.candidate)
    if review_token.strip() != review.token:
        raise KinError(
            "That is not the candidate's token: it, or a node that it bears on, may have changed since it was shown.",
            f"Look at it again with `kin candidate show {candidate.id}`.",
        )
    proposal = own._replace(
        title=one_line(title) or own.title,
        content=new_node.body_from(content) if content.strip() else own.content,
        type=node_type or own.type,
        tags=own.tags if tags is None else clean_tags(tags),
    )
    if not (supersede or keep_both or candidate.replaces):
        _require_no_clash(review.clashes if proposal == own else clashes(workspace.graph, candidate.project, proposal))

    changes = Changeset(workspace, "accept")
    if review.updates:
        if supersede or audience not in (None, review.audience):
            raise UsageError(f"It only updates {review.updates.id}.", "Leave out --audience and --supersede.")
        editor = _update(changes, review.updates, proposal)
    else:
        editor = _create(changes, review, proposal, audience, find(workspace, supersede) if supersede else None)
    if start:
        editor.set("valid_at", Plain(start))
    if end:
        verification.end(editor, by, "valid-until", end)
    verification.vouch(editor, by, method, utc_stamp())
    changed, node = changes.commit(), editor.node
    accepted = receipt(candidate, "accepted", by, method=method, node_id=node.id)
    candidates.save(workspace.state, accepted)
    return {
        **detailed(Review(accepted, [], audience=node.audience)),
        "file": editor.store.file(editor.path),
        "message": f"{'Updated' if review.updates else 'Created'} {node.type}: {node.title} ({node.id})",
        "changed": changed,
    }


def _require_no_clash(found: list[Clash]) -> None:
    if found:
        others = ", ".join(f"'{record.title}' ({record.id}, {code})" for record, code in found)
        raise KinError(
            f"It conflicts with {others}.",
            f"Reject it, change it, or accept it with `--supersede {found[0].record.id}` or `--keep-both`.",
        )


def _update(changes: Changeset, record: Record, proposal: Proposal) -> NodeEditor:
    editor = changes.open(record)
    old = editor.node
    editor.set("title", proposal.title)
    editor.set_body(proposal.content)
    editor.add_tags(list(proposal.tags))
    edit_policy.require_allowed(changes.workspace, old, editor.node)
    return editor


def _create(
    changes: Changeset, review: Review, proposal: Proposal, asked: str | None, old: Record | None
) -> NodeEditor:
    workspace, candidate = changes.workspace, review.candidate
    if candidate.from_transcript and asked not in (None, "private"):
        raise KinError("What comes from a transcript is always private.", "To share it, write it with `kin add`.")
    audience = new_node.choose_audience(workspace, asked or review.audience)
    store = workspace.local_store if candidate.from_transcript else workspace.home_for(audience)
    if old and old.store.shared != store.shared:
        raise KinError(
            f"'{old.title}' is {old.audience} and this would be {audience}, so it cannot take its place.",
            "Use `--keep-both`, or `kin supersede` it in your own words.",
        )
    carried = retire(changes, old) if old else {}
    fields: Header = carried | {
        "id": "" if candidate.replaces else candidate.id,
        "type": proposal.type,
        "title": proposal.title,
        "audience": audience,
        "source": _source(workspace, store, candidate.payload["origin"]),
        "project": "" if store.shared else candidate.project,
        "state": {KEPT_UP_BY: candidate.replaces} if candidate.replaces else "",
    }
    if old and (carried["forbid"] or carried["require_change"]):
        fields["type"] = old.type  # Or the rule would no longer be enforced.
    links = [("supersedes", old)] if old else []
    links += [("relates_to", it) for it in to_link(workspace, store, proposal.title, proposal.content) if it != old]
    edges = [Edge(edge_type, link_name(workspace.graph, record)) for edge_type, record in links]
    editor = new_node.create(changes, store, fields, edges, proposal.content)
    editor.add_tags(list(proposal.tags))
    for connection in proposal.connections:
        _connect(changes, editor, connection, candidate.payload["title"])
    return editor


def _source(workspace: Workspace, store: Store, origin: str) -> str:
    """The team is told only of a file that is in the repository."""
    return origin if not store.shared or os.path.isfile(os.path.join(workspace.project.top, origin)) else ""


def _connect(changes: Changeset, editor: NodeEditor, connection: Mapping[str, str], own_title: str) -> None:
    """An edge lives on its source, unless only the other end is private. A private node keeps all of its own."""
    workspace = changes.workspace
    is_outgoing = fold(connection["from_title"]) == fold(own_title)
    try:
        other = find(workspace, connection["to_title" if is_outgoing else "from_title"])
    except KinError as error:
        workspace.notify(f"A link was left out. {error.cause}")
        return
    kind, why = connection["type"], connection["why"]
    if not editor.store.shared or (is_outgoing and other.store.shared):
        editor.add_edge(Edge(kind, link_name(workspace.graph, other), why, incoming=not is_outgoing))
    else:
        changes.open(other).add_edge(Edge(kind, stem(editor.path), why, incoming=is_outgoing))
