"""Dates as people type them, and the one form in which we write them."""

import re
import time

from vault.errors import KinError


class AmbiguousDate(KinError):
    """A date with more than one reading."""


def utc_stamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def today() -> str:
    return time.strftime("%Y-%m-%d")


def read_date(text: str) -> str:
    """The calendar day that `text` names, as YYYY-MM-DD."""
    return _read(text)[0]


def read_time(text: str) -> str:
    """The moment that `text` names, in UTC. Without a zone it is taken as UTC, so clones agree."""
    return _read(text)[1]


def _read(text: str) -> tuple[str, str]:
    from datetime import UTC, datetime

    text = text.strip()
    try:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = datetime.fromisoformat(_read_loosely(text))
        in_utc = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise KinError(f"'{text[:60]}' is not a whole date.", "Write it as YYYY-MM-DD.") from None
    return moment.date().isoformat(), in_utc.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _read_loosely(text: str) -> str:
    from datetime import datetime

    from dateutil import parser

    if len(text) > 60 or not re.search(r"\d{4}|\d+([-/.])\d+\1\d+", text):
        raise ValueError(text)

    def parse(default: datetime, dayfirst: bool = False, yearfirst: bool = False) -> datetime:
        # An unknown zone name counts as UTC; left alone, dateutil would print a warning.
        return parser.parse(
            text, default=default, tzinfos=lambda _, offset: offset or 0, dayfirst=dayfirst, yearfirst=yearfirst
        )

    moment = parse(datetime(2000, 1, 1))
    if moment != parse(datetime(2001, 3, 3)):
        raise ValueError(text)  # The year, the month or the day came from the default.
    if not re.match(r"\d{4}", text):
        others = (parse(moment, dayfirst=True), parse(moment, yearfirst=True))
        if other := next((other for other in others if other.date() != moment.date()), None):
            raise AmbiguousDate(
                f"The date '{text}' is ambiguous: it could be {moment.date()} or {other.date()}.",
                "Write it as YYYY-MM-DD.",
            )
    return moment.isoformat()
