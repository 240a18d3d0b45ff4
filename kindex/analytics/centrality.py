"""Which nodes and links matter most to the shape of the graph."""

import math
from collections.abc import Iterable
from heapq import nlargest
from typing import Any, Literal, NamedTuple

from kindex.analytics.network import Network

Method = Literal["betweenness", "degree", "closeness"]

# Enough that another `--top-k` seldom has to measure again.
_KEPT = 500


class Ranking(NamedTuple):
    # The best first. Each row starts with its score.
    rows: list[Any]
    # From how many nodes the paths were followed, if not from all.
    sample: int | None
    # The typical standard error of the best scores, as a share of them. Known only for betweenness.
    error: float = 0


def central_nodes(network: Network, method: Method, limit: int, *, exact: bool = False) -> Ranking:
    """Rows of score and node."""
    if method == "betweenness":
        return _by_betweenness(network, "nodes", limit, exact)
    kept = max(limit, _KEPT)

    def measure() -> Ranking:
        if method == "degree":
            others = max(len(network.members) - 1, 1)
            return Ranking(_best(((len(network.neighbours[n]) / others, n) for n in network.members), kept), None)
        from kindex.analytics.paths import Paths

        paths = Paths(network, exact=exact)
        scores = paths.closeness().tolist()
        rows = _best(((scores[node], node) for node in network.members), kept)
        return Ranking(rows, paths.starts if paths.is_sampled else None)

    rows, sample, _ = network.remember(method, measure, kept, exact)
    return Ranking(rows[:limit], sample)


def bridges(network: Network, limit: int, *, exact: bool = False) -> Ranking:
    """Rows of betweenness, source and target."""
    return _by_betweenness(network, "links", limit, exact)


def trailheads(network: Network, limit: int, *, exact: bool = False) -> Ranking:
    """Rows of score, node, betweenness and how many nodes it links to. One that leads nowhere is no trailhead."""
    return _by_betweenness(network, "trailheads", limit, exact)


def _by_betweenness(network: Network, part: str, limit: int, exact: bool) -> Ranking:
    kept = max(limit, _KEPT)
    measured = network.remember("betweenness", lambda: _measure_betweenness(network, kept, exact), kept, exact)
    return Ranking(measured[part][:limit], measured["sample"], measured["errors"][part])


def _measure_betweenness(network: Network, kept: int, exact: bool) -> dict[str, Any]:
    from kindex.analytics.paths import Paths

    paths = Paths(network, exact=exact)
    (of_nodes, node_errors), (of_pairs, pair_errors) = paths.betweenness()
    node_error = _typical_error(of_nodes, node_errors)
    targets = network.targets
    links = _best(((score, *pair) for score, pair in zip(of_pairs, network.pairs, strict=True)), kept)
    starts = (
        (of_nodes[node] * (1 + math.log1p(len(targets[node]))), node, of_nodes[node], len(targets[node]))
        # Where no path passes any of them, as in a small graph, those with more to read come first.
        for node in sorted(network.members, key=lambda node: -len(targets[node]))
        if targets[node]
    )
    return {
        "nodes": _best(((of_nodes[node], node) for node in network.by_degree(network.members)), kept),
        "links": [(score, *((a, b) if b in targets[a] else (b, a))) for score, a, b in links],
        "trailheads": _best(starts, kept),
        "errors": {"nodes": node_error, "trailheads": node_error, "links": _typical_error(of_pairs, pair_errors)},
        "sample": paths.starts if paths.is_sampled else None,
    }


def _typical_error(scores: list[float], errors: list[float]) -> float:
    shares = sorted(error / score for score, error in nlargest(20, zip(scores, errors, strict=True)) if score)
    return shares[len(shares) // 2] if shares else 0


def _best(rows: Iterable[tuple[Any, ...]], count: int) -> list[Any]:
    """Equal scores keep their order, whatever rounding did to their last digits."""
    return sorted(rows, key=lambda row: -int(row[0] * 1e12 + 0.5))[:count]
