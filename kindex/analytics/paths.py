"""Measures of shortest paths, from every node or from a sample. Only this module needs NumPy.

The libraries that may be used under our licence either cannot sample, or cannot do it for links.
"""

import zlib
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kindex.analytics.network import Network

Indexes = NDArray[np.intp]
Numbers = NDArray[np.float64]

# How many links a measure may follow in all. It is a count and not a time, so that results repeat.
WORK = 8_000_000
FEWEST_STARTS = 16
# Searches run side by side until a step is long enough to repay NumPy's overhead, or takes too much memory.
_STEP_LINKS, _BATCH_LINKS = 10_000, 3_000_000
# The count of equally short paths can grow without bound.
_MOST_PATHS = 1e300


class _Step(NamedTuple):
    """The links by which searches first reach the nodes at one distance."""

    tails: Indexes
    heads: Indexes
    arcs: Indexes
    # Each head once.
    reached: Indexes


class Estimate(NamedTuple):
    scores: list[float]
    # Standard errors. Nothing, where every node was a start.
    errors: list[float]


class _Tally:
    """What each start gave to each node or pair."""

    def __init__(self, size: int) -> None:
        self.sums, self.squares = np.zeros(size), np.zeros(size)

    def add(self, places: Indexes, values: Numbers) -> None:
        np.add.at(self.sums, places, values)
        np.add.at(self.squares, places, values * values)


class Paths:
    """Breadth-first searches. A round starts from one node of each component, since those never meet."""

    def __init__(self, network: Network, *, exact: bool) -> None:
        self.network = network
        self.size = network.size
        ends = np.array(network.pairs, dtype=np.intp).reshape(-1, 2)
        tails, heads = ends.T.ravel(), ends[:, ::-1].T.ravel()
        order = np.argsort(tails, kind="stable")
        # An arc is a pair in one direction. Each node's arcs stand together.
        self._heads, self._pair_of_arc = heads[order], order % max(len(ends), 1)
        self._degrees = np.bincount(tails, minlength=self.size)
        self._first_arcs = np.cumsum(self._degrees) - self._degrees
        self._tail_of_pair = ends[:, 0]
        self.components = [members for members in network.components if len(members) > 1]
        self.starts = self.size if exact else max(FEWEST_STARTS, WORK // max(len(heads) + self.size, 1))
        self.is_sampled = any(len(members) > self.starts for members in self.components)
        # By node, the size of its component.
        self._reach = np.ones(self.size)
        for members in self.components:
            self._reach[members] = len(members)
        # And how many of its nodes each start stands for.
        self._scale = self._reach / np.minimum(self._reach, self.starts)

    def _sample(self) -> list[list[int]]:
        """Chosen by id, so that a new note leaves the sample much as it was."""
        lots = [zlib.crc32(node_id.encode()) for node_id in self.network.column("id")]
        return [sorted(members, key=lots.__getitem__)[: self.starts] for members in self.components]

    def _searches(self, starts: list[list[int]]) -> Iterator[tuple[Indexes, int, list[_Step]]]:
        """Batches of rounds: their starts, how many rounds, and the steps. Round r has the nodes from r * size."""
        rounds = [[node for node in nodes if node is not None] for nodes in zip_longest(*starts)]
        load = len(self._heads) + self.size
        count = 1
        while rounds:
            batch, rounds = rounds[:count], rounds[count:]
            origins = np.array([row * self.size + node for row, nodes in enumerate(batch) for node in nodes])
            steps = list(self._steps(origins, len(batch)))
            yield origins, len(batch), steps
            count = max(1, min(_STEP_LINKS * len(steps), _BATCH_LINKS) // load)

    def _steps(self, frontier: Indexes, rounds: int) -> Iterator[_Step]:
        unseen = np.ones(rounds * self.size, dtype=bool)
        last_arrival = np.empty(rounds * self.size, dtype=np.intp)
        while True:
            unseen[frontier] = False
            nodes = frontier % self.size
            degrees = self._degrees[nodes]
            ends = degrees.cumsum()
            owners = np.arange(len(nodes)).repeat(degrees)
            arcs = np.arange(ends[-1]) + (self._first_arcs[nodes] - ends + degrees)[owners]
            heads = self._heads[arcs] + (frontier - nodes)[owners]
            onward = unseen[heads].nonzero()[0]
            if not len(onward):
                return
            tails, heads = frontier[owners[onward]], heads[onward]
            last_arrival[heads] = onward
            frontier = heads[last_arrival[heads] == onward]
            yield _Step(tails, heads, arcs[onward], frontier)

    def betweenness(self) -> tuple[Estimate, Estimate]:
        """The share of all shortest paths that passes each node, and each of the network's pairs.

        Brandes's algorithm, with the linear scaling of Geisberger, Sanders and Schultes: a path counts
        for more towards its far end, or the neighbours of the sampled starts would all look central.
        """
        of_nodes, of_pairs = _Tally(self.size), _Tally(len(self._tail_of_pair))
        for origins, rounds, steps in self._searches(self._sample()):
            paths, beyond = np.zeros(rounds * self.size), np.zeros(rounds * self.size)
            paths[origins] = 1
            shares = []
            for step in steps:
                arriving = np.minimum(paths[step.tails], _MOST_PATHS)
                np.add.at(paths, step.heads, arriving)
                shares.append(arriving / paths[step.heads])
            for distance in range(len(steps), 0, -1):
                step = steps[distance - 1]
                flow = shares[distance - 1] * (1 / distance + beyond[step.heads])
                np.add.at(beyond, step.tails, flow)
                of_pairs.add(self._pair_of_arc[step.arcs], flow * (distance - 0.5))
                of_nodes.add(step.reached % self.size, beyond[step.reached] * distance)
        count = len(self.network.members)
        return (
            self._estimate(of_nodes, self._scale, (count - 1) * (count - 2) / 2),
            self._estimate(of_pairs, self._scale[self._tail_of_pair], count * (count - 1) / 2),
        )

    def _estimate(self, tally: _Tally, scale: Numbers, path_count: float) -> Estimate:
        spread = np.sqrt(np.maximum(tally.squares - tally.sums**2 / max(self.starts, 1), 0) * (1 - 1 / scale))
        return Estimate(*((values * scale / max(path_count, 1)).tolist() for values in (tally.sums, spread)))

    def closeness(self) -> Numbers:
        """As Wasserman and Faust scale it for a graph in pieces.

        A sample gives each node an estimate, and the best of each component are then measured exactly.
        """
        totals = np.zeros(self.size)
        for _, _, steps in self._searches(self._sample()):
            for distance, step in enumerate(steps, 1):
                np.add.at(totals, step.reached % self.size, float(distance))
        if self.is_sampled:
            totals = self._refined(totals * self._scale)
        others = self._reach - 1
        scores = np.divide(others * others, totals, out=np.zeros(self.size), where=totals > 0)
        return scores / max(len(self.network.members) - 1, 1)

    def _refined(self, totals: Numbers) -> Numbers:
        guesses = totals.tolist()
        likeliest = [sorted(members, key=guesses.__getitem__)[: self.starts] for members in self.components]
        component_of = np.zeros(self.size, dtype=np.intp)
        for members in self.components:
            component_of[members] = members[0]
        for origins, rounds, steps in self._searches(likeliest):
            # Where each round sums the distances within each component.
            slots = (np.arange(rounds)[:, None] * self.size + component_of).ravel()
            sums = np.zeros(rounds * self.size)
            for distance, step in enumerate(steps, 1):
                np.add.at(sums, slots[step.reached], float(distance))
            totals[origins % self.size] = sums[slots[origins]]
        return totals
