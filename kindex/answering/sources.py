"""Evidence as labelled text within a budget. A reader and a model are given the same."""

from collections.abc import Sequence
from typing import NamedTuple

from kindex import quoting
from kindex.cache.keys import plain_words
from kindex.graph.graph import Graph
from kindex.search.budget import shortened, tokens_in
from kindex.search.spelling import stems
from kindex.search.stop_words import STOP_WORDS

_LEAST_PASSAGE_TOKENS = 30


class Source(NamedTuple):
    label: str
    heading: str
    passage: str
    details: Sequence[str] = ()

    def text(self) -> str:
        """Only the label starts a line, so that no stored text can pass for another source."""
        lines = [*self.passage.splitlines(), *(f"→ {detail}" for detail in self.details)]
        return "\n  ".join([f"[{self.label}] {' '.join(self.heading.split())}", *lines])

    def tokens(self) -> int:
        return tokens_in(quoting.defused(self.text()) + "\n\n")


def within(sources: Sequence[Source], tokens: int) -> list[Source]:
    """The first that fit. The one that does not is cut, if enough of it is left."""
    kept: list[Source] = []
    for source in sources:
        if source.tokens() > tokens:
            source = source._replace(details=source.details[:1])
            room = tokens - source._replace(passage="").tokens()
            while room >= _LEAST_PASSAGE_TOKENS and source.tokens() > tokens:
                source, room = source._replace(passage=shortened(source.passage, room)), room * 9 // 10
            return [*kept, source] if source.tokens() <= tokens else kept
        kept.append(source)
        tokens -= source.tokens()
    return kept


def by_shared_words(graph: Graph, question: str, lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The lines that share a word with the question, the closest first, and the others."""
    if not lines:
        return [], []
    asked = _stems(graph, question)
    shared = {line: len(asked & _stems(graph, line)) for line in lines}
    close = sorted((line for line in shared if shared[line]), key=lambda line: -shared[line])
    return close, [line for line in shared if not shared[line]]


def _stems(graph: Graph, text: str) -> set[str]:
    return set(stems(graph, [word for word in plain_words(text) if word not in STOP_WORDS]))
