"""How surely a prompt is about each node whose title or alias shares words with it."""

import json
import math
from collections.abc import Iterator
from typing import NamedTuple

from kindex.cache.analysis import camel_parts, chunks_in, is_unspaced, terms_of, words_in
from kindex.cache.cache import Cache, Record
from kindex.cache.keys import plain_words
from kindex.graph.selection import Selection
from kindex.search.hints_words import MANY_HOLDERS, Wording, is_hiragana, is_pair

_CANDIDATES = 10
_MOST_ALIASES = 12
_LONGEST_NAME = 300

# Evidence is in units of rarity. Among more nodes there are more chance matches, so more of it is needed.
_NEEDED, _SMALL_STORE, _NEEDED_PER_GROWTH = 4.0, 100, 0.86
# With less than this share of what is needed, a node is not even a rival.
_HOPELESS = 0.5
_IN_A_ROW = 1.5
_SHARED_PROPER_NAME = 1.0
_BODY_SHARE = 0.45
# In a body of this many terms, a word that stands there once counts half.
_LONG_BODY = 1500
# The powers to which three shares scale it: of the name that the prompt has, and of the sentence and the whole
# prompt that the node has.
_COVERED, _EXPLAINED, _EXPLAINED_IN_ALL = 0.4, 0.5, 0.3
# A proper name that the node lacks, such as another product's, says that the prompt is about something else.
_STRANGE_NAME, _SHARE_OF_A_SETTING = 0.65, 0.02
# One shared word says less if it is in another form, and more if it is the whole name and few other nodes have it.
_LONE_RELATIVE, _LONE_NAME, _HOLDERS_OF_A_UNIQUE_WORD = 0.75, 1.2, 10
# No word of a name counts for more, or the rarest would be all of it.
_HEAVIEST_IN_A_NAME = 5.5
_UNSPACED_CHARACTER = 2.5
# A pair of characters that no node holds mostly straddles two words.
_STRADDLING = 0.3


class Match(NamedTuple):
    record: Record
    # The title or alias, and the prompt's words in it.
    name: str
    shared: frozenset[str]
    # Its evidence, as a multiple of what its store needs.
    strength: float


class Weighing:
    """Each store is weighed by itself, so that a large vault changes nothing for a small repository."""

    def __init__(self, cache: Cache, wording: Wording) -> None:
        self._cache, self._wording = cache, wording
        self._held = [word for word in wording.words if wording.holders(cache, word)]
        self._weights = {
            word: wording.rarity(cache, word) * (_STRADDLING if is_pair(word) and word not in self._held else 1)
            for word in wording.words
        }
        nodes = cache.totals()[0]
        self._needed = _NEEDED + _NEEDED_PER_GROWTH * math.log(max(1, nodes / _SMALL_STORE))
        # A name that is all over the store is its setting, which one node need not mention.
        self._rare_names = {
            word for word in wording.words
            if word in wording.proper_names and wording.holders(cache, word) <= max(2, nodes * _SHARE_OF_A_SETTING)
        }  # fmt: skip

    def matches(self, selection: Selection) -> Iterator[Match]:
        """Of each candidate, its best name's."""
        if not (records := self._candidates(selection)):
            return
        expressions = [self._wording.expression(word) for word in self._held]
        positions = self._cache.positions(expressions, json.dumps([record.number for record in records]))
        for record in records:
            places = dict(zip(self._held, positions[record.number], strict=True))
            presence = {word: _presence(columns, record.length) for word, columns in places.items()}
            # A note in `Rust/` need not say so.
            presence |= dict.fromkeys(self._wording.words.keys() & plain_words(record.path.rpartition("/")[0]), 1.0)
            found = [
                Match(record, name, frozenset(at.values()), self._evidence(name, at, presence) / self._needed)
                for name, at in _names_with_words(record, places)
            ]
            yield from sorted(found, key=lambda match: -match.strength)[:1]

    def _candidates(self, selection: Selection) -> list[Record]:
        """Those whose names share the most. Of equals, the shorter title is the more fully covered."""
        leading = {
            self._wording.expression(word): self._weights[word]
            for word in self._held
            if self._wording.holders(self._cache, word) < MANY_HOLDERS
        }
        condition, filters = selection.condition(self._cache.store)
        clause = (
            "JOIN (SELECT terms.rowid AS node, sum(value) AS shared FROM json_each(?) CROSS JOIN terms"
            " WHERE terms MATCH '{title names}: ' || key GROUP BY node) ON node = number"
            f" WHERE {condition} ORDER BY shared DESC, length(title), path LIMIT {_CANDIDATES}"
        )
        return self._cache.records(clause, [json.dumps(leading), *filters]) if leading else []

    def _evidence(self, name: str, at: dict[int, str], presence: dict[str, float]) -> float:
        wording, weights, shared = self._wording, self._weights, set(at.values())
        in_a_row = {(word, at.get(place + 1)) for place, word in at.items() if not is_pair(word)} & wording.neighbours
        evidence = (
            sum(weights[word] for word in sorted(shared))
            + _IN_A_ROW * len(in_a_row)
            + _SHARED_PROPER_NAME * len(shared & wording.proper_names)
        )
        # The body only corroborates: at most it doubles what the name gives.
        in_body = sum(weights[word] * part for word, part in presence.items() if word not in shared)
        evidence += min(evidence, _BODY_SHARE * in_body)
        if len(shared) == 1:
            evidence *= self._as_a_lone_word(min(shared), name)
        near = self._sentence_with(shared)
        strange = sum(word in self._rare_names and not presence.get(word) for word in near)
        # Everyday words fit any product, so with only those in common the name decides.
        strange *= 2 if all(map(wording.share_of_prompts, shared)) else 1
        evidence *= self._explained(near, presence) ** _EXPLAINED * _STRANGE_NAME**strange
        evidence *= self._explained(list(weights), presence) ** _EXPLAINED_IN_ALL
        # Weighing the rest of the name takes queries, and can only lower it.
        return evidence * self._covered(name, at) ** _COVERED if evidence >= _HOPELESS * self._needed else 0.0

    def _as_a_lone_word(self, word: str, name: str) -> float:
        own = [it for it in plain_words(name) if it == word or not it.isdigit()]
        if word not in own:
            return 1 if is_pair(word) else _LONE_RELATIVE
        is_unique = self._wording.holders(self._cache, word) <= _HOLDERS_OF_A_UNIQUE_WORD
        return _LONE_NAME if is_unique and own == [word] else 1

    def _sentence_with(self, shared: set[str]) -> list[str]:
        """The words of the sentence that has the most of these."""
        sentences = self._wording.words
        numbers = sorted({number for word in shared for number in sentences[word]})
        best = max(numbers, key=lambda number: sum(self._weights[it] for it in shared if number in sentences[it]))
        return [word for word, own in sentences.items() if best in own]

    def _explained(self, words: list[str], presence: dict[str, float]) -> float:
        return sum(self._weights[it] * presence.get(it, 0) for it in words) / sum(self._weights[it] for it in words)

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


def _presence(columns: list[list[int]], length: int) -> float:
    """From 0 to 1. A long body holds many words by chance."""
    title, names, fields, body = map(len, columns)
    return 1 if title or names else (fields + body) / (fields + body + length / _LONG_BODY)


def _names_with_words(record: Record, places: dict[str, list[list[int]]]) -> Iterator[tuple[str, dict[int, str]]]:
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
