"""How likely it is that a prompt is about each node that shares its words."""

import json
import math
import operator
from collections.abc import Iterator
from typing import NamedTuple

from kindex.cache.analysis import camel_parts, chunks_in, is_unspaced, terms_of, words_in
from kindex.cache.cache import Cache, Record
from kindex.cache.keys import plain_words
from kindex.graph.selection import Selection
from kindex.search.hints_words import MANY_HOLDERS, Wording, is_hiragana, is_pair

_BY_NAME, _BY_TEXT = 10, 8
# Ranking by text takes time for each holder of each word, so it goes by the rarest.
_MOST_RANKED = 1200
_MOST_ALIASES = 12
_LONGEST_NAME = 300
# In terms.
_PASSAGE, _SHORT_BODY, _USUAL_BODY = 30, 50, 400
# In units of rarity: about ten words.
_LONG_PROMPT = 40
_MOST_PLACES = 40
# In mentions in a usual body: what one in the title or an alias is worth, and how many make a word half present.
_IN_TITLE, _IN_NAMES, _HALF_PRESENT = 3, 2, 1.5
_SMALL_STORE = 100
# A word that so many nodes hold is what the store is about, and a name that so few hold is not.
_SHARE_OF_A_SETTING, _SHARE_OF_A_RARE_NAME = 0.05, 0.02
# No word of a name counts for more, or the rarest would be all of it.
_HEAVIEST_IN_A_NAME = 5.5
_UNSPACED_CHARACTER = 2.5
# A pair of characters that no node holds mostly straddles two words.
_STRADDLING = 0.3

# Where each word stands in the title, the aliases and tags, the other fields and the body.
_Places = dict[str, list[list[int]]]


class Signals(NamedTuple):
    """Words are weighed by their rarity. A node's gist is its names, its folder and its best passage."""

    # The prompt's words in the node, by BM25, and once more those that the prompt repeats.
    words: float
    repeated: float
    # How many pairs of them stand in a row in both, as a logarithm.
    phrases: float
    # How many stand in its title or alias, and what share of that name they are.
    in_name: float
    of_name: float
    # The share of the prompt's nearest sentence that is in the gist.
    of_sentence: float
    # Whether the prompt names what much of the store is about, or the node's folder.
    setting: float
    folder: float
    # A proper name that the node lacks, such as another product's, says that the prompt is about something else.
    strange_name: float
    # Everyday words fit any product, so with only those in common such a name decides.
    only_everyday: float
    # There are more chance matches in a longer node, among more nodes, and with a long prompt.
    length: float
    nodes: float
    wordiness: float


