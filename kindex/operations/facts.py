"""kin fact query and timeline."""

from typing import Annotated

from kindex.graph.selection import Selection
from kindex.operations.arguments import time_argument
from kindex.operations.common import (
    GraphScope,
    Limit,
    Summary,
    TrustedOnly,
    narrow_to_trusted,
    summarise,
)
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.trust.facts import Direction, Fact, Facts
from kindex.trust.marks import bracketed
from kindex.trust.reasons import numbers_of
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import UsageError
from vault.validity import NEVER

Entity = Annotated[str, Param("A subject or an object, in any case or by an alias. Without it, all.", "words")]
PredicateFilter = Annotated[str, Param("Only facts with this predicate.")]
Role = Annotated[Direction, Param("outgoing: only where it is the subject. incoming: only where it is the object.")]


class Stated(Summary):
    subject: str
    predicate: str
    object: str
    source: str
    valid_at: str | None
    invalid_at: str | None
    current: bool


def span_in_words(start: str | None, end: str | None) -> str:
    first, last = ((time or "").removesuffix("T00:00:00Z") for time in (start, end))
    return f"{first or 'always'} to {last}" if last else f"since {first or 'always'}"


def _render(facts: list[Stated], _: ShowPath) -> str:
    lines = []
    for fact in facts:
        notes = [span_in_words(fact["valid_at"], fact["invalid_at"]), fact["id"], fact["audience"]]
        notes += [f"source: {fact['source']}"] * bool(fact["source"]) + ["CONFLICTED"] * fact["conflicted"]
        triple = f"{fact['subject']} {fact['predicate']} {fact['object']}"
        lines.append(f"{triple} ({', '.join(notes)}){bracketed(fact['marks'])}")
    return "\n".join(lines) or "No facts."


@operation(_render)
def fact_query(
    workspace: Workspace,
    entity: Entity = "",
    *,
    predicate: PredicateFilter = "",
    as_of: Annotated[str, Param("What held at this time, or at the end of this day. By default, now.")] = "",
    direction: Role = "both",
    trusted_only: TrustedOnly = False,
    limit: Limit = 100,
    graph: GraphScope = "auto",
) -> list[Stated]:
    """Ask what holds of something now, or what held on a date."""
    time = time_argument(as_of, end_of_day=True) or utc_stamp()
    selection = Selection(types=["fact"], scope=graph, project=workspace.project.key)
    if trusted_only and as_of:
        raise UsageError("Only what holds now can be trusted.", "Leave out --as-of or --trusted-only.")
    facts = Facts(workspace.graph, selection)
    found = [fact for fact in facts.about(entity.strip(), direction, predicate) if fact.holds_at(time)]
    if trusted_only:
        among = numbers_of(fact.record for fact in found)
        trusted = set(workspace.graph.select(narrow_to_trusted(workspace, selection._replace(among=among))[0]))
        found = [fact for fact in found if fact.record in trusted]
    return _stated(workspace, facts, found, time, limit)


@operation(_render)
def fact_timeline(
    workspace: Workspace,
    entity: Entity = "",
    *,
    predicate: PredicateFilter = "",
    direction: Role = "both",
    limit: Limit = 100,
    graph: GraphScope = "auto",
) -> list[Stated]:
    """See how what holds of something has changed: its past, present and future facts, the oldest first."""
    facts = Facts(workspace.graph, Selection(scope=graph, project=workspace.project.key))
    return _stated(workspace, facts, facts.about(entity.strip(), direction, predicate), utc_stamp(), limit)


def _stated(workspace: Workspace, facts: Facts, found: list[Fact], time: str, limit: int) -> list[Stated]:
    if len(found) > limit:
        workspace.notify(f"These are the latest {limit} of {len(found):,}. Raise the limit for more.")
    rivals = facts.rivals((fact.subject for fact in found[-limit:]), time)
    return [
        {
            **(summary := summarise(fact.record)),
            "marks": summary["marks"] + ["disputed"] * bool(rivals.get(fact.record)),
            "subject": fact.subject,
            "predicate": fact.predicate,
            "object": fact.object,
            "source": fact.source,
            "valid_at": fact.interval.start or None,
            "invalid_at": None if fact.interval.end == NEVER else fact.interval.end or None,
            "current": fact.holds_at(utc_stamp()),
        }
        for fact in found[-limit:]
    ]
