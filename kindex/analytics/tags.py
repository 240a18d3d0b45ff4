"""Which tags go together, and what joins two of them."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from kindex.analytics.network import Network
from kindex.cache.keys import BY_ALIAS, BY_TITLE
from vault.names import fold

FEWEST_SHARED = 2


class Tunnel(NamedTuple):
    tag: str
    shared: set[int]
    # How many times more nodes the two tags share than they would by chance.
    lift: float
    score: float


class Meeting(NamedTuple):
    """A node, and the nodes with only the one tag or only the other that it is linked with."""

    node: int
    sides: tuple[set[int], set[int]]
    score: float


class Tags:
    """The members' tags. Those that are the title and the aliases of one node count as one tag."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._written: dict[str, set[int]] = defaultdict(set)
        for node, tag in network.rows("SELECT node, tag FROM tags"):
            self._written[tag].add(node)
        self._spellings: dict[int | str, list[str]] = defaultdict(list)
        for tag in sorted(self._written, key=lambda tag: (-len(self._written[tag]), tag)):
            self._spellings[self._meaning(tag)].append(tag)
        # By the commonest spelling.
        self.holders = {
            tags[0]: {node for tag in tags for node in self._written[tag]} for tags in self._spellings.values()
        }

    def _meaning(self, tag: str) -> int | str:
        """The one node that goes by this name, or else the tag itself."""
        query = "SELECT node, 0 FROM names WHERE name IN (?, ?) AND kind IN (?, ?)"
        named = {node for node, _ in self._network.rows(query, tag, tag.replace("-", " "), BY_TITLE, BY_ALIAS)}
        return named.pop() if len(named) == 1 else tag

    def spellings(self, typed: str) -> list[str]:
        """The tags in use that it stands for. As in Obsidian, `a` also stands for `a/b`."""
        tag = fold(typed.lstrip("#"))
        same = self._spellings.get(self._meaning(tag), [])
        parents = tuple(f"{name}/" for name in (tag, *same))
        return same + sorted(name for name in self._written if name.startswith(parents))

    def tagged(self, typed: str) -> set[int]:
        return {node for tag in self.spellings(typed) for node in self._written[tag]}

    def tunnels(self, typed: str) -> list[Tunnel]:
        own, names = self.tagged(typed), set(self.spellings(typed))
        found = []
        for tag, holders in self.holders.items():
            if tag not in names and len(shared := own & holders) >= FEWEST_SHARED:
                lift = len(shared) * len(self._network.members) / (len(own) * len(holders))
                found.append(Tunnel(tag, shared, lift, lift * math.log2(1 + len(shared))))
        return sorted(found, key=lambda tunnel: (-tunnel.score, tunnel.tag))


def meetings(network: Network, one: set[int], other: set[int]) -> list[Meeting]:
    """The nodes that both sides are linked with. One that much else is linked with counts for less."""
    neighbours = network.neighbours
    only_one, only_other = one - other, other - one
    near = Counter(node for side in (only_one, only_other) for node in {n for m in side for n in neighbours[m]})
    found = []
    for node in (node for node, sides in near.items() if sides == 2):
        first, second = neighbours[node] & only_one, neighbours[node] & only_other
        share = (len(first) + len(second)) / len(neighbours[node])
        rarity = math.log2(len(network.members) / len(neighbours[node]))
        found.append(Meeting(node, (first, second), math.log2(1 + min(len(first), len(second))) * share * rarity))
    return sorted(found, key=lambda meeting: (-meeting.score, meeting.node))
