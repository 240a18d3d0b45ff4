"""The log of moments at which there may be something to capture, and whether a capture followed."""

import hashlib
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from kindex.capture.checkpoints_commands import Kind
from kindex.state.state import State
from vault.dates import seconds_of, utc_stamp

# The first two are alike but for the reminder, so they can be compared.
Outcome = Literal["reminded", "log-only", "just-captured", "capped"]

WINDOW_MINUTES = 30
MOST_REMINDERS = 2
_JUST_CAPTURED_SECONDS = 600
_WINDOW_SECONDS = WINDOW_MINUTES * 60
# Of the activity log: knowledge that someone chose to write down. A fix and a debrief are each an `add`.
_IS_A_CAPTURE = "action IN ('add', 'edit', 'supersede', 'fact add', 'promote', 'accept') AND type != 'session'"
_OPENINGS: dict[Kind, str] = {
    "commit": "Work was just committed.",
    "tests": "The full test run has just passed.",
    "release": "A release or deploy has just gone through.",
}


class Checkpoint(NamedTuple):
    kind: Kind
    outcome: Outcome
    # None while its window is still open.
    was_followed: bool | None


def reminder(kind: Kind) -> str:
    return (
        f"Kindex: {_OPENINGS[kind]} If the work taught something that the code does not show, this is a good time to"
        " record it: a bug's cause with capture_fix, lessons with capture_session (both through call_write), or a"
        " decision with add. Routine work needs no record."
    )


def log(state: State, agent: str, session: str, kind: Kind, *, reminds: bool) -> Outcome:
    """In one statement, so that hooks that race cannot pass the cap."""
    query = f"""
        INSERT INTO checkpoints SELECT ?1, ?2, ?3, ?4, CASE
            WHEN EXISTS(SELECT 1 FROM activity WHERE actor = ?2 AND at >= ?6 AND {_IS_A_CAPTURE}) THEN 'just-captured'
            WHEN count(*) >= {MOST_REMINDERS} OR max(class = ?4 AND at > ?7) THEN 'capped'
            ELSE ?5 END
        FROM checkpoints WHERE session = ?3 AND outcome = ?5 RETURNING outcome
    """
    now, key = time.time(), hashlib.sha256(session.encode()).hexdigest()[:16]
    lately = utc_stamp(now - _JUST_CAPTURED_SECONDS), utc_stamp(now - _WINDOW_SECONDS)
    rows = state.rows(query, utc_stamp(now), agent, key, kind, "reminded" if reminds else "log-only", *lately)
    return cast(Outcome, rows[0][0])


def between(state: State, since: str, through: str) -> Iterator[Checkpoint]:
    captures = defaultdict(list)
    for actor, at in state.rows(f"SELECT actor, at FROM activity WHERE at >= ? AND {_IS_A_CAPTURE} ORDER BY at", since):
        captures[actor].append(at)
    query = "SELECT at, agent, class, outcome FROM checkpoints WHERE at BETWEEN ? AND ?"
    for at, agent, kind, outcome in state.rows(query, since, through):
        end, times = utc_stamp(seconds_of(at) + _WINDOW_SECONDS), captures[agent]
        following = bisect_left(times, at)
        was_followed = following < len(times) and times[following] <= end
        # Counting an open window once it has its capture would flatter the share.
        yield Checkpoint(kind, outcome, was_followed if end <= utc_stamp() else None)
