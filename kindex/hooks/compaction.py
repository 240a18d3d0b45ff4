"""Staging what an agent is about to forget. No model is called, and no node is written."""

from kindex.capture import engines
from kindex.capture.proposal import digest_of
from kindex.capture.staging import stage
from kindex.hooks.event import Event
from kindex.state import transcripts as ledger
from kindex.state.transcripts import Watermark
from kindex.transcripts import finding, naming
from kindex.transcripts.finding import Found
from kindex.transcripts.injected import own_words
from kindex.transcripts.routing import Router
from kindex.workspace import Workspace
from vault.errors import KinError

MOST_CANDIDATES = 5
# So much is read and judged well within the hook's deadline. `kin harvest` gets to the rest.
_TAIL_BYTES, _MOST_CHARACTERS = 16 * 2**20, 100_000


def stage_what_is_compacted(workspace: Workspace, event: Event, text: str) -> None:
    try:
        if text:
            _stage(workspace, own_words([text], False)[-_MOST_CHARACTERS:], "a compaction")
        elif not event.text("agent_id") and (found := _transcript(workspace, event)):
            _stage_the_tail(workspace, found)
    except (KinError, OSError) as error:  # The agent still gets its briefing.
        workspace.notify(f"No candidates were staged. {error}")


def _transcript(workspace: Workspace, event: Event) -> Found | None:
    if event.adapter == "opencode":
        sessions = finding.find("opencode", finding.root_of("opencode", workspace.config))
        return next((it for it in sessions if it.key == event.conversation), None)
    if not event.transcript:
        return None
    # Cursor also runs the hooks that were set up for Claude Code.
    if event.adapter in finding.FILE_HOSTS and "cursor_version" not in event.payload:
        return finding.at_path(event.adapter, event.transcript)
    return naming.host_of(event.transcript)


def _stage_the_tail(workspace: Workspace, found: Found) -> None:
    done = max(ledger.watermark(workspace.state, it, found.host, found.key).position for it in ledger.READERS)
    with finding.opened(found, naming.tail_of(found.path, _TAIL_BYTES)) as transcript:
        if transcript.is_subagent:
            return
        folder = ledger.noted_folders(workspace.state).get(found.key) or transcript.folder or workspace.project.start
        # The hook runs where the agent is now, which may be in another project, or another profile's.
        route = Router(workspace.config).route(folder)
        if route.profile != workspace.config.profile:
            return
        text, position = naming.last_words(transcript, _MOST_CHARACTERS, done)
    _stage(workspace, text, naming.origin_of(found), route.project)
    ledger.save_watermark(workspace.state, "compaction", found.host, found.key, Watermark(position))


def _stage(workspace: Workspace, text: str, origin: str, project: str | None = None) -> None:
    # The latest first, as a session's later words overrule its earlier ones.
    if proposals := engines.extract(workspace, text, may_use_model=False)[::-1] if text else []:
        digest = digest_of(text)
        staging = stage(
            workspace,
            proposals,
            origin=origin,
            source_digest=digest,
            project=project,
            from_transcript=True,
            limit=MOST_CANDIDATES,
        )
        if staging.staged:
            workspace.notify(f"Staged for `kin review`: {len(staging.staged)}.")
