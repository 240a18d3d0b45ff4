"""Groups of nodes that link more among themselves than to the rest, each with a name."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from kindex.analytics.network import Network
from kindex.cache.analysis import is_unspaced
from kindex.search.likeness import telling_words

# A link to a node with more neighbours counts for less, or an index page would make one group of all that it lists.
_INDEX_DEGREE = 25
_LABEL_WORDS = 3


class Community(NamedTuple):
    label: str
    # Those with the most links inside it first.
    members: list[int]


def communities(network: Network) -> list[Community]:
    """The largest first. A node without links is in none."""
    return [Community(*row) for row in network.remember("communities", lambda: _detect(network))]


def _detect(network: Network) -> list[Community]:
    if not network.pairs:
        return []
    from graspologic_native import leiden

    degrees = [max(len(others), _INDEX_DEGREE) for others in network.neighbours]
    edges = [(str(a), str(b), _INDEX_DEGREE / max(degrees[a], degrees[b])) for a, b in network.pairs]
    _, found = leiden(
        edges, None, resolution=1.0, randomness=0.001, iterations=1, use_modularity=True, seed=1, trials=1
    )
    groups = defaultdict(set)
    for node, group in found.items():
        groups[group].add(int(node))
    names = _Names(network)

    def belonging(node: int, group: set[int]) -> int:
        """Its links inside, unless it has more outside: an index of everything names no community."""
        inside = len(network.neighbours[node] & group)
        return inside * (2 * inside >= len(network.neighbours[node]))

    ordered = (
        sorted(group, key=lambda node: (-belonging(node, group), node))
        for group in sorted(groups.values(), key=lambda group: (-len(group), min(group)))
    )
    return [Community(names.label(members), members) for members in ordered]


class _Names:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._titles: list[str] = network.column("title")
        self._words = [
            {word for word in telling_words(title) if len(word) > 1 and not is_unspaced(word[0])}
            for title in network.column("title_words")
        ]
        for node, tag in network.rows("SELECT node, tag FROM tags"):
            self._words[node] = self._words[node] - {tag} | {f"#{tag}"}
        self._holders = Counter(word for node in network.members for word in self._words[node])

    def label(self, members: list[int]) -> str:
        """Its best-linked node's title, and the tags and title words that set it apart."""
        everyone = len(self._network.members)
        counts = Counter(word for node in members for word in self._words[node])
        telling = sorted(
            (-count * math.log(lift), word)
            for word, count in counts.items()
            if count > 1
            and (lift := count / len(members) * everyone / self._holders[word]) >= 1.5
            and (word[0] == "#" or word not in self._words[members[0]])
        )
        words = ", ".join(word for _, word in telling[:_LABEL_WORDS])
        return self._titles[members[0]] + (f" ({words})" if words else "")
