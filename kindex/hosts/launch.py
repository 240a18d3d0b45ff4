"""The commands that hosts run, and how to tell ours from other people's."""

import itertools
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from git_hooks import driver_setup
from kindex.hosts.table import Hook, Host
from vault.errors import KinError

PASSED_ON = ("--profile", "--config", "--data-dir")

_HOOK_COMMANDS = ("prompt-check", "attention-hook", "compact-hook", "stop-guard")
_OLD_HOOK_COMMANDS = ("supervisor-hook", "agent-prime-hook", "agent-stop-hook")
_OLD_UPKEEP = ("attention reinforce --enqueue", "dream --detach --lightweight")
# What kindex 0.49 puts before its program, at a turn's end and elsewhere.
_OLD_OPENING = re.compile(
    r"(?:payload=\$\(cat\); if printf .*stop_hook_active.*; then exit 0; fi; )?"
    r"source ~/\.profile >/dev/null 2>&1 \|\| true; (?:exec |printf '%s' \"\$payload\" \| )",
    re.DOTALL,
)
_FALLBACK = re.compile(r" \|\| echo \S+\Z")
_SILENCING = re.compile(r"( 2> ?/dev/null)?( \|\| true)?\s*\Z")


class Launch(NamedTuple):
    """How hosts are to start this kin."""

    # Empty for shared files, which leave it to the PATH.
    folder: str = ""
    flags: Mapping[str, str] = {}
    # Those that the server needs from the user's environment.
    variables: Sequence[str] = ()

    def program(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def with_flags(self, arguments: Sequence[str]) -> list[str]:
        """`arguments`, with our flags in place of any earlier values."""
        result = list(arguments)
        for flag, value in self.flags.items():
            at = next((at for at, word in enumerate(result) if word.partition("=")[0] == flag), len(result))
            result[at : at + (2 if result[at : at + 1] == [flag] else 1)] = [flag, value]
        return result

    def hook_words(self, host: Host, hook: Hook, earlier: Sequence[str] = ()) -> list[str]:
        """`earlier` is a command of an earlier set-up, whose profile and folders still hold."""
        kept = [word for pair in itertools.pairwise(earlier) if pair[0] in PASSED_ON for word in pair]
        own = [hook.command, *["--for", "hook"] * (hook.command == "prime"), "--adapter", host.name]
        return [self.program("kin"), *own, "--event", hook.event, *self.with_flags(kept)]


def program_folder() -> str:
    """Hosts may have a bare PATH."""
    program = shutil.which(driver_setup.program()) or shutil.which("kin")
    if not program:
        raise KinError("kin is not installed as a program, so no host could start it.", "Install it with pipx or uv.")
    return os.path.dirname(os.path.abspath(program))


def hook_command(words: Sequence[str], hook: Hook) -> str:
    """Hosts take a failure for a refusal: exit 2, or for Gemini CLI even 127. So the shell answers if kin cannot."""
    answer = hook.fallback if hook.fallback == "{}" else '"' + hook.fallback.replace('"', '\\"') + '"'
    return shlex.join(["/bin/sh", "-c", f"{shlex.join(words)} || echo {answer}"])


class Call(NamedTuple):
    """A hook that does nothing but run kin."""

    words: list[str]
    # As the shell gets it, without the fallback that would hide a failure.
    script: str
    # Written by `kin setup`, or by kindex 0.49. One that is neither was written by hand.
    is_current: bool
    is_old: bool


def own_call(command: object) -> Call | None:
    """None for anyone else's hook, and for one of the user's that does more than run ours."""
    if not isinstance(command, str):
        return None
    words = _plain_words(command)
    is_wrapped = len(words) == 3 and os.path.basename(words[0]) in ("sh", "bash", "zsh") and words[1] in ("-c", "-lc")
    script = words[2] if is_wrapped else command
    old, fallback = _OLD_OPENING.match(script), _FALLBACK.search(script)
    script = _SILENCING.sub("", script[old.end() if old else 0 : fallback.start() if fallback else None], count=1)
    words = _plain_words(script)
    if words[1:3] in (["-m", "kindex"], ["-m", "kindex.cli"]):
        words = ["kin", *words[3:]]
    if len(words) < 2 or os.path.basename(words[0]) != "kin":
        return None
    rest = " ".join(words[1:])
    is_a_hook = words[1] in (*_HOOK_COMMANDS, *_OLD_HOOK_COMMANDS) or re.match(r"prime .*--for[ =]hook\b", rest)
    if is_a_hook or (old and rest.startswith(_OLD_UPKEEP)):
        return Call(words, script, is_wrapped and bool(fallback), bool(old))
    return None


def _plain_words(command: str) -> list[str]:
    """Empty unless it is one simple command."""
    unquoted = re.sub(r"""'[^']*'|"[^"`]*"|\\.""", "", command.strip())
    if re.search(r"[;&|<>()`\n]", unquoted):
        return []
    try:
        return shlex.split(command)
    except ValueError:
        return []


def own_server_arguments(words: Sequence[str]) -> list[str] | None:
    """What follows our server's name, or None if the command is not known to start it on this machine."""
    names = [os.path.basename(word) for word in words]
    if names and (names[0] in ("kin-mcp", "uv", "uvx", "pipx") or names[0].startswith("python")):
        for at, name in enumerate(names):
            if name in ("kin-mcp", "kindex.mcp_server"):
                return list(words[at + 1 :])
    return None
