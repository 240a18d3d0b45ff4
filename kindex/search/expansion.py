"""Following links outwards from the best hits."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import DEFAULT_EDGE_WEIGHT, Link, maybe_naming, names_it, resolve
from kindex.graph.selection import Selection
from kindex.search.hits import Hit, best_first

_SEEDS = 3
# A direct hit is strong with this share of the best score, or of the query's words.
_STRONG = 0.5
# A link in a sentence says less than one that someone declared, unless that sentence is what matched.
_MENTION = 0.8


class Reach(NamedTuple):
    hops: int
    decay: float
    # How many nodes of one hop lead on to the next.
    beam: int
    least_weight: float


def expanded(graph: Graph, hits: list[Hit], selection: Selection, limit: int, reach: Reach) -> list[Hit]:
    """`hits` are in order. Neighbours compete only with the weak ones, and a far one never passes a nearer."""
    strong = [hit for hit in hits if hit.score >= _STRONG * hits[0].score or hit.coverage > _STRONG]
    room = limit - len(strong)
    frontier, seen = strong[:_SEEDS], {hit.record for hit in strong}
    neighbours: list[Hit] = []
    for _ in range(reach.hops):
        if len(neighbours) >= room or not frontier:
            break
        ceiling = min(hit.score for hit in neighbours or strong)
        # More than there is room for would neither be shown nor lead on.
        beam = max(1, min(reach.beam, room - len(neighbours)))
        frontier = _one_hop(graph, frontier, seen, selection, reach._replace(beam=beam), ceiling)
        seen.update(hit.record for hit in frontier)
        neighbours += frontier
    if not neighbours:
        return hits
    kept = {hit.record: hit for hit in hits if hit not in strong}
    for neighbour in neighbours:
        weak = kept.get(neighbour.record, neighbour._replace(signals={}))
        if neighbour.score > weak.score:
            kept[weak.record] = weak._replace(via=neighbour.via).plus("link", neighbour.score - weak.score)
    return strong + best_first(kept.values())


def _one_hop(
    graph: Graph, frontier: list[Hit], seen: set[Record], selection: Selection, reach: Reach, ceiling: float
) -> list[Hit]:
    """A neighbour's score depends on its own way alone, so a link added elsewhere cannot reorder the others."""
    reached: dict[Record, Hit] = {}
    for hit in frontier:
        for other, strength in islice(_neighbours(graph, hit, seen, selection, reach.least_weight), reach.beam):
            score = min(1, reach.decay) * strength * hit.score
            if score > (reached[other].score if other in reached else 0):
                reached[other] = Hit(other, {"link": score}, via=(*hit.via, hit.record))
    ordered = best_first(reached.values())[: reach.beam]
    scale = min(1, 0.99 * ceiling / ordered[0].score) if ordered else 1
    return [hit.plus("link", scale * hit.score) for hit in ordered]


def _neighbours(
    graph: Graph, hit: Hit, seen: set[Record], selection: Selection, least_weight: float
) -> Iterator[tuple[Record, float]]:
    """The strongest first, then by name. A hub has thousands, so each is resolved only when its turn comes."""
    record, met = hit.record, set(seen)
    if record.type == "session":
        return
    passage = "" if hit.via else record.excerpt(*hit.passage)
    links = [(Link(record, edge, None), edge.target) for edge in record.edges()]
    links += [(link, link.holder.path) for link in maybe_naming(graph, record)]
    for strength, _, link in sorted(
        ((_strength(link, passage), name, link) for link, name in links if link.weight >= least_weight),
        key=lambda it: (-it[0], it[1]),
    ):
        if link.holder == record:
            other = resolve(graph, link.edge.target, record.store, record.path)
        else:
            other = link.holder if names_it(graph, link) else None
        if other and other not in met and other.type != "session" and graph.admits(selection, other):
            met.add(other)
            yield other, strength


def _strength(link: Link, passage: str) -> float:
    is_at_hand = link.edge.declared or (not link.named and link.edge.target in passage)
    return (DEFAULT_EDGE_WEIGHT + link.weight) / (DEFAULT_EDGE_WEIGHT + 1) * (1 if is_at_hand else _MENTION)
