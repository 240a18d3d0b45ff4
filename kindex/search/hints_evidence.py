"""How likely it is that a prompt is about each node that shares its words."""

import json
import math
import operator
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from kindex.cache.analysis import camel_parts, chunks_in, is_unspaced, words_in
from kindex.cache.cache import Cache, Record
from kindex.cache.keys import plain_words
from kindex.graph.selection import Selection
from kindex.search import hints_places
from kindex.search.hints_places import IN_NAMES, IN_TITLE, Places
from kindex.search.hints_words import MANY_HOLDERS, Wording, is_hiragana, is_pair

_BY_NAME, _BY_TEXT = 10, 8
# Ranking by text takes time for each holder of each word, so it goes by the rarest.
_MOST_RANKED = 1200
# In terms.
_SHORT_BODY, _OPENING = 50, 100
# In units of rarity: about ten words.
_LONG_PROMPT = 40
_SMALL_STORE = 100
# A proper name that so few nodes hold is not what the store is about.
_SHARE_OF_A_RARE_NAME = 0.02
# No word of a name counts for more, or the rarest would be all of it.
_HEAVIEST_IN_A_NAME = 5.5
_UNSPACED_CHARACTER = 2.5
# A pair of characters that no node holds mostly straddles two words.
_STRADDLING = 0.3


class Signals(NamedTuple):
    """Words are weighed by their rarity. A node's gist is its names, its folder and its best passage."""

    # The prompt's words in the node, by BM25, and once more those that the prompt repeats.
    words: float
    repeated: float
    # The rarest of them, and all by how early the body has them, since a node opens with what it is about.
    rarest: float
    opening: float
    # Those in the gist, each shared out among the candidates that have it there.
    distinctive: float
    # As logarithms: how many pairs of them stand in a row in both, and how many of one sentence stand close.
    phrases: float
    close: float
    # How many stand in its title or alias, what share of that name they are, and how many pairs in it were typed as is.
    in_name: float
    of_name: float
    verbatim: float
    # The share of the prompt's nearest sentence that is in the gist.
    of_sentence: float
    # Whether the prompt names the node's folder.
    folder: float
    # Everyday words fit any product. How many stand in its name, if the node lacks a proper name in that sentence.
    misleading: float
    # There are more chance matches in a longer node, among more nodes, and with a long prompt.
    length: float
    nodes: float
    wordiness: float


# From benchmarks/hints_fit.py, a logistic regression over large and small stores.
_WEIGHTS = Signals(
    words=0.24, repeated=0.34, rarest=0.38, opening=0.14, distinctive=0.2, phrases=0.8, close=1.43, in_name=0.15,
    of_name=3.46, verbatim=0.54, of_sentence=2.37, folder=1.26, misleading=-2.01, length=-0.8, nodes=-0.58,
    wordiness=-0.07,
)  # fmt: skip
_PRIOR = -8.45
# A match that could at best be this strong is only a weak rival, so the share of its name is guessed.
_HOPELESS, _USUAL_SHARE = 0, 0.5


class Match(NamedTuple):
    record: Record
    # The title or alias that fits best, and the prompt's words in it and in the gist.
    name: str
    in_name: set[str]
    gist: set[str]
    signals: Signals
    # The log odds that the prompt is about this node rather than none.
    strength: float


