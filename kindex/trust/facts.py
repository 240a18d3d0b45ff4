"""Facts: nodes that say one thing of a subject, for a span of time."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ALIAS, BY_FILE, BY_ID, BY_TITLE, filter_value
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from vault.dates import seconds_of, utc_stamp
from vault.names import fold, stem
from vault.node import as_list, mapping_in, one_line
from vault.schema import KEPT, RESTATED, RETIRED_STATUSES
from vault.validity import Interval, time_in

Direction = Literal["both", "outgoing", "incoming"]

# The predicates of which a subject has one value at a time.
SINGLE_VALUED = ("status", "priority", "assigned_to", "owned_by", "reports_to", "due", "version")
_SYNONYMS = {
    "has_status": "status", "status_is": "status", "has_priority": "priority", "assignee": "assigned_to",
    "is_assigned_to": "assigned_to", "owner": "owned_by", "is_owned_by": "owned_by", "due_on": "due",
    "due_date": "due", "has_version": "version",
}  # fmt: skip
_ROLES = {"both": ["subject", "object"], "outgoing": ["subject"], "incoming": ["object"]}


def predicate_key(typed: str) -> str:
    """`Assigned to`, `assigned-to` and `assignee` are all `assigned_to`."""
    key = re.sub(r"[\s_-]+", "_", fold(typed)).strip("_")
    return _SYNONYMS.get(key, key)


class Fact(NamedTuple):
    record: Record
    subject: str
    predicate: str
    object: str
    source: str
    interval: Interval
    # The later times from which it was said to hold too. Older news of another value ends at them.
    restated: list[str]
    # Whether it was meant to stand beside other values of a single-valued predicate.
    is_kept: bool

    @classmethod
    def of(cls, record: Record) -> Fact:
        """Without `valid_at`, it holds from when it was written."""
        fields = record.header()[3]
        subject, predicate, value, source = (one_line(fields.get(key, "")) for key in cls._fields[1:5])
        start, end = Interval.of(fields)
        if "1970" <= record.expires < "9999":
            end = min(end, utc_stamp(seconds_of(f"{record.expires}T00:00:00Z") + 86_400))
        state = mapping_in(fields, "state")
        restated = sorted(filter(None, map(time_in, as_list(state.get(RESTATED, "")))))
        is_kept = one_line(state.get(KEPT, "")).lower() in ("true", "yes")
        interval = Interval(start or record.created, end)
        return cls(record, subject, predicate_key(predicate), value, source, interval, restated, is_kept)

    def holds_at(self, time: str) -> bool:
        return not self.interval.phase(time)


class Facts:
    """Those of a selection. With `only_shared`, no private note's alias decides what a name means."""

    def __init__(self, graph: Graph, selection: Selection, *, only_shared: bool = False) -> None:
        self.graph = graph
        self.selection = selection._replace(types=["fact"], retired=True)
        self.only_shared = only_shared

    def entity(self, name: str) -> Record | str:
        """The one node that goes by a name, or else the name without its case."""
        key = filter_value(name) if name.strip().startswith("[[") else fold(name)
        named = {
            record
            for record in self.graph.called(key, BY_ID, BY_FILE, BY_TITLE, BY_ALIAS)
            if record.live and record.type != "fact" and (record.store.shared or not self.only_shared)
        }
        # As with links, a shared node goes before one in the vault.
        named = {record for record in named if record.store.shared} or named
        return named.pop() if len(named) == 1 else key

    def about(self, name: str, direction: Direction = "both", predicate: str = "") -> list[Fact]:
        """The oldest first. Without a name, all."""
        entity, roles = self.entity(name), _ROLES[direction]
        found = [
            fact
            for fact in self._facts(self._naming([entity], roles) if name else self.selection)
            if predicate_key(predicate) in ("", fact.predicate)
            if not name or any(self.entity(getattr(fact, role)) == entity for role in roles)
        ]
        return sorted(found, key=lambda fact: (fact.interval, fact.record.created, fact.record.title))

    def rivals(self, subjects: Iterable[str], time: str) -> dict[Record, list[Record]]:
        """For each fact of these subjects, the other values that its single-valued predicate has at that time."""
        values: dict[tuple[Record | str, str], list[Fact]] = defaultdict(list)
        for fact in self._facts(self._naming(set(map(self.entity, subjects)), ["subject"])):
            if fact.predicate in SINGLE_VALUED and not fact.is_kept and fact.holds_at(time):
                values[self.entity(fact.subject), fact.predicate].append(fact)
        return {
            fact.record: [it.record for it in facts if self.entity(it.object) != self.entity(fact.object)]
            for facts in values.values()
            if len(facts) > 1
            for fact in facts
        }

    def _facts(self, selection: Selection) -> list[Fact]:
        records = (it for it in self.graph.select(selection) if it.status not in (*RETIRED_STATUSES, "deprecated"))
        return [fact for fact in map(Fact.of, records) if fact.subject and fact.object]

    def _naming(self, entities: Iterable[Record | str], roles: list[str]) -> Selection:
        names: list[str] = []
        for it in entities:
            names += [it] if isinstance(it, str) else [it.id, it.title, stem(it.path), *it.header()[1]]
        query = (
            "SELECT node FROM fields"
            " WHERE key IN (SELECT value FROM json_each(?)) AND value IN (SELECT value FROM json_each(?))"
        )
        bindings = json.dumps(roles), json.dumps(list(map(filter_value, names)))
        return self.selection.where(f"number IN ({query})", *bindings)


def disputes(graph: Graph, records: Iterable[Record]) -> dict[Record, list[Record]]:
    """The rivals that these nodes have now, among the facts of this project."""
    if not (facts := [record for record in records if record.type == "fact"]):
        return {}
    subjects = {one_line(record.header()[3].get("subject", "")) for record in facts}
    return Facts(graph, Selection(project=facts[0].cache.project[0])).rivals(subjects, facts[0].store.now)
