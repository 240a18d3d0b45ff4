"""A prompt's words, and how much it says of a node to share one."""

import math
from itertools import chain, groupby, pairwise

from kindex.cache.analysis import camel_parts, chunks_in, is_unspaced, words_in
from kindex.cache.cache import Cache
from kindex.cache.keys import plain_words
from kindex.graph.graph import Graph
from kindex.search.hints_vocabulary import CHAT_WORDS, UNSPACED_GRAMMAR, everyday_words, foreign_stop_words
from kindex.search.spelling import stems
from kindex.search.stop_words import STOP_WORDS, is_vague

_MOST_WORDS = 32
_LONGEST_WORD = 40
# However few nodes hold such a word, this share of prompts is taken to.
_VAGUE_SHARE, _EVERYDAY_SHARE = 0.15, 0.04
# A store is weighed as if it had this many more nodes on other subjects, since a few nodes show no word to be rare.
_IMAGINED_NODES = 1000
# Counting stops here, and the word is taken to be in this share of the nodes.
MANY_HOLDERS, _SHARE_OF_MANY = 1500, 0.4
# The stemmer knows only English. Elsewhere, words are of one family if they differ only in so many last letters.
_LONGEST_ENDING, _SHORTEST_ROOT = 2, 4
_SHORTEST_ABBREVIATION = 3
_HOLDERS_OF_A_SETTLED_SPELLING = 50
# Pairs of characters overlap, and a word has more of them in kana or Thai than in ideographs or Hangul.
_PAIR_OF_LETTERS, _PAIR_OF_SYLLABLES = 0.3, 0.6
_FIRST_IDEOGRAPH = "\u3400"


class Wording:
    """A word is in lower case. In a script without spaces, it is two characters with a space between."""

    def __init__(self, graph: Graph, sentences: list[str]) -> None:
        self._graph = graph
        self._holders: dict[tuple[Cache, str], int] = {}
        self._shares: dict[str, float] = {}
        self.typed = plain_words(" ".join(sentences))
        self._foreign = foreign_stop_words([word for word in self.typed if not is_unspaced(word[0])])
        # One word of each family, with how often the family comes up.
        self.words: dict[str, int] = {}
        self.sentences: list[set[str]] = []
        self.neighbours: set[tuple[str, str]] = set()
        # Written with a capital inside a sentence.
        self.proper_names: set[str] = set()
        by_family: dict[str, str] = {}
        numbers = range(len(sentences))
        # From both ends inwards, as there may be no room for all.
        for number in dict.fromkeys(chain.from_iterable(zip(numbers, reversed(numbers), strict=True))):
            if len(self.words) < _MOST_WORDS:
                self._read(sentences[number], by_family)

    def _read(self, sentence: str, by_family: dict[str, str]) -> None:
        words = list(filter(self.tells, self._words_of(sentence)))
        words = words if len(words) <= _MOST_WORDS else words[: _MOST_WORDS // 2] + words[-_MOST_WORDS // 2 :]
        row = [
            by_family.setdefault(word if is_pair(word) else stem, word)
            for word, stem in zip(words, stems(self._graph, words), strict=True)
        ]
        for word in row:
            self.words[word] = self.words.get(word, 0) + 1
        self.sentences.append(set(row))
        self.neighbours.update(pairwise(row))
        if not sentence.isupper():
            self.proper_names.update(word.lower() for word in chunks_in(sentence)[1:] if word != word.lower())

    def _words_of(self, sentence: str) -> list[str]:
        for grammar in () if sentence.isascii() else UNSPACED_GRAMMAR:
            sentence = sentence.replace(grammar, " ")
        words: list[str] = []
        for chunk in chunks_in(sentence):
            for unspaced, group in groupby(words_in(chunk), key=lambda word: is_unspaced(word[0])):
                if unspaced:
                    words += (" ".join(pair) for pair in pairwise(group) if not any(map(is_hiragana, pair)))
                else:
                    words += chain.from_iterable(map(self._whole_or_parts, group))
        return words

    def _whole_or_parts(self, word: str) -> list[str]:
        """`LinkedList` gives way to its parts if nodes mostly write `linked list`."""
        if (parts := camel_parts(word[:_LONGEST_WORD])) and self.tells(word.lower()):
            whole = self._graph.count_holders(word.lower())
            if whole < _HOLDERS_OF_A_SETTLED_SPELLING and self._graph.count_holders(" ".join(parts)) > 1.5 * whole:
                return parts
        return [word.lower()]

    def has_relative(self, word: str) -> bool:
        """One that the stemmer misses: `min` for `minimum`, or `counter` for `count`."""
        return any(
            (len(word) >= _SHORTEST_ABBREVIATION and own.startswith(word))
            or (len(own) > _SHORTEST_ROOT and word.startswith(own.removesuffix("s")))
            for own in self.words
        )

    def tells(self, word: str) -> bool:
        is_grammar = word in STOP_WORDS or word in CHAT_WORDS or word in self._foreign
        return not is_grammar and 1 < len(word) <= _LONGEST_WORD

    def expression(self, word: str) -> str:
        """How FTS5 is asked for the word's family."""
        if (self._foreign or not word.isascii()) and word.isalpha() and len(word) > _SHORTEST_ROOT:
            return f'"{word[: max(_SHORTEST_ROOT, len(word) - _LONGEST_ENDING)]}"*'
        return f'"{word}"'

    def holders(self, cache: Cache, word: str) -> int:
        if (cache, word) not in self._holders:
            query = f"SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT {MANY_HOLDERS})"
            self._holders[cache, word] = cache.rows(query, self.expression(word))[0][0]
        return self._holders[cache, word]

    def rarity(self, cache: Cache, word: str) -> float:
        """The negative logarithm of the chance that a node of this store shares the word by accident."""
        holders, nodes = self.holders(cache, word), self._graph.totals[cache][0]
        share = _SHARE_OF_MANY if holders == MANY_HOLDERS else (holders + 1) / (nodes + _IMAGINED_NODES)
        part = 1 if not is_pair(word) else _PAIR_OF_LETTERS if word < _FIRST_IDEOGRAPH else _PAIR_OF_SYLLABLES
        return -math.log(max(share, self.share_of_prompts(word))) * part

    def share_of_prompts(self, word: str) -> float:
        """Nought for a word that has a subject of its own."""
        if word not in self._shares:
            own, *everyday = stems(self._graph, [word, *everyday_words().get(word[:3], ())])
            says_little = is_vague(word) or (word.isdigit() and len(word) < 3)
            self._shares[word] = _VAGUE_SHARE if says_little else _EVERYDAY_SHARE * (own in everyday)
        return self._shares[word]


def is_pair(word: str) -> bool:
    return " " in word


def is_hiragana(character: str) -> bool:
    """Japanese writes its grammar in these."""
    return "\u3041" <= character <= "\u3096"
