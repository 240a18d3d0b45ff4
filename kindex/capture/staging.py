"""Putting proposals in line for a review, but for those that are known or were turned down."""

import json
import os
import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from kindex.capture.comparison import Clash, clashes, fingerprint_of
from kindex.capture.fingerprint import Fingerprint
from kindex.capture.proposal import Proposal, cleaned, digest_of, fault_of, masked
from kindex.state import candidates
from kindex.state.candidates import Candidate
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import KinError
from vault.names import new_id
from vault.node import one_line

MAX_TTL_DAYS = 3650
Reason = Literal["known", "waiting", "accepted", "rejected", "invalid", "over-limit"]


class PassedOver(NamedTuple):
    title: str
    reason: Reason
    # The id of the node or the candidate that it repeats, or what is invalid.
    detail: str = ""


class Staging(NamedTuple):
    staged: list[Candidate]
    passed_over: list[PassedOver]


def stage(
    workspace: Workspace,
    proposals: Iterable[Proposal],
    *,
    origin: str,
    source_digest: str,
    project: str | None = None,
    from_transcript: bool = False,
    replaces_key: str = "",
    limit: int = 0,
    ttl_days: int = 0,
) -> Staging:
    """Writes no node. `origin` tells a reviewer where they came from, and `project` is by default the workspace's.

    One `from_transcript` can only ever become a private node in the data folder. One with a `replaces_key` takes the
    place of the waiting candidate with that key, and once accepted updates the node that an earlier one made.
    """
    project = workspace.project.key if project is None else project
    now, expires = utc_stamp(), utc_stamp(time.time() + 86_400 * _days(workspace, ttl_days))
    replaces = replaces_key and digest_of(f"{project}\n{replaces_key}")[:16]
    origin = one_line(masked(workspace, origin), 200)
    result, proposals = Staging([], []), list(proposals)
    with workspace.locked():
        candidates.expire(workspace.state)
        earlier = {it.id: (it, _thawed(it)) for it in _earlier(workspace, project) if it.fingerprint}
        for raw in proposals:
            proposal = cleaned(workspace, raw)
            if fault := fault_of(proposal):
                result.passed_over.append(PassedOver(proposal.title, "invalid", fault))
                continue
            own, digest = fingerprint_of(proposal), digest_of(json.dumps(proposal))
            line = [it for it, _ in earlier.values() if replaces and it.replaces == replaces]
            # The next state of a workstream is mostly the last one again, so only the very same one repeats it.
            twins = [it for it in line[-1:] if it.payload_digest == digest]
            twins += [
                it for it, its in earlier.values() if (not replaces or it.status == "rejected") and own.repeats(its)
            ]
            if not twins and 0 < limit <= len(result.staged):
                result.passed_over.append(PassedOver(proposal.title, "over-limit"))
                continue
            found = [] if replaces or twins else clashes(workspace.graph, project, proposal)
            if repeated := _repeated(proposal, twins, found):
                result.passed_over.append(repeated)
                continue
            candidate = Candidate(
                id=next((it.id for it in line if it.is_waiting), new_id()),
                project=project,
                status="pending",
                created_at=now,
                updated_at=now,
                expires_at=expires,
                source_digest=source_digest,
                payload_digest=digest,
                from_transcript=from_transcript,
                replaces=replaces,
                fingerprint=[sorted(own.words), list(own.names), own.pivot],
                payload=proposal._asdict() | {"origin": origin},
                conflicts=[],
            )
            earlier[candidate.id] = candidate, own
            result.staged.append(with_clashes(candidate, found))
        if result.staged:
            candidates.save(workspace.state, *result.staged)
    return result


def with_clashes(candidate: Candidate, found: list[Clash]) -> Candidate:
    conflicts = [[record.id, code] for record, code in found]
    return candidate._replace(status="conflicted" if found else "pending", conflicts=conflicts)


def _days(workspace: Workspace, asked: int) -> int:
    days: int = asked or workspace.config["capture.candidate_ttl_days"]
    if not 0 < days <= MAX_TTL_DAYS:
        raise KinError(
            f"A candidate waits from 1 to {MAX_TTL_DAYS:,} days, not {days}.", "Correct 'capture.candidate_ttl_days'."
        )
    return days


def _earlier(workspace: Workspace, project: str) -> list[Candidate]:
    """With those that were rejected where a new one would be seen, or in a project that has since moved."""
    others = candidates.rejected_outside(workspace.state, project)
    gone = {it for it in {it.project for it in others} if not os.path.isdir(os.path.expanduser(it))}
    return candidates.seen_from(workspace.state, project) + [it for it in others if not project or it.project in gone]


def _thawed(candidate: Candidate) -> Fingerprint:
    words, names, pivot = candidate.fingerprint
    return Fingerprint(frozenset(words), tuple(names), pivot)


def _repeated(proposal: Proposal, twins: list[Candidate], found: list[Clash]) -> PassedOver | None:
    for twin in twins:
        if twin.status == "accepted":
            return PassedOver(proposal.title, "accepted", twin.created_node_id)
        return PassedOver(proposal.title, "waiting" if twin.is_waiting else "rejected", twin.id)
    return next((PassedOver(proposal.title, "known", it.id) for it, code in found if code == "duplicate"), None)
