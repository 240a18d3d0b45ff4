"""The session that a person names, by its id or by its transcript's path."""

import os
from fnmatch import fnmatch
from itertools import product

from kindex.hosts.table import BY_NAME
from kindex.transcripts import finding
from kindex.transcripts.finding import Found
from kindex.transcripts.survey import Survey
from kindex.transcripts.transcript import Transcript, dialogue
from kindex.workspace import Workspace
from vault.errors import KinError

MOST_CHARACTERS = 1_000_000
_SHORTEST_PREFIX = 4
_SAMPLE_BYTES = 2**22


def may_be_one(path: str) -> bool:
    return path.endswith((".jsonl", ".jsonl.zst")) or fnmatch(os.path.basename(path), "session-*.json")


def host_of(path: str) -> Found | None:
    """The transcript, as the host whose format it has. None for any other file."""
    for start, host in product(dict.fromkeys([tail_of(path, _SAMPLE_BYTES), 0]), finding.FILE_HOSTS):
        if found := finding.at_path(host, path):
            with finding.opened(found, start) as transcript:
                if transcript.totals()[0]:
                    return found
    return None


def tail_of(path: str, size: int) -> int:
    """Where a file's last so many bytes start. A compressed one has to be read from its beginning."""
    return 0 if path.endswith(".zst") else max(0, os.path.getsize(path) - size)


def spoken_text(workspace: Workspace, name: str) -> tuple[str, str, str]:
    """What the person and the agent said, without secrets; where that is from; and its project, if it had one."""
    if os.path.isfile(path := os.path.realpath(os.path.expanduser(name))):
        if not (found := host_of(path)):
            raise KinError(f"{name} is no transcript of a host that kin knows.", "Give what was said as plain text.")
        survey = Survey(workspace, found.host, path, dry_run=True)
    else:
        survey, found = _by_id(workspace, name)
    with survey.reading(found) as (entry, transcript):
        if entry.verdict == "elsewhere":
            hint = f"Add `--profile {entry.owner}`." if entry.owner else "Give its folder to a profile's roots."
            raise KinError(f"The session {found.key} does not belong to this profile.", hint)
        if transcript.totals()[2] > MOST_CHARACTERS:
            workspace.notify(f"Only the session's last {MOST_CHARACTERS:,} characters were read.")
        if (project := entry.summary.project) not in ("", workspace.project.key):
            workspace.notify(f"The session was in {project}, so `kin review` there has its candidates.")
        return last_words(transcript, MOST_CHARACTERS)[0], origin_of(found), project


def last_words(transcript: Transcript, characters: int, after: int = -1) -> tuple[str, int]:
    """And the position of the last of them."""
    turns = transcript.latest(characters, after)
    return dialogue(turns), turns[-1].position if turns else after


def origin_of(found: Found) -> str:
    return f"{BY_NAME[found.host].title} session {found.key}"


def surveys(workspace: Workspace, *, dry_run: bool = False) -> list[Survey]:
    """Of every host. One whose store is damaged does not hide the others."""
    made = []
    for host in BY_NAME:
        try:
            made.append(Survey(workspace, host, dry_run=dry_run))
        except KinError as error:
            workspace.notify(str(error))
    return made


def _by_id(workspace: Workspace, name: str) -> tuple[Survey, Found]:
    everything = [(survey, found) for survey in surveys(workspace, dry_run=True) for found in survey.found]
    matches = [it for it in everything if name in (it[1].key, os.path.basename(it[1].path).partition(".")[0])] or [
        (survey, found)
        for survey, found in everything
        # Gemini CLI names a file by the first eight characters of the id.
        if len(name) >= _SHORTEST_PREFIX
        and (found.key.startswith(name) or (found.host == "gemini" and found.key.endswith(f"-{name[:8]}")))
    ]
    if len(matches) > 1:
        raise KinError(
            f"{len(matches)} sessions have an id that starts with '{name}'.", "Give more of it, or its file."
        )
    if not matches:
        raise KinError(f"There is no session or file '{name[:200]}'.", "`kin analytics --sessions` lists the sessions.")
    return matches[0]
