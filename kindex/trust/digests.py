"""The digests of a file, of a range of its lines and of a symbol, and finding again what one was made of."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from kindex.trust.referent import Lines

_SPAN = re.compile(r"span1:([1-9]\d{0,8}):([1-9]\d{0,8})/([1-9]\d{0,8}):([0-9a-f]{1,16}):([0-9a-f]{64})")
_BASE, _MODULUS = 2**32 + 15, 2**61 - 1


class Part(NamedTuple):
    digest: str
    lines: Lines | None = None
    symbol: str = ""


def is_known(digest: str) -> bool:
    return bool(_SPAN.fullmatch(digest) or re.fullmatch(r"(sha256:|sha256-lf:|symbol1:)?[0-9a-f]{64}", digest))


def of_file(data: bytes) -> Part:
    return Part(f"sha256-lf:{_sha256(_with_lf(data))}")


def fits_file(data: bytes, digest: str) -> bool:
    """A plain SHA-256 may have been made of a checkout with either kind of line end."""
    wanted, plain = digest.rpartition(":")[2], _with_lf(data)
    if digest.startswith("sha256-lf:"):
        return _sha256(plain) == wanted
    return _sha256(data) == wanted or wanted in (_sha256(plain), _sha256(plain.replace(b"\n", b"\r\n")))


def of_symbol(data: bytes, path: str, name: str) -> Part:
    from kindex.code.symbols import find_symbol

    source = _as_text(data)
    symbol = find_symbol(source, path, name)
    texts = [source[definition.start : definition.end].rstrip() for definition in symbol.definitions]
    first = source.count(b"\n", 0, symbol.definitions[0].start) + 1
    last = source.count(b"\n", 0, symbol.definitions[-1].start) + 1 + texts[-1].count(b"\n")
    return Part("symbol1:" + _sha256(b"\n".join(texts)), (first, last), symbol.name)


def lines_in(data: bytes) -> list[bytes]:
    return _as_text(data).removesuffix(b"\n").split(b"\n") if data else []


def of_span(lines: list[bytes], span: Lines) -> Part:
    """Beside its SHA-256, it holds what finds the lines again without the old file."""
    own = lines[span[0] - 1 : span[1]]
    [key] = _rolling_keys(own, len(own))
    starts = _starts(lines, len(own), key)
    copy = f"{starts.index(span[0]) + 1}/{len(starts)}"
    return Part(f"span1:{len(own)}:{copy}:{key:x}:" + _sha256(b"\n".join(own)), span)


def find_span(lines: list[bytes], digest: str, first: int) -> Lines | None:
    """Where the lines are that were at `first`. None if they have changed."""
    parts = _SPAN.fullmatch(digest)
    assert parts, "the caller asks is_known"
    length, copy, copies = map(int, parts.group(1, 2, 3))

    def at(start: int) -> Lines | None:
        is_there = _sha256(b"\n".join(lines[start - 1 : start - 1 + length])) == parts[5]
        return (start, start + length - 1) if is_there and start - 1 + length <= len(lines) else None

    if copies == 1 and (unmoved := at(first)):
        return unmoved
    starts = _starts(lines, length, int(parts[4], 16))
    if copy <= copies == len(starts):
        return at(starts[copy - 1])
    # With a copy fewer, the one that is gone may be ours, and its twin must not stand in for it.
    return at(min(starts, key=lambda start: abs(start - first)) if len(starts) > copies else first)


def _starts(lines: list[bytes], length: int, key: int) -> list[int]:
    return [start for start, other in enumerate(_rolling_keys(lines, length), 1) if other == key]


def _rolling_keys(lines: list[bytes], length: int) -> Iterator[int]:
    """A hash of each run of so many lines, all in linear time."""
    codes = list(map(zlib.crc32, lines))
    key, oldest = 0, pow(_BASE, length, _MODULUS)
    for index, code in enumerate(codes):
        key = (key * _BASE + code - (codes[index - length] * oldest if index >= length else 0)) % _MODULUS
        if index + 1 >= length:
            yield key


def _with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def _as_text(data: bytes) -> bytes:
    return _with_lf(data).removeprefix(b"\xef\xbb\xbf")


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
