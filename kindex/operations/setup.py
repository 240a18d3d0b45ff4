"""kin setup."""

import contextlib
import os
from collections.abc import Sequence
from typing import Annotated, TypedDict, cast

from kindex.hooks import Adapter
from kindex.hooks.conversation import Conversation
from kindex.hooks.event import Event
from kindex.hosts.launch import Launch, program_folder
from kindex.hosts.results import Change, Refusal
from kindex.hosts.sites import Site, installed_hosts, is_home, project_site, user_site
from kindex.hosts.table import BY_NAME, HOSTS, Host
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.errors import KinError, UsageError, did_you_mean

PARTS = ("server", "hooks", "instructions", "skills")

DryRun = Annotated[bool, Param("Show the changes as a diff, and write nothing.")]
Uninstall = Annotated[bool, Param("Take it out again.")]
InProject = Annotated[bool, Param("In this repository's files, for everyone who has kin on their PATH.")]


class SetUp(TypedDict):
    hosts: list[str]
    scope: str
    uninstall: bool
    dry_run: bool
    changes: list[Change]
    refused: list[Refusal]
    # What the user has yet to do in a host.
    next_steps: list[str]
    # The instructions, if they were only to be printed.
    text: str


def _listing(changes: list[Change], show_path: ShowPath, *, done: bool, diffs: bool = False) -> list[str]:
    """The skills of one folder are one line. Their text and the plugin's are left to --json."""
    lines, shown_texts = [], set()
    for change in changes:
        file, is_skill = change["file"], change["parts"] == ["skills"]
        file = os.path.join(os.path.dirname(os.path.dirname(file)), "kindex-*") if is_skill else file
        users = ", ".join(BY_NAME[name].title for name in change["hosts"])
        line = f"{change['action']}{'d' * done} {show_path(file)}: {' and '.join(change['parts'])} for {users}"
        if line in lines:
            continue
        lines.append(line)
        if diffs and not is_skill and not (file.endswith(".js") and change["action"] != "update"):
            diff = change["diff"].splitlines()
            if change["parts"] == ["instructions"] and (text := tuple(diff[1:])):
                diff = [diff[0], "(the rest as above)"] if text in shown_texts else diff
                shown_texts.add(text)
            lines += [f"  {it}" for it in diff]
    return lines


def render(result: SetUp, show_path: ShowPath) -> str:
    if result["text"]:
        return result["text"].rstrip()
    changes, is_dry = result["changes"], result["dry_run"]
    lines = _listing(changes, show_path, done=not is_dry, diffs=is_dry)
    if changes and is_dry:
        lines.append(f"{counted(len(changes), 'file')} would change. Nothing was written.")
    elif changes:
        lines.append(f"{counted(len(changes), 'file')} changed.")
        lines += result["next_steps"]
    elif not result["refused"]:
        titles = ", ".join(BY_NAME[name].title for name in result["hosts"])
        lines.append("Nothing to remove." if result["uninstall"] else f"Up to date: {titles}.")
    return "\n".join(lines)


def has_refusals(result: SetUp) -> bool:
    return bool(result["refused"])


@operation(render, "changes", locked=False, failed=has_refusals)
def setup(
    workspace: Workspace,
    hosts: Annotated[
        Sequence[str], Param(f"Any of {', '.join(BY_NAME)}. By default, those that are installed.", "words", "host")
    ] = (),
    *,
    project: InProject = False,
    only: Annotated[Sequence[str], Param(f"Only these parts: {', '.join(PARTS)}.")] = (),
    dry_run: DryRun = False,
    uninstall: Uninstall = False,
    yes: Annotated[bool, Param("Do not ask first.")] = False,
) -> SetUp:
    """Connect your coding agents: install the MCP server, hooks, instructions and skills.

    kindex 0.49's commands for a single part work too: `setup-HOST-mcp`, `setup-HOST-hooks` (`setup-hooks` for Claude
    Code), `setup-claude-md`, `setup-agents-md`, `setup-gemini-md`, `setup-antigravity-md` and `setup-cursor-rules`.
    """
    chosen = [BY_NAME[name] for name in _among(hosts, tuple(BY_NAME), "host")]
    chosen = chosen or (list(HOSTS) if uninstall else installed_hosts(workspace.config))
    if not chosen:
        raise KinError("No agent host was found on this machine.", f"Name one: {', '.join(BY_NAME)}.")
    parts = _among(only, PARTS, "part") or PARTS
    if workspace.confirm and not (yes or dry_run):
        preview = set_up(workspace, chosen, parts, project=project, uninstall=uninstall, dry_run=True)
        lines = _listing(preview["changes"], workspace.display, done=False)
        if lines and not workspace.confirm("\n".join([*lines, "Go ahead?"])):
            raise KinError("Nothing was changed.", "--dry-run shows the changes in full.")
    return set_up(workspace, chosen, parts, project=project, uninstall=uninstall, dry_run=dry_run)


