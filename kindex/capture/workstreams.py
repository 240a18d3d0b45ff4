"""The one note that says where a workstream stands. It is folded from what its sessions ended on."""

import os

from kindex.capture.proposal import Proposal, digest_of
from kindex.capture.staging import stage
from kindex.policy.session_tags import session_tags
from kindex.state import transcripts as ledger
from kindex.state.candidates import Candidate
from kindex.state.transcripts import Summary
from kindex.transcripts.abridging import cut
from kindex.transcripts.transcript import Transcript
from kindex.workspace import Workspace
from vault import dates
from vault.node import one_line

_TRUNKS = ("", "main", "master", "trunk", "develop")
_MOST_SESSIONS = 8
_OUTCOME_CHARACTERS, _EARLIER_CHARACTERS = 1500, 240
# A shorter reply is an acknowledgement.
_TELLING_CHARACTERS = 100


def workstream_of(workspace: Workspace, session: Summary) -> str:
    """Its branch or, where that names no particular work, the session tag that was in use then."""
    if session.branch not in _TRUNKS:
        return session.branch
    for tag in session_tags(workspace):
        had_started = tag.created and tag.created <= dates.utc_stamp(session.ended)
        if had_started and (tag.status == "active" or tag.modified >= session.started):
            return tag.title
    return ""


def outcome_of(transcript: Transcript) -> str:
    replies = [turn.text for turn in transcript.latest(20_000) if not turn.is_human]
    telling = [reply for reply in replies[-4:] if len(reply) >= _TELLING_CHARACTERS]
    return cut((telling or replies or [""])[-1], _OUTCOME_CHARACTERS)


def stage_state(workspace: Workspace, workstream: str) -> list[Candidate]:
    """In place of the one that waits, if any. A session outside a project belongs to no workstream."""
    project = workspace.project.key
    if not project or not (sessions := ledger.outcomes(workspace.state, project, workstream)[:_MOST_SESSIONS]):
        return []
    (latest, outcome), *earlier = sessions
    lines = [_heading(latest), "", outcome]
    lines += ["", "Before that:", ""] * bool(earlier)
    lines += [f"- {_heading(summary)} {one_line(said, _EARLIER_CHARACTERS)}" for summary, said in earlier]
    title = f"State of {os.path.basename(project)}" + f": {workstream}" * bool(workstream)
    note = Proposal(title, "\n".join(lines), "document", ["workstream"], outcome.partition(" […] ")[0])
    return stage(
        workspace,
        [note],
        origin="the sessions of this workstream",
        source_digest=digest_of(note.content),
        from_transcript=True,
        replaces_key=f"workstream {workstream}",
    ).staged


def _heading(session: Summary) -> str:
    return f"{dates.utc_stamp(session.ended)[:10]}, “{session.title}”:"
