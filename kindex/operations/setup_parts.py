"""kindex 0.49's `setup-*` commands, each for one part of one host. They are made from the table."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from kindex.hosts.commands import PART_COMMANDS
from kindex.hosts.sites import installed_hosts
from kindex.hosts.table import BY_NAME, Host
from kindex.operations.declaration import Param, operation
from kindex.operations.setup import DryRun, InProject, SetUp, Uninstall, has_refusals, render, set_up
from kindex.workspace import Workspace

Install = Annotated[bool, Param("Put them in the file. Without this, they are printed.")]

_HELP = {
    "server": "Register the MCP server with {}.",
    "hooks": "Install the hooks for {}.",
    "instructions": "Print the instructions for {}, or install them.",
}


def _entries(host: Host, part: str) -> Callable[..., SetUp]:
    def command(
        workspace: Workspace, *, project: InProject = False, dry_run: DryRun = False, uninstall: Uninstall = False
    ) -> SetUp:
        return set_up(workspace, [host], [part], project=project, uninstall=uninstall, dry_run=dry_run)

    return command


def _claude_hooks(host: Host, part: str) -> Callable[..., SetUp]:
    def command(
        workspace: Workspace,
        *,
        mode: Annotated[Literal["legacy", "modern"], Param("Both install the same command hooks.")] = "legacy",
        retire_command: Annotated[
            Sequence[str], Param("Also remove the hook with exactly this command.", split=lambda text: [text])
        ] = (),
        project: InProject = False,
        dry_run: DryRun = False,
        uninstall: Uninstall = False,
    ) -> SetUp:
        if mode == "modern":
            workspace.notify("kin has one kind of hooks, so --mode changes nothing.")
        return set_up(
            workspace, [host], [part], project=project, uninstall=uninstall, dry_run=dry_run, retired=retire_command
        )

    return command


def _instructions(host: Host, _: str) -> Callable[..., SetUp]:
    def command(
        workspace: Workspace,
        *,
        install: Install = False,
        project: InProject = False,
        dry_run: DryRun = False,
        uninstall: Uninstall = False,
    ) -> SetUp:
        return _print_or_set_up(workspace, [host], install, project, dry_run, uninstall)

    return command


def _agents_md(host: Host, _: str) -> Callable[..., SetUp]:
    def command(
        workspace: Workspace,
        *,
        install: Install = False,
        for_user: Annotated[
            bool, Param("In your own file for Codex, and for OpenCode if you have it.", flag="global")
        ] = False,
        dry_run: DryRun = False,
        uninstall: Uninstall = False,
    ) -> SetUp:
        opencode = BY_NAME["opencode"]
        hosts = [host, *[opencode] * (for_user and (uninstall or opencode in installed_hosts(workspace.config)))]
        return _print_or_set_up(workspace, hosts, install, not for_user, dry_run, uninstall)

    return command


def _print_or_set_up(
    workspace: Workspace, hosts: list[Host], install: bool, project: bool, dry_run: bool, uninstall: bool
) -> SetUp:
    from kindex.hosts.instructions import instructions_text

    if install or dry_run or uninstall:
        return set_up(workspace, hosts, ["instructions"], project=project, uninstall=uninstall, dry_run=dry_run)
    nothing = set_up(workspace, hosts, [], project=False, uninstall=False, dry_run=True)
    nothing["text"] = instructions_text(hosts[0].user.instructions[-1])
    return nothing


_ODD_ONES = {"setup-hooks": _claude_hooks, "setup-agents-md": _agents_md}

for _command, (_name, _part) in PART_COMMANDS.items():
    _make = _ODD_ONES.get(_command, _instructions if _part == "instructions" else _entries)
    _function = _make(BY_NAME[_name], _part)
    _function.__doc__ = _HELP[_part].format(BY_NAME[_name].title)
    globals()[_command.replace("-", "_")] = operation(render, "changes", locked=False, failed=has_refusals)(_function)
