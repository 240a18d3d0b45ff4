"""The one way in which search, context and ask find nodes."""

from typing import Literal, NamedTuple

from kindex.graph.selection import Selection
from kindex.search.ranking import Hit, answer
from kindex.workspace import Workspace

Verdict = Literal["grounded", "weak", "ungrounded", "uncalibrated"]


class Results(NamedTuple):
    hits: list[Hit]
    grounding: Verdict


def retrieve(workspace: Workspace, query: str, selection: Selection, limit: int, *, hops: int | None = None) -> Results:
    hits = answer(workspace.graph, query, selection, limit)
    return Results(hits, "uncalibrated" if hits else "ungrounded")
