"""The query language. Whoosh parses it, and is loaded only for a query that uses it."""

import re
from typing import NamedTuple

from kindex.graph.graph import Graph
from kindex.graph.selection import Selection

# Anything longer is pasted text.
LONGEST_PARSED = 2000
_SIGNS = r'["“]|\sOR\s|(?:^|[\s(])-[\w(]|\w:[^\s:]'


class Parsed(NamedTuple):
    # What is left to rank by.
    words: str
    selection: Selection
    # Whether a node that meets the conditions is a hit even if it has none of the words.
    conditions_suffice: bool = False
    # What the person should know of how it was read.
    remarks: tuple[str, ...] = ()


def parse(graph: Graph, query: str, selection: Selection) -> Parsed:
    if len(query) > LONGEST_PARSED or not any(sign in query for sign in ('"', "“", "OR", "-", ":")):
        return Parsed(query, selection)
    if not re.search(_SIGNS, query) or graph.named(query.casefold()):
        return Parsed(query, selection)
    from kindex.search.conditions import Reading

    reading = Reading(graph, query, selection)
    if not reading.is_narrowed:
        return Parsed(query, selection, remarks=tuple(reading.remarks))
    return Parsed(" ".join(reading.words), reading.selection, reading.conditions_suffice, tuple(reading.remarks))
