"""Following links outwards from the best hits."""

from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import DEFAULT_EDGE_WEIGHT, Link, around
from kindex.graph.selection import Selection
from kindex.search.hits import Hit, best_first

_SEEDS = 3
# A direct hit is strong with this share of the best score, or of the query's words.
_STRONG = 0.5
# A link in a sentence says less than one that someone declared.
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
        frontier = _one_hop(graph, frontier, seen, selection, reach, ceiling)[: max(1, reach.beam)]
        seen.update(hit.record for hit in frontier)
        neighbours += frontier
    if not neighbours:
        return hits
    kept = {hit.record: hit for hit in hits[1:] if hit not in strong}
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
        outgoing, incoming = around(graph, hit.record) if hit.record.type != "session" else ([], [])
        for link in outgoing + incoming:
            other = link.named if link.holder == hit.record else link.holder
            if other and other not in seen and other.type != "session" and link.weight >= reach.least_weight:
                score = min(1, max(0, reach.decay)) * _strength(link) * hit.score
                if score > (reached[other].score if other in reached else 0):
                    reached[other] = Hit(other, {"link": score}, via=(*hit.via, hit.record))
    admitted = best_first(
        hit for hit in reached.values() if selection.covers(hit.record.store) and graph.admits(selection, hit.record)
    )
    scale = min(1, 0.99 * ceiling / admitted[0].score) if admitted else 1
    return [hit.plus("link", scale * hit.score) for hit in admitted]


def _strength(link: Link) -> float:
    return (DEFAULT_EDGE_WEIGHT + link.weight) / (DEFAULT_EDGE_WEIGHT + 1) * (1 if link.edge.declared else _MENTION)
