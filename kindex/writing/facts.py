"""Putting a new fact in its place among those of its subject and predicate."""

from typing import NamedTuple

from kindex.trust.facts import Fact
from kindex.writing import new_node, verification
from kindex.writing.changeset import Changeset
from vault.editor import NodeEditor
from vault.node import Header, Plain, Value, as_list, mapping_in
from vault.schema import KEPT, REPLACED, RESTATED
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
        resumed = create(changes, fact.record.store, fields, Interval(later[0], fact.interval.end), REPLACED)
        for restated in later[1:]:
            note_restated(resumed, restated)
    verification.end(editor, changes.workspace.user, REPLACED, time)


def create(changes: Changeset, store: Store, fields: Header, interval: Interval, code: str) -> NodeEditor:
    """`code` says why the interval ends, if it does."""
    title = f"{fields['subject']} {str(fields['predicate']).replace('_', ' ')} {fields['object']}"
    fields = fields | {"type": "fact", "title": new_node.shortened_title(title), "valid_at": Plain(interval.start)}
    if interval.end != NEVER:
        fields["invalidated"] = verification.ending(changes.workspace.user, code, interval.end)
    return new_node.create(changes, store, fields, [], "")


def note_restated(editor: NodeEditor, time: str) -> None:
    """Of one day's times only the first and the last are kept, so that polling cannot swell the file."""
    known = [said for said in as_list(mapping_in(editor.node.fields, "state").get(RESTATED, [])) if said]
    if time not in known:
        between = sorted(str(said) for said in (*known, time) if str(said)[:10] == time[:10])[1:-1]
        _set_state(editor, RESTATED, [said for said in (*known, Plain(time)) if said not in between])


def note_kept(editor: NodeEditor) -> None:
    _set_state(editor, KEPT, Plain("true"))


def _set_state(editor: NodeEditor, key: str, value: Value) -> None:
    state = mapping_in(editor.node.fields, "state")
    if state.get(key) != value:
        editor.set("state", state | {key: value})


def _said_after(fact: Fact, time: str) -> list[str]:
    return [said for said in (fact.interval.start, *fact.restated) if time < said < fact.interval.end]
