"""What each conversation of an agent has been told, and what waits for it."""

import json
import time
from collections.abc import Iterable

from kindex.state.state import State

# A host deletes its own transcripts after about as long.
_KEPT_SECONDS = 30 * 86_400


def mark(state: State, chat: str, subjects: Iterable[str], cooldown: float) -> set[str]:
    """Returns those that were not marked within the cooldown. Of hooks that race, one alone gets each."""
    query = (
        "INSERT INTO heard VALUES(?, ?, ?, 1) ON CONFLICT DO UPDATE SET at = excluded.at, times = times + 1"
        " WHERE at <= ? RETURNING 1"
    )
    now = time.time()
    return {subject for subject in subjects if state.rows(query, chat, subject, now, now - cooldown)}


def times_marked(state: State, chat: str, subject: str) -> int:
    return sum(times for (times,) in state.rows("SELECT times FROM heard WHERE chat = ? AND subject = ?", chat, subject))


def marked_since(state: State, chat: str, since: float) -> set[str]:
    return {subject for (subject,) in state.rows("SELECT subject FROM heard WHERE chat = ? AND at > ?", chat, since)}


def unmark(state: State, chat: str, subjects: Iterable[str]) -> None:
    for subject in subjects:
        state.rows("DELETE FROM heard WHERE chat = ? AND subject = ?", chat, subject)


def forget(state: State, chat: str) -> None:
    """Also all that is too old to matter."""
    state.rows("DELETE FROM heard WHERE chat = ? OR at < ?", chat, time.time() - _KEPT_SECONDS)
    state.rows("DELETE FROM waiting WHERE at < ?", time.time() - _KEPT_SECONDS)


def leave(state: State, chat: str, text: str) -> None:
    state.rows("INSERT INTO waiting VALUES(NULL, ?, ?, ?)", chat, text, time.time())


def collect(state: State, chat: str, characters: int) -> list[str]:
    """The oldest, as many as fit. The others stay."""
    texts = []
    for number, text in state.rows("SELECT number, text FROM waiting WHERE chat = ? ORDER BY number", chat):
        characters -= len(json.dumps(text, ensure_ascii=False)) - 2
        if characters >= 0 and state.rows("DELETE FROM waiting WHERE number = ? RETURNING 1", number):
            texts.append(text)
    return texts
