"""The short names that conversations and modes go by."""

import re

from vault.errors import UsageError
from vault.names import fold

_LONGEST = 60


def handle_of(name: str) -> str:
    """`Payments Refactor` is `payments-refactor`, which needs no quotes in a shell or a prompt."""
    return "-".join(re.findall(r"\w+", fold(name)))


def new_handle(name: str, example: str) -> str:
    if not 0 < len(handle := handle_of(name)) <= _LONGEST:
        raise UsageError(f"A name needs from 1 to {_LONGEST} letters or digits.", f"Give one such as {example}.")
    return handle
