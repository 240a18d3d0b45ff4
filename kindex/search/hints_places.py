"""What the places of a prompt's words in a node show."""

from collections.abc import Iterator
from itertools import combinations

from kindex.cache.analysis import terms_of
from kindex.cache.cache import Record
from kindex.search.hints_words import is_pair

_MOST_ALIASES = 12
_LONGEST_NAME = 300
_MOST_PLACES = 40
# In terms.
_CLOSE, _PASSAGE, _USUAL_BODY = 15, 30, 400
# In mentions in a usual body: what one in the title or an alias is worth, and how many make a word half present.
IN_TITLE, IN_NAMES, _HALF_PRESENT = 3, 2, 1.5

# Where each word stands in the title, the aliases and tags, the other fields and the body.
Places = dict[str, list[list[int]]]


def presence_of(columns: list[list[int]], length: int) -> float:
    """From 0 to 1, as in BM25. A long body holds many words by chance."""
    title, names, fields, body = map(len, columns)
    frequency = IN_TITLE * title + IN_NAMES * names + (fields + body) * 2 / (1 + length / _USUAL_BODY)
    return frequency / (frequency + _HALF_PRESENT)


def are_in_a_row(places: Places, first: str, second: str) -> bool:
    columns = zip(places.get(first, ()), places.get(second, ()), strict=False)
    # Pairs of characters overlap, so they always would be.
    return not is_pair(first) and any(after and {at + 1 for at in before} & set(after) for before, after in columns)


def passages(places: Places, words: set[str]) -> list[frozenset[str]]:
    """Which of the words come together in the body, in the order that they do."""
    return list(dict.fromkeys(_stretches({word: places[word][3] for word in words}, _PASSAGE)))


def close_pairs(places: Places, words: set[str]) -> int:
    """How many pairs of the words stand close together somewhere, in either order."""
    pairs: set[tuple[str, str]] = set()
    for column in range(4):
        if len(held := {word: at for word in words if (at := places[word][column])}) > 1:
            pairs.update(*(combinations(sorted(it), 2) for it in set(_stretches(held, _CLOSE))))
    return len(pairs)


def _stretches(column: dict[str, list[int]], width: int) -> Iterator[frozenset[str]]:
    """The words in each stretch of so many terms that a further word cannot join."""
    spots = sorted([(place, word) for word, own in column.items() for place in own[:_MOST_PLACES]])
    words, first = [word for _, word in spots], 0
    for last, (place, _) in enumerate(spots):
        if place - spots[first][0] > width:
            yield frozenset(words[first:last])
            while place - spots[first][0] > width:
                first += 1
    yield frozenset(words[first:])


def names_with_words(record: Record, places: Places) -> Iterator[tuple[str, dict[int, str]]]:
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
