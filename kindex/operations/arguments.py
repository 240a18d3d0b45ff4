"""Checking the times and short texts that operations are given."""

from vault import dates
from vault.errors import KinError, UsageError
from vault.node import one_line


def time_argument(text: str, *, end_of_day: bool = False) -> str:
    try:
        return dates.read_instant(text, end_of_day=end_of_day) if text.strip() else ""
    except KinError as error:
        raise UsageError(error.cause, error.hint) from None


def day_argument(text: str) -> str:
    """A relative one is by the local calendar."""
    time = time_argument(text)
    if dates.is_relative(text):
        return dates.local_stamp(dates.seconds_of(time))[:10]
    return time and dates.read_date(text)


def word_argument(text: str, name: str) -> str:
    if not (words := one_line(text)):
        raise UsageError(f"The {name} is empty.", "Give it in a few words.")
    return words
