"""A candidate as a reviewer meets it: what accepting it would touch, and the token that stands for all of that."""

import json
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID, filter_value
from kindex.capture.comparison import Clash, clashes
from kindex.capture.proposal import Proposal, digest_of
from kindex.capture.staging import with_clashes
from kindex.graph.selection import Selection
from kindex.state import candidates
from kindex.state.candidates import Candidate, Status
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import KinError
from vault.node import mapping_in, one_line

_SHORTEST_PREFIX = 4


class Review(NamedTuple):
    candidate: Candidate
    clashes: list[Clash]
    # The node that it would update, in place of making one.
    updates: Record | None = None
    # Unless the reviewer chooses another.
    audience: str = ""
    token: str = ""


def find_candidate(workspace: Workspace, name: str, *, anywhere: bool = False) -> Candidate:
    prefix = name.strip().lower()
    found = candidates.starting_with(workspace.state, prefix) if len(prefix) >= _SHORTEST_PREFIX else []
    if len(found) != 1:
        cause = f"Several candidates start with '{prefix}'." if found else f"There is no candidate '{name[:60]}'."
        raise KinError(cause, "`kin candidate list` gives their ids.")
    if not anywhere and (project := found[0].project) not in ("", workspace.project.key):
        raise KinError(f"That candidate belongs to {project}.", f"Review it there, with `--project-path {project}`.")
    return found[0]


def proposal_in(candidate: Candidate) -> Proposal:
    return Proposal(*(candidate.payload[field] for field in Proposal._fields))


def review_of(workspace: Workspace, candidate: Candidate) -> Review:
    """As things stand now. It writes nothing."""
    if not candidate.is_waiting:
        return Review(candidate, [])
    # A node has its candidate's id, so one that was written just before a crash is known for what it is.
    for record in workspace.graph.called(candidate.id, BY_ID):
        verified = mapping_in(record.node().fields, "verified")
        by, method = (one_line(verified.get(key, "")) for key in ("by", "method"))
        return Review(receipt(candidate, "accepted", by, method=method, node_id=record.id), [])
    found = [] if candidate.replaces else clashes(workspace.graph, candidate.project, proposal_in(candidate))
    updates = _kept_up_by(workspace, candidate)
    is_shareable = workspace.opted_in and candidate.project and not candidate.from_transcript
    audience = updates.audience if updates else workspace.config["audience"] if is_shareable else "private"
    touched = [(it.id, it.title, it.node().body) for it in (*(clash.record for clash in found), updates) if it]
    facts = [candidate.id, candidate.payload, candidate.from_transcript, audience, touched]
    return Review(with_clashes(candidate, found), found, updates, audience, digest_of(json.dumps(facts)))


def _kept_up_by(workspace: Workspace, candidate: Candidate) -> Record | None:
    """One that was moved out of the data folder takes nothing more from a transcript."""
    if not candidate.replaces:
        return None
    marked = "number IN (SELECT node FROM fields WHERE key = 'state' AND value = ?)"
    for record in workspace.graph.select(Selection().where(marked, filter_value(candidate.replaces))):
        if record.store.kind == "local" or not (candidate.from_transcript or record.store.read_only):
            return record
    return None


def receipt(
    candidate: Candidate, status: Status, by: str, *, method: str = "", code: str = "", node_id: str = ""
) -> Candidate:
    now = utc_stamp()
    return candidate._replace(
        status=status,
        payload={},
        conflicts=[],
        updated_at=now,
        reviewed_at=now,
        reviewed_by=by,
        review_method=method,
        disposition_code=code or status,
        created_node_id=node_id,
    )


def open_review(workspace: Workspace, name: str) -> Review:
    """For a verdict, so use it under the lock. Refuses a candidate that has had one."""
    stored = find_candidate(workspace, name)
    review = review_of(workspace, stored)
    candidate = review.candidate
    candidates.expire(workspace.state)
    if candidate != stored:
        candidates.save(workspace.state, candidate)
    if candidate.status == "expired":
        raise KinError(f"Candidate {candidate.id} expired at {candidate.expires_at}.", "`kin learn` its source again.")
    if not candidate.is_waiting:
        node = candidate.created_node_id
        hint = f"`kin show {node}` has its node." if node else f"`kin candidate erase {candidate.id}` lets it return."
        raise KinError(f"Candidate {candidate.id} was {candidate.status} already, by {candidate.reviewed_by}.", hint)
    return review
