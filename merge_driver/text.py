"""A finished merge, and the plain one that every other falls back on."""

from typing import NamedTuple

from merge_driver.chunks import is_clean, render
from merge_driver.lines import merge_lines
from vault.text import newline_of


class Merge(NamedTuple):
    text: str
    # The fields that both sides changed, `content` for the body. Empty if the merge is clean.
    conflicts: list[str]


def merge_text(base: str, ours: str, theirs: str, marker_size: int = 7) -> Merge:
    """As git would, for what has no structure that can be relied on."""
    chunks = merge_lines(base, ours, theirs)
    return Merge(render(chunks, marker_size, newline_of(ours)), [] if is_clean(chunks) else ["content"])
