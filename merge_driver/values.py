"""Merging one header value, three ways.

Each function returns the value as it would be if ours won every clash, and as it would be if
theirs did. Where the two are equal, nothing clashed. None stands for an absent key.
"""

from collections.abc import Hashable

from merge_driver.chunks import are_compatible, each_side, newer
from vault.edges import read_edges, write_edge
from vault.names import clean_tags, fold, link_identity
from vault.node import Edge, Value
from vault.reader import members
from vault.schema import EDGE_KEYS, EDGE_TYPES, REPLACED, RESTATED, SET_KEYS
from vault.validity import time_in

type Maybe = Value | None
type Outcome = tuple[Maybe, Maybe]

# Their parts vouch for one another: one side's path with the other's digest would be nobody's claim.
_WHOLE_KEYS = ("referent", "verified", "invalidated")


def merge_value(key: str | None, base: Maybe, ours: Maybe, theirs: Maybe) -> Outcome:
    """`key` is the reserved key that the value stands under, if any."""
    if are_compatible(base, ours, theirs):
        return _agreed(newer(base, ours, theirs))
    if key == "verified" and _digest(ours) and _digest(theirs) == _digest(ours):
        return _agreed(min(ours, theirs, key=repr))  # Both vouch for the same content, so either will do.
    if key == "invalidated" and _replaced_at(ours) and _replaced_at(theirs) and not base:
        # Each side gave a fact a new value. It held until the first of them.
        return _agreed(min(ours, theirs, key=lambda side: (_replaced_at(side), repr(side))))
    if key in _WHOLE_KEYS:
        return ours, theirs
    present = [value for value in (base, ours, theirs) if value]
    if key in (*SET_KEYS, RESTATED) and not any(isinstance(value, dict) for value in present):
        return _merge_sets(key, *(members(key, value or "") for value in (base, ours, theirs)))
    if all(isinstance(value, dict) for value in present):
        if key != "state" and _is_rewritten_and_removed(base, ours, theirs):
            return ours, theirs
        return _merge_mappings(*(value if isinstance(value, dict) else {} for value in (base, ours, theirs)))
    if all(isinstance(value, list) for value in present):
        return _merge_lists(*(value if isinstance(value, list) else [] for value in (base, ours, theirs)))
    if key == "status" and {str(ours).lower(), str(theirs).lower()} == {"in_progress", "done"}:
        return _agreed(ours if str(ours).lower() == "done" else theirs)
    if isinstance(base, str) and isinstance(ours, str) and isinstance(theirs, str) and "\n" in base:
        return _merge_texts(base, ours, theirs)
    return ours, theirs


def _agreed(value: Maybe) -> Outcome:
    return value, value


def _digest(verified: Maybe) -> Maybe:
    return verified.get("digest") if isinstance(verified, dict) else None


def _replaced_at(invalidated: Maybe) -> str:
    parts = invalidated if isinstance(invalidated, dict) else {}
    return time_in(parts.get("at", "")) if parts.get("code") == REPLACED else ""


def _is_rewritten_and_removed(base: Maybe, ours: Maybe, theirs: Maybe) -> bool:
    """One side renamed a mapping's keys and the other deleted it. By key, the deletion would be undone."""
    kept = ours or theirs
    if (ours and theirs) or not isinstance(base, dict) or not isinstance(kept, dict):
        return False
    return bool(base.keys() - kept.keys() and kept.keys() - base.keys())


def _merge_texts(base: str, ours: str, theirs: str) -> Outcome:
    from merge_driver.body import merge_body

    return each_side(merge_body(base, ours, theirs))


def _merge_mappings(base: dict[str, Value], ours: dict[str, Value], theirs: dict[str, Value]) -> Outcome:
    outcomes = {
        key: merge_value(key if key == RESTATED else None, base.get(key), ours.get(key), theirs.get(key))
        for key in (*base, *sorted(ours | theirs))
    }
    our_view, their_view = (
        {key: value for key, outcome in outcomes.items() if (value := outcome[side]) is not None} for side in (0, 1)
    )
    return our_view or None, their_view or None


