"""The days that a text names in passing, such as a daily note's title or a question."""

import re
from typing import NamedTuple

_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip
_MONTH_NUMBERS = {name[:letters]: number for number, name in enumerate(_MONTHS, 1) for letters in (3, 4, 9)}
# Alone, these are other words or people's names more often than months.
_LEAD_INS = ("in", "during", "of", "early", "mid", "late", "last", "this")
_YEAR = r"(?:19|20)\d\d"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"

# In SQL, on the table of nodes. A time is in UTC and people ask in their own zone, but a bare date has no zone.
CREATED_DAY = "iif(created LIKE '%T00:00:00Z', substr(created, 1, 10), date(created, 'localtime'))"
# Null if it does not say. A file's own time is only that of the last checkout.
TOLD_DAY = f"coalesce(nullif(day, ''), {CREATED_DAY})"


class Days(NamedTuple):
    """A day, a month or a year. What the text leaves open is 0."""

    year: int
    month: int
    day: int
    # As the text has it, in lower case.
    wording: str


def days_in(text: str) -> Days | None:
    """The first that `text` names, in ISO's form or in English."""
    text = text.lower()
    words = re.findall(r"[a-z]+|\d+", text)
    has_year = any(len(word) == 4 and word.startswith(("19", "20")) for word in words)
    if has_year and (iso := re.search(rf"(?<![\d.-])({_YEAR})-(0\d|1[012])(?:-([0-3]\d))?(?!\d)", text)):
        return Days(int(iso[1]), int(iso[2]), int(iso[3] or 0), iso[0])
    for name in dict.fromkeys(word for word in words if word in _MONTH_NUMBERS):
        pattern = rf"(?:\b{_DAY} (?:of )?|\b([a-z]+)[ -])?\b{name}\b(?:\.? {_DAY}\b)?(?:\.?,? ?({_YEAR})\b)?"
        for found in re.finditer(pattern, text):
            day_before, lead_in, day_after, year = found.groups()
            if day_before or day_after or year or lead_in in _LEAD_INS:
                wording = found[0][len(lead_in or "") :]
                return Days(int(year or 0), _MONTH_NUMBERS[name], int(day_before or day_after or 0), wording)
    alone = re.search(rf"\b(?:in|during) ({_YEAR})\b", text) if has_year else None
    return alone and Days(int(alone[1]), 0, 0, alone[1])


def time_in(question: str) -> Days | None:
    """Also one such as `last week`, which has only its wording."""
    text = question.lower()
    is_worth_a_look = any(word in text for word in ("day", "last ", "this "))
    relative = is_worth_a_look and re.search(r"\b(today|yesterday|(last|this) (week|month|year))\b", text)
    return days_in(text) or (Days(0, 0, 0, relative[0]) if relative else None)


def day_in(text: str) -> str:
    """As YYYY-MM-DD, or empty unless `text` names one whole day."""
    found = days_in(text) if "19" in text or "20" in text else None
    return f"{found.year}-{found.month:02}-{found.day:02}" if found and all(found) else ""