def _among(given: Sequence[str], known: tuple[str, ...], noun: str) -> list[str]:
    names = [name.lower() for name in given]
    for name in names:
        if name not in known:
            hint = f"{did_you_mean(name, known)} Use any of: {', '.join(known)}."
            raise UsageError(f"There is no {noun} '{name[:60]}'.", hint.strip())
    return [name for name in known if name in names]


def set_up(
    workspace: Workspace,
    hosts: Sequence[Host],
    parts: Sequence[str],
    *,
    project: bool,
    uninstall: bool,
    dry_run: bool,
    retired: Sequence[str] = (),
) -> SetUp:
    from kindex.hosts.part import Request
    from kindex.hosts.plan import Plan

    sites = _sites(workspace, hosts, project)
    starts_kin = not uninstall and bool({"server", "hooks"} & set(parts))
    launch = _launch(workspace, project) if starts_kin else Launch()
    with contextlib.nullcontext() if dry_run else workspace.locked():
        plan = Plan(sites, parts, Request(launch, workspace.notify, retired), uninstall=uninstall)
        if not dry_run:
            plan.carry_out(workspace.data_path("recovery"))
    changes = plan.changes
    changed = {(host, part) for change in changes for host in change["hosts"] for part in change["parts"]}
    steps = [step for host in hosts for part, step in host.next_steps if (host.name, part) in changed]
    steps.append("It takes effect in new sessions." + " `kin doctor` tries each server and hook." * starts_kin)
    for refusal in plan.refusals:
        workspace.notify(f"error: {refusal['message']}")
    return {
        "hosts": [host.name for host in hosts],
        "scope": "project" if project else "user",
        "uninstall": uninstall,
        "dry_run": dry_run,
        "changes": changes,
        "refused": plan.refusals,
        "next_steps": steps if changes and not uninstall else [],
        "text": "",
    }


def _sites(workspace: Workspace, hosts: Sequence[Host], project: bool) -> list[Site]:
    if not project:
        return [user_site(_as_wanted(workspace, host), workspace.config) for host in hosts]
    if is_home(workspace.project.top):
        raise KinError("Your home folder is not a project.", "Run this in a repository, or set up for the user.")
    return [project_site(host, workspace.project.top) for host in hosts]


def _as_wanted(workspace: Workspace, host: Host) -> Host:
    """A hook after each command costs a process, so only a user who has asked for checkpoints gets one."""
    is_wanted = Conversation(workspace, Event(cast(Adapter, host.name))).has_checkpoints
    return host._replace(hooks=(*host.hooks, host.checkpoint_hook)) if is_wanted and host.checkpoint_hook else host


def _launch(workspace: Workspace, project: bool) -> Launch:
    from kindex.models.endpoint import variables_for

    config = workspace.config
    flags = {
        "--profile": workspace.profile or "",
        "--config": config.user_file if workspace.config_file else "",
        "--data-dir": config.data_dir if workspace.data_dir else "",
    }
    if project:
        if flag := next(filter(flags.get, flags), ""):
            raise UsageError(f"{flag} is for this machine, and a project's files are shared.", "Leave out one of them.")
        return Launch()
    # A host that is started from the desktop has none of the shell's variables.
    if os.path.isfile(config.user_file) and not config.user_file.startswith(os.path.expanduser("~/.config/kindex/")):
        flags["--config"] = config.user_file
    variables = variables_for(config, "llm") * config["llm.enabled"] + variables_for(config, "embedding")
    variables += [name for name in ("KIN_AGENT_ID", "KIN_PROFILE", "XDG_CACHE_HOME") if name in os.environ]
    return Launch(
        program_folder(), {flag: value for flag, value in flags.items() if value}, list(dict.fromkeys(variables))
    )
