"""kin watch."""

import contextlib
import gc
import time
from collections import Counter
from typing import Annotated, TypedDict

from kindex.ingest import sessions
from kindex.ingest.run import NotHere, Request, Run
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault import dates
from vault.errors import KinError

_CHANGES = ("added", "updated", "removed")


class Watched(TypedDict):
    added: int
    updated: int
    removed: int


def _render(result: Watched, _: ShowPath) -> str:
    return f"Stopped. Sessions: {', '.join(f'{count:,} {change}' for change, count in dict(result).items())}."


@operation(_render, "changes", locked=False)
def watch(
    workspace: Workspace,
    *,
    interval: Annotated[int, Param("Seconds between looks.", minimum=1)] = 60,
    verbose: Annotated[bool, Param("Also tell of each look that found nothing, and of what was skipped.")] = False,
) -> Watched:
    """Ingest your agents' sessions as they come, from every host, until you press Ctrl-C.

    A session that has a node is read again once it has been quiet for an interval.
    """
    totals: Counter[str] = Counter()
    told: set[str] = set()
    of_profile = f" of the profile '{workspace.config.profile}'" * bool(workspace.config.profile)
    with contextlib.suppress(KeyboardInterrupt):
        workspace.announce(f"Watching for sessions{of_profile}, every {interval} s. Ctrl-C stops it.")
        while True:
            news, remarks = _look(workspace, interval, totals, verbose)
            now = dates.local_stamp(time.time())[11:]
            for line in [*(news or ["nothing new"] * verbose), *(it for it in remarks if it not in told)]:
                workspace.announce(f"{now} {line}")
            told = set(remarks)
            # Nothing stays open in between, and the next look has the settings as they are then.
            workspace.forget()
            gc.collect()
            time.sleep(interval)
    return {"added": totals["added"], "updated": totals["updated"], "removed": totals["removed"]}


def _look(workspace: Workspace, interval: int, totals: Counter[str], verbose: bool) -> tuple[list[str], list[str]]:
    """What changed, and what is worth saying once. One host's failure stops neither the others nor the watch."""
    news, remarks = [], []
    for host, source in sessions.SOURCES.items():
        run = Run(workspace, source, Request())
        try:
            sessions.ingest(run, host, interval)
        except NotHere:
            continue
        except (KinError, OSError) as error:
            remarks.append(f"{source} failed: {error}")
        totals.update(run.counts)
        if changes := [f"{run.counts[change]:,} {change}" for change in _CHANGES if run.counts[change]]:
            news.append(f"{source}: {', '.join(changes)}")
        remarks += [f"{source}: skipped {it['what']}: {it['why']}" for it in run.skipped if verbose]
    notices, workspace.notices = workspace.notices, []
    return news, remarks + notices
