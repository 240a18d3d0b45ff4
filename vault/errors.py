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


def did_you_mean(word: str, choices: "list[str] | tuple[str, ...]") -> str:
    """A sentence that names the nearest choice, or nothing."""
    import difflib

    nearest = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""
