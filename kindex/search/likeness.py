"""What the graph already holds of a new text: near twins of it, and nodes that it names."""

import json
from itertools import pairwise

from kindex.cache.analysis import is_unspaced, terms_of
from kindex.cache.cache import Record
from kindex.cache.keys import plain_words
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.query import Term
from kindex.search.ranking import by_words
from kindex.search.stop_words import STOP_WORDS

TWIN_LIKENESS = 0.6
MAX_MENTIONS = 10
_CHARACTERS_READ = 50_000
_WORDS_ASKED = 60
# A node this many times longer is no twin, and is not worth reading.
_LONGEST_TWIN = 5


def near_twins(graph: Graph, text: str) -> list[tuple[Record, float]]:
    """Live nodes that share most of their words with `text`, the most alike first."""
    words = _content_words(text)
    terms = [Term(word, 1.0) for word in sorted(words, key=len, reverse=True)[:_WORDS_ASKED]]
    twins = []
    own, longest = roots(words), _LONGEST_TWIN * terms_of(text).count(" ") + 20
    for hit in by_words(graph, terms, Selection().without_transcripts(), limit=8, most_terms=8):
        if hit.record.length > longest:
            continue
        other = roots(_content_words(f"{hit.record.title}\n{hit.record.excerpt(0, _CHARACTERS_READ)}"))
        likeness = 2 * len(own & other) / (len(own) + len(other))
        if likeness >= TWIN_LIKENESS:
            twins.append((hit.record, round(likeness, 2)))
    return sorted(twins, key=lambda twin: -twin[1])[:3]


def _content_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(plain_words(text[:_CHARACTERS_READ])) if word not in STOP_WORDS]


def roots(words: list[str]) -> set[str]:
    """Near enough to stems for counting what two texts share."""
    return {word.removesuffix("s")[:6] for word in words}


def titled_in(graph: Graph, text: str, selection: Selection) -> dict[str, list[Record]]:
    """The nodes whose whole title stands in `text`, by the title's plain words."""
    words = plain_words(text)
    wording = f" {' '.join(words)} "
    openings = json.dumps(list({*words, *map(" ".join, pairwise(words))}))
    by_title: dict[str, list[Record]] = {}
    for cache in graph.caches:
        # A title of one word equals an opening; a longer one starts with an opening of two words.
        query = (
            "SELECT DISTINCT number, title_words FROM json_each(?) AS opening CROSS JOIN nodes"
            " ON title_words BETWEEN opening.value AND opening.value || iif(instr(opening.value, ' '), '!', '')"
        )
        for number, title in cache.rows(query, openings) if selection.covers(cache.store) else []:
            if f" {title} " in wording and graph.admits(selection, record := cache.record(number)):
                by_title.setdefault(title, []).append(record)
    return by_title


def mentioned(graph: Graph, text: str, selection: Selection) -> list[Record]:
    """The nodes that `text` means when it holds their titles. A title that two nodes share means neither."""
    by_title = titled_in(graph, text[:_CHARACTERS_READ], selection)
    remaining = f" {' '.join(plain_words(text[:_CHARACTERS_READ]))} "
    found = []
    for title in sorted(by_title, key=lambda title: (-len(title), title)):
        records = [record for record in by_title[title] if record.store.shared] or by_title[title]
        if f" {title} " in remaining and len(records) == 1 and is_distinctive(graph, title):
            found.append(records[0])
        remaining = remaining.replace(f" {title} ", " | ")  # The words of a long title name no shorter one.
    return found[:MAX_MENTIONS]


def telling_words(title_words: str) -> list[str]:
    return [word for word in title_words.split() if word not in STOP_WORDS and not word.isdigit()]


def is_distinctive(graph: Graph, title: str) -> bool:
    """A note called `Settings` is not meant each time that someone writes the word."""
    words = telling_words(title)
    if len(words) != 1:
        return bool(words)
    if len(words[0]) < 3 or is_unspaced(words[0][0]):
        return False
    holders = graph.count_holders(title)
    return holders <= max(25, graph.size / 200)