class Weighing:
    """Each store is weighed by itself, so that a large vault changes nothing for a small repository."""

    def __init__(self, cache: Cache, wording: Wording) -> None:
        self._cache, self._wording = cache, wording
        self._nodes = cache.totals()[0]
        self._typed_pairs = set(pairwise(wording.typed))
        holders = {word: wording.holders(cache, word) for word in wording.words}
        self._held = {word: count for word, count in holders.items() if count}
        self._weights = {
            word: wording.rarity(cache, word) * (_STRADDLING if is_pair(word) and not count else 1)
            for word, count in holders.items()
        }
        few = max(2, self._nodes * _SHARE_OF_A_RARE_NAME)
        self._rare_names = {word for word in wording.proper_names & holders.keys() if holders[word] <= few}

    def matches(self, selection: Selection) -> list[Match]:
        if not (records := list(dict.fromkeys([*self._by_name(selection), *self._by_text(selection)]))):
            return []
        expressions = [self._wording.expression(word) for word in self._held]
        positions = self._cache.positions(expressions, json.dumps([record.number for record in records]))
        found = []
        for record in records:
            places = {word: at for word, at in zip(self._held, positions[record.number], strict=True) if any(at)}
            gist = self._in_folder(record).union(word for word, (title, names, *_) in places.items() if title or names)
            gist |= max(hints_places.passages(places, places.keys() - gist), key=self._weight)
            found.append((record, places, gist))
        claims = Counter(word for *_, gist in found for word in gist)
        return [self._match(*it, claims) for it in found]

    def _by_name(self, selection: Selection) -> list[Record]:
        """Those whose names share the most. Of equals, the shorter title is the more fully covered."""
        leading = {
            self._wording.expression(word): self._weights[word]
            for word, holders in self._held.items()
            if holders < MANY_HOLDERS
        }
        scores = (
            "SELECT terms.rowid AS node, -sum(value) AS score FROM json_each(?) CROSS JOIN terms"
            " WHERE terms MATCH '{title names}: ' || key GROUP BY node"
        )
        return self._best(scores, json.dumps(leading), selection, _BY_NAME) if leading else []

    def _by_text(self, selection: Selection) -> list[Record]:
        rarest, room = [], _MOST_RANKED
        for word in sorted(self._held, key=lambda word: -self._weights[word]):
            if self._held[word] <= room:
                rarest.append(self._wording.expression(word))
                room -= self._held[word]
        scores = f"SELECT rowid AS node, bm25(terms, {IN_TITLE}, {IN_NAMES}) AS score FROM terms WHERE terms MATCH ?"
        return self._best(scores, " OR ".join(rarest), selection, _BY_TEXT) if rarest else []

    def _best(self, scores: str, words: str, selection: Selection, limit: int) -> list[Record]:
        condition, filters = selection.condition(self._cache.store)
        clause = f"JOIN ({scores}) ON node = number WHERE {condition} ORDER BY score, length(title), path LIMIT {limit}"
        return self._cache.records(clause, [words, *filters])

    def _in_folder(self, record: Record) -> set[str]:
        """A note in `Rust/` need not say so."""
        return self._weights.keys() & plain_words(record.path.rpartition("/")[0])

    def _match(self, record: Record, places: Places, gist: set[str], claims: Counter[str]) -> Match:
        wording, weights = self._wording, self._weights
        name, at = max(hints_places.names_with_words(record, places), key=self._fit, default=(record.title, {}))
        named, in_folder = set(at.values()), self._in_folder(record)
        sentence = max(wording.sentences, key=lambda words: self._weight(words & (named or gist or set(places))))
        presence = {word: hints_places.presence_of(columns, record.length) for word, columns in places.items()}
        is_strange = bool((self._rare_names & sentence).difference(places, in_folder))
        signals = Signals(
            words=sum(weights[word] * part for word, part in presence.items()),
            repeated=sum(weights[word] * part for word, part in presence.items() if wording.words[word] > 1),
            rarest=max(map(weights.__getitem__, places)),
            opening=sum(weights[word] / (1 + body[0] / _OPENING) for word, (*_, body) in places.items() if body),
            distinctive=math.fsum(weights[word] / claims[word] for word in gist),
            phrases=math.log1p(sum(hints_places.are_in_a_row(places, *pair) for pair in wording.neighbours)),
            close=math.log1p(hints_places.close_pairs(places, sentence.intersection(places))),
            in_name=len(named),
            of_name=bool(named),
            verbatim=len(self._typed_pairs.intersection(pairwise(plain_words(name)))),
            of_sentence=self._weight(gist & sentence) / self._weight(sentence),
            folder=not all(map(wording.share_of_prompts, in_folder)),
            misleading=is_strange and sum(bool(wording.share_of_prompts(word)) for word in named),
            length=math.log1p(record.length / _SHORT_BODY),
            nodes=math.log(max(1, self._nodes / _SMALL_STORE)),
            wordiness=max(0, sum(weights.values()) - _LONG_PROMPT),
        )
        # Weighing the rest of the name takes queries, and can only lower it.
        if named:
            signals = signals._replace(
                of_name=self._covered(name, at) if _strength(signals) > _HOPELESS else _USUAL_SHARE
            )
        return Match(record, name, named, gist, signals, _strength(signals))

    def _fit(self, name_with_words: tuple[str, dict[int, str]]) -> tuple[float, int]:
        name, at = name_with_words
        return self._weight(set(at.values())), -len(name)

    def _weight(self, words: Iterable[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, words))

    def _covered(self, name: str, at: dict[int, str]) -> float:
        found = {*at, *(place + 1 for place, word in at.items() if is_pair(word))}
        missing, place = 0.0, 0
        for word in (word for chunk in chunks_in(name) for word in words_in(chunk)):
            # The index follows a word in camel case with its parts.
            parts = range(place + 1, place + 1 + len(camel_parts(word)))
            if place not in found and not (parts and found.issuperset(parts)):
                missing += self._cost_of_lacking(word.lower())
            place = parts.stop
        present = sum(min(_HEAVIEST_IN_A_NAME, self._weights[word]) for word in set(at.values()))
        return present / (present + missing)

    def _cost_of_lacking(self, word: str) -> float:
        """Numbers in a name are mostly serial numbers and dates, which nobody is expected to type."""
        if is_unspaced(word[0]):
            return 0 if is_hiragana(word) else _UNSPACED_CHARACTER
        if word.isdigit() or not self._wording.tells(word) or self._wording.has_relative(word):
            return 0
        return min(_HEAVIEST_IN_A_NAME, self._wording.rarity(self._cache, word))


def _strength(signals: Signals) -> float:
    return _PRIOR + math.fsum(map(operator.mul, _WEIGHTS, signals, strict=False))
