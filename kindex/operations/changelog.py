"""kin log and changelog."""

import time
from typing import Annotated, TypedDict

from kindex.graph.selection import Scope, Selection
from kindex.history.commit_log import log_of
from kindex.history.latest import Wanted, latest_steps
from kindex.history.past import moment_named
from kindex.operations.common import GraphScope, Limit
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.events import Event, event_lines, event_of, origin, when
from kindex.workspace import Workspace
from vault.commits import shallow_hint
from vault.dates import local_stamp, seconds_of, utc_stamp

Actor = Annotated[str, Param("Only changes by this person or agent. Part of a name or an address will do.")]
Since = Annotated[str, Param("From a date or time on, after a commit's time, or for a span such as '2 weeks ago'.")]


class Changelog(TypedDict):
    since: str
    actor: str | None
    # By what happened, such as Added or Edited. The newest first.
    groups: dict[str, list[Event]]


def _entry(event: Event, action: str) -> list[str]:
    node = f"[{event['details']['type']}] {event['target_title']} ({event['target_id']})"
    return [f"{when(event)}  {action}{node}", f"    {origin(event)}", *event_lines(event)]


def _render_log(events: list[Event], _: ShowPath) -> str:
    return "\n".join(line for event in events for line in _entry(event, f"{event['action']} ")) or "No changes."


@operation(_render_log)
def log(
    workspace: Workspace, *, n: Limit = 50, since: Since = "", actor: Actor = "", graph: GraphScope = "auto"
) -> list[Event]:
    """List the latest changes to nodes, field by field, committed or not."""
    return _events(workspace, graph, _moment(workspace, since) if since else 0, actor, n)


def _render_changelog(result: Changelog, _: ShowPath) -> str:
    scope = f"since {local_stamp(seconds_of(result['since']))}" + f" by {result['actor']}" * bool(result["actor"])
    lines = [f"Changes {scope}" if result["groups"] else f"No changes {scope}."]
    for heading, events in result["groups"].items():
        lines += ["", f"## {heading} ({len(events)})", *(line for event in events for line in _entry(event, ""))]
    return "\n".join(lines)


@operation(_render_changelog)
def changelog(
    workspace: Workspace,
    *,
    since: Since = "",
    days: Annotated[int, Param("Or for this many days back.", minimum=1, maximum=36500)] = 7,
    actor: Actor = "",
    limit: Limit = 200,
    graph: GraphScope = "auto",
) -> Changelog:
    """Catch up on what was added, edited, superseded and deleted in a period, field by field."""
    start = _moment(workspace, since) if since else max(0, time.time() - days * 86400)
    events = _events(workspace, graph, start, actor, limit + 1)
    if len(events) > limit:
        workspace.notify(f"These are the latest {limit:,}. Raise the limit for more.")
    groups: dict[str, list[Event]] = {}
    for event in sorted(events[:limit], key=lambda event: event["action"]):
        groups.setdefault(event["action"].capitalize(), []).append(event)
    return {"since": utc_stamp(start), "actor": actor or None, "groups": groups}


def _moment(workspace: Workspace, since: str) -> float:
    moment = moment_named(workspace, since, end_of_day=False)
    return moment.time + bool(moment.commit)


def _events(workspace: Workspace, scope: Scope, since: float, actor: str, limit: int) -> list[Event]:
    selection = Selection(scope=scope)
    steps = latest_steps(workspace, selection, Wanted(int(since), actor, limit))
    for store in filter(selection.covers, workspace.stores) if len(steps) < limit else []:
        commits = log_of(workspace, store)
        if commits and any(commits.changes("name = ? AND authored >= ? LIMIT 1", it, since) for it in commits.boundary):
            workspace.notify(shallow_hint(commits.repository).strip())
    return [event_of(step) for step in steps]
