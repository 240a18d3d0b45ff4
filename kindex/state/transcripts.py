"""What is known of each transcript without opening it again, and how far it has been read for candidates."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from kindex.state.state import State

Verdict = Literal["ours", "elsewhere", "unplaced", "empty", "deleted"]
Reader = Literal["harvest", "compaction"]
READERS: tuple[Reader, ...] = ("harvest", "compaction")


class Summary(NamedTuple):
    title: str = ""
    folder: str = ""
    # Empty outside a project.
    project: str = ""
    branch: str = ""
    started: float = 0
    ended: float = 0
    messages: int = 0
    prompts: int = 0
    characters: int = 0
    is_scripted: bool = False
    # Pairs of a time and a number of messages.
    activity: Sequence[Sequence[int]] = ()


class Entry(NamedTuple):
    path: str
    stamp: str
    # Of the profiles as they were set up when it was judged.
    routing: str
    modified: float
    verdict: Verdict
    # The profile that it belongs to, if that is another.
    owner: str = ""
    # Empty unless it is ours.
    summary: Summary = Summary()


def entries(state: State, host: str) -> dict[str, Entry]:
    rows = state.rows("SELECT * FROM transcripts WHERE host = ?", host)
    return {key: Entry(*columns)._replace(summary=Summary(*json.loads(columns[-1]))) for _, key, *columns in rows}


def save(state: State, host: str, key: str, entry: Entry) -> None:
    values = (host, key, *entry[:-1], json.dumps(entry.summary))
    state.rows(f"REPLACE INTO transcripts VALUES({', '.join('?' * len(values))})", *values)
    if entry.verdict in ("deleted", "elsewhere"):
        state.rows("DELETE FROM watermarks WHERE host = ? AND session = ?", host, key)


class Watermark(NamedTuple):
    # Of the last turn that was read.
    position: int = -1
    # The transcript's, once it has been read to its end.
    stamp: str = ""
    # The branch or the tag that the session worked on, and what the agent said last.
    workstream: str = ""
    outcome: str = ""


def watermark(state: State, reader: Reader, host: str, key: str) -> Watermark:
    query = "SELECT position, stamp, workstream, outcome FROM watermarks WHERE reader = ? AND host = ? AND session = ?"
    return next((Watermark(*row) for row in state.rows(query, reader, host, key)), Watermark())


def save_watermark(state: State, reader: Reader, host: str, key: str, mark: Watermark) -> None:
    state.rows("REPLACE INTO watermarks VALUES(?, ?, ?, ?, ?, ?, ?)", reader, host, key, *mark)


def outcomes(state: State, project: str, workstream: str) -> list[tuple[Summary, str]]:
    """Of the workstream's harvested sessions, the latest first."""
    query = "SELECT summary, outcome FROM watermarks JOIN transcripts USING(host, session) WHERE workstream = ?"
    found = ((Summary(*json.loads(summary)), outcome) for summary, outcome in state.rows(query, workstream))
    return sorted((it for it in found if it[0].project == project and it[1]), key=lambda it: -it[0].ended)


def note_folder(state: State, chat: str, folder: str) -> None:
    """For a host whose transcripts do not say where a session was."""
    state.rows("INSERT OR IGNORE INTO chat_folders VALUES(?, ?)", chat, folder)


def noted_folders(state: State) -> dict[str, str]:
    return dict(state.rows("SELECT chat, folder FROM chat_folders"))
