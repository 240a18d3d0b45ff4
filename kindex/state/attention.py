"""Whether attention is switched on, and the prompts that wait for its judge."""

import time
from typing import NamedTuple

from kindex.state.state import State

# The work has moved on by then.
_STALE_SECONDS = 3600


class Check(NamedTuple):
    client: str
    chat: str
    instance: str
    folder: str
    text: str


def switches(state: State, chat: str) -> dict[str, bool]:
    """This conversation's and, under the empty name, everyone's."""
    rows = state.rows("SELECT chat, is_on FROM attention_switches WHERE chat IN ('', ?)", chat)
    return {name: bool(is_on) for name, is_on in rows}


def switch(state: State, chat: str, is_on: bool | None) -> None:
    if is_on is None:
        state.rows("DELETE FROM attention_switches WHERE chat = ?", chat)
    else:
        state.rows("REPLACE INTO attention_switches VALUES(?, ?)", chat, is_on)


def enqueue(state: State, check: Check) -> None:
    state.rows("INSERT INTO attention_checks VALUES(NULL, ?, ?, ?, ?, ?, ?)", *check, time.time())


def count_queued(state: State) -> int:
    return int(state.rows("SELECT count(*) FROM attention_checks")[0][0])


def take_next(state: State) -> Check | None:
    """It leaves the queue at once, so that none is paid for twice."""
    state.rows("DELETE FROM attention_checks WHERE at < ?", time.time() - _STALE_SECONDS)
    query = (
        "DELETE FROM attention_checks WHERE number = (SELECT min(number) FROM attention_checks)"
        f" RETURNING {', '.join(Check._fields)}"
    )
    return next((Check(*row) for row in state.rows(query)), None)
