"""Patterns that a node holds. A cloned repository chooses them, so RE2 runs them, in linear time."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from vault.errors import KinError
from vault.ignore import matcher


@functools.cache
def compiled(pattern: str) -> Any:
    """It searches bytes. In several lines, `^` and `$` are each line's."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(b"(?m)" + pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise KinError(
            f"'{pattern[:60]}' is no regular expression that kin can run: {reason}.",
            "Use RE2's syntax, which has no look-arounds and no back-references.",
        ) from None


class Globs:
    """Patterns in gitignore's syntax, from the top of the repository."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = [pattern.removeprefix("./") for pattern in patterns]
        self._words = {
            pattern: re.split(r"\[.*\]|\\.|[*?/\s]", pattern) for pattern in self.patterns if pattern[:1] != "!"
        }
        self._has_exemptions = len(self._words) < len(set(self.patterns))

    def candidates(self, path: str) -> list[str]:
        """Those that may select it. Compiling is slow, and most patterns hold a word that the path lacks."""
        return [pattern for pattern, words in self._words.items() if all(word in path for word in words)]

    def select(self, path: str) -> bool:
        candidates = self.candidates(path)
        if not self._has_exemptions and any(is_under(path, pattern.removesuffix("/**")) for pattern in candidates):
            return True
        return bool(candidates) and matcher("\n".join(self.patterns)).match_file(path)

    def among(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.select(path)]


def is_under(path: str, place: str) -> bool:
    return f"{path}/".startswith(place.removeprefix("./").rstrip("/") + "/")
