"""Dates as people type them, and the one form in which we write them."""

import re
import time
from typing import TYPE_CHECKING

from vault.errors import KinError

if TYPE_CHECKING:
    from datetime import datetime


class AmbiguousDate(KinError):
    """A date with more than one reading."""


def utc_stamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def seconds_of(stamp: str) -> float:
    from datetime import datetime

    return datetime.fromisoformat(stamp).timestamp()


def today() -> str:
    return local_stamp(time.time())[:10]


def local_stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def read_moment(text: str, *, end_of_day: bool = False) -> float:
    """A time in a question about history, in the user's zone unless it names one. It may be relative."""
    from datetime import datetime, timedelta

    words = text.strip().lower()
    if words == "now":
        return time.time()
    if span := re.fullmatch(r"(\d{1,3})[ .]?(minute|hour|day|week|month|year)s?([ .]ago)?", words):
        from dateutil.relativedelta import relativedelta

        return (datetime.now() - relativedelta(**{f"{span[2]}s": int(span[1])})).timestamp()  # type: ignore[arg-type]
    if words in ("today", "yesterday"):
        text = (datetime.now() - timedelta(days=words == "yesterday")).date().isoformat()
    moment, _ = _read(text)
    if end_of_day and not _names_an_hour(text):
        moment = moment.replace(hour=23, minute=59, second=59)
    return moment.timestamp() if moment.year > 1970 else 0


def read_date(text: str) -> str:
    """The calendar day that `text` names, as YYYY-MM-DD."""
    return _read(text)[0].date().isoformat()


def read_time(text: str) -> str:
    """The moment that `text` names, in UTC. Without a zone it is taken as UTC, so clones agree."""
    return _read(text)[1].replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def read_instant(text: str, *, end_of_day: bool = False) -> str:
    """As `read_time`, for a time that is typed as an argument, and so may be `now` or relative."""
    if is_relative(text):
        return utc_stamp(read_moment(text, end_of_day=end_of_day))
    stamp = read_time(text)
    return f"{stamp[:10]}T23:59:59Z" if end_of_day and not _names_an_hour(text) else stamp


def is_relative(text: str) -> bool:
    """A span without `ago` is not: as an argument, `2 weeks` may as well lie ahead."""
    words = text.strip().lower()
    return words in ("now", "today", "yesterday") or words.endswith("ago")


def _names_an_hour(text: str) -> bool:
    return bool(re.search(r":|\dT\d", text))


def _read(text: str) -> tuple[datetime, datetime]:
    """As typed, and in UTC."""
    from datetime import UTC, datetime

    text = text.strip()
    try:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = datetime.fromisoformat(_read_loosely(text))
        in_utc = moment.astimezone(UTC) if moment.tzinfo else moment
    except ValueError, OverflowError:
        raise KinError(f"'{text[:60]}' is not a whole date.", "Write it as YYYY-MM-DD.") from None
    return moment, in_utc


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
