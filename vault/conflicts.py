"""Git's conflict markers in a file."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_MARKER = re.compile(r"(?:^|(?<=\A\ufeff))(?:(<{7,}+|\|{7,}+|>{7,}+)(?: (.*?))?|(={7,}+))\r?$\n?", re.MULTILINE)


class Conflict(NamedTuple):
    start: int
    end: int
    ours: str
    base: str
    theirs: str
    label: str


def find_conflicts(text: str, marker_size: int | None = None) -> Iterator[Conflict]:
    """Each whole run of markers. A lone `=======` is only a heading's underline."""
    if "<<<<<<<" not in text:
        return
    seen: dict[str, re.Match[str]] = {}
    for marker in _MARKER.finditer(text):
        run = marker[1] or marker[3]
        if marker_size and len(run) != marker_size:
            continue
        # Shorter markers inside a conflict are part of its text.
        if run[0] == "<" and not (seen and len(run) < len(seen["<"][1])):
            seen = {"<": marker}
        elif "<" not in seen or len(run) != len(seen["<"][1]):
            continue
        elif run[0] != ">":
            seen.setdefault(run[0], marker)
        elif "=" in seen:
            opening, middle = seen["<"], seen["="]
            base = seen.get("|")
            yield Conflict(
                start=opening.start(),
                end=marker.end(),
                ours=text[opening.end() : (base or middle).start()],
                base=text[base.end() : middle.start()] if base else "",
                theirs=text[middle.end() : marker.start()],
                label=opening[2] or "",
            )
            seen = {}


def resolved(text: str, choose: Callable[[Conflict], str]) -> str:
    """The text with each conflict replaced by what `choose` makes of it."""
    pieces, position = [], 0
    for conflict in find_conflicts(text):
        pieces += [text[position : conflict.start], choose(conflict)]
        position = conflict.end
    return "".join(pieces) + text[position:]
