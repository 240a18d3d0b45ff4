"""Which nodes a request is about. It becomes SQL, so that it applies before any limit."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from vault.names import fold
from vault.schema import NODE_TYPES, RETIRED_STATUSES
from vault.store import Store

Scope = Literal["auto", "project", "global"]

# It tells a session that was ingested from a session tag.
TRANSCRIPT_TAG = "transcript"
IS_TRANSCRIPT = f"(type = 'session' AND EXISTS (SELECT 1 FROM tags WHERE tag = '{TRANSCRIPT_TAG}' AND node = number))"


class Selection(NamedTuple):
    types: Sequence[str] = ()
    status: str = ""
    audience: str = ""
    tags: Sequence[str] = ()
    # Only what one of these wrote or owns.
    people: Sequence[str] = ()
    # Also expired, archived and superseded nodes.
    retired: bool = False
    scope: Scope = "auto"
    # Leave out the private nodes of every project but this one.
    project: str | None = None
    # And those of no project too.
    only_project: bool = False
    # Only these nodes: their numbers, by their store's root.
    among: Mapping[str, Sequence[int]] | None = None
    # Only nodes whose header has all of these keys.
    having: Sequence[str] = ()
    # Further conditions on the table of nodes, each with its bindings.
    clauses: Sequence[tuple[str, Sequence[Any]]] = ()

    def covers(self, store: Store) -> bool:
        return self.scope == "auto" or store.shared == (self.scope == "project")

    def where(self, condition: str, *bindings: Any) -> Selection:
        return self._replace(clauses=[*self.clauses, (condition, bindings)])

    def without_transcripts(self) -> Selection:
        return self.where(f"NOT {IS_TRANSCRIPT}")

    def condition(self, store: Store) -> tuple[str, list[Any]]:
        clauses = list(self.clauses)
        if self.types:
            # With most types selected, their index would only keep SQLite from using a better one.
            column = "+type" if len(self.types) > len(NODE_TYPES) / 2 else "type"
            clauses.append((f"{column} IN ({_marks(self.types)})", self.types))
        if self.status:
            clauses.append(("status = ?", [self.status]))
        if not self.retired and self.status not in RETIRED_STATUSES:
            live = f"status NOT IN ({_marks(RETIRED_STATUSES)}) AND (expires = '' OR expires >= ?)"
            clauses.append((live, [*RETIRED_STATUSES, store.day]))
        if self.audience:
            clauses.append(("audience = ?", [self.audience]))
        clauses += map(tagged, self.tags)
        if self.people:
            people = [fold(person) for person in self.people]
            clauses.append((f"(author IN ({_marks(people)}) OR owner IN ({_marks(people)}))", people * 2))
        if self.among is not None:
            numbers = json.dumps(list(self.among.get(store.root, ())))
            clauses.append(("number IN (SELECT value FROM json_each(?))", [numbers]))
        clauses += [("number IN (SELECT node FROM fields WHERE key = ?)", [key]) for key in self.having]
        if self.only_project and not store.shared:
            clauses.append(("project = ?", [self.project]))
        elif self.project is not None and not store.shared:
            # kin writes a path there. Anything else is the vault's own use of the word.
            clauses.append(("(project = ? OR project NOT GLOB '[/~]*')", [self.project]))
        return " AND ".join(clause for clause, _ in clauses) or "1", [
            value for _, values in clauses for value in values
        ]


def tagged(tag: str) -> tuple[str, Sequence[Any]]:
    """As in Obsidian, `a` also selects `a/b`. In ASCII, `0` follows `/`."""
    tag = fold(tag)
    return "number IN (SELECT node FROM tags WHERE tag = ? OR (tag > ? AND tag < ?))", [tag, f"{tag}/", f"{tag}0"]


def _marks(values: Sequence[Any]) -> str:
    return ", ".join("?" * len(values))
