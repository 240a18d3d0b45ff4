"""kin analytics."""

import math
from collections import Counter
from datetime import date, datetime, timedelta
from typing import Annotated, NotRequired, TypedDict

from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.state.transcripts import Summary
from kindex.transcripts import naming
from kindex.workspace import Workspace
from vault import dates
from vault.errors import KinError

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SHADES = "·░▒▓█"
_MOST_SHOWN = 10
_MOST_WEEKS = 53


class Session(TypedDict):
    host: str
    id: str
    title: str
    project: str
    branch: str
    started_at: str
    ended_at: str
    messages: int


class Heatmap(TypedDict):
    # Messages, in your time zone: by date, and for each weekday by hour.
    by_day: dict[str, int]
    by_hour: dict[str, list[int]]


class Analytics(TypedDict):
    days: int
    total_sessions: int
    total_messages: int
    active_days: int
    # Sessions, the most first.
    by_host: dict[str, int]
    by_project: dict[str, int]
    sessions: NotRequired[list[Session]]
    heatmap: NotRequired[Heatmap]


def _render(result: Analytics, _: ShowPath) -> str:
    period = f"the last {counted(result['days'], 'day')}"
    if not result["total_sessions"]:
        return f"No agent's session was found in {period}."
    sessions, messages = counted(result["total_sessions"], "session"), counted(result["total_messages"], "message")
    lines = [f"{sessions} with {messages}, on {result['active_days']:,} of {period}."]
    for heading, counts in (("Hosts", result["by_host"]), ("Projects", result["by_project"])):
        lines += ["", heading, *(f"{count:7,}  {name or '(none)'}" for name, count in [*counts.items()][:_MOST_SHOWN])]
        lines += [f"         and {len(counts) - _MOST_SHOWN:,} more"] * (len(counts) > _MOST_SHOWN)
    if "sessions" in result:
        lines += ["", "Sessions", *map(_session_line, result["sessions"])]
    if "heatmap" in result:
        lines += ["", *_calendar(result["heatmap"]["by_day"]), "", *_clock(result["heatmap"]["by_hour"])]
    return "\n".join(lines)


def _session_line(it: Session) -> str:
    facts = filter(None, (it["host"], it["id"], it["project"], it["branch"], counted(it["messages"], "message")))
    return f"  {dates.local_stamp(dates.seconds_of(it['ended_at']))}  {it['title']} ({', '.join(facts)})"


def _shade(count: int, most: int) -> str:
    return _SHADES[math.ceil((len(_SHADES) - 1) * count / (most or 1))]


def _calendar(by_day: dict[str, int]) -> list[str]:
    first, last, most = date.fromisoformat(min(by_day)), date.fromisoformat(max(by_day)), max(by_day.values())
    mondays = [day for day in _days(first - timedelta(first.weekday()), last) if not day.weekday()][-_MOST_WEEKS:]
    months = ""
    for week, monday in enumerate(mondays):
        if monday.day <= 7 or (not week and monday.day <= 21):
            months = months.ljust(2 * week) + f"{monday:%b}"
    lines = [f"Messages by day, up to {most:,} ({_SHADES[-1]})", f"     {months}"]
    for weekday, name in enumerate(_WEEKDAYS):
        days = (str(monday + timedelta(weekday)) for monday in mondays)
        lines.append(
            f"{name}  {' '.join(_shade(by_day[day], most) if day in by_day else ' ' for day in days)}".rstrip()
        )
    return lines


def _clock(by_hour: dict[str, list[int]]) -> list[str]:
    most = max(map(max, by_hour.values()))
    lines = [f"Messages by hour, up to {most:,} ({_SHADES[-1]})"]
    lines.append("     " + "".join(f"{hour:<6}" for hour in range(0, 24, 3)).rstrip())
    return lines + [f"{name}  {' '.join(_shade(count, most) for count in counts)}" for name, counts in by_hour.items()]


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


@operation(_render)
def analytics(
    workspace: Workspace,
    *,
    sessions: Annotated[bool, Param("List each session, the latest first.")] = False,
    heatmap: Annotated[bool, Param("Draw the activity by day, and by weekday and hour.")] = False,
    days: Annotated[int, Param("How far to look back.", minimum=1, maximum=10_000)] = 90,
) -> Analytics:
    """Count your agents' sessions by host and project, and show when you worked.

    It needs no ingest. A session that it has seen still counts after its host has expired the transcript.
    """
    by_day = dict.fromkeys(map(str, _days(date.today() - timedelta(days - 1), date.today())), 0)
    by_hour = {name: [0] * 24 for name in _WEEKDAYS}
    listed: list[Session] = []
    for host, key, summary in _summaries(workspace, dates.read_moment(min(by_day))):
        slots = [(datetime.fromtimestamp(at), count) for at, count in summary.activity]
        if slots := [(moment, count) for moment, count in slots if str(moment.date()) in by_day]:
            listed.append(_session(host, key, summary))
        for moment, count in slots:
            by_day[str(moment.date())] += count
            by_hour[_WEEKDAYS[moment.weekday()]][moment.hour] += count
    result: Analytics = {
        "days": days,
        "total_sessions": len(listed),
        "total_messages": sum(by_day.values()),
        "active_days": sum(map(bool, by_day.values())),
        "by_host": dict(Counter(it["host"] for it in listed).most_common()),
        "by_project": dict(Counter(it["project"] for it in listed).most_common()),
    }
    if sessions:
        result["sessions"] = sorted(listed, key=lambda it: it["ended_at"], reverse=True)
    if heatmap:
        result["heatmap"] = {"by_day": by_day, "by_hour": by_hour}
    return result


def _summaries(workspace: Workspace, since: float) -> list[tuple[str, str, Summary]]:
    surveys = naming.surveys(workspace)
    unread = [(it, found) for it in surveys for found in it.found if found.modified >= since and not it.known(found)]
    for survey, found in workspace.progress(unread, "Reading sessions"):
        try:
            with survey.reading(found):
                pass
        except KinError as error:
            workspace.notify(f"Passed over {naming.origin_of(found)}. {error}")
    return [(it.host, key, entry.summary) for it in surveys for key, entry in it.entries.items()]


def _session(host: str, key: str, summary: Summary) -> Session:
    return {
        "host": host,
        "id": key,
        "title": summary.title,
        "project": summary.project,
        "branch": summary.branch,
        "started_at": dates.utc_stamp(summary.started),
        "ended_at": dates.utc_stamp(summary.ended),
        "messages": summary.messages,
    }
