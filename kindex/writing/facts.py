"""Putting a new fact in its place among those of its subject and predicate."""

from typing import NamedTuple

from kindex.trust.facts import RESTATED, Fact
from kindex.writing import new_node, verification
from kindex.writing.changeset import Changeset
from vault.editor import NodeEditor
from vault.node import Header, Plain, mapping_in
from vault.store import Store
from vault.validity import NEVER, Interval


class Placement(NamedTuple):
    # The fact that says so already.
    existing: Fact | None
    interval: Interval
    # The fact that takes over at the interval's end, if the new one is older news.
    successor: Fact | None
    ended: list[Fact]


def place(same: list[Fact], displaced: list[Fact], wanted: Interval) -> Placement:
    """`same` have the new fact's value. `displaced` have values that cannot hold together with it."""
    ended = [fact for fact in displaced if fact.holds_at(wanted.start)]
    if existing := next((fact for fact in same if fact.holds_at(wanted.start)), None):
        return Placement(existing, existing.interval, None, ended)
    later = [(time, fact) for fact in (*same, *displaced) for time in _said_after(fact, wanted.start)]
    end, successor = min([(wanted.end, None), *later], key=lambda pair: pair[0])
    return Placement(None, Interval(wanted.start, end), successor, ended)


def interrupt(changes: Changeset, fact: Fact, time: str) -> None:
    """End it. If it was said to hold from a later time too, a new node takes it up again there."""
    editor = changes.open(fact.record)
    if later := _said_after(fact, time):
        kept = {key: editor.node.fields.get(key, "") for key in ("subject", "predicate", "object", "tags", "project")}
        fields = kept | {"audience": fact.record.audience}
        resumed = create(changes, fact.record.store, fields, Interval(later[0], fact.interval.end), "replaced")
        for restated in later[1:]:
            note_restated(resumed, restated)
    verification.end(editor, changes.workspace.user, "replaced", time)


def create(changes: Changeset, store: Store, fields: Header, interval: Interval, code: str) -> NodeEditor:
    """`code` says why the interval ends, if it does."""
    title = f"{fields['subject']} {str(fields['predicate']).replace('_', ' ')} {fields['object']}"
    fields = fields | {"type": "fact", "title": new_node.shortened_title(title), "valid_at": Plain(interval.start)}
    if interval.end != NEVER:
        fields["invalidated"] = verification.ending(changes.workspace.user, code, interval.end)
    return new_node.create(changes, store, fields, [], "")


def note_restated(editor: NodeEditor, time: str) -> None:
    state = mapping_in(editor.node.fields, "state")
    known = state.get(RESTATED, [])
    if isinstance(known, list) and time not in known:
        editor.set("state", state | {RESTATED: [*known, Plain(time)]})


def _said_after(fact: Fact, time: str) -> list[str]:
    return [said for said in (fact.interval.start, *fact.restated) if time < said < fact.interval.end]
