"""What calls to models have cost. A call's worst case is entered before it is made, and corrected afterwards."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from kindex.state.state import State

_WITHIN = "FROM spend WHERE at >= ? AND ? IN ('', conversation) AND ? IN ('', feature)"


class Usage(NamedTuple):
    # Without those that were written to the prompt cache or read from it.
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0


class Span(NamedTuple):
    """Which calls to count. An empty conversation or feature is any."""

    since: float = 0
    conversation: str = ""
    feature: str = ""


class Cap(NamedTuple):
    setting: str
    dollars: float
    span: Span


class Tally(NamedTuple):
    feature: str
    model: str
    calls: int
    # Calls that are under way or never reported their usage, and so count at their worst case.
    unsettled: int
    cost: float
    usage: Usage


def spent(state: State, span: Span) -> float:
    return float(state.rows(f"SELECT total(cost) {_WITHIN}", *span)[0][0])


def tallies(state: State, span: Span) -> list[Tally]:
    """By feature and model, the dearest first."""
    sums = ", ".join(f"coalesce(sum({column}), 0)" for column in Usage._fields)
    query = (
        f"SELECT feature, model, count(*), count(*) - count(input_tokens), total(cost), {sums} {_WITHIN}"
        " GROUP BY feature, model ORDER BY total(cost) DESC, feature, model"
    )
    return [Tally._make((*row[:5], Usage(*row[5:]))) for row in state.rows(query, *span)]


def reserve(state: State, caps: Sequence[Cap], feature: str, conversation: str, model: str, cost: float) -> int | None:
    """The entry's number, or None if it would pass a cap. One statement, so no other process gets in between."""
    fits = " AND ".join([f"(SELECT total(cost) {_WITHIN}) + ? <= ?"] * len(caps)) or "1"
    rows = state.rows(
        f"INSERT INTO spend(at, feature, conversation, model, cost) SELECT ?, ?, ?, ?, ? WHERE {fits} RETURNING number",
        *(time.time(), feature, conversation, model, cost),
        *(value for cap in caps for value in (*cap.span, cost, cap.dollars)),
    )
    return rows[0][0] if rows else None


def settle(state: State, number: int, usage: Usage, cost: float) -> None:
    columns = ", ".join(f"{column} = ?" for column in Usage._fields)
    state.rows(f"UPDATE spend SET {columns}, cost = ? WHERE number = ?", *usage, cost, number)


def cancel(state: State, number: int) -> None:
    state.rows("DELETE FROM spend WHERE number = ?", number)
