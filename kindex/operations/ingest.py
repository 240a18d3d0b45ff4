"""kin ingest."""

import os
from collections import defaultdict
from typing import Annotated, TypedDict

from kindex.derived.following import lasting_place
from kindex.ingest import adapters
from kindex.ingest.run import NotHere, Request, Run, Skipped
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.state import ingest as sources
from kindex.workspace import Workspace
from vault import dates
from vault.errors import KinError, UsageError
from vault.schema import Audience
from vault.store import is_inside

_OUTCOMES = ("added", "updated", "renamed", "removed", "unchanged")
_EXAMPLES, _MOST_REASONS = 3, 8


class Ingested(TypedDict):
    source: str
    place: str
    added: int
    updated: int
    renamed: int
    removed: int
    unchanged: int
    skipped: list[Skipped]
    # The folders that took the nodes. Code and commits are only in the cache.
    folders: list[str]
    dry_run: bool
    forgotten: bool
    # Under `all`: why the source does not apply here, or why it failed.
    passed_over: str
    error: str


def _render(results: list[Ingested], show_path: ShowPath) -> str:
    lines = []
    for result in (result for result in results if not result["passed_over"]):
        place = show_path(result["place"]) if os.path.isabs(result["place"]) else result["place"]
        counts = [f"{count:,} {it}" for it in _OUTCOMES if (count := dict(result)[it])]
        counts += [f"{len(result['skipped']):,} skipped"] * bool(result["skipped"])
        nothing = "nothing read" if result["error"] else "nothing found"
        told = "no longer ingested" if result["forgotten"] else ", ".join(counts) or nothing
        lines.append(f"{result['source']} {place}".strip() + f": {told}" + " (dry run)" * result["dry_run"])
        lines += [f"  failed: {result['error']}"] * bool(result["error"])
        lines += [f"  in {show_path(folder)}" for folder in result["folders"]]
        lines += _skipped_lines(result["skipped"])
    taken = {result["source"] for result in results if not result["passed_over"]}
    if passed_over := dict.fromkeys(result["source"] for result in results if result["source"] not in taken):
        lines.append(f"Nothing to ingest here from: {', '.join(passed_over)}. `kin ingest SOURCE` says why.")
    if any(result["error"] for result in results):
        lines.append("To stop following a source, run `kin ingest SOURCE [PLACE] --forget`.")
    return "\n".join(lines)


def _skipped_lines(skipped: list[Skipped]) -> list[str]:
    by_reason = defaultdict(list)
    for item in skipped:
        by_reason[item["why"]].append(item["what"])
    # A reason that names a line or a secret is one item's alone.
    reasons = sorted(by_reason.items(), key=lambda it: -len(it[1]))
    lines = [
        f"  skipped {', '.join(items[:_EXAMPLES])}"
        + f" and {len(items) - _EXAMPLES:,} more" * (len(items) > _EXAMPLES)
        + f": {why}"
        for why, items in reasons[:_MOST_REASONS]
    ]
    others = sum(len(items) for _, items in reasons[_MOST_REASONS:])
    return lines + [f"  skipped {others:,} more for other reasons. --json lists them all."] * bool(others)


@operation(_render, "changes", locked=False, calls_out=True, failed=lambda results: any(it["error"] for it in results))
def ingest(
    workspace: Workspace,
    source: Annotated[
        str,
        Param(
            "code, commits, files, projects, web, captions, github, linear, sessions, HOST-sessions, or all.",
            "argument",
            explained=True,
        ),
    ],
    place: Annotated[str, Param("The folder, file or address to read.", "argument", only="cli")] = "",
    *,
    directory: Annotated[str, Param("The same as PLACE.", only="cli")] = "",
    repo_path: Annotated[str, Param("The same as PLACE.", only="cli")] = "",
    repo: Annotated[str, Param("For github: OWNER/NAME. By default, this repository's remote.")] = "",
    team: Annotated[str, Param("For linear: a team's key.", rare=True)] = "",
    url: Annotated[str, Param("For captions or a saved page: the video's or the page's address.", only="cli")] = "",
    since: Annotated[str, Param("Only what changed since this date, or within a span such as '2 weeks'.")] = "",
    limit: Annotated[int, Param("Write at most this many. The next run goes on from there.", minimum=0)] = 0,
    audience: Annotated[Audience | None, Param("Whom the new nodes are for.", only="cli")] = None,
    unity: Annotated[bool, Param("For code: Unity's assets too.", only="cli")] = False,
    force: Annotated[bool, Param("Read everything again, and replace text that was edited.", only="cli")] = False,
    dry_run: Annotated[bool, Param("Say what would happen, and write nothing.", rare=True)] = False,
    forget: Annotated[bool, Param("Stop following this source. Node files stay.", only="cli")] = False,
) -> list[Ingested]:
    """Bring in code, commits, documents, issues or agents' transcripts.

    A repeat follows edits, renames and deletions. `all` repeats what was ingested here, and adds what else applies.
    """
    if len(places := {it for it in (place, directory, repo_path) if it}) > 1:
        raise UsageError("PLACE, --directory and --repo-path mean the same.", "Give only one.")
    place = next(iter(places), "")
    request = Request(
        place=place if not place or "://" in place else os.path.realpath(os.path.expanduser(place)),
        repo=repo,
        team=team,
        url=url,
        audience=audience or "",
        unity=unity,
        since=since and dates.utc_stamp(dates.read_moment(since)),
        limit=limit,
        force=force,
        dry_run=dry_run,
    )
    source = source.strip().lower()
    if forget:
        return _forget(workspace, source, request)
    if source != "all":
        return [_result(run_adapter(Run(workspace, source, request)))]
    if place or audience:
        raise UsageError("`all` takes no place and no audience.", "Name the source that it is for.")
    return [_attempted(Run(workspace, *wanted)) for wanted in _everything(workspace, request)]


