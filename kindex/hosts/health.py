"""Finding each server and hook of ours that a host has, and trying it."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from git_hooks import driver_setup
from kindex.failures import explain
from kindex.hosts.drafts import Drafts
from kindex.hosts.hooks import Hooks
from kindex.hosts.json_file import JsonFile, value_at
from kindex.hosts.launch import Launch
from kindex.hosts.own_files import Plugin
from kindex.hosts.part import Request
from kindex.hosts.probes import Process, hook_fault, server_fault
from kindex.hosts.results import Check, State
from kindex.hosts.servers import Entry, Server
from kindex.hosts.sites import Site
from kindex.hosts.toml_file import TomlFile
from vault.errors import KinError

# All that Codex gives a server unasked.
_CODEX_INHERITS = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ")
_VARIABLE = re.compile(r"\$?\{(?:env:)?(\w+)\}|\$(\w+)")
_UNTRUSTED = "the repository gives it a command of its own, which kin does not run"
_OUTDATED = "written for kindex 0.49"
_AS_SHARED = Request(Launch(), lambda _: None)


class _Finding(NamedTuple):
    what: str
    file: str
    state: State = "works"
    reason: str = ""
    # Tells the real state. Findings with the same key share one run.
    probe: Callable[[], str] | None = None
    key: str = ""
    program: str = ""


def check_hosts(sites: Sequence[Site], project: str, *, start: bool) -> list[Check]:
    findings = [(site, finding) for site in sites for finding in _findings(site, project)]
    probes = {finding.key: finding.probe for _, finding in findings if finding.probe and start}
    with ThreadPoolExecutor(max(2, os.cpu_count() or 1)) as pool:
        faults = dict(zip(probes, pool.map(lambda probe: probe(), probes.values()), strict=True))
    checks: list[Check] = []
    for site, finding in findings:
        state, reason = finding.state, faults.get(finding.key, finding.reason)
        if finding.probe:
            state = "not started" if not start else "broken" if reason else "works"
        checks.append(
            {
                "host": site.host.name,
                "scope": "project" if site.is_project else "user",
                "what": finding.what,
                "file": finding.file,
                "state": state,
                "reason": reason,
                "remedy": _remedy(site, finding) if state == "broken" else "",
            }
        )
    return checks


def _remedy(site: Site, finding: _Finding) -> str:
    setup = f"kin setup {site.host.name}{' --project' * site.is_project}"
    here = os.path.dirname(driver_setup.program())
    if site.is_project and finding.program:
        return f'export PATH={shlex.quote(here)}:"$PATH"'
    if os.path.dirname(finding.program) == here:  # So the fault is in what a second run would keep.
        setup += f" --only {'server' if finding.what == 'server' else 'hooks'}"
        return f"{setup} --uninstall && {setup}"
    return setup


def _findings(site: Site, project: str) -> Iterator[_Finding]:
    for what, name, find in (("server", site.files.server[-1], _servers), ("hooks", site.files.hooks, _hooks)):
        try:
            yield from find(site, project)
        except (KinError, OSError) as error:
            reason = error.cause if isinstance(error, KinError) else explain(error)[0]
            yield _Finding(what, site.path(name), "not started", reason)


def _environment() -> dict[str, str]:
    """A relative folder on the PATH would let the repository choose the program."""
    return os.environ | {"PATH": os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))}


def _servers(site: Site, project: str) -> Iterator[_Finding]:
    part = Server(site, Drafts(), _AS_SHARED)
    for entry in part.entries():
        fields, found = entry.fields, partial(_Finding, "server", entry.draft.path)
        plain = part.wanted(Entry(entry.draft, entry.keys, {}))
        given = {key: value for key, value in fields.items() if value and key != "enabled"}
        if fields.get("enabled") is False or fields.get("disabled") is True:
            yield found("not started", "it is switched off")
        elif site.is_project and not all(plain.get(key) == value for key, value in given.items()):
            yield found("not started", _UNTRUSTED)
        elif entry.arguments is None:
            yield found("not started", "it is not started by kin-mcp")
        elif os.path.basename(entry.words[0]) != "kin-mcp":
            yield found("broken", _OUTDATED)  # uvx would download PyPI's kindex.
        else:
            process = _server_process(site, entry, project)
            yield found(probe=partial(server_fault, process), key=repr(process), program=entry.words[0])


def _server_process(site: Site, entry: Entry, project: str) -> Process:
    environment = _environment()
    known = environment | {"workspaceFolder": project, "userHome": os.path.expanduser("~")}

    def expanded(text: object) -> str:
        return _VARIABLE.sub(lambda found: known.get(found[1] or found[2], found[0]), str(text))

    if site.host.forwards_by == "env_vars":
        asked = entry.fields.get("env_vars")
        passed = [*_CODEX_INHERITS, *(asked if isinstance(asked, list) else [])]
        environment = {name: value for name, value in environment.items() if name in passed}
    own = entry.fields.get("env") or entry.fields.get("environment")
    environment |= {name: expanded(value) for name, value in own.items()} if isinstance(own, dict) else {}
    folder = os.path.join(project, expanded(entry.fields.get("cwd") or ""))
    return Process([expanded(word) for word in entry.words], environment, folder)


def _switch_that_is_off(site: Site) -> str:
    if not site.host.hooks_switch:
        return ""
    part, keys, off = site.host.hooks_switch
    draft = Drafts().open(site, site.files.hooks if part == "hooks" else site.files.server[-1])
    settings = TomlFile(draft).data if draft.path.endswith(".toml") else JsonFile(draft).data
    return ".".join(keys) * (value_at(settings, keys) is off)


def _hooks(site: Site, project: str) -> Iterator[_Finding]:
    file = site.path(site.files.hooks)
    plain = [Launch().hook_words(site.host, hook) for hook in site.host.hooks]

    def finding(event: str, words: list[str], script: str) -> _Finding:
        if site.is_project and (words not in plain or script != shlex.join(words)):
            return _Finding(event, file, "not started", _UNTRUSTED)
        # With no session, a hook remembers nothing.
        payload = {"hook_event_name": event, "cwd": project, "workspacePaths": [project], "workspace_roots": [project]}
        process = Process(["/bin/sh", "-c", script], _environment(), project)
        return _Finding(
            event, file, probe=partial(hook_fault, process, payload), key=script, program=words[0] if words else ""
        )

    if site.host.hook_layout == "plugin":
        plugin = Plugin(site, Drafts(), _AS_SHARED)
        yield from (_Finding("hooks", draft.path, "broken", _OUTDATED) for draft in plugin.outdated())
        yield from (finding(event, words, shlex.join(words)) for event, words in plugin.commands().items())
        return
    hooks = Hooks(site, Drafts(), _AS_SHARED)
    handlers = hooks.handlers()
    try:
        if handlers:
            hooks.file_as_the_host_reads_it()
    except KinError as error:
        yield _Finding("hooks", file, "broken", error.cause)
        return
    if any(handler.call for handler in handlers) and (switch := _switch_that_is_off(site)):
        yield _Finding("hooks", file, "not started", f"the host's own setting {switch} switches them off")
        return
    for handler in handlers:
        if handler.call and handler.call.is_old:
            yield _Finding(handler.event, file, "broken", _OUTDATED)
        elif handler.call:
            yield finding(handler.event, handler.call.words, handler.call.script)
