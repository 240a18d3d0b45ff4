"""The few nodes that a prompt is clearly about. A wrong hint costs more than a missing one."""

import math
from collections.abc import Iterator
from itertools import chain, islice

from kindex.cache.cache import Record
from kindex.cache.keys import plain_words
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search import hints_named
from kindex.search.hints_evidence import Match, Weighing
from kindex.search.hints_prompt import own_text, sentences_in
from kindex.search.hints_words import Wording

MOST_HINTS = 3
# In log odds against its rivals and against no node at all: what the first hint needs, and what a further one does.
_FIRST, _FURTHER = 1.3, 3.0
# Rivals do not count in full, since the stronger two nodes are, the likelier it is that both are right.
_RIVALRY = 0.85
# Fewer words than this, and none in a name, are a mention in passing.
_FEWEST_IN_A_GIST = 3
# Of nodes that go by one name, those this close to the best are as good.
_NEARLY = 3.0
_BYTES_TO_TELL_A_LANGUAGE = 1500


def hints(graph: Graph, prompt: str, selection: Selection) -> list[Record]:
    """At most three, the best first, and usually none. Nodes with one title take one place."""
    text = own_text(prompt)
    if not text or not graph.totals:
        return []
    wording = Wording(graph, sentences_in(text))
    named = _named(graph, text, wording, selection)
    by_title: dict[str, Record] = {}
    triggered = hints_named.by_trigger(graph, text, selection)
    for record in chain(named, triggered, _by_words(graph, wording, selection, named)):
        by_title.setdefault(_plain(record.title), record)
        if len(by_title) == MOST_HINTS:
            break
    return list(by_title.values())


def _named(graph: Graph, text: str, wording: Wording, selection: Selection) -> list[Record]:
    """Text that quotes more names than there are places is a list or a pasted page, and is about none of them."""
    quoted = list(islice(hints_named.by_quoted_name(graph, text, wording, selection), MOST_HINTS + 1))
    chosen = [_in_its_language(copies, wording) for copies in quoted if len(quoted) <= MOST_HINTS]
    return [*hints_named.by_id(graph, text, selection), *chosen]


def _by_words(graph: Graph, wording: Wording, selection: Selection, named: list[Record]) -> Iterator[Record]:
    matches = [
        match
        for cache in graph.totals
        if selection.covers(cache.store)
        for match in Weighing(cache, wording).matches(selection)
    ]
    matches.sort(key=lambda match: (-round(match.strength, 6), not match.record.store.shared, match.record.path))
    # Words that have named a node are spent.
    spent = {word for record in named for word in plain_words(record.title)}
    # Copies and translations go by one name.
    by_name: dict[str, list[Match]] = {}
    for match in matches:
        if not (match.in_name or match.gist) <= spent:
            by_name.setdefault(_plain(match.name), []).append(match)
    leaders = [copies[0] for copies in by_name.values()]
    needed = _FURTHER if named else _FIRST
    for match in leaders:
        if match.strength < needed:
            return
        rivals = [it.strength for it in leaders if it is not match and _is_a_rival(it, match)]
        is_in_passing = not match.in_name and len(match.gist) < _FEWEST_IN_A_GIST
        if not is_in_passing and match.strength - _RIVALRY * _log_of_sum([0, *rivals]) >= needed:
            needed = _FURTHER
            alike = [it.record for it in by_name[_plain(match.name)] if it.strength >= match.strength - _NEARLY]
            yield _in_its_language(alike, wording)


def _is_a_rival(other: Match, match: Match) -> bool:
    """A prompt is taken to have one subject, unless two nodes are strong on different words."""
    share_words = not other.gist.isdisjoint(match.gist)
    if other.record.cache is not match.record.cache:
        # Or a large vault would cast doubt on every node of a small repository.
        return share_words and other.strength > match.strength
    return share_words or min(other.strength, match.strength) < _FURTHER


def _log_of_sum(logarithms: list[float]) -> float:
    most = max(logarithms)
    return most + math.log(sum(math.exp(it - most) for it in logarithms))


def _in_its_language(copies: list[Record], wording: Wording) -> Record:
    """Of nodes that go by one name: the repository's, and then the one whose text is most like the prompt's."""
    if len(copies) == 1:
        return copies[0]
    typed = set(wording.typed)

    def fit(record: Record) -> tuple[bool, int]:
        return record.store.shared, len(typed.intersection(plain_words(record.excerpt(0, _BYTES_TO_TELL_A_LANGUAGE))))

    return max(copies, key=fit)


def _plain(name: str) -> str:
    return " ".join(plain_words(name)) or name
