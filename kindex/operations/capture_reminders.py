"""kin capture reminders and kin capture follow-through."""

from collections import Counter
from typing import Annotated, Literal, TypedDict

from kindex.capture import checkpoints
from kindex.capture.checkpoints import WINDOW_MINUTES, Checkpoint
from kindex.capture.checkpoints_commands import KINDS
from kindex.operations import setup
from kindex.operations.arguments import time_argument
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import UsageError

Mode = Literal["on", "log", "off"]
_MEANINGS = {
    "on": "Capture reminders are on.",
    "log": "Checkpoints are logged, and no agent is reminded.",
    "off": "Capture reminders are off.",
}


class Reminders(TypedDict):
    mode: Mode
    # What that changed in the hosts' hooks. None if the mode was only shown.
    hooks: setup.SetUp | None


def _render_reminders(result: Reminders, show_path: ShowPath) -> str:
    hooks = result["hooks"]
    return _MEANINGS[result["mode"]] + (f"\n{setup.render(hooks, show_path)}" if hooks and hooks["changes"] else "")


@operation(_render_reminders, "changes", locked=False, failed=lambda it: bool(it["hooks"] and it["hooks"]["refused"]))
def capture_reminders(
    workspace: Workspace,
    mode: Annotated[Mode | None, Param("log only counts the moments. Without a mode, it is shown.", "argument")] = None,
) -> Reminders:
    """Have agents reminded to capture after a commit, a full test run or a release.

    It changes your own config, and adds or removes the hook after commands in the hosts that have kin's hooks.
    """
    if not mode:
        config = workspace.config
        mode = "on" if config["hooks.capture_reminders"] else "log" if config["hooks.log_checkpoints"] else "off"
        return {"mode": mode, "hooks": None}
    from kindex.hosts.table import HOSTS
    from kindex.operations.settings import config_set

    config_set(workspace, "hooks.capture_reminders", str(mode == "on"), for_user=True)
    config_set(workspace, "hooks.log_checkpoints", str(mode == "log"), for_user=True)
    workspace.forget()
    removal = setup.set_up(workspace, HOSTS, ["hooks"], project=False, uninstall=True, dry_run=True)
    hooked = {name for change in removal["changes"] for name in change["hosts"]}
    if not hooked:
        if mode != "off":
            workspace.notify("No host has kin's hooks in your own files yet. `kin setup` installs them.")
        return {"mode": mode, "hooks": None}
    hosts = [host for host in HOSTS if host.name in hooked and host.checkpoint_hook]
    hooks = setup.set_up(workspace, hosts, ["hooks"], project=False, uninstall=False, dry_run=False)
    return {"mode": mode, "hooks": hooks}


class Tally(TypedDict):
    checkpoints: int
    followed: int
    # None without checkpoints.
    share: float | None


class Cohort(Tally):
    by_class: dict[str, Tally]


class FollowThrough(TypedDict):
    since: str
    through: str
    window_minutes: int
    reminded: Cohort
    log_only: Cohort
    # By reason: immature, just-captured or capped.
    left_out: dict[str, int]


def _tally(found: list[Checkpoint]) -> Tally:
    followed = sum(bool(checkpoint.was_followed) for checkpoint in found)
    return {
        "checkpoints": len(found),
        "followed": followed,
        "share": round(followed / len(found), 3) if found else None,
    }


def _cohort(found: list[Checkpoint], outcome: str) -> Cohort:
    own = [it for it in found if it.outcome == outcome and it.was_followed is not None]
    return {**_tally(own), "by_class": {kind: _tally([it for it in own if it.kind == kind]) for kind in KINDS}}


def _line(label: str, tally: Tally) -> str:
    counts = f"{tally['followed']:,} of {tally['checkpoints']:,}"
    return f"{label:<12}" + ("none" if tally["share"] is None else f"{tally['share']:>4.0%}  {counts}")


def _render_report(report: FollowThrough, _: ShowPath) -> str:
    span = f"from {report['since']} through {report['through']}"
    cohorts = {"Reminded": report["reminded"], "Log only": report["log_only"]}
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in report["left_out"].items() if count)
    if not left_out and not any(cohort["checkpoints"] for cohort in cohorts.values()):
        return f"No checkpoints {span}. `kin capture reminders` tells whether they are logged."
    lines = [f"Checkpoints followed by a capture within {report['window_minutes']} minutes, {span}", ""]
    for label, cohort in cohorts.items():
        lines.append(_line(label, cohort))
        lines += [_line(f"  {kind}", tally) for kind, tally in cohort["by_class"].items() if tally["checkpoints"]]
    return "\n".join(lines + ["", f"Left out: {left_out}."] * bool(left_out))


@operation(_render_report)
def capture_follow_through(
    workspace: Workspace,
    *,
    since: Annotated[str, Param("A date or time, or a span such as '2 weeks ago'.")] = "30 days ago",
    through: Annotated[str, Param("The last day or time to count.")] = "now",
) -> FollowThrough:
    """Show how often a commit, a full test run or a release was followed by a capture, with and without a reminder."""
    first, last = time_argument(since), time_argument(through, end_of_day=True) or utc_stamp()
    if first > last:
        raise UsageError(f"--since ({first}) is after --through ({last}).", "Give an earlier --since.")
    found = list(checkpoints.between(workspace.state, first, last))
    reasons = Counter[str](it.outcome for it in found)
    reasons["immature"] = sum(it.was_followed is None and it.outcome in ("reminded", "log-only") for it in found)
    return {
        "since": first,
        "through": last,
        "window_minutes": WINDOW_MINUTES,
        "reminded": _cohort(found, "reminded"),
        "log_only": _cohort(found, "log-only"),
        "left_out": {reason: reasons[reason] for reason in ("immature", "just-captured", "capped")},
    }
