"""Offering a spelling for words that no node holds."""

import re

import apsw

from kindex.cache.analysis import TOKENIZER
from kindex.cache.keys import plain_words
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection

_MOST_WORDS = 3
_VOCABULARY = "CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab(main, terms, row)"


def respelt(graph: Graph, selection: Selection, query: str, absent: list[str]) -> str:
    """The query with the likeliest word in place of each absent one. Empty if none is near."""
    better = query
    for word in [word for word in absent if len(word) <= 40 and word.isalpha()][:_MOST_WORDS]:
        if nearest := _nearest(graph, selection, word):
            better = re.sub(rf"(?i)\b{word}\b", nearest, better)
    return better if better != query else ""


def _nearest(graph: Graph, selection: Selection, word: str) -> str:
    """The index holds stems, so the nearest stem is found first, and then a word that has it."""
    from rapidfuzz.distance.OSA import distance

    stem = stems(graph, [word])[0]
    holders: dict[str, int] = {}
    # Reading the whole vocabulary takes too long, and a slip seldom changes the first letter except by swapping it.
    query = f"{_VOCABULARY}; SELECT term, doc FROM vocabulary WHERE term >= ? AND term < ? AND length(term) <= ?"
    for cache in graph.caches:
        for initial in set(word[:2]):
            for term, count in cache.rows(query, initial, chr(ord(initial) + 1), len(word) + 2):
                holders[term] = holders.get(term, 0) + count
    # A slip in a word's ending leaves it unstemmed, so a stem is also held against the word's start.
    gaps = {it: min(distance(it, stem), distance(it, word[: len(it)]) + (len(word) - len(it)) / 3) for it in holders}
    likely = sorted((it for it in holders if gaps[it] < 3), key=lambda it: (gaps[it], -holders[it], it))
    forms = [(distance(form, word), -holders[it], form) for it in likely[:6] for form in _forms(graph, selection, it)]
    most = 1 if len(word) < 8 else 2
    return min((form for form in forms if form[0] <= most), default=(0, 0, ""))[2]


def stems(graph: Graph, words: list[str]) -> list[str]:
    name, *arguments = TOKENIZER.replace("'", "").split()
    stemmer = graph.caches[0].database.fts5_tokenizer(name, arguments)
    only_text = {"include_offsets": False, "include_colocated": False}
    return [str(next(iter(stemmer(word.encode(), apsw.FTS5_TOKENIZE_QUERY, None, **only_text)), "")) for word in words]


def _forms(graph: Graph, selection: Selection, stem: str) -> list[str]:
    """As a few of the selected nodes spell it."""
    for cache in graph.caches:
        cache.rows("CREATE VIRTUAL TABLE IF NOT EXISTS temp.occurrences USING fts5vocab(main, terms, instance)")
    holding = selection.where("number IN (SELECT doc FROM occurrences WHERE term = ?)", stem)
    texts = (f"{it.title} {it.header()} {it.excerpt(0, 100_000)}" for it in graph.select(holding, 3))
    words = list({word for text in texts for word in plain_words(text) if word.startswith(stem[:-1])})
    return [word for word, own in zip(words, stems(graph, words), strict=True) if own == stem]
