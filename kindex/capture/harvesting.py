"""Reading finished sessions for candidates, a bounded part at a time."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kindex.capture import engines, workstreams
from kindex.capture.proposal import digest_of
from kindex.capture.staging import stage
from kindex.config.project import project_around
from kindex.models.errors import CapReached
from kindex.state import transcripts as ledger
from kindex.state.candidates import Candidate
from kindex.state.transcripts import Entry, Summary, Watermark
from kindex.transcripts import naming
from kindex.transcripts.abridging import cut
from kindex.transcripts.finding import Found
from kindex.transcripts.survey import Survey
from kindex.transcripts.transcript import Transcript, Turn, dialogue
from kindex.workspace import Workspace
from vault.errors import KinError

IDLE_SECONDS = 30 * 60
FEWEST_CHARACTERS = 4000
CHUNK_CHARACTERS = 12_000
# What is over one of the last three waits for the next run.
CANDIDATES_PER_CHUNK, CANDIDATES_PER_SESSION, CHUNKS_PER_SESSION, CANDIDATES_PER_RUN = 3, 10, 20, 50
# A model that fails so often is down.
_MOST_FAILURES = 3


class Reaped(NamedTuple):
    found: Found
    summary: Summary
    characters: int
    staged: list[Candidate]
    is_finished: bool
    error: str


class Harvest:
    def __init__(self, workspace: Workspace, engine: str, dry_run: bool) -> None:
        self._workspace, self._engine, self._dry_run = workspace, engine, dry_run
        self.reaped: list[Reaped] = []
        # By the id, as a later session's replaces an earlier one's.
        self.states: dict[str, Candidate] = {}
        self.passed_over: Counter[str] = Counter()
        self._is_out_of_budget = False

    def run(self, since: float, limit: int) -> None:
        """The latest sessions first."""
        surveys = naming.surveys(self._workspace, dry_run=self._dry_run)
        sessions = [(survey, found) for survey in surveys for found in survey.found if found.modified >= since]
        for survey, found in self._workspace.progress(sorted(sessions, key=lambda it: -it[1].modified), "Harvesting"):
            mark = ledger.watermark(self._workspace.state, "harvest", found.host, found.key)
            if mark.stamp == found.stamp:
                why = "harvested before"
            elif time.time() - found.modified < IDLE_SECONDS:
                why = "still active"
            elif not (why := _unfit(entry) if (entry := survey.known(found)) else ""):
                why = "left for the next run" if self._is_done(limit) else self._read(survey, found, mark)
            self.passed_over.update([why] * bool(why))

    def _is_done(self, limit: int) -> bool:
        staged, failed = sum(len(it.staged) for it in self.reaped), sum(bool(it.error) for it in self.reaped)
        is_full = len(self.reaped) >= limit or staged >= CANDIDATES_PER_RUN
        return is_full or failed >= _MOST_FAILURES or self._is_out_of_budget

    def _read(self, survey: Survey, found: Found, mark: Watermark) -> str:
        """Returns why it was passed over, if it was."""
        try:
            with survey.reading(found) as (entry, transcript):
                if why := _unfit(entry):
                    return why
                if next(transcript.sizes(latest_first=True))[0] <= mark.position:
                    self._save(found, mark._replace(stamp=found.stamp))
                    return "harvested before"
                # The project's own nodes tell what is known already.
                there = self._workspace_of(entry.summary)
                with there.session():
                    self.reaped.append(self._reap(there, found, entry.summary, transcript, mark))
                for notice in there.notices:
                    self._workspace.notify(notice)
                return ""
        except (KinError, OSError) as error:
            self._workspace.notify(f"Passed over {naming.origin_of(found)}. {error}")
            return "unreadable"

    def _workspace_of(self, session: Summary) -> Workspace:
        own = self._workspace
        folder = session.folder if os.path.isdir(session.folder) else os.path.expanduser(session.project)
        start = project_around(folder or "/").start
        there = Workspace(start, own.config.data_dir, own.config_file, own.config.profile or None)
        there.is_brief, there.announce = own.is_brief, own.announce
        return there

    def _reap(
        self, there: Workspace, found: Found, summary: Summary, transcript: Transcript, mark: Watermark
    ) -> Reaped:
        staged: list[Candidate] = []
        characters, is_finished, error = 0, False, ""
        if summary.project and not self._dry_run:
            workstream, outcome = workstreams.workstream_of(there, summary), workstreams.outcome_of(transcript)
            self._save(found, mark := mark._replace(workstream=workstream, outcome=outcome))
            self.states |= {it.id: it for it in workstreams.stage_state(there, workstream)}
        for number, turns in enumerate(_chunks(transcript, mark.position)):
            if number >= CHUNKS_PER_SESSION or len(staged) >= CANDIDATES_PER_SESSION:
                break
            try:
                staged += self._staged(there, found, summary, dialogue(turns))
            except KinError as failure:
                error, self._is_out_of_budget = str(failure), isinstance(failure, CapReached)
                break
            characters += sum(len(turn.text) for turn in turns)
            self._save(found, mark := mark._replace(position=turns[-1].position))
        else:
            is_finished = True
            self._save(found, mark._replace(stamp=found.stamp))
        return Reaped(found, summary, characters, staged, is_finished, error)

    def _staged(self, there: Workspace, found: Found, summary: Summary, text: str) -> list[Candidate]:
        if self._dry_run or not (proposals := engines.extract(there, text, engine=self._engine)):
            return []
        return stage(
            there,
            # What was settled matters most, and a session's later words overrule its earlier ones.
            sorted(proposals, key=lambda it: it.type in ("decision", "constraint"))[::-1],
            origin=naming.origin_of(found),
            source_digest=digest_of(text),
            project=summary.project,
            from_transcript=True,
            limit=CANDIDATES_PER_CHUNK,
        ).staged

    def _save(self, found: Found, mark: Watermark) -> None:
        if not self._dry_run:
            ledger.save_watermark(self._workspace.state, "harvest", found.host, found.key, mark)


def _unfit(entry: Entry) -> str:
    if entry.verdict in ("elsewhere", "unplaced"):
        return "not of this profile"
    if entry.verdict == "empty" or entry.summary.is_scripted:
        return "without a person"
    return "too short" * (entry.summary.characters < FEWEST_CHARACTERS)


def _chunks(transcript: Transcript, after: int) -> Iterator[list[Turn]]:
    """Whole turns. One that is longer than a chunk is mostly pasted output."""
    turns: list[Turn] = []
    size = 0
    for turn in transcript.turns(after):
        text = cut(turn.text, CHUNK_CHARACTERS)
        if turns and size + len(text) > CHUNK_CHARACTERS:
            yield turns
            turns, size = [], 0
        turns.append(turn._replace(text=text))
        size += len(text)
    if turns:
        yield turns