def run_adapter(run: Run) -> Run:
    adapters.adapter_for(run.source)(run)
    known = _remembered(run.workspace, run.source)
    if not run.request.dry_run and known[-1:] != [(run.source, run.to_repeat)]:
        # The latest request for a place is the one to repeat.
        for _, old in known:
            if (old.place, old.repo, old.team) == (run.to_repeat.place, run.to_repeat.repo, run.to_repeat.team):
                sources.forget(run.workspace.state, run.workspace.project.key, run.source, old._asdict())
        sources.remember(run.workspace.state, run.workspace.project.key, run.source, run.to_repeat._asdict())
    return run


def _remembered(workspace: Workspace, source: str = "all") -> list[tuple[str, Request]]:
    known = sources.remembered(workspace.state, workspace.project.key)
    return [(name, Request(**request)) for name, request in known if source in (name, "all")]


def _everything(workspace: Workspace, request: Request) -> list[tuple[str, Request]]:
    for_this_run = {key: value for key in ("since", "limit", "force", "dry_run") if (value := getattr(request, key))}
    again = [(source, old._replace(**for_this_run)) for source, old in _remembered(workspace)]
    # Files from somewhere else do not stand for this project's decision records.
    own = lasting_place(workspace, "")
    covered = {source for source, old in again if source != "files" or is_inside(old.place or own, own)}
    return [*again, *((source, request) for source in adapters.installed() if source not in covered)]


def _attempted(run: Run) -> Ingested:
    """One source's failure does not stop the others."""
    try:
        return _result(run_adapter(run))
    except NotHere as error:
        return _result(run) | {"passed_over": str(error)}
    except (KinError, OSError) as error:
        return _result(run) | {"error": str(error)}


def _forget(workspace: Workspace, source: str, request: Request) -> list[Ingested]:
    from kindex.ingest import addresses

    named = {key: value for key in ("repo", "team") if (value := getattr(request, key))}
    chosen = [(name, old) for name, old in _remembered(workspace, source) if old._replace(**named) == old]
    if place := request.place:
        as_kept = addresses.public(addresses.checked(place)) if "://" in place else lasting_place(workspace, place)
        chosen = [(name, old) for name, old in chosen if old.place in (place, as_kept)]
    if not chosen:
        raise KinError(f"That source ({source[:60]}) is not being followed here.", "There is nothing to forget.")
    for name, old in [] if request.dry_run else chosen:
        sources.forget(workspace.state, workspace.project.key, name, old._asdict())
    runs = (Run(workspace, name, old._replace(dry_run=request.dry_run)) for name, old in chosen)
    return [_result(run) | {"forgotten": True} for run in runs]


def _result(run: Run) -> Ingested:
    return {
        "source": run.source,
        "place": run.request.place or run.request.repo or run.request.team,
        "added": run.counts["added"],
        "updated": run.counts["updated"],
        "renamed": run.counts["renamed"],
        "removed": run.counts["removed"],
        "unchanged": run.counts["unchanged"],
        "skipped": run.skipped,
        "folders": run.folders,
        "dry_run": run.request.dry_run,
        "forgotten": False,
        "passed_over": "",
        "error": "",
    }
