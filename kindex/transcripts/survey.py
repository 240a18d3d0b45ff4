"""One host's transcripts as they are now, beside what was learnt of them before."""

import contextlib
import os
import re
import time
from collections import Counter
from collections.abc import Iterator

from kindex.sqlite import UNWRITABLE
from kindex.state import transcripts as ledger
from kindex.state.transcripts import Entry, Summary
from kindex.transcripts import finding
from kindex.transcripts.finding import Found
from kindex.transcripts.injected import fit_to_keep
from kindex.transcripts.routing import Router
from kindex.transcripts.transcript import Transcript
from kindex.workspace import Workspace
from vault import files
from vault.store import is_inside

_DAY = 86_400
_USUAL_DAYS = 30


class Survey:
    def __init__(self, workspace: Workspace, host: str, place: str = "", *, dry_run: bool = False) -> None:
        self._workspace, self.host, self._dry_run = workspace, host, dry_run
        self._router = Router(workspace.config)
        self._folders = ledger.noted_folders(workspace.state)
        self.place = place or finding.root_of(host, workspace.config)
        self.entries = ledger.entries(workspace.state, host)
        self.found = finding.find(host, self.place) or (finding.find_loose(host, place) if place else [])
        self._note_deletions()

    def stamp_of(self, found: Found) -> str:
        return f"{found.stamp} {self._router.signature} {found.key in self._folders}"

    def known(self, found: Found) -> Entry | None:
        """If that still holds. Another profile's session stays so, however it grows."""
        entry = self.entries.get(found.key)
        if entry and entry.verdict == "elsewhere" and entry.routing == self._router.signature:
            return entry
        if not entry or entry.verdict == "deleted" or entry.stamp != self.stamp_of(found):
            return None
        return entry if entry.path == found.path else None

    @contextlib.contextmanager
    def reading(self, found: Found) -> Iterator[tuple[Entry, Transcript]]:
        with finding.opened(found) as transcript:
            entry = self._judged(found, transcript)
            self._save(found.key, entry)
            yield entry, transcript

    def _judged(self, found: Found, transcript: Transcript) -> Entry:
        entry = Entry(found.path, self.stamp_of(found), self._router.signature, found.modified, "empty")
        messages, prompts, characters = transcript.totals()
        if not messages or transcript.is_subagent:
            return entry
        before = self.entries.get(found.key, entry)
        folder = self._folders.get(found.key) or transcript.folder or before.summary.folder
        profile, project, is_unclaimed = self._router.route(folder)
        if before.verdict in ("ours", "elsewhere") and not os.path.isdir(folder):
            # A worktree that has been removed no longer says whose it was.
            project = before.summary.project or project
            if is_unclaimed:
                profile = self._workspace.config.profile if before.verdict == "ours" else before.owner
        if profile != self._workspace.config.profile:
            return entry._replace(verdict="unplaced" if profile is None else "elsewhere", owner=profile or "")
        started, ended = (at or found.modified for at in transcript.span())
        activity = transcript.activity() or [(int(ended), messages)]
        branch = "" if transcript.branch == "HEAD" else fit_to_keep(transcript.branch)[:200]
        counts = messages, prompts, characters
        summary = Summary(transcript.title(), folder, project, branch, started, ended, *counts, transcript.is_scripted)
        return entry._replace(verdict="ours", summary=summary._replace(activity=activity))

    def _save(self, key: str, entry: Entry) -> None:
        self.entries[key] = entry
        if not self._dry_run:
            with contextlib.suppress(*UNWRITABLE):  # It is then read again next time.
                ledger.save(self._workspace.state, self.host, key, entry)

    def _note_deletions(self) -> None:
        """One that went before its host would have expired it was deleted on purpose."""
        if not os.path.exists(self.place):
            return
        present, young = {it.key for it in self.found}, time.time() - self._kept_seconds()
        for key, entry in list(self.entries.items()):
            is_due = key not in present and entry.verdict != "deleted" and entry.modified > young
            if is_due and is_inside(entry.path, self.place) and self._is_gone(entry.path):
                self._save(key, entry._replace(verdict="deleted", summary=Summary()))

    def _is_gone(self, path: str) -> bool:
        """One that cannot be reached is not."""
        try:
            os.lstat(path)
        except OSError as error:
            return isinstance(error, FileNotFoundError) and self.host != "opencode"
        return self.host == "opencode"

    def _kept_seconds(self) -> float:
        """How long the host is sure to keep a transcript. Claude Code and Gemini CLI can be told to keep less."""
        file = os.path.realpath(os.path.join(finding.root_of(self.host, self._workspace.config), "settings.json"))
        try:
            settings = (files.read_bytes(file) or b"").decode(errors="replace")
        except OSError:
            return 0
        if '"maxCount"' in settings:
            return 0
        limits = re.findall(r'"(?:cleanupPeriodDays|maxAge)"\s*+:\s*+"?(\d{1,5})([hwm]?)', settings)
        days = (int(number) * {"h": 1 / 24, "w": 7, "m": 30}.get(unit, 1) for number, unit in limits)
        return (min([*days, _USUAL_DAYS]) - 1) * _DAY

    def mention_the_others(self) -> None:
        entries = [self.entries[it.key] for it in self.found if it.key in self.entries]
        for owner, count in Counter(it.owner for it in entries if it.verdict == "elsewhere").items():
            whose = f"the profile '{owner}', and need `--profile {owner}`" if owner else "no profile"
            self._workspace.notify(f"{count:,} of {self.host}'s sessions belong to {whose}.")
