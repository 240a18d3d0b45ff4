"""Taking the names of nodes and of people out of text that a wider audience will read."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable

from kindex.cache.analysis import is_unspaced
from kindex.cache.keys import plain_words

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])++")
Words = tuple[str, ...]


class Names:
    """It finds them whatever their case, accents, spacing and punctuation."""

    def __init__(self, counts: Callable[[Words], bool]) -> None:
        """`counts` says whether a name that is not sure to count does. It is asked only of those that occur."""
        self._marks: dict[Words, tuple[str, bool]] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        self._counts = functools.cache(counts)

    def add(self, name: str, mark: str, *, surely: bool) -> None:
        if (words := _words(name)) and (surely or words not in self._marks):
            self._marks[words] = mark, surely
            self._lengths[words[0]].add(len(words))

    def allow(self, name: str) -> None:
        """Where it stands whole it stays, even if a shorter name is part of it."""
        self.add(name, "", surely=True)

    def removed_from(self, text: str) -> str:
        spans = _spans(text)
        words, pieces, position, index = [word for word, _, _ in spans], [], 0, 0
        while index < len(words):
            length, mark = self._longest_at(words, index) if words[index] in self._lengths else (1, "")
            if mark:
                pieces += [text[position : spans[index][1]], mark]
                position = spans[index + length - 1][2]
            index += length
        return "".join(pieces) + text[position:] if pieces else text

    def _longest_at(self, words: list[str], index: int) -> tuple[int, str]:
        for length in sorted(self._lengths[words[index]], reverse=True):
            name = tuple(words[index : index + length])
            if (found := self._marks.get(name)) and (found[1] or self._counts(name)):
                return len(name), found[0]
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
