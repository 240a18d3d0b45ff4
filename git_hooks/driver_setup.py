"""Registering the merge driver. `.kin/.gitattributes` names it, but git clones no config."""

import os
import sys

from vault.files import ensure_lines
from vault.git import Repository, git_text, run_git

_MERGED = ("nodes/**/*.md", "nodes/**/*.markdown", "nodes/**/*.yaml", "/index.json", "/code-map.json")
ATTRIBUTES = tuple(f"{pattern} merge=kindex" for pattern in _MERGED)
_DRIVER_KEY = "merge.kindex.driver"
_SIGNATURE = "kin_verdict"


def program() -> str:
    """This kin's own path, since git may run with a bare PATH."""
    return os.path.join(os.path.dirname(sys.executable), "kin")


def driver_command() -> str:
    """The shell command that git runs.

    kin merges into a copy and prints its verdict last, which tells a clash from a crash: both exit
    with 1. Without a verdict, git's own merge runs on the untouched originals. So a missing or
    broken kin leaves ordinary markers, and never just one side.
    """
    import shlex

    quoted = shlex.quote(program()).replace("%", "%%")
    return (
        f'kin={quoted}; [ -x "$kin" ] || kin=kin; '
        f'{_SIGNATURE}=$(cp %A %A.kin && "$kin" merge-kin --marker-size %L -- %O %A.kin %B %P); '
        f'case "${_SIGNATURE}" in clean|conflict) mv -f %A.kin %A && [ "${_SIGNATURE}" = clean ] ;; '
        "*) rm -f %A.kin; git merge-file --marker-size %L -L ours -L base -L theirs %A %O %B ;; esac"
    )


def add_attributes(kin_folder: str) -> list[str]:
    """Give its nodes and snapshots to the driver. Returns the file if it changed."""
    return ensure_lines(os.path.join(kin_folder, ".gitattributes"), ATTRIBUTES)


def registered_command(folder: str) -> str:
    return git_text(folder, "config", "--get", _DRIVER_KEY)


def is_registered(repository: Repository) -> bool:
    # Every write asks, and reading the file spares it a git process.
    with open(os.path.join(repository.common_dir, "config"), "rb") as config:
        return _SIGNATURE.encode() in config.read() or _SIGNATURE in registered_command(repository.root)


def can_run(repository: Repository) -> bool:
    """Whether the registered command still finds a kin."""
    import shlex
    import shutil

    named = shlex.split(registered_command(repository.root))[0].removeprefix("kin=").removesuffix(";")
    return bool(shutil.which(named.replace("%%", "%")) or shutil.which("kin"))


def register(folder: str, *, for_all: bool = False) -> None:
    scope = "--global" if for_all else "--local"
    # The command goes first: git refuses to merge with a driver that has a name and no command.
    run_git(folder, "config", scope, _DRIVER_KEY, driver_command())
    run_git(folder, "config", scope, "merge.kindex.name", "Kindex nodes, merged field by field")


def unregister(folder: str, *, for_all: bool = False) -> None:
    scope = "--global" if for_all else "--local"
    run_git(folder, "config", scope, "--remove-section", "merge.kindex", check=False)
