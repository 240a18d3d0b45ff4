"""A question, as typed, into terms. Every term is quoted, so no input is a syntax error."""

import functools
from itertools import groupby, pairwise
from typing import NamedTuple

from kindex.cache.analysis import camel_parts, chunks_in, is_unspaced, terms_of, words_in
from kindex.cache.days import time_in
from kindex.graph.graph import Graph
from kindex.search.stop_words import STOP_WORDS
from vault.errors import UsageError
from vault.schema import MAX_QUERY_BYTES

_LONGEST_PHRASE = 12
# Endings that the stemmer leaves on some words.
_ENDINGS = ("ment", "ation", "ion", "ity", "able", "ance", "ly", "er", "or", "al")
_SHORTEST_ROOT = 4
_MOST_SHORTENED = 30
# A time is held against each node's day. Its words also match by chance, as `2026` does in any title of that year.
WORD_OF_A_TIME = 0.4


class Term(NamedTuple):
    phrase: str
    weight: float

    @property
    def is_word(self) -> bool:
        return self.weight == 1 and " " not in self.phrase

    @property
    def expression(self) -> str:
        return f'"{self.phrase}"'


@functools.lru_cache(maxsize=1)  # Ranking, grounding and spelling each ask.
def query_terms(query: str) -> tuple[Term, ...]:
    if len(query.encode()) > MAX_QUERY_BYTES:
        raise UsageError(f"The query is over the limit of {MAX_QUERY_BYTES >> 10} KB.", "Ask with fewer words.")
    weights: dict[str, float] = {}
    for typed in query.replace("'", " ").replace("’", " ").split():
        for phrase, weight in _terms_of_word(typed):
            weights[phrase] = max(weight, weights.get(phrase, 0))
    for word in chunks_in(time.wording) if (time := time_in(query)) else []:
        if word in weights:
            weights[word] = WORD_OF_A_TIME
    # In capitals, `IT` or `WHO` is a name; but `AND`, `OR` and `NOT` come from other search boxes.
    names = {word.lower() for word in chunks_in(query) if len(word) > 1 and word.isupper()} - {"and", "or", "not"}
    dull = STOP_WORDS if query.isupper() else STOP_WORDS - names
    terms = tuple(Term(phrase, weight) for phrase, weight in weights.items())
    return tuple(term for term in terms if term.phrase not in dull) or terms


def terms_among(graph: Graph, query: str) -> list[Term]:
    """A word that no node holds gives way to a shorter form that one does, as `deployment` to `deploy`."""
    terms = list(query_terms(query))
    for place, term in enumerate(terms[:_MOST_SHORTENED]):
        if term.is_word and term.phrase.isalpha() and not graph.count_holders(term.phrase):
            roots = (term.phrase.removesuffix("s").removesuffix(ending) for ending in _ENDINGS)
            held = (root for root in roots if len(root) >= _SHORTEST_ROOT and graph.count_holders(root))
            terms[place] = term._replace(phrase=next(held, term.phrase))
    return list(dict.fromkeys(terms))


def _terms_of_word(typed: str) -> list[tuple[str, float]]:
    words = [word for chunk in chunks_in(typed) for word in words_in(chunk)]
    terms: list[tuple[str, float]] = []
    for unspaced, group in groupby(words, key=lambda word: is_unspaced(word[0])):
        run = list(group)
        if unspaced:
            # Nothing marks where such words end, and most have two characters.
            terms += [(" ".join(pair), 1.0) for pair in pairwise(run)] or [(run[0], 1.0)]
            continue
        # `OPS-0071` and `3.14.2` mean nothing in pieces. `retry_policy` and `read-only` do.
        is_code = 1 < len(run) <= _LONGEST_PHRASE and any(word.isdigit() for word in run)
        if 1 < len(run) <= _LONGEST_PHRASE:
            terms.append((terms_of(" ".join(run)).strip(), 1.0 if is_code else 0.5))
        if len(run) > 1 and "_" in typed:
            terms.append(("".join(run).lower(), 0.5))
        for word in run:
            if not is_code or (len(word) > 3 and word.isalpha() and not word.isupper()):
                terms.append((word.lower(), 1.0))
            if parts := camel_parts(word):
                terms.append((" ".join(parts), 0.5))
    return terms
