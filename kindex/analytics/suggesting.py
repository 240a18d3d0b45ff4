"""Finding the links that are missing.

Cheap signs over the whole graph nominate pairs, and the texts of those pairs are then read. A shared
tag is no sign, nor is a page that lists both.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

from kindex.analytics.network import Network
from kindex.analytics.wording import Pair, Vocabulary, content_words, quote_of, title_length
from kindex.cache.analysis import terms_of
from kindex.search.likeness import mentioned, near_twins, telling_words

MENTION, NEIGHBOURS, LIKENESS = "mention", "neighbours", "likeness"

# How many of the latest nodes have their title looked for, and their text searched for other titles.
_TITLES_SOUGHT, _TEXTS_SEARCHED = 1000, 10
# How much of the latest text is compared.
_TERMS_COMPARED = 70_000
_PAIRS_OF_A_SIGN = 60
_BYTES_COMPARED, _BYTES_QUOTED = 3000, 100_000
# A neighbour with more links is an index, and a node with more is well enough connected.
_RARE_DEGREE, _HUB_DEGREE = 12, 25
# Wording that more nodes use without a link is a phrase of the language, or of a template.
_MOST_MENTIONS = 8
_LIKE_TEXT, _SAME_SUBJECT = 0.35, 0.05
# More look-alikes than this come from one template.
_MOST_TWINS = 2


class Proposal(NamedTuple):
    source: int
    target: int
    origin: str
    reason: str
    score: float


def proposals(network: Network, wanted: int, *, about: int | None = None, everything: bool = False) -> list[Proposal]:
    """The best first. The more are `wanted`, the more pairs are read."""
    name = "suggestions" if about is None else "suggestions-of-one"
    # In steps, so that one more rejection seldom means a new search.
    breadth = None if everything else _PAIRS_OF_A_SIGN * (1 + wanted // 40)
    return [
        Proposal(*row) for row in network.remember(name, lambda: _Search(network, about, breadth).run(), about, breadth)
    ]


def is_too_large_to_read(network: Network) -> bool:
    return len(network.members) > _TITLES_SOUGHT or len(_within_budget(network, network.members)) < len(network.members)


def _within_budget(network: Network, nodes: list[int]) -> list[int]:
    lengths = network.column("length")
    costs = accumulate(min(lengths[node], _BYTES_COMPARED // 6) + 20 for node in nodes)
    return nodes[: sum(cost <= _TERMS_COMPARED for cost in costs)]


class _Search:
    """`breadth` is how many pairs each sign may nominate. Without it nothing is bounded."""

    def __init__(self, network: Network, about: int | None, breadth: int | None) -> None:
        self.network, self.about, self.breadth = network, about, breadth
        self.neighbours = network.neighbours
        self.titles, self.title_words, modified = map(network.column, ("title", "title_words", "modified"))
        self.latest = sorted(network.members, key=lambda node: -modified[node])

    def run(self) -> list[Proposal]:
        subjects = self.latest[:_TEXTS_SEARCHED] if self.about is None else [self.about]
        mentions, shared = self.strongest(self.mentions(subjects)), self.strongest(self.shared_neighbours())
        nominated = [*mentions, *shared, *self.strongest(self.like_titles()), *self.twins(subjects[:1])]
        compared = _within_budget(self.network, self.latest) if self.breadth else self.latest
        texts = self.read({*compared, *(node for pair in nominated for node in pair)})
        found = [*self.judge_mentions(mentions, texts), *self.judge_neighbours(shared, texts), *self.like_texts(texts)]
        by_pair = defaultdict(list)
        for proposal in sorted(found, key=lambda proposal: proposal.origin != MENTION):
            by_pair[frozenset(proposal[:2])].append(proposal)
        joined = (
            signs[0]._replace(reason=" ".join(sign.reason for sign in signs), score=sum(sign.score for sign in signs))
            for signs in by_pair.values()
        )
        return sorted(joined, key=lambda proposal: (-proposal.score, proposal))

    def is_open(self, one: int, other: int) -> bool:
        return one != other and other not in self.neighbours[one] and self.about in (None, one, other)

    def strongest(self, signs: Iterable[tuple[Pair, float]]) -> dict[Pair, float]:
        ranked = sorted((sign for sign in signs if self.is_open(*sign[0])), key=lambda sign: (-sign[1], sign[0]))
        return dict(ranked[: self.breadth])

    def text(self, node: int, size: int) -> str:
        return self.network.record(node).excerpt(0, size)

    def read(self, nodes: set[int]) -> Vocabulary:
        texts = ((node, f"{self.titles[node]} {self.text(node, _BYTES_COMPARED)}") for node in nodes)
        words = {node: content_words(text) for node, text in texts}
        return Vocabulary(words, min(max(8, len(nodes) // 50), 25))

    def mentions(self, subjects: Sequence[int]) -> Iterator[tuple[Pair, float]]:
        network = self.network
        latest = self.latest[:_TITLES_SOUGHT] if self.breadth else self.latest
        sought = set(latest) if self.about is None else {self.about}
        for node in subjects if len(sought) < len(self.latest) else []:
            named = mentioned(network.graph, self.text(node, _BYTES_QUOTED), network.selection)
            sought.update(other for other in map(network.node_of, named) if other is not None)
        namesakes = Counter(self.title_words[node] for node in network.members)
        for target in sought:
            words, linked = self.title_words[target], self.neighbours[target]
            if namesakes[words] == 1 and len(words) > 3 and title_length(words) and len(linked) <= _HUB_DEGREE:
                query = "SELECT rowid, 0 FROM terms WHERE terms MATCH ? LIMIT ?"
                phrase = f'body: "{terms_of(self.titles[target])}"'
                rows = network.rows(query, phrase, 2 * (len(linked) + _MOST_MENTIONS))
                sources = {node for node, _ in rows} - linked - {target}
                if len(sources) <= _MOST_MENTIONS:
                    strength = min(title_length(words), 4) / 4 / len(sources or [0]) ** 0.25
                    yield from (((source, target), strength) for source in sources)

    def judge_mentions(self, mentions: dict[Pair, float], texts: Vocabulary) -> Iterator[Proposal]:
        for (source, target), strength in mentions.items():
            likeness = texts.likeness(source, target)
            # A short title may be meant in another sense.
            is_meant = likeness >= _SAME_SUBJECT or title_length(self.title_words[target]) > 3
            if is_meant and (quote := quote_of(self.titles[target], self.text(source, _BYTES_QUOTED))):
                yield Proposal(source, target, MENTION, f"Mentions it: “{quote}”", strength / 2 + likeness)

    def shared_neighbours(self) -> Iterator[tuple[Pair, float]]:
        rarities = defaultdict(list)
        for others in self.neighbours:
            if 1 < len(others) <= _RARE_DEGREE:
                for pair in combinations(sorted(n for n in others if len(self.neighbours[n]) <= _HUB_DEGREE), 2):
                    rarities[pair].append(1 / math.log2(len(others)))
        for (one, other), shared in rarities.items():
            if len(shared) > 1:
                overlap = len(shared) / math.sqrt(len(self.neighbours[one]) * len(self.neighbours[other]))
                yield (one, other), min(sum(shared) * overlap / 2, 1)

    def judge_neighbours(self, shared: dict[Pair, float], texts: Vocabulary) -> Iterator[Proposal]:
        for (one, other), strength in shared.items():
            likeness = texts.likeness(one, other)
            if strength >= 0.15 and likeness >= _SAME_SUBJECT:
                common = self.network.by_degree(self.neighbours[one] & self.neighbours[other])[::-1]
                names = " and ".join(f"“{self.titles[node]}”" for node in common[:2])
                reason = f"Both are linked with {names}{f', and {len(common) - 2} more' * (len(common) > 2)}."
                yield Proposal(one, other, NEIGHBOURS, reason, strength / 3 + likeness / 2)

    def like_titles(self) -> Iterator[tuple[Pair, float]]:
        words = {node: set(telling_words(self.title_words[node])) for node in self.network.members}
        return Vocabulary(words, _MOST_MENTIONS).alike(0.6, 2)

    def twins(self, subjects: Sequence[int]) -> Iterator[Pair]:
        for node in subjects:
            found = near_twins(self.network.graph, f"{self.titles[node]}\n{self.text(node, _BYTES_COMPARED)}")
            yield from ((node, other) for twin, _ in found if (other := self.network.node_of(twin)) is not None)

    def like_texts(self, texts: Vocabulary) -> Iterator[Proposal]:
        alike = dict(texts.alike(_LIKE_TEXT, 4))
        twins = Counter(node for pair in alike for node in pair)
        for (one, other), likeness in alike.items():
            if self.is_open(one, other) and max(twins[one], twins[other]) <= _MOST_TWINS:
                reason = f"Their texts share rare words: {', '.join(texts.shared(one, other)[:4])}."
                yield Proposal(one, other, LIKENESS, reason, likeness * 0.7)
