"""How a change lets a constraint forbid less than it did."""

from collections.abc import Iterator

from kindex.history.parts import sentences
from vault.dates import utc_stamp
from vault.names import fold, split_commas
from vault.node import Node, one_line
from vault.schema import RETIRED_STATUSES
from vault.validity import Interval

_STRENGTH = {"warn": 0, "verify": 1, "block": 2}
_OUT_OF_FORCE = (*RETIRED_STATUSES, "deprecated", "open-question")


def binds(node: Node) -> bool:
    """Now or later. One whose end is still ahead can be loosened like any other."""
    has_ended = Interval.of(node.fields).phase(utc_stamp()) == "invalidated"
    return node.type == "constraint" and node.status not in _OUT_OF_FORCE and not has_ended


def shortenings(old: Node, new: Node) -> Iterator[str]:
    """How the valid interval loses time that is still to come."""
    was, now = Interval.of(old.fields), Interval.of(new.fields)
    if now.end < was.end > utc_stamp():
        yield f"it is invalidated from {now.end}"
    if now.start > max(was.start, utc_stamp()):
        yield f"it now starts at {now.start}"


def loosenings(old: Node, new: Node | None) -> list[str]:
    """`new` is the constraint as changed, or the node that supersedes it."""
    if not binds(old):
        return []
    if new is None:
        return ["it is removed"]
    if new.damage and not old.damage:
        return ["its header can no longer be read"]
    if new.type != old.type:
        return [f"it is now a {new.type}"]
    if not binds(new):
        return [f"it is {new.status if new.status in _OUT_OF_FORCE else 'invalidated'}"]
    return list(_weaker_terms(old, new))


def _weaker_terms(old: Node, new: Node) -> Iterator[str]:
    was, now = (node.text("action").lower() or "warn" for node in (old, new))
    if _STRENGTH.get(now, 0) < _STRENGTH.get(was, 0):
        yield f"its action goes from {was} to {now}"
    if new.expires and new.expires < (old.expires or "9999"):
        yield f"it now ends on {new.expires}"
    yield from shortenings(old, new)
    for key, verb in (("forbid", "forbids"), ("require_change", "requires a change to")):
        if dropped := [member for member in old.texts(key) if member not in new.texts(key)]:
            yield f"it no longer {verb} {', '.join(dropped)}"
    old_events, new_events = ([fold(event) for event in split_commas(node.text("trigger"))] for node in (old, new))
    for name, before, after in (("paths", old.texts("paths"), new.texts("paths")), ("events", old_events, new_events)):
        # With none given, it holds for all.
        if after and not before:
            yield f"it now holds only for {', '.join(after)}"
        elif lost := [
            member for member in before if member not in after and member[0] != "!" and (after or name == "events")
        ]:
            yield f"it no longer names {', '.join(lost)}"
    if exempt := [path[1:] for path in new.texts("paths") if path[0] == "!" and path not in old.texts("paths")]:
        yield f"it now exempts {', '.join(exempt)}"
    kept = [
        [path for path in node.texts("paths") if path in other.texts("paths")]
        for node, other in ((old, new), (new, old))
    ]
    if kept[0] != kept[1] and any(path[0] == "!" for path in kept[0]):
        yield "its paths and exemptions are in another order"
    if old.text("scope") != new.text("scope") != "" and fold(new.text("scope")) != "global":
        yield f"its scope is now {new.text('scope')}"
    # Only a person can tell whether new words ask as much.
    is_extended = one_line(new.body).startswith(one_line(old.body)) and sentences(old.body) <= sentences(new.body)
    if not is_extended or old.title != new.title:
        yield "it is reworded"