# From benchmarks/hints_fit.py, a logistic regression over large and small stores.
_WEIGHTS = Signals(
    words=0.56, repeated=0.38, phrases=1.36, in_name=0.58, of_name=4.58, of_sentence=4.44, setting=1.14, folder=1.22,
    strange_name=-2.04, only_everyday=-2.27, length=-1.12, nodes=-0.82, wordiness=-0.1,
)  # fmt: skip
_PRIOR = -7.41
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
        holders = {word: wording.holders(cache, word) for word in wording.words}
        self._held = {word: count for word, count in holders.items() if count}
        self._weights = {
            word: wording.rarity(cache, word) * (_STRADDLING if is_pair(word) and not count else 1)
            for word, count in holders.items()
        }
        few, many = max(2, self._nodes * _SHARE_OF_A_RARE_NAME), max(3, self._nodes * _SHARE_OF_A_SETTING)
        self._rare_names = {word for word in wording.proper_names & holders.keys() if holders[word] <= few}
        common = (word for word, count in holders.items() if count >= min(many + 1, MANY_HOLDERS))
        self._settings = {word for word in common if not wording.share_of_prompts(word)}

    def matches(self, selection: Selection) -> list[Match]:
        if not (records := list(dict.fromkeys([*self._by_name(selection), *self._by_text(selection)]))):
            return []
        expressions = [self._wording.expression(word) for word in self._held]
        positions = self._cache.positions(expressions, json.dumps([record.number for record in records]))
        places = {number: dict(zip(self._held, own, strict=True)) for number, own in positions.items()}
        return [self._match(it, {word: at for word, at in places[it.number].items() if any(at)}) for it in records]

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
        scores = f"SELECT rowid AS node, bm25(terms, {_IN_TITLE}, {_IN_NAMES}) AS score FROM terms WHERE terms MATCH ?"
        return self._best(scores, " OR ".join(rarest), selection, _BY_TEXT) if rarest else []

    def _best(self, scores: str, words: str, selection: Selection, limit: int) -> list[Record]:
        condition, filters = selection.condition(self._cache.store)
        clause = f"JOIN ({scores}) ON node = number WHERE {condition} ORDER BY score, length(title), path LIMIT {limit}"
        return self._cache.records(clause, [words, *filters])

    def _match(self, record: Record, places: _Places) -> Match:
        wording, weights = self._wording, self._weights
        name, at = max(_names_with_words(record, places), key=self._fit, default=(record.title, {}))
        named = set(at.values())
        # A note in `Rust/` need not say so.
        in_folder = weights.keys() & plain_words(record.path.rpartition("/")[0])
        gist = in_folder.union(word for word, (title, names, *_) in places.items() if title or names)
        gist |= self._best_passage({word: columns[3] for word, columns in places.items() if word not in gist})
        sentence = max(wording.sentences, key=lambda words: self._weight(words & (named or gist or set(places))))
        presence = {word: _presence(columns, record.length) for word, columns in places.items()}
        is_strange = bool((self._rare_names & sentence).difference(places, in_folder))
        signals = Signals(
            words=sum(weights[word] * part for word, part in presence.items()),
            repeated=sum(weights[word] * part for word, part in presence.items() if wording.words[word] > 1),
            phrases=math.log1p(sum(_are_in_a_row(places, *pair) for pair in wording.neighbours)),
            in_name=len(named),
            of_name=bool(named),
            of_sentence=self._weight(gist & sentence) / self._weight(sentence),
            setting=any(word in gist or presence.get(word, 0) > 0.5 for word in self._settings),
            folder=not all(map(wording.share_of_prompts, in_folder)),
            strange_name=is_strange,
            only_everyday=is_strange and all(map(wording.share_of_prompts, named)),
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

    def _weight(self, words: set[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, words))

    def _best_passage(self, in_body: dict[str, list[int]]) -> set[str]:
        """The words in it."""
        latest: dict[str, int] = {}
        passages: list[set[str]] = [set()]
        for place, word in sorted((place, word) for word, own in in_body.items() for place in own[:_MOST_PLACES]):
            latest[word] = place
            passages.append({it for it, seen in latest.items() if place - seen <= _PASSAGE})
        return max(passages, key=self._weight)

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
    return _PRIOR + math.fsum(map(operator.mul, _WEIGHTS, signals))


def _presence(columns: list[list[int]], length: int) -> float:
    """From 0 to 1, as in BM25. A long body holds many words by chance."""
    title, names, fields, body = map(len, columns)
    frequency = _IN_TITLE * title + _IN_NAMES * names + (fields + body) * 2 / (1 + length / _USUAL_BODY)
    return frequency / (frequency + _HALF_PRESENT)


def _are_in_a_row(places: _Places, first: str, second: str) -> bool:
    columns = zip(places.get(first, ()), places.get(second, ()), strict=False)
    # Pairs of characters overlap, so they always would be.
    return not is_pair(first) and any(after and {at + 1 for at in before} & set(after) for before, after in columns)


def _names_with_words(record: Record, places: _Places) -> Iterator[tuple[str, dict[int, str]]]:
    """The title and the aliases that hold any of the words, each with those words by their place in it."""
    aliases = record.header()[1][:_MOST_ALIASES] if any(columns[1] for columns in places.values()) else []
    for column, names in enumerate([[record.title], aliases]):
        start = 0
        for name in names:
            end = start + terms_of(name[:_LONGEST_NAME]).count(" ")
            at = {
                place - start: word
                for word, columns in places.items()
                for place in columns[column]
                if start <= place < end - is_pair(word)
            }
            if at:
                yield name[:_LONGEST_NAME], at
            if len(name) > _LONGEST_NAME:
                break
            start = end