def _merge_lists(base: list[Value], ours: list[Value], theirs: list[Value]) -> Outcome:
    """A list of the user's own may be a set or a sequence, so only what is right for both is merged."""
    base_keys, our_keys, their_keys = ([repr(member) for member in side] for side in (base, ours, theirs))
    has_repeats = any(len(set(keys)) < len(keys) for keys in (base_keys, our_keys, their_keys))
    both_removed = set(base_keys) - set(our_keys) - set(their_keys)
    if has_repeats or (both_removed and (set(our_keys) ^ set(their_keys)) - set(base_keys)):
        return ours or None, theirs or None  # One member was rewritten, and differently or only by one side.
    return _merge_sets("", base, ours, theirs)


def identity(key: str, member: Value) -> Hashable:
    """What makes two members of a set the same member."""
    if key in EDGE_KEYS and (edges := read_edges(key, member)):
        return tuple((edge.type, edge.incoming, link_identity(edge.target)) for edge in edges)
    if key in ("tags", "aliases") and isinstance(member, str):
        return fold(member.lstrip("#") if key == "tags" else member)
    return repr(member)


def _singly(key: str, side: list[Value]) -> dict[Hashable, Value]:
    """One string may hold several tags or links."""
    singles: list[Value] = []
    for member in side:
        if key == "tags" and isinstance(member, str) and "," in member:
            singles += clean_tags([member])
        elif key in EDGE_TYPES and len(edges := read_edges(key, member) or []) > 1:
            singles += [write_edge(edge)[1] for edge in edges]
        elif member:
            singles.append(member)
    return {identity(key, member): member for member in singles}


def _merge_sets(key: str, base_list: list[Value], our_list: list[Value], their_list: list[Value]) -> Outcome:
    base, ours, theirs = (_singly(key, side) for side in (base_list, our_list, their_list))
    # A removal holds, whatever the other side did to the member.
    outcomes = {
        name: _merge_member(key, base.get(name), ours[name], theirs[name])
        if name in ours and name in theirs
        else _agreed(ours.get(name, theirs.get(name)))
        for name in _order(list(base), list(ours), list(theirs))
    }
    our_view, their_view = ([member for outcome in outcomes.values() if (member := outcome[side])] for side in (0, 1))
    return our_view or None, their_view or None


def _order(base: list[Hashable], ours: list[Hashable], theirs: list[Hashable]) -> list[Hashable]:
    """The surviving and the added members, each added one after what it followed. Symmetric in the sides."""
    in_base = set(base)
    kept = in_base & set(ours) & set(theirs)
    first, second = sorted((ours, theirs), key=repr)
    survivors = newer(*([name for name in side if name in kept] for side in (base, first, second)))
    after: dict[Hashable, list[Hashable]] = {name: [] for name in (None, *survivors)}
    for side in (first, second):
        anchor = None
        for name in side:
            if name in kept:
                anchor = name
            elif name not in in_base:
                after[anchor].append(name)
    return list(dict.fromkeys(name for anchor, added in after.items() for name in (anchor, *added) if name is not None))


def _merge_member(key: str, base: Maybe, ours: Value, theirs: Value) -> Outcome:
    if are_compatible(base, ours, theirs):
        return _agreed(newer(base, ours, theirs))
    our_edges, their_edges = (read_edges(key, member) if key in EDGE_KEYS else None for member in (ours, theirs))
    if not our_edges or not their_edges:
        return _agreed(min(ours, theirs, key=repr))  # Two spellings of one tag or alias.
    our_edge, their_edge = our_edges[0], their_edges[0]
    base_edge = (read_edges(key, base or "") or [Edge(our_edge.type, "")])[0]
    # Both names lead to one node, so either will do.
    target = newer(base_edge.target, *sorted((our_edge.target, their_edge.target)))

    def view(first: Edge, second: Edge) -> Value:
        why, weight = newer(base_edge.why, first.why, second.why), newer(base_edge.weight, first.weight, second.weight)
        return write_edge(first._replace(target=target, why=why, weight=weight), as_mapping=key == "links")[1]

    return view(our_edge, their_edge), view(their_edge, our_edge)
