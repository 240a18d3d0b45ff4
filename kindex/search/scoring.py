"""BM25 for a node and for its best passage, and for query words that stand close together.

The statistics are summed over the stores, because FTS5's own scores cannot be compared between databases.
"""

import json
import math
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from kindex.cache.cache import RECORD_COLUMNS, Record
from kindex.graph.graph import Graph
from kindex.search.candidates import COLUMN_WEIGHTS, Pool, Weighted, rarity
from kindex.search.hits import Hit

K1 = 2.0
PASSAGE_K1 = 1.5
B = 0.75
# Two neighbours in the query count as a further term, of this weight, where they stand within this many words.
PAIR_WEIGHT = 0.3
PAIR_DISTANCE = 3

# Where a term stands, in each column.
_Places = list[list[int]]


class _Candidate(NamedTuple):
    record: Record
    segments: array[int]
    # For each term that it holds, by the term's place in the query.
    places: dict[int, _Places]


def scored(graph: Graph, terms: list[Weighted], pool: Pool) -> list[Hit]:
    candidates = list(_candidates(terms, pool))
    weights = [it.weight for it in terms]
    for pair in pairwise(place for place, it in enumerate(terms) if it.term.is_word):
        if holders := _note_pair(candidates, *pair, len(weights)):
            weights.append(PAIR_WEIGHT * rarity(holders, graph.size))
    totals = [(cache.store.shared, *own) for cache, own in graph.totals.items()]
    average_length = sum(length for _, _, length in totals) / (graph.size or 1) or 1
    shared = sum(nodes for is_shared, nodes, _ in totals if is_shared)
    # BM25 is in log odds. A question is as likely about the repository as about the vault, however large that is.
    prior = math.log(max(1, (graph.size - shared) / (shared or 1)))
    return [
        _hit(it, terms, weights, average_length).plus("repository", prior * it.record.store.shared * bool(it.places))
        for it in candidates
    ]


def _candidates(terms: list[Weighted], pool: Pool) -> Iterator[_Candidate]:
    query = (
        f"SELECT segments, {RECORD_COLUMNS} FROM nodes JOIN details ON node = number"
        " WHERE number IN (SELECT value FROM json_each(?))"
    )
    for cache, numbers in pool.items():
        present = [place for place, it in enumerate(terms) if it.counts[cache]]
        chosen = json.dumps(numbers)
        positions = cache.positions([terms[place].term.expression for place in present], chosen) if present else {}
        for segments, *columns in cache.rows(query, chosen):
            found = zip(present, positions.get(columns[0], ()), strict=False)
            yield _Candidate(Record(cache, *columns), array("I", segments), {at: it for at, it in found if any(it)})


def _note_pair(candidates: list[_Candidate], first: int, second: int, place: int) -> int:
    """Adds the pair to those that hold it, as the term at `place`, and counts them."""
    holders = 0
    for candidate in candidates:
        places = candidate.places
        if (
            first in places
            and second in places
            and any(close := list(map(_close, places[first], places[second], strict=False)))
        ):
            places[place] = close
            holders += 1
    return holders


def _close(some: list[int], others: list[int]) -> list[int]:
    if not some or not others:
        return []
    few, many = (some, others) if len(some) <= len(others) else (others, some)
    # Two forms of one word share their positions, and are no pair.
    if few == many:
        return []
    after = (bisect_right(many, position + PAIR_DISTANCE) for position in few)
    return [
        position for position, end in zip(few, after, strict=True) if end and many[end - 1] >= position - PAIR_DISTANCE
    ]


def _hit(candidate: _Candidate, terms: list[Weighted], weights: list[float], average_length: float) -> Hit:
    record, segments, places = candidate
    term_ends = segments[1::2].tolist()
    shrink = 1 - B + B * record.length / average_length
    words = proximity = named_score = coverage = 0.0
    # By first segment. A match counts for the passage that starts in its segment, and for the one before.
    passages: dict[int, float] = {}
    counted: dict[int, dict[int, int]] = {}
    for place, (title, names, fields, body) in places.items():
        weight = weights[place]
        named = COLUMN_WEIGHTS[0] * len(title) + COLUMN_WEIGHTS[1] * len(names)
        frequency = named + (len(fields) + len(body)) / shrink
        value = weight * frequency * (K1 + 1) / (frequency + K1)
        if place < len(terms):
            words, coverage = words + value, coverage + weight
        else:
            proximity += value
        # A title heads each of its passages.
        headed = 1 if named else 0
        named_score += weight * headed
        counts = counted[place] = {}
        for position in body:
            segment = bisect_right(term_ends, position)
            counts[segment] = counts.get(segment, headed) + 1
            counts[segment - 1] = counts.get(segment - 1, headed) + 1
        for first, count in counts.items():
            passages[first] = passages.get(first, 0) + weight * (
                count * (PASSAGE_K1 + 1) / (count + PASSAGE_K1) - headed
            )
    passages.pop(-1, None)
    # Of equal passages, take the earliest that opens with a match.
    best = max(passages.values(), default=0)
    first = min((start for start, value in passages.items() if value == best), default=0)
    if passages.get(first + 1) == best:
        first += 1
    byte_ends = [0, *segments[::2]]
    together = frozenset(
        terms[place].term.phrase
        for place, columns in places.items()
        if place < len(terms) and (first in counted[place] or any(columns[:3]))
    )
    return Hit(
        record,
        {"words": words, "passage": named_score + best, "proximity": proximity},
        coverage / (sum(weights[: len(terms)]) or 1),
        (byte_ends[first], byte_ends[min(first + 2, len(byte_ends) - 1)]),
        together,
    )
