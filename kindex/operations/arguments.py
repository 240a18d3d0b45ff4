"""Checking the times and short texts that operations are given."""

from vault import dates
from vault.errors import KinError, UsageError


def time_argument(text: str, *, end_of_day: bool = False) -> str:
    try:
        return dates.read_instant(text, end_of_day=end_of_day) if text.strip() else ""
    except KinError as error:
        raise UsageError(error.cause, error.hint) from None


def word_argument(text: str, name: str) -> str:
    if not (words := " ".join(text.split())):
        raise UsageError(f"The {name} is empty.", "Give it in a few words.")
    return words
