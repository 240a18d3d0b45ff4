"""Fitting what there is to tell into one message, and saying what did not fit."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from kindex import quoting
from kindex.answering.briefing import Item, detail_of, title_line
from kindex.graph.graph import Graph
from kindex.search.budget import shortened, tokens_in

# With its JSON around it, a message of this many tokens is under 8,000 characters.
MOST_TOKENS = 1900
# In the middle of a session. One answer may hold two of these.
SHORT_TOKENS = 900
# The first section comes first, but leaves the others the rest.
_FIRST_SHARE = 0.55
_DETAIL_TOKENS = 70


class Entry(NamedTuple):
    line: str
    # The node whose text may follow, if there is room.
    item: Item | None = None
    # What the conversation remembers it by.
    subjects: Sequence[str] = ()

    def with_its_text(self) -> Entry:
        """For a node that cannot be read later, or whose text matters as much as its title."""
        detail = self.item and detail_of(self.item, _DETAIL_TOKENS)
        return Entry(self.line + (f"\n  {detail}" if detail else ""), None, self.subjects)


class Section(NamedTuple):
    heading: str
    entries: Sequence[Entry]
    # How many more there are than it was given.
    beyond: int = 0


class Message(NamedTuple):
    text: str
    included: list[Entry]
    omitted: int


def node_entry(graph: Graph, item: Item, remark: str = "", subjects: Sequence[str] = ()) -> Entry:
    return Entry(title_line(graph, item.record, "brief") + (remark and f": {plain(remark, 90)}"), item, subjects)


def plain(text: str, tokens: int) -> str:
    """On one line, so that it cannot pass for a heading or for another entry."""
    return shortened(quoting.defused(" ".join(text[: 8 * tokens].split())), tokens)


def cost(text: str) -> int:
    """Of a line and its end. JSON doubles some characters."""
    return max(tokens_in(text + "\n"), len(json.dumps(text, ensure_ascii=False)) // 4 + 1)


def compose(sections: Sequence[Section], tokens: int, opening: str = "") -> Message:
    """As many entries as fit, each section's in their order, and then their texts. `opening` is our own words."""
    sections = [section for section in sections if section.entries]
    everything = [(section, len(section.entries) + section.beyond) for section in sections]
    room = min(tokens, MOST_TOKENS) - cost(quoting.as_data("")) - (cost(opening) if opening else 0)
    whole = sum(
        cost(line) for it in sections for line in (f"## {it.heading}", *(entry.line for entry in it.entries[:300]))
    )
    room -= cost(_footer(everything)) if whole > room or any(section.beyond for section in sections) else 0
    chosen: list[list[str]] = [[] for _ in sections]

    def add_next(index: int, keep_free: float = 0) -> bool:
        nonlocal room
        (heading, entries, _), lines = sections[index], chosen[index]
        if len(lines) == len(entries):
            return False
        price = cost(entries[len(lines)].line) + (0 if lines else cost(f"## {heading}"))
        if price > room - (keep_free if lines else 0):
            return False
        room -= price
        lines.append(entries[len(lines)].line)
        return True

    for_the_others = room * (1 - _FIRST_SHARE)
    while sections and add_next(0, for_the_others):
        pass
    while sum(add_next(index) for index in range(1, len(sections))) or (sections and add_next(0)):
        pass
    for section, lines in zip(sections, chosen, strict=True):
        for index, entry in enumerate(section.entries[: len(lines)]):
            detail = entry.item and detail_of(entry.item, min(_DETAIL_TOKENS, room - 4))
            if detail and cost(f"  {detail}") <= room:
                lines[index] += f"\n  {detail}"
                room -= cost(f"  {detail}")
    told = [(section, lines) for section, lines in zip(sections, chosen, strict=True) if lines]
    left_out = [(section, count - len(lines)) for (section, count), lines in zip(everything, chosen, strict=True)]
    body = [line for section, lines in told for line in (f"## {section.heading}", *lines)]
    text = "\n".join(filter(None, (opening, quoting.as_data("\n".join(filter(None, (*body, _footer(left_out))))))))
    included = [entry for section, lines in told for entry in section.entries[: len(lines)]]
    return Message(text if sections and room >= 0 else "", included, sum(count for _, count in left_out))


def _footer(counts: list[tuple[Section, int]]) -> str:
    parts = [f"{count:,} under {section.heading}" for section, count in counts if count]
    return f"(Left out: {', '.join(parts)}.)" if parts else ""
