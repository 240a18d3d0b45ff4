"""The generated files `.kin/index.json` and `.kin/code-map.json`: their canonical form, and merging them."""

import json
import re
from typing import Any

from merge_driver.chunks import are_compatible, newer, render
from merge_driver.lines import merge_lines
from merge_driver.text import Merge, merge_text
from vault.text import BOM, newline_of

INDEX, CODE_MAP = "index.json", "code-map.json"
Snapshot = dict[str, Any]

# What tells the records of each list apart. Any other list of plain values is a set.
_IDENTITIES = {"nodes": ("id",), "edges": ("source", "target", "type"), "layers": ("id",), "tour": ("title",)}
# These say nothing that a person chose, so the greater will do.
_STAMPS = ("updated_at", "analyzedAt", "order")
_COUNT = re.compile(r"\d+(?= node\(s\))")
_ABSENT: Any = object()


def index_text(snapshot: Snapshot) -> str:
    """The totals are made from the nodes."""
    nodes = sorted(snapshot["nodes"], key=lambda node: node["id"])
    domains = sorted({domain for node in nodes for domain in node.get("domains", [])})
    whole = snapshot | {"nodes": nodes, "node_count": len(nodes), "domains": domains}
    return json.dumps(whole, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def code_map_text(snapshot: Snapshot) -> str:
    """Nothing is left that names a node which the map lacks."""
    ids = {node["id"] for node in snapshot["nodes"]}

    def ordered(key: str, *by: str) -> list[Snapshot]:
        return sorted(snapshot.get(key, []), key=lambda record: [record.get(part, "") for part in by])

    def pruned(groups: list[Snapshot]) -> list[Snapshot]:
        return [group | {"nodeIds": sorted(ids.intersection(group["nodeIds"]))} for group in groups]

    edges = [edge for edge in ordered("edges", *_IDENTITIES["edges"]) if {edge["source"], edge["target"]} <= ids]
    tour = [
        step | {"order": order, "description": _COUNT.sub(str(len(step["nodeIds"])), step.get("description", ""))}
        for order, step in enumerate(pruned(ordered("tour", "order", "title")), 1)
    ]
    whole = snapshot | {
        "nodes": ordered("nodes", "filePath", "type", "name", "id"),
        "edges": edges,
        "layers": pruned(ordered("layers", "id")),
        "tour": tour,
    }
    return json.dumps(whole, indent=2, ensure_ascii=False) + "\n"


_CANONICAL = {INDEX: index_text, CODE_MAP: code_map_text}


def is_snapshot(path: str) -> bool:
    return path.rpartition("/")[2] in _CANONICAL


def merge_snapshot(base: str, ours: str, theirs: str, path: str, marker_size: int = 7) -> Merge:
    canonical = _CANONICAL[path.rpartition("/")[2]]
    clashes: list[str] = []
    try:
        old, left, right = (_loaded(text) if text else {} for text in (base, ours, theirs))
        our_view, their_view = _merge("", "", old, left, right, clashes)
        views = [canonical(our_view), canonical(their_view)] if clashes else [canonical(our_view)] * 2
    except ValueError, TypeError, KeyError, AttributeError, RecursionError:
        return merge_text(base, ours, theirs, marker_size)  # It is not a snapshot as kin writes them.
    text = render(merge_lines("", *views), marker_size)
    return Merge(text.replace("\n", newline_of(ours)), clashes if views[0] != views[1] else [])


def _loaded(text: str) -> Snapshot:
    """Without the counts, which are made anew."""
    snapshot: Snapshot = json.loads(text.removeprefix(BOM))
    snapshot.pop("node_count", None)
    for step in snapshot.get("tour", []):
        step["description"] = _COUNT.sub("0", step.get("description", ""))
    return snapshot


def _merge(place: str, key: str, base: Any, ours: Any, theirs: Any, clashes: list[str]) -> tuple[Any, Any]:
    """The value if ours won every clash, and if theirs did."""
    if are_compatible(base, ours, theirs):
        return (newer(base, ours, theirs),) * 2
    if key in _STAMPS and _ABSENT not in (ours, theirs):
        return (max(ours, theirs),) * 2
    if key == "gitCommitHash":
        return "", ""  # The merged map describes a commit that does not exist yet.
    if isinstance(ours, list) and isinstance(theirs, list):
        sides = [_by_identity(key, side) for side in (base if isinstance(base, list) else [], ours, theirs)]
        our_view, their_view = _merge(place, "", sides[0], sides[1], sides[2], clashes)
        return [our_view[name] for name in sorted(our_view)], [their_view[name] for name in sorted(their_view)]
    if isinstance(ours, dict) and isinstance(theirs, dict) and key != "referent":
        sides = [base if isinstance(base, dict) else {}, ours, theirs]
        our_view, their_view = {}, {}
        for name in dict.fromkeys([*sides[0], *min(list(ours), list(theirs)), *sorted(ours | theirs)]):
            old, left, right = (side.get(name, _ABSENT) for side in sides)
            outcome = _merge(f"{place}.{name}", name, old, left, right, clashes)
            for view, value in zip((our_view, their_view), outcome, strict=True):
                if value is not _ABSENT:
                    view[name] = value
        return our_view, their_view
    clashes.append(place[1:])
    return ours, theirs


def _by_identity(key: str, members: list[Any]) -> dict[str, Any]:
    def identity(member: Any) -> str:
        if key in _IDENTITIES:
            return " ".join(str(member[part]) for part in _IDENTITIES[key])
        return member if isinstance(member, str) else json.dumps(member, sort_keys=True)

    found = {identity(member): member for member in members}
    if key in _IDENTITIES and len(found) < len(members):
        raise ValueError("two records have one id")
    return found
