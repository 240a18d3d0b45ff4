"""Text into search terms, the same way for notes and for queries.

FTS5 only stems what this gives it. Its own tokenizers would lose `C++`, keep `camelCase` whole,
and take a Chinese sentence for one word.
"""

import functools
import re
import unicodedata
from array import array

TOKENIZER = "porter ascii tokenchars '+#'"
SEGMENT_BYTES = 200

_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"+#" else 32 for byte in range(256))
_ASCII_WORD = r"[A-Za-z]++(?:\+\+(?![A-Za-z])|#(?![A-Za-z0-9]))|[A-Za-z0-9]++"
_CAMEL_PART = r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+"
# Scripts that put no space between words, and Korean, which joins particles to them.
UNSPACED = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x30FF), (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF), (0xF900, 0xFAFF), (0x20000, 0x323AF),
)  # fmt: skip
# Letters that Unicode does not take apart into a base and an accent.
_BASE_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ð": "d", "þ": "th", "ς": "σ"}
_MAX_REMEMBERED = 200_000


def is_unspaced(character: str) -> bool:
    return any(first <= ord(character) <= last for first, last in UNSPACED)


class _Folding(dict[int, str]):
    """A table for `str.translate`, filled as characters turn up. ASCII keeps its case for now."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if code < 128:
            folded = character
        elif category == "Cf" or 0x300 <= code <= 0x36F or 0xFE00 <= code <= 0xFE0F:
            folded = ""
        elif category[0] not in "LNM":
            folded = " "
        elif is_unspaced(character):
            folded = f" {character} "
        else:
            letters = unicodedata.normalize("NFD", character.casefold())
            folded = "".join(_BASE_LETTERS.get(part, part) for part in letters if not "\u0300" <= part <= "\u036f")
        self[code] = folded
        return folded


_FOLDING = _Folding()


@functools.cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)


def words_in(chunk: str) -> list[str]:
    """The words of a run of letters, digits, `+` and `#`, without accents but with their case."""
    if chunk.isascii():
        return [chunk] if chunk.isalnum() else _pattern(_ASCII_WORD).findall(chunk)
    # In slices, because normalising a long run of accents takes quadratic time.
    slices = (chunk[start : start + 1000] for start in range(0, len(chunk), 1000))
    pieces = "".join(unicodedata.normalize("NFKC", part) for part in slices).translate(_FOLDING)
    return [
        word
        for piece in chunks_in(pieces)
        for word in (words_in(piece) if piece.isascii() else piece.replace("+", " ").replace("#", " ").split())
    ]


def chunks_in(text: str) -> list[str]:
    return text.encode().translate(_SEPARATORS).decode().split()


def camel_parts(word: str) -> list[str]:
    """`parseHTTPReply` gives parse, http and reply. A word of one part gives none."""
    if word[1:] == word[1:].lower() or word.isupper() or not (word.isascii() and word.isalnum()):
        return []
    parts = _pattern(_CAMEL_PART).findall(word)
    return [part.lower() for part in parts] if len(parts) > 1 else []


class _Terms(dict[bytes, bytes]):
    """Each chunk's terms, every one with a space after it. Most chunks come again and again."""

    def __missing__(self, chunk: bytes) -> bytes:
        if chunk.isalnum() and chunk[1:] == chunk[1:].lower():
            terms = chunk.lower() + b" "
        else:
            words = words_in(chunk.decode(errors="ignore"))
            terms = " ".join([*(term for word in words for term in (word.lower(), *camel_parts(word))), ""]).encode()
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        self[chunk] = terms
        return terms


_TERMS = _Terms()


def _analyse(data: bytes) -> bytes:
    return b"".join(map(_TERMS.__getitem__, data.translate(_SEPARATORS).split()))


def terms_of(text: str) -> str:
    return _analyse(text.encode()).decode()


def analyse_body(body: bytes) -> tuple[str, array[int]]:
    """A body's terms, and where its segments end: pairs of a byte offset and a count of terms.

    A segment is a sentence or a few, and two in a row make a passage. FTS5 reports matches by
    term position, so with these counts a query finds the best passage without reading the text.
    """
    pieces, ends = [], array("I")
    start = count = 0
    while start < len(body):
        end = _segment_end(body, start)
        pieces.append(terms := _analyse(body[start:end]))
        count += terms.count(b" ")
        ends.extend((end, count))
        start = end
    return b"".join(pieces).decode(), ends


_IDEOGRAPHIC_STOP = "。".encode()


def _segment_end(body: bytes, start: int) -> int:
    earliest, latest = start + SEGMENT_BYTES // 2, start + SEGMENT_BYTES * 3 // 2
    if latest >= len(body):
        return len(body)
    for boundary in (b"\n", b". ", _IDEOGRAPHIC_STOP, b" "):
        if (found := body.find(boundary, earliest + SEGMENT_BYTES // 4, latest)) >= 0 or (
            found := body.rfind(boundary, earliest, latest)
        ) >= 0:
            return found + len(boundary)
    # No break in sight: stop before the next ASCII separator or the next character of an unspaced script.
    cut = re.compile(rb"[^A-Za-z0-9+#\x80-\xff]|[\xe3-\xed]").search(body, latest)
    return cut.start() if cut else len(body)
