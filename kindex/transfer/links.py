"""The links among records, less the mirror that kindex stored for most of them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from kindex.graph.links import DEFAULT_EDGE_WEIGHT
from kindex.transfer.source import Row

_MIRRORED = 0.8
# Keys of `extra` that name other nodes: the type of link that each stands for, and whether it points here.
LINKING_KEYS = {
    "supersedes": ("supersedes", False),
    "superseded_by": ("supersedes", True),
    "dependencies": ("depends_on", False),
    "linked_nodes": ("context_of", False),
}


class Link(NamedTuple):
    source: str
    target: str
    type: str
    why: str = ""
    weight: float = DEFAULT_EDGE_WEIGHT
    # Of its row. Exports have none.
    number: float | None = None


def links_among(records: list[Row]) -> list[Link]:
    """Each record has its id by now. Those of our own exports have their links in their headers."""
    plain = [record for record in records if "kin" not in record]
    tasks = {record["id"] for record in plain if record.get("type") == "task"}
    stored = {link[:3]: link for record in plain for link in _stored(record)}
    kept = {
        ends: link
        for ends, link in stored.items()
        if not ((other := stored.get((link.target, link.source, link.type))) and _mirrors(link, other, tasks))
    }
    for link in (link for record in plain for link in _implied(record)):
        if link[:3] not in stored or link.type != "context_of":
            # The rows cannot always tell which way it points, and `extra` can.
            backwards = kept.pop((link.target, link.source, link.type), link)
            kept.setdefault(link[:3], link._replace(why=backwards.why, weight=backwards.weight))
    return [link for link in kept.values() if link.source != link.target]


def _stored(record: Row) -> Iterator[Link]:
    for edge in record.get("edges", ()):
        weight = edge.get("weight")
        weight = DEFAULT_EDGE_WEIGHT if weight is None or not -1e9 < weight < 1e9 else min(max(weight, 0), 1)
        kind, why = edge.get("type") or "relates_to", edge.get("provenance") or ""
        yield Link(record["id"], edge["to"], kind, why, weight, edge.get("id"))


def _implied(record: Row) -> Iterator[Link]:
    for key, (kind, points_here) in LINKING_KEYS.items():
        named = record.get("extra", {}).get(key)
        for other in named if isinstance(named, list) else [named]:
            if other and isinstance(other, str):
                yield Link(other, record["id"], kind) if points_here else Link(record["id"], other, kind)


def _mirrors(link: Link, other: Link, tasks: set[str]) -> bool:
    """A mirror has its original's reason, and 0.8 of its weight or, for a task's link, all of it."""
    if link.why != other.why or link.source == link.target:
        return False
    if link.number is not None and other.number is not None:
        # Linking a pair again gives the original a new row.
        is_weaker, is_stronger = (_is_weakened(*pair) for pair in ((link, other), (other, link)))
        return is_weaker if is_weaker != is_stronger else link.number > other.number
    if link.weight != other.weight:
        return link.weight < other.weight
    return link.target in tasks and (link.source not in tasks or link.source > link.target)


def _is_weakened(link: Link, original: Link) -> bool:
    return math.isclose(link.weight, original.weight * _MIRRORED, rel_tol=0.01)
