"""kin harvest."""

from typing import Annotated, TypedDict

from kindex.capture import engines
from kindex.capture.harvesting import Harvest
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.state.candidates import Candidate
from kindex.workspace import Workspace
from vault import dates


class Staged(TypedDict):
    id: str
    type: str
    title: str
    project: str


class Session(TypedDict):
    host: str
    id: str
    title: str
    project: str
    # How much of it this run read, and whether that was all that was left.
    characters: int
    finished: bool
    staged: list[Staged]
    error: str


class Harvested(TypedDict):
    engine: str
    dry_run: bool
    sessions: list[Session]
    # One for each workstream that has moved on.
    state_notes: list[Staged]
    # How many sessions, by reason.
    passed_over: dict[str, int]


def _render(result: Harvested, _: ShowPath) -> str:
    def listed(candidates: list[Staged]) -> list[str]:
        return [f"  [{it['type']}] {it['title']} ({it['id']})" for it in candidates]

    lines = []
    for session in result["sessions"]:
        rest = "" if session["finished"] else ", the rest next time"
        lines += [f"{session['title']} ({session['host']}, {session['characters']:,} characters{rest})"]
        lines += listed(session["staged"]) + [f"  failed: {session['error']}"] * bool(session["error"])
    lines += ["Workstreams", *listed(result["state_notes"])] * bool(result["state_notes"])
    staged = [it for session in result["sessions"] for it in session["staged"]] + result["state_notes"]
    read = f"{counted(len(result['sessions']), 'session')} with the {result['engine']} engine"
    lines.append(f"Would read {read}." if result["dry_run"] else f"Read {read}, and staged {len(staged):,}.")
    if result["passed_over"]:
        lines.append(f"Passed over: {', '.join(f'{count:,} {why}' for why, count in result['passed_over'].items())}.")
    if staged:
        projects = ", ".join(sorted({it["project"] for it in staged} - {""}))
        lines.append(f"Go through them with `kin review`{projects and f', in {projects}'}.")
    return "\n".join(lines)


@operation(
    _render, "adds", locked=False, calls_out=True, failed=lambda result: any(it["error"] for it in result["sessions"])
)
def harvest(
    workspace: Workspace,
    *,
    limit: Annotated[int, Param("Read at most this many sessions. The next run goes on from there.", minimum=1)] = 30,
    since: Annotated[str, Param("Only sessions since this date, or within a span such as '2 weeks'.")] = "",
    engine: Annotated[str, Param("What finds the candidates. By default that of `capture.engine`.")] = "",
    dry_run: Annotated[bool, Param("Say what would be read. Nothing is staged, and no model is called.")] = False,
) -> Harvested:
    """Stage candidates from your agents' finished sessions, and a state note for each workstream.

    It writes no node: `kin review` does that. Nothing is read twice, and what failed is tried again next time.
    """
    name = engine or workspace.config["capture.engine"]
    if name == "llm" and not engine and not workspace.config["llm.enabled"]:
        name = engines.DEFAULT
    engines.load(name)
    work = Harvest(workspace, name, dry_run)
    work.run(dates.read_moment(since) if since else 0, limit)
    return {
        "engine": name,
        "dry_run": dry_run,
        "sessions": [
            {
                "host": it.found.host,
                "id": it.found.key,
                "title": it.summary.title,
                "project": it.summary.project,
                "characters": it.characters,
                "finished": it.is_finished,
                "staged": list(map(_staged, it.staged)),
                "error": it.error,
            }
            for it in work.reaped
        ],
        "state_notes": list(map(_staged, work.states.values())),
        "passed_over": dict(work.passed_over),
    }


def _staged(candidate: Candidate) -> Staged:
    payload = candidate.payload
    return {"id": candidate.id, "type": payload["type"], "title": payload["title"], "project": candidate.project}
