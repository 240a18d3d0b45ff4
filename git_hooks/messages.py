"""Commit messages: reading what they record, and adding trailers."""

import os
import re
from collections.abc import Iterable, Sequence

from git_hooks.rules import ACK
from vault.git import Repository, git_text, run_git
from vault.names import fold

TAG, ISSUE = "Kin-Tag", "Kin-Issue"


def recorded(key: str, messages: Iterable[str]) -> list[str]:
    """Anywhere in a message, since a squash indents the trailers and a host may make a list of them."""
    values = (value for message in messages for value in re.findall(rf"(?im)^[\s*>-]*{key}[ \t]*:(.*)$", message))
    return [word for value in values for word in re.findall(r"[^\s,]+", value)]


def acks_in(messages: Iterable[str]) -> set[str]:
    return {fold(word.rstrip(".")) for word in recorded(ACK, messages)}


def pending_message(repository: Repository, file: str) -> str:
    """What git will make of the file. Empty if it will abort the commit for want of a message."""
    with open(file, "rb") as opened:
        message = _cleaned(repository, opened.read())
    if all(line.startswith("Signed-off-by:") for line in message.splitlines() if line):
        return ""
    template = is_edited() and git_text(repository.root, "config", "--type=path", "commit.template")
    if template and os.path.isfile(path := os.path.join(repository.root, template)):
        with open(path, "rb") as opened:
            return "" if _cleaned(repository, opened.read()) == message else message
    return message


def is_edited() -> bool:
    """Whether the message goes through an editor, as git tells its hooks. If not, a line with # is no comment."""
    return os.environ.get("GIT_EDITOR") != ":"


def _cleaned(repository: Repository, data: bytes) -> str:
    if is_edited():
        above_scissors = re.split(rb"(?m)^\S+ -{24} >8 -{24}$", data)[0]
        data = run_git(repository.root, "stripspace", "--strip-comments", given=above_scissors).stdout
    return data.decode(errors="replace").strip()


def add_trailers(repository: Repository, file: str, trailers: Sequence[tuple[str, str]]) -> None:
    flags = [f"--trailer={key}: {value}" for key, value in trailers]
    if flags:
        command = ("interpret-trailers", "--in-place", "--no-divider", "--if-exists=addIfDifferent", "--where=end")
        run_git(repository.root, *command, *flags, os.path.abspath(file))
