"""A day that lies ahead, as people say it."""

import re
from datetime import date, timedelta

from kindex.cache.days import days_in
from kindex.workspace import Workspace
from vault import dates
from vault.errors import KinError, UsageError
from vault.node import Plain, one_line

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def read_due(text: str) -> str:
    """As YYYY-MM-DD, by the local calendar."""
    words = re.sub(r"^(by|on) ", "", " ".join(text.lower().split())).replace("the ", "")
    today = date.fromisoformat(dates.today())
    try:
        day = _by_weekday(words, today) or _by_distance(words, today) or _by_month(words, today)
        return day.isoformat() if day else dates.read_date(text)
    except (UsageError, dates.AmbiguousDate) as error:
        raise UsageError(error.cause, error.hint) from None
    except KinError, ValueError:
        hint = "Give YYYY-MM-DD, or words such as tomorrow, friday, in 3 days or March 15."
        raise UsageError(f"'{text[:60]}' is no clear day.", hint) from None


def due_argument(workspace: Workspace, text: str) -> Plain:
    """It tells what was understood. No text is no day."""
    if not text.strip():
        return Plain()
    day = read_due(text)
    is_past = day < dates.today()
    if is_past or day != text.strip():
        weekday = _WEEKDAYS[date.fromisoformat(day).weekday()].title()
        workspace.notify(f"Took '{one_line(text, 60)}' for {weekday} {day}{', which is past' * is_past}.")
    return Plain(day)


def _by_weekday(words: str, today: date) -> date | None:
    which, _, name = words.rpartition(" ")
    number = next((number for number, day in enumerate(_WEEKDAYS) if len(name) > 2 and day.startswith(name)), None)
    if number is None or which not in ("", "this", "next"):
        return None
    coming = today + timedelta((number - today.weekday()) % 7)
    if which != "next":
        return coming
    if number > today.weekday():
        raise UsageError(f"'{words}' could be {coming} or {coming + timedelta(7)}.", "Give one of the two.")
    return coming + timedelta(7 * (coming == today))


def _by_distance(words: str, today: date) -> date | None:
    from dateutil.relativedelta import relativedelta

    if words in _DAYS_AHEAD:
        return today + timedelta(_DAYS_AHEAD[words])
    if words in ("end of month", "end of this month"):
        return today + relativedelta(day=31)
    span = re.fullmatch(rf"(?:in )?(\d{{1,3}}|a|next|{'|'.join(_COUNTS)}) (day|week|month|year)s?", words)
    if not span:
        return None
    count = int(span[1]) if span[1].isdigit() else _COUNTS.index(span[1]) + 1 if span[1] in _COUNTS else 1
    return today + relativedelta(**{f"{span[2]}s": count})  # type: ignore[arg-type]


def _by_month(words: str, today: date) -> date | None:
    """A day without its year is the next such day."""
    named = days_in(words)
    if not named or named.year or not named.day or named.wording != words:
        return None
    return date(today.year + ((named.month, named.day) < (today.month, today.day)), named.month, named.day)
