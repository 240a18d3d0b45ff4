"""A change or a command that is planned, and not yet made or run."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from vault.schema import MAX_FILE_BYTES


class Edit(NamedTuple):
    file: str  # A real path.
    new: str = ""
    # The text that it replaces. None for all that the file holds.
    old: str | None = None
    # False for a file that a command names, and may only run or read.
    is_written: bool = True

    @classmethod
    def of(cls, folder: str, file: str, new: str = "", old: str | None = None) -> Edit:
        return cls(os.path.realpath(os.path.join(folder, os.path.expanduser(file))), new, old)

    def added_lines(self) -> list[bytes]:
        old = (self.old or "").encode()
        if self.old is None and self.new and os.path.isfile(self.file):
            with open(self.file, "rb") as file:
                old = file.read(MAX_FILE_BYTES)
        known = set(old.splitlines())
        return [line for line in self.new.encode().splitlines() if line not in known]


class Plan(NamedTuple):
    folder: str
    edits: Sequence[Edit] = ()
    command: str = ""


def edits_in_patch(text: str, folder: str) -> list[Edit]:
    """Of the `apply_patch` tool of Codex and OpenCode."""
    if "*** Begin Patch" not in text:
        return []
    _, *parts = re.split(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", text)

    def signed(hunks: str, sign: str) -> str:
        return "\n".join(line[1:] for line in hunks.splitlines() if line.startswith(sign))

    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [Edit.of(folder, file.strip(), signed(hunks, "+"), signed(hunks, "-")) for file, hunks in pairs]
