"""A type and tags for a note that has none, by its form and by the notes that are like it."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from kindex.analytics.wording import content_words
from kindex.cache.cache import RECORD_COLUMNS, Record
from kindex.capture.classifying_votes import Examples
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from vault.names import fold
from vault.node import DAMAGE_CODES, Header, texts_in
from vault.schema import NODE_TYPES

# No rule is among them: a guess must not bind agents. Nor is `document`, which a note without a type is anyway.
PROPOSED_TYPES = ("concept", "decision", "question", "skill", "artifact", "person", "project")
MOST_TAGS = 3
SURE_ENOUGH = 0.7
_BYTES_READ = 3000
_MOST_UNTAGGED = 2000
_SURENESS_OF_FORM = 0.8
_DECISION_TITLE = r"(?i)(?:adr[ -]?\d|decision(?: record)? ?[:–—-] )"
_DECISION_OPENING = r"(?i)\s*+(?:#.*+\s*+)?(?:(?:we|i) (?:have )?(?:decided|chose) |\**decision\**:)"
_HEADING = (
    r"(?im)^#{1,3} (decision|context|status|consequences|considered options)(?: outcome| and problem statement)? *$"
)


class Note(NamedTuple):
    record: Record
    tags: list[str]
    fields: Header
    opening: str

    def lacks(self, key: str) -> bool:
        return not any(texts_in(self.fields.get(key, ""))) and not (key == "tags" and self.tags)

    @property
    def is_loose(self) -> bool:
        is_plain = self.record.type in ("document", *PROPOSED_TYPES) and not self.record.store.read_only
        return is_plain and (self.lacks("type") or self.lacks("tags"))

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.record.file)

    @property
    def own_type(self) -> str:
        """One that may be proposed for others. A vault may have types of its own, such as `meeting`."""
        value = self.fields.get("type", "")
        if self.record.type in PROPOSED_TYPES:
            return self.record.type
        is_a_word = isinstance(value, str) and re.fullmatch(r"[\w /-]{1,40}", value) and fold(value) not in NODE_TYPES
        return str(value) if is_a_word and not self.record.store.shared else ""

    def words(self) -> set[str]:
        """Those of its title count twice, and its folder is one."""
        title = content_words(self.record.title)
        return {*title, *(f"^{word}" for word in title), *content_words(self.opening), self.folder}


class Proposal(NamedTuple):
    type: str
    tags: list[str]
    # Of the least sure part.
    confidence: float
    reason: str


def notes_in(graph: Graph, selection: Selection) -> Iterator[Note]:
    """Less those whose files are damaged."""
    for cache in (cache for cache in graph.caches if selection.covers(cache.store)):
        condition, bindings = selection.condition(cache.store)
        query = (
            f"SELECT {RECORD_COLUMNS}, header, substr(body, 1, {_BYTES_READ}) FROM nodes JOIN details ON node = number"
            f" WHERE {condition} AND number NOT IN"
            " (SELECT node FROM problems WHERE code IN (SELECT value FROM json_each(?))) ORDER BY path"
        )
        for *row, header, opening in cache.rows(query, *bindings, json.dumps(DAMAGE_CODES)):
            _, _, tags, fields = json.loads(header)
            if not (record := Record(cache, *row)).conflicted:
                yield Note(record, tags, fields, (opening or b"").decode(errors="ignore"))


class Classifier:
    """It learns from these notes alone. For a shared note they must be shared, as a private tag is a secret too."""

    def __init__(self, notes: list[Note]) -> None:
        self._tagged = [note for note in notes if note.tags]
        untagged = [note for note in notes if not note.tags] * bool(self._tagged)
        self._examples = self._tagged + untagged[:: 1 + len(untagged) // _MOST_UNTAGGED]
        self._numbers = {note.record: number for number, note in enumerate(self._examples)}
        # What a note is about says little of its type, so only its own folder has a say. kin's folders hold all types.
        self._typed: dict[str, list[Note]] = {}
        for note in notes:
            if not note.lacks("type") and posixpath.dirname(note.record.path) not in ("", "kin"):
                self._typed.setdefault(note.folder, []).append(note)
        self._by_type: dict[str, Examples] = {}

    @cached_property
    def vocabulary(self) -> dict[str, str]:
        """Each tag's commonest spelling by its folded form, the most used first."""
        spellings: dict[str, str] = {}
        for tag, _ in Counter(tag for note in self._tagged for tag in note.tags).most_common():
            spellings.setdefault(fold(tag), tag)
        return spellings

    @cached_property
    def _by_tags(self) -> Examples:
        return Examples([it.words() for it in self._examples], [list(map(fold, it.tags)) for it in self._tagged])

    def types_beside(self, note: Note) -> list[str]:
        return sorted({other.own_type for other in self._typed.get(note.folder, [])} - {""})

    def likest(self, note: Note) -> list[Note]:
        return self._poll(note)[0]

    def _poll(self, note: Note) -> tuple[list[Note], dict[str, float]]:
        voters, votes = self._by_tags.poll(note.words(), self._numbers.get(note.record))
        return [self._tagged[number] for number in voters], votes

    def propose(self, note: Note) -> Proposal | None:
        node_type, sureness, reason = self._type_of(note) if note.lacks("type") else ("", 1.0, "")
        reasons, tags = [reason], dict[str, float]()
        if note.lacks("tags"):
            alike, votes = self._poll(note)
            tags = dict(_winners(votes)[:MOST_TAGS])
            if model := next((it for it in alike if not tags.keys().isdisjoint(map(fold, it.tags))), None):
                reasons.append(f"it is like '{model.record.title}'")
        if not node_type and not tags:
            return None
        confidence = round(min([sureness, *tags.values()]), 2)
        return Proposal(node_type, [self.vocabulary[tag] for tag in tags], confidence, "; ".join(filter(None, reasons)))

    def _type_of(self, note: Note) -> tuple[str, float, str]:
        if beside := self._typed.get(note.folder):
            if note.folder not in self._by_type:
                self._by_type[note.folder] = Examples([it.words() for it in beside], [[it.own_type] for it in beside])
            for node_type, share in _winners(self._by_type[note.folder].poll(note.words())[1]):
                if node_type:
                    return node_type, share, "similar notes in its folder have that type"
        title, text = note.record.title, note.opening
        headings = {heading.lower() for heading in re.findall(_HEADING, text)}
        if ("decision" in headings and len(headings) > 1) or re.match(_DECISION_TITLE, title):
            return "decision", _SURENESS_OF_FORM, "it has the form of a decision record"
        if re.match(_DECISION_OPENING, text):
            return "decision", _SURENESS_OF_FORM, "it opens with a decision"
        # A longer one has its answer.
        if title.endswith(("?", "？")) and len(text) < 300 and (text.strip() or "?").endswith(("?", "？")):
            return "question", _SURENESS_OF_FORM, "it asks, and has no answer"
        return "", 1.0, ""


def _winners(votes: dict[str, float]) -> list[tuple[str, float]]:
    return [(label, share) for label, share in votes.items() if share >= SURE_ENOUGH]
