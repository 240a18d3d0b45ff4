"""Taking the names of nodes and of people out of text that a wider audience will read."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from kindex.cache.analysis import is_unspaced
from kindex.cache.keys import plain_words

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])++")
Words = tuple[str, ...]
# One word is as likely to be an everyday one, so it may count only if it is rare, or has a capital.
When = Literal["always", "rare", "capital"]


class Names:
    """It finds them whatever their case, accents, spacing and punctuation."""

    def __init__(self, is_rare: Callable[[Words], bool]) -> None:
        self._marks: dict[Words, tuple[str, When]] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        self._is_rare = functools.cache(is_rare)

    def add(self, name: str, mark: str, when: When = "always") -> None:
        if (words := _words(name)) and (when == "always" or words not in self._marks):
            self._marks[words] = mark, when
            self._lengths[words[0]].add(len(words))

    def allow(self, name: str) -> None:
        """Where it stands whole it stays, even if a shorter name is part of it."""
        self.add(name, "")

    def removed_from(self, text: str) -> str:
        spans = _spans(text)
        words, pieces, position, index = [word for word, _, _ in spans], [], 0, 0
        while index < len(words):
            is_start = words[index] in self._lengths
            length, mark = self._longest_at(words, index, text[spans[index][1]].isupper()) if is_start else (1, "")
            if mark:
                pieces += [text[position : spans[index][1]], mark]
                position = spans[index + length - 1][2]
            index += length
        return "".join(pieces) + text[position:] if pieces else text

    def _longest_at(self, words: list[str], index: int, has_capital: bool) -> tuple[int, str]:
        for length in sorted(self._lengths[words[index]], reverse=True):
            name = tuple(words[index : index + length])
            mark, when = self._marks.get(name, ("", None))
            if when == "always" or (when == "capital" and has_capital) or (when == "rare" and self._is_rare(name)):
                return len(name), mark
        return 1, ""


def _words(text: str) -> Words:
    return tuple(word for word, _, _ in _spans(text))


def _spans(text: str) -> list[tuple[str, int, int]]:
    spans = []
    for found in _WORD.finditer(text):
        if (word := found[0]).isascii():
            spans.append((word.lower(), *found.span()))
            continue
        # In a script without spaces, each character is a word.
        shape = "".join("." if is_unspaced(character) else "w" for character in word)
        for part in re.finditer(r"w+|\.", shape):
            start, end = found.start() + part.start(), found.start() + part.end()
            spans.append(("".join(plain_words(text[start:end])), start, end))
    return spans
