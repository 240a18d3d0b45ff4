"""Agents' transcripts. Each becomes one private node of type `session`."""

import os
import time

from kindex.config.project import shorten_home
from kindex.graph.selection import TRANSCRIPT_TAG
from kindex.hosts.table import BY_NAME
from kindex.ingest.collection import Collection
from kindex.ingest.document import Document
from kindex.ingest.run import NotHere, Run
from kindex.state.ingest import removed_by_hand
from kindex.state.transcripts import Entry
from kindex.transcripts.abridging import abridged
from kindex.transcripts.finding import Found
from kindex.transcripts.naming import origin_of
from kindex.transcripts.survey import Survey
from kindex.transcripts.transcript import Transcript
from vault import dates
from vault.errors import KinError
from vault.node import Header, Plain

SOURCES = {host: "sessions" if host == "claude" else f"{host}-sessions" for host in BY_NAME}
_WHY = {
    "empty": "It holds no words of a person's session.",
    "unplaced": "It does not say where it was, so its profile is not known.",
}


def claude(run: Run) -> None:
    ingest(run, "claude")


def codex(run: Run) -> None:
    ingest(run, "codex")


def gemini(run: Run) -> None:
    ingest(run, "gemini")


def antigravity(run: Run) -> None:
    ingest(run, "antigravity")


def opencode(run: Run) -> None:
    ingest(run, "opencode")


def cursor(run: Run) -> None:
    ingest(run, "cursor")


def ingest(run: Run, host: str, quiet_seconds: float = 0) -> None:
    """A node is brought up to date only once its session has been quiet for so long."""
    request = run.request
    survey = Survey(run.workspace, host, request.place, dry_run=request.dry_run)
    if not survey.found and not (survey.entries and os.path.exists(survey.place)):
        hint = "Check the path." if request.place else "If they are elsewhere, give that folder after the source."
        raise NotHere(f"{BY_NAME[host].title} has no transcripts in {shorten_home(survey.place)}.", hint)
    since = dates.seconds_of(request.since) if request.since else 0
    removed = set() if request.force else removed_by_hand(run.workspace.state)
    with Collection(run, "", is_local=True) as nodes:
        held = nodes.keys
        for found in run.progress([it for it in survey.found if it.modified >= since]):
            if run.is_at_limit:
                break
            entry = None if request.force else survey.known(found)
            if found.key not in held and nodes.id_of(found.key) in removed:
                run.skip(found.key, "You removed its node. --force brings it back.")
            elif entry and entry.verdict != "ours":
                _pass_over(run, found, entry)
            elif found.key in held and 0 <= time.time() - found.modified < quiet_seconds:
                continue
            elif not (entry and nodes.is_current(found.key, entry.stamp)):
                _read(run, survey, found, nodes)
        nodes.remove(key for key, entry in survey.entries.items() if entry.verdict in ("deleted", "elsewhere"))
    survey.mention_the_others()


def _read(run: Run, survey: Survey, found: Found, nodes: Collection) -> None:
    try:
        with survey.reading(found) as (entry, transcript):
            if entry.verdict == "ours":
                nodes.put(_document(found, entry, transcript), entry.stamp)
                if count := transcript.broken_lines:
                    run.skip(f"{count:,} line{'s' * (count > 1)} of {found.key}", "Not JSON, or too large.")
                return
    except KinError as error:
        if found.path == run.request.place:
            raise KinError(f"{found.path}: {error.cause}", error.hint) from None
        run.skip(found.key, str(error))
        return
    _pass_over(run, found, entry)


def _pass_over(run: Run, found: Found, entry: Entry) -> None:
    if entry.verdict == "empty" and found.path == run.request.place and found.host != "opencode":
        raise KinError(
            f"{found.path} holds no messages of a {BY_NAME[found.host].title} session.",
            f"If it is another host's, use its source: {', '.join(SOURCES.values())}.",
        )
    if entry.verdict in _WHY:
        run.skip(found.key, _WHY[entry.verdict])


def _document(found: Found, entry: Entry, transcript: Transcript) -> Document:
    summary = entry.summary
    fields: Header = {
        "status": "completed",
        "created": Plain(dates.utc_stamp(summary.started)),
        "tags": [TRANSCRIPT_TAG],
        "source": origin_of(found),
        # Never empty, which would make it a note for every project.
        "project": summary.project or shorten_home(summary.folder) or "~",
        "state": {"branch": summary.branch} if summary.branch else {},
    }
    # The host's name keeps the title from ever being taken for a note's.
    title = f"{BY_NAME[found.host].title} session: {summary.title}"
    return Document(found.key, title, abridged(transcript), "session", fields)
