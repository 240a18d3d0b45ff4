"""A merge's result: runs of agreed text, and clashes between them."""

import re
from typing import NamedTuple


class Clash(NamedTuple):
    base: str
    ours: str
    theirs: str


Chunks = list[str | Clash]


def is_clean(chunks: Chunks) -> bool:
    return not any(isinstance(chunk, Clash) for chunk in chunks)


def each_side(chunks: Chunks) -> tuple[str, str]:
    """The text if ours won every clash, and if theirs did."""
    clashes = [chunk if isinstance(chunk, Clash) else Clash(chunk, chunk, chunk) for chunk in chunks]
    return "".join(clash.ours for clash in clashes), "".join(clash.theirs for clash in clashes)


def are_compatible[T](base: T, ours: T, theirs: T) -> bool:
    """At most one side changed it, or both did alike."""
    return ours == theirs or base in (ours, theirs)


def newer[T](base: T, ours: T, theirs: T) -> T:
    """Whichever side changed it. If both did, ours."""
    return theirs if ours == base else ours


def narrowed(ours: str, theirs: str) -> Chunks:
    """A clash of just the lines that differ."""
    left, right = lines_of(ours), lines_of(theirs)
    before, after = common_ends(left, right)
    clash = Clash("", "".join(left[before : len(left) - after]), "".join(right[before : len(right) - after]))
    return [ours] if ours == theirs else ["".join(left[:before]), clash, "".join(left[len(left) - after :])]


def common_ends[T](left: list[T], right: list[T]) -> tuple[int, int]:
    """How many members two lists share at the start, and then how many at the end."""
    most = min(len(left), len(right))
    before = next((index for index in range(most) if left[index] != right[index]), most)
    after = next((index for index in range(most - before) if left[-1 - index] != right[-1 - index]), most - before)
    return before, after


def lines_of(text: str) -> list[str]:
    """As git sees them: only a line feed ends one."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)


def with_newline(chunks: Chunks, newline: str) -> Chunks:
    return [
        chunk.replace("\n", newline)
        if isinstance(chunk, str)
        else Clash(*(side.replace("\n", newline) for side in chunk))
        for chunk in chunks
    ]


def render(chunks: Chunks, marker_size: int = 7, newline: str = "\n") -> str:
    def ended(text: str) -> str:
        return text if text[-1:] in ("", "\n") else text + newline

    # A heading's underline or a quoted marker must not be taken for one of ours, so ours grow past them.
    texts = (text for chunk in chunks for text in ([chunk] if isinstance(chunk, str) else chunk[1:]))
    sides = "\n".join(text for chunk in chunks if isinstance(chunk, Clash) for text in chunk[1:])
    quoted = re.findall(r"(?m)^<{7,}(?= ours)", "\n".join(texts)) + re.findall(r"(?m)^([<=>|]{7,})(?= |\r?$)", sides)
    while marker_size in map(len, quoted):
        marker_size += 1
    opening, middle, closing = "<" * marker_size + " ours", "=" * marker_size, ">" * marker_size + " theirs"
    return "".join(
        chunk
        if isinstance(chunk, str)
        else f"{opening}{newline}{ended(chunk.ours)}{middle}{newline}{ended(chunk.theirs)}{closing}{newline}"
        for chunk in chunks
    )
