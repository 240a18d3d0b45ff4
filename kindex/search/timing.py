"""A time that a question names, against the day that each node tells of."""

import math
from datetime import date, timedelta

from kindex.cache.days import TOLD_DAY, Days
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.candidates import rarity
from kindex.search.hits import Hit

WEIGHT = 2.0
# In days. People write of what happened lately more often than of what is to come.
_FADES_AFTER, _FADES_BEFORE = 7, 2
_YEARS_BACK = 30

Span = tuple[date, date]


def spans_of(days: Days, today: date) -> list[Span]:
    """Without a year it is that time of every year."""
    if not days.year and not days.month:
        return [_relative(days.wording, today)]
    spans = []
    for year in [days.year] if days.year else range(today.year - _YEARS_BACK, today.year + 2):
        try:
            first = date(year, days.month or 1, days.day or 1)
        except ValueError:
            continue
        spans.append((first, first if days.day else _end_of_month(first if days.month else date(year, 12, 1))))
    return spans


def _relative(words: str, today: date) -> Span:
    if words in ("today", "yesterday"):
        day = today - timedelta(words == "yesterday")
        return day, day
    which, unit = words.split()
    first = {"week": today - timedelta(today.weekday()), "month": today.replace(day=1)}.get(
        unit, date(today.year, 1, 1)
    )
    if which == "this":
        return first, today
    last = first - timedelta(1)
    return _relative(f"this {unit}", last)[0], last


def _end_of_month(day: date) -> date:
    return (day.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1)


def within(selection: Selection, spans: list[Span]) -> Selection:
    inside = (
        f"EXISTS (SELECT 1 FROM (SELECT {TOLD_DAY} AS told) WHERE {' OR '.join(['told BETWEEN ? AND ?'] * len(spans))})"
    )
    return selection.where(inside, *(str(end) for span in spans for end in span))


def with_timing(graph: Graph, hits: list[Hit], spans: list[Span]) -> list[Hit]:
    """The time counts as one more term, as rare as the nodes that fall in it."""
    weight = WEIGHT * rarity(max(1, graph.count(within(Selection(retired=True), spans))), graph.size)
    return [hit.plus("date", weight * _closeness(hit, spans)) for hit in hits]


def _closeness(hit: Hit, spans: list[Span]) -> float:
    try:
        day = date.fromisoformat(
            hit.record.cache.rows(f"SELECT coalesce({TOLD_DAY}, '') FROM nodes WHERE number = ?", hit.record.number)[0][
                0
            ]
        )
    except ValueError:
        return 0
    distance = min(
        max(0, (day - last).days / _FADES_AFTER, (first - day).days / _FADES_BEFORE) for first, last in spans
    )
    return math.exp(-distance) if distance < 5 else 0
