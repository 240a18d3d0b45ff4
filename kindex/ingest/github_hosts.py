"""Which GitHub a repository is on, and which token is for that one."""

import os
import re
import subprocess
from typing import NamedTuple
from urllib.parse import urlsplit

from kindex.ingest.run import NotHere
from kindex.models.endpoint import is_loopback
from vault.errors import KinError, UsageError
from vault.git import git_text

PUBLIC = "github.com"
_NAME = r"(?P<name>[\w-]{1,100}/(?!\.\.?(?:\.git)?/?$)[\w.-]{1,100}?)(?:\.git)?/?"
_FORMS = (
    rf"\w[\w+]*://(?:[^/@]*@)?(?P<host>[\w.-]+)(?::\d+)?/{_NAME}",
    rf"(?:[^/@]*@)?(?P<host>[\w.-]+)[:/]{_NAME}",
    rf"(?P<host>){_NAME}",
)
_REMOTES = ("upstream", "github", "origin")
_SECONDS_FOR_GH = 10


class Repository(NamedTuple):
    host: str
    name: str
    api: str


def known_hosts(base_url: str) -> dict[str, str]:
    """Each with its API, the user's own first. Neither a clone nor an agent can add one."""
    hosts = {}
    if base_url:
        # A proxy on this machine stands for github.com, unless its path is that of an Enterprise Server.
        is_proxy = is_loopback(base_url) and not base_url.endswith("/api/v3")
        hosts[PUBLIC if is_proxy else _host_of(base_url).removeprefix("api.")] = base_url
    for host in filter(None, (os.environ.get("GH_HOST", "").lower(), PUBLIC)):
        hosts.setdefault(host, f"https://api.{host}" if _is_hosted(host) else f"https://{host}/api/v3")
    return hosts


def _host_of(address: str) -> str:
    return urlsplit(address).hostname or ""


def _is_hosted(host: str) -> bool:
    return host == PUBLIC or host.endswith(".ghe.com")


def _parsed(text: str) -> tuple[str, str] | None:
    found = next(filter(None, (re.fullmatch(form, text.strip()[:500], re.ASCII) for form in _FORMS)), None)
    return (found["host"].lower().removeprefix("ssh.").removeprefix("www."), found["name"].lower()) if found else None


def named(text: str, hosts: dict[str, str]) -> Repository:
    if not (parsed := _parsed(text)):
        raise UsageError("That is no GitHub repository.", "Give it as OWNER/NAME, or as HOST/OWNER/NAME.")
    host = parsed[0] or next(iter(hosts))
    if host not in hosts:
        hint = f"If it is your GitHub, run `kin config set --global github.base_url https://{host}/api/v3`."
        raise KinError(f"kin does not know {host} as a GitHub.", hint)
    return Repository(host, parsed[1], hosts[host])


def of_the_clone(folder: str, hosts: dict[str, str]) -> Repository:
    """As in `gh`, a fork's upstream comes first: the issues are there."""
    lines = (line.split() for line in git_text(folder, "remote", "-v").splitlines())
    remotes = {words[0]: words[1] for words in lines if words[2:3] == ["(fetch)"]}
    for remote in (*_REMOTES, *remotes):
        if (parsed := _parsed(remotes.get(remote, ""))) and parsed[0] in hosts:
            return Repository(*parsed, hosts[parsed[0]])
    raise NotHere(
        "No remote here is on GitHub.", "Give --repo OWNER/NAME. For an Enterprise host, set 'github.base_url'."
    )


def variables_for(host: str, hosts: dict[str, str]) -> list[str]:
    """Those that may hold its token. A variable serves one host: the first of its kind, or in Actions the job's."""
    job = _host_of(os.environ.get("GITHUB_SERVER_URL", ""))
    usual = host == (job or next(filter(_is_hosted, hosts)))
    enterprise = host == next((it for it in hosts if not _is_hosted(it)), "")
    return ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] * enterprise + ["GH_TOKEN", "GITHUB_TOKEN"] * usual


def token_for(host: str, hosts: dict[str, str]) -> str:
    if token := next(filter(None, (os.environ.get(name, "").strip() for name in variables_for(host, hosts))), ""):
        return token
    # gh would hand back a variable's token, whichever host it is meant for.
    environment = {name: it for name, it in os.environ.items() if not re.fullmatch(r"G(H|ITHUB)_\w*TOKEN", name)}
    try:
        command = ["gh", "auth", "token", "--hostname", host]
        done = subprocess.run(command, input=b"", capture_output=True, env=environment, timeout=_SECONDS_FOR_GH)
    except OSError, subprocess.TimeoutExpired:
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
