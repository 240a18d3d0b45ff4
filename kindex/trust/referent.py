"""What a node describes, as its header has it and as people type it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from vault.errors import UsageError
from vault.node import Header, mapping_in, one_line

Lines = tuple[int, int]  # The first and the last, from 1.

# As compilers, editors and hosts write it: `:12`, `:12:5` with a column, `:12-20` or `#L12-L20`.
_WITH_LINES = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:[-,]L?(\d{1,9})|:\d*)?")


class Referent(NamedTuple):
    path: str = ""
    url: str = ""
    lines: Lines | None = None
    symbol: str = ""
    scope: str = ""
    digest: str = ""

    @classmethod
    def of(cls, fields: Header) -> Referent | None:
        texts = {key: value.strip() for key, value in mapping_in(fields, "referent").items() if isinstance(value, str)}
        path, url, symbol, scope, digest = (texts.get(key, "") for key in ("path", "url", "symbol", "scope", "digest"))
        numbers = re.findall(r"\d{1,9}", one_line(mapping_in(fields, "referent").get("lines", "")))
        lines = (int(numbers[0]), int(numbers[-1])) if numbers else None
        return cls(path, url, lines, symbol, scope.lower(), digest.lower()) if path or url else None

    @property
    def span(self) -> str:
        return "-".join(map(str, dict.fromkeys(self.lines or ())))

    @property
    def hex_digest(self) -> str:
        return self.digest.rpartition(":")[2]

    @property
    def is_checkable(self) -> bool:
        return bool(self.path) and self.scope in ("", "file") and not self.digest.startswith("git:")

    def __str__(self) -> str:
        return (self.path or self.url) + (f"::{self.symbol}" if self.symbol else f":{self.span}" if self.lines else "")


def split_place(typed: str, exists: Callable[[str], bool]) -> Referent:
    """A path, with the lines or the symbol that follow it. A file that has just this name goes first."""
    if exists(typed):
        return Referent(typed)
    path, _, symbol = typed.partition("::")
    if symbol.strip():
        return Referent(path, symbol=symbol.strip())
    span = _WITH_LINES.fullmatch(typed)
    return Referent(span[1], lines=(int(span[2]), int(span[3] or span[2]))) if span else Referent(typed)


def lines_within(lines: Lines, length: int, path: str) -> Lines:
    if not 1 <= lines[0] <= min(lines[1], length):
        span = Referent(lines=lines).span
        raise UsageError(f"{path} has {length:,} line{'s' * (length != 1)}, so :{span} names none of them.")
    return lines[0], min(lines[1], length)
