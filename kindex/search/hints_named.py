"""The nodes that a prompt calls for outright: by id, by a name in quotes, or by one of their triggers."""

from collections.abc import Iterator
from itertools import islice

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ALIAS, BY_FILE, BY_ID, BY_TITLE, plain_words
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.hints_prompt import quoted_in
from kindex.search.hints_words import Wording
from kindex.search.spelling import stems
from vault.names import fold, stem

_MOST_NAMES = 30
_SHORTEST_ID, _RANDOM_ID_LENGTH = 4, 12
_PUNCTUATION = "`\"'()[]<>.,;:!?#*"
# A word in backticks is mostly code. It names a node only if so few others hold it.
_HOLDERS_OF_A_NAME = 25


def by_id(graph: Graph, text: str, selection: Selection) -> Iterator[Record]:
    """Also by the name of its file, if that has an id or a number in it."""
    spaced = text if text.isascii() else "".join(it if it.isascii() else " " for it in text)
    tokens = (token.strip(_PUNCTUATION).removesuffix("'s") for token in fold(spaced).split())
    for token in islice(dict.fromkeys(it for it in tokens if _could_be_an_id(stem(it))), _MOST_NAMES):
        found = graph.called(stem(token), BY_FILE) if token.endswith(".md") else graph.called(token, BY_ID)
        yield from (record for record in found if graph.admits(selection, record))


def _could_be_an_id(token: str) -> bool:
    """A hand-written id such as `7` or `auth` turns up by chance."""
    if len(token) == _RANDOM_ID_LENGTH and not token.strip("0123456789abcdef"):
        return True
    return len(token) >= _SHORTEST_ID and any(map(str.isdigit, token)) and any(map(str.isalpha, token))


def by_quoted_name(graph: Graph, text: str, wording: Wording, selection: Selection) -> Iterator[list[Record]]:
    """For each name, the nodes that go by it, those of the repository first."""
    for quote in islice(dict.fromkeys(quoted_in(text)), _MOST_NAMES):
        named = sorted(graph.named(fold(quote)), key=lambda it: (not it[1].store.shared, it[0] == BY_ALIAS))
        records = [record for kind, record in named if kind in (BY_TITLE, BY_ALIAS, BY_FILE)][:_MOST_NAMES]
        words = plain_words(quote)
        if records and len(words) == 1 and f"[[{quote}" not in text:
            is_common = not wording.tells(words[0]) or wording.share_of_prompts(words[0])
            is_exact = any(record.title == quote != quote.lower() for record in records)
            if is_common or (not is_exact and wording.holders(records[0].cache, words[0]) > _HOLDERS_OF_A_NAME):
                continue
        if words and (admitted := [record for record in records if graph.admits(selection, record)]):
            yield admitted


def by_trigger(graph: Graph, text: str, selection: Selection) -> Iterator[Record]:
    """A trigger's words must stand in a row, in any of their forms. The longest trigger comes first."""
    query = "SELECT value, node FROM fields WHERE key = 'attention_triggers'"
    triggers = [(value, cache, number) for cache in graph.totals for value, number in cache.rows(query)]
    words = plain_words(text) if triggers else []
    starts = {word[:2] for word in words}
    wording = _stemmed(graph, words)
    found = []
    for value, cache, number in triggers:
        # Most can be ruled out without analysis.
        if value[:2] in starts or not (value[:2].isascii() and value[:2].isalnum()):
            own = plain_words(value)
            if own and _stemmed(graph, own) in wording:
                found.append((-len(value), cache, number))
    for _, cache, number in sorted(found, key=lambda it: (it[0], not it[1].store.shared)):
        if graph.admits(selection, record := cache.record(number)):
            yield record


def _stemmed(graph: Graph, words: list[str]) -> str:
    return f" {' '.join(stems(graph, words))} "
