"""kin candidate list, show, reject, prune and erase."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

from kindex import quoting
from kindex.capture.reviewing import Review, find_candidate, open_review, receipt, review_of
from kindex.operations.arguments import word_argument
from kindex.operations.common import Limit, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.state import candidates
from kindex.state.candidates import Candidate, Status
from kindex.workspace import Workspace
from vault.node import one_line

CandidateId = Annotated[str, Param("The candidate's id, or the start of it.", "argument")]
Reviewer = Annotated[str, Param("Who reviewed it.", flag="by")]
_CLASH_WORDS = {
    "duplicate": "Says the same as",
    "possible_contradiction": "May contradict",
    "title_collision": "Has the title of",
}


class Listed(TypedDict):
    """A receipt has no title, type or origin."""

    id: str
    status: str
    title: str | None
    node_type: str | None
    origin: str | None
    from_transcript: bool
    source_digest: str
    payload_digest: str
    created_at: str
    updated_at: str
    expires_at: str
    reviewed_at: str | None
    reviewed_by: str | None
    review_method: str | None
    disposition_code: str | None
    conflict_ids: list[str]
    conflict_codes: list[str]
    created_node_id: str | None


class Conflict(TypedDict):
    id: str
    code: str
    title: str
    text: str


class Detailed(Listed):
    content: str | None
    domains: Sequence[str] | None
    connections: Sequence[Mapping[str, str]] | None
    quote: str | None
    conflicts: list[Conflict]
    # Whom its node would be for, and the node that it would update.
    audience: str | None
    updates: str | None
    review_token: str | None


def listed(candidate: Candidate) -> Listed:
    return {
        "id": candidate.id,
        "status": candidate.status,
        "title": candidate.payload.get("title"),
        "node_type": candidate.payload.get("type"),
        "origin": candidate.payload.get("origin"),
        "from_transcript": bool(candidate.from_transcript),
        "source_digest": candidate.source_digest,
        "payload_digest": candidate.payload_digest,
        "created_at": candidate.created_at,
        "updated_at": candidate.updated_at,
        "expires_at": candidate.expires_at,
        "reviewed_at": candidate.reviewed_at or None,
        "reviewed_by": candidate.reviewed_by or None,
        "review_method": candidate.review_method or None,
        "disposition_code": candidate.disposition_code or None,
        "conflict_ids": [node for node, _ in candidate.conflicts],
        "conflict_codes": sorted({code for _, code in candidate.conflicts}),
        "created_node_id": candidate.created_node_id or None,
    }


def detailed(review: Review) -> Detailed:
    payload = review.candidate.payload
    return {
        **listed(review.candidate),
        "content": payload.get("content"),
        "domains": payload.get("tags"),
        "connections": payload.get("connections"),
        "quote": payload.get("quote"),
        "conflicts": [
            {"id": it.id, "code": code, "title": it.title, "text": one_line(it.excerpt(0, 1000), 300)}
            for it, code in review.clashes
        ],
        "audience": review.audience or None,
        "updates": review.updates.id if review.updates else None,
        "review_token": review.token or None,
    }


def line_for(it: Listed) -> str:
    if it["title"] is not None:
        return f"{it['id']}  [{it['node_type']}] {it['title']}" + " (CONFLICTED)" * (it["status"] == "conflicted")
    outcome = f"as node {it['created_node_id']}" if it["created_node_id"] else f"({it['disposition_code']})"
    verdict = f"by {it['reviewed_by']} {outcome}" if it["reviewed_by"] else "unreviewed"
    return f"{it['id']}  {it['status']} {verdict}, {(it['reviewed_at'] or it['expires_at'])[:10]}"


def card(it: Detailed) -> str:
    """All that would be written. The text is marked off, so that none of it can pass for one of the other lines."""
    content, quote = it["content"] or "", it["quote"]
    lines = [f"[{it['node_type']}] {it['title']}", textwrap.indent(content, "  | ", lambda _: True)]
    lines += [f"Tags: {', '.join(it['domains'] or ())}"] * bool(it["domains"])
    lines += [
        f"Link: {link['from_title']} → {link['type']} → {link['to_title']}" + f" ({link['why']})" * bool(link["why"])
        for link in it["connections"] or ()
    ]
    lines.append(f"From: {it['origin']}" + f", which says: {quote}" * (quote not in ("", content)))
    for other in it["conflicts"]:
        lines += [f"{_CLASH_WORDS[other['code']]} '{other['title']}' ({other['id']}):", f"  | {other['text']}"]
    return "\n".join(lines)


def destination(it: Detailed) -> str:
    sharing = "private" if it["audience"] == "private" else f"shared ({it['audience']})"
    node = f"update the {sharing} node {it['updates']}" if it["updates"] else f"become a {sharing} node"
    return f"It would {node}" + ", as it comes from a transcript" * it["from_transcript"] + "."


def _render_list(found: list[Listed], _: ShowPath) -> str:
    return "\n".join(map(line_for, found)) or "No candidates. `kin learn` finds some in a text."


@operation(_render_list)
def candidate_list(
    workspace: Workspace,
    *,
    status: Annotated[Status | None, Param("Only these.")] = None,
    limit: Limit = 20,
) -> list[Listed]:
    """List the captures that wait for a review, the newest first, and then the receipts of earlier ones."""
    seen = reversed(candidates.seen_from(workspace.state, workspace.project.key))
    found = sorted((it for it in seen if status in (None, it.status)), key=lambda it: not it.is_waiting)
    if more := sum(it.is_waiting or bool(status) for it in found[limit:]):
        workspace.notify(f"There are {more:,} more. Raise --limit to see them.")
    mention_other_projects(workspace)
    return list(map(listed, found[:limit]))


def mention_other_projects(workspace: Workspace) -> None:
    for project, count in candidates.waiting_by_project(workspace.state).items():
        if project not in ("", workspace.project.key):
            workspace.notify(f"{project} has {counted(count, 'candidate')} to review.")


def _render_shown(it: Detailed, _: ShowPath) -> str:
    if not it["review_token"]:
        return quoting.as_data(line_for(it))
    heading = f"Candidate {it['id']} is {it['status']}, and expires at {it['expires_at']}. Nobody has checked its text."
    return "\n".join([heading, quoting.as_data(card(it)), destination(it), f"Review token: {it['review_token']}"])


@operation(_render_shown, self_delimited=True)
def candidate_show(workspace: Workspace, candidate_id: CandidateId) -> Detailed:
    """Show a candidate, its conflicts, and the token that accepting it takes."""
    return detailed(review_of(workspace, find_candidate(workspace, candidate_id)))


def _render_rejected(it: Detailed, _: ShowPath) -> str:
    return f"Rejected {it['id']}. Its text is gone, and it will not be staged again."


@operation(_render_rejected, "changes")
def candidate_reject(
    workspace: Workspace,
    candidate_id: CandidateId,
    *,
    reviewed_by: Reviewer,
    disposition_code: Annotated[str, Param("Why, in a word, such as not_relevant.", flag="code")],
) -> Detailed:
    """Turn a candidate down for good. Only a receipt without its text stays."""
    by, code = word_argument(reviewed_by, "reviewer's name"), word_argument(disposition_code, "code")
    rejected = receipt(open_review(workspace, candidate_id).candidate, "rejected", by[:200], code=code[:200])
    candidates.save(workspace.state, rejected)
    return detailed(Review(rejected, []))


def _render_pruned(it: dict[str, int], _: ShowPath) -> str:
    return f"Pruned {counted(it['pruned'], 'expired candidate')}."


@operation(_render_pruned, "changes")
def candidate_prune(workspace: Workspace) -> dict[str, int]:
    """Delete the text of expired candidates."""
    return {"pruned": candidates.expire(workspace.state)}


def _render_erased(it: dict[str, Any], _: ShowPath) -> str:
    return f"Erased {it['id']}."


@operation(_render_erased, "changes")
def candidate_erase(workspace: Workspace, candidate_id: CandidateId) -> dict[str, Any]:
    """Remove a candidate or a receipt without a trace.

    What it said may then be staged again. A node that was made from it stays.
    """
    candidate = find_candidate(workspace, candidate_id, anywhere=True)
    candidates.erase(workspace.state, candidate.id)
    return {"id": candidate.id, "erased": True}
