"""A task's status, priority and due date, from the words that people type for them."""

import re

from kindex.cache.cache import Record
from kindex.cache.keys import filter_value
from vault.node import Header, texts_in

UNFINISHED = ("open", "in_progress", "on_hold")
PRIORITY_NAMES = ("urgent", "high", "normal", "low", "someday")
DEFAULT_PRIORITY = 3

_PRIORITIES = {
    word: level
    for level, words in enumerate(("0 critical highest", "important", "medium", "minor", "lowest"), 1)
    for word in (str(level), PRIORITY_NAMES[level - 1], *words.split())
}
# A vault has its own words, which are no error there.
_STATUSES = {
    word: status
    for status, words in {
        "in_progress": "doing started wip",
        "on_hold": "blocked waiting paused deferred",
        "done": "complete completed finished closed resolved",
        "cancelled": "canceled dropped abandoned wontfix",
    }.items()
    for word in (status, *words.split())
}


def word_in(fields: Header, key: str) -> str:
    """In lower case. Obsidian may hold it as a list of one, or as a link."""
    return filter_value(next(iter(texts_in(fields.get(key, ""))), ""))


def status_of(record: Record, fields: Header) -> str:
    status = record.status
    if status == "open":
        status = _STATUSES.get(word_in(fields, "status").replace("-", "_").replace(" ", "_"), status)
    return "expired" if record.expired and status in UNFINISHED else status


def priority_in(word: str) -> int | None:
    """Of `2`, `P2` or `high`."""
    return _PRIORITIES.get(word.strip().lower().removeprefix("p"))


def due_day(indexed: str) -> str:
    """The cache holds a date that it could read in ISO's form, and any other as it was typed."""
    return indexed if re.fullmatch(r"\d{4}-(0[1-9]|1[012])-[0-3]\d", indexed) else ""
