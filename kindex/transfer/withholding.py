"""Taking the names of nodes and of people out of text that a wider audience will read."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import compress, count, pairwise
from operator import or_
from typing import Literal

from kindex.cache.analysis import UNSPACED
from kindex.cache.keys import plain_words

_UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED)
# In a script without spaces, each character is a word.
_LETTERS = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"({_LETTERS}++(?:[\u0300-\u036f]++{_LETTERS}*+)*+|[^\W_][\u3099\u309a]?)")
_ASCII_WORD = re.compile(r"([A-Za-z0-9]++)")
Words = tuple[str, ...]
# One word is as likely to be an everyday one, so it may count only if it is rare, or has a capital.
When = Literal["always", "rare", "capital"]


class Names:
    """It finds them whatever their case, accents, spacing and punctuation."""

    def __init__(self, is_rare: Callable[[Words], bool]) -> None:
        self._marks: dict[Words, tuple[str, When]] = {}
        self._single_words: set[str] = set()
        # Of the longer names, by their first two words.
        self._lengths: dict[Words, set[int]] = defaultdict(set)
        self._is_rare = functools.cache(is_rare)
        self._folded = functools.cache(_folded)

    def add(self, name: str, mark: str, when: When = "always") -> None:
        words = tuple(map(self._folded, _split(name)[1::2]))
        if words and (when == "always" or words not in self._marks):
            self._marks[words] = mark, when
            if len(words) == 1:
                self._single_words.add(words[0])
            else:
                self._lengths[words[:2]].add(len(words))

    def allow(self, name: str) -> None:
        """Where it stands whole it stays, even if a shorter name is part of it."""
        self.add(name, "")

    def removed_from(self, text: str) -> str:
        pieces = _split(text)
        words, end = tuple(map(self._folded, pieces[1::2])), 0
        # Few words start a name, and these find them without a loop in Python.
        is_name = map(self._single_words.__contains__, words)
        starts_name = map(self._lengths.__contains__, pairwise((*words, "")))
        for index in compress(count(), map(or_, is_name, starts_name, strict=True)):
            if index >= end:
                length, mark = self._longest_at(words, index, pieces[2 * index + 1][0].isupper())
                end = index + length
                if mark:
                    pieces[2 * index + 1 : 2 * end] = [mark, *[""] * (2 * length - 2)]
        return "".join(pieces)

    def _longest_at(self, words: Words, index: int, has_capital: bool) -> tuple[int, str]:
        for length in (*sorted(self._lengths.get(words[index : index + 2], ()), reverse=True), 1):
            name = words[index : index + length]
            mark, when = self._marks.get(name, ("", None))
            if when == "always" or (when == "capital" and has_capital) or (when == "rare" and self._is_rare(name)):
                return len(name), mark
        return 1, ""


def _split(text: str) -> list[str]:
    """Gaps and words by turns, with a gap at each end."""
    return (_ASCII_WORD if text.isascii() else _WORD).split(text)


def _folded(word: str) -> str:
    return word.lower() if word.isascii() else "".join(plain_words(word))
