"""Words in a row, as FTS5 must be asked for them."""

from collections.abc import Iterator
from itertools import islice, product

from kindex.cache.analysis import camel_parts, chunks_in, words_in
from kindex.graph.graph import Graph

_MOST_FORMS = 16
_LONGEST_WORD = 40
_MOST_WORDS = 12


def phrase_expression(graph: Graph, text: str) -> str:
    """Empty if it has no words. The index follows `GitHub` with `git hub`, which then lies inside any phrase."""
    words = [word for chunk in chunks_in(text) for word in words_in(chunk)]
    forms = [
        dict.fromkeys([word.lower(), " ".join([word.lower(), *camel_parts(word)]), *_with_parts(graph, word.lower())])
        if place < _MOST_WORDS
        else [" ".join([word.lower(), *camel_parts(word)])]
        for place, word in enumerate(words[:-1])
    ]
    phrases = (" ".join([*chosen, words[-1].lower()]) for chosen in islice(product(*forms), _MOST_FORMS))
    return " OR ".join(f'"{phrase}"' for phrase in phrases) if words else ""


def _with_parts(graph: Graph, word: str) -> Iterator[str]:
    """Each way in which some node has the word followed by its parts."""
    pending = [(word, word)] if 3 <= len(word) <= _LONGEST_WORD and word.isascii() and word.isalnum() else []
    while pending:
        start, rest = pending.pop()
        for cut in range(1, len(rest) + (rest != word)):
            if graph.count_holders(longer := f"{start} {rest[:cut]}"):
                if cut == len(rest):
                    yield longer
                else:
                    pending.append((longer, rest[cut:]))
