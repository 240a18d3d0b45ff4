"""The errors that every front end reports."""


class KinError(Exception):
    """A refusal: what went wrong, and what to do next."""

    exit_code = 1

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause, hint)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.cause} {self.hint}".strip()


class UsageError(KinError):
    """The request itself is malformed."""

    exit_code = 2


def nearest(word: str, choices: list[str] | tuple[str, ...]) -> str:
    """Empty if none is near."""
    import difflib

    return next(iter(difflib.get_close_matches(word, choices, n=1)), "")


def did_you_mean(word: str, choices: list[str] | tuple[str, ...]) -> str:
    """A sentence that names the nearest choice, or nothing."""
    return (found := nearest(word, choices)) and f"Did you mean '{found}'?"
