"""What an operation may ask of the person at a terminal."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from kindex import quoting
from kindex.workspace import Workspace
from vault.errors import KinError

_WORTH_A_BAR = {"Embedding": 10}
_QUICK_ITEMS = 500


def workspace_for(values: dict[str, Any]) -> Workspace:
    """Takes the flags that name it out of `values`."""
    workspace = Workspace(*(values.pop(name, None) for name in ("project_path", "data_dir", "config", "profile")))
    workspace.progress, workspace.run_editor = progress, editor()
    workspace.announce = lambda message: tell([message])
    workspace.confirm = confirm if os.isatty(0) and sys.stderr.isatty() else None
    workspace.ask = ask if workspace.confirm else None
    workspace.is_brief = True
    return workspace


def tell(messages: list[str]) -> None:
    for message in messages:
        print(f"kin: {quoting.without_controls(message)}", file=sys.stderr)


def progress(items: Sequence[Any], label: str) -> Iterable[Any]:
    if len(items) < _WORTH_A_BAR.get(label, _QUICK_ITEMS) or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, unit=" notes", leave=False)


def ask(question: str) -> str | None:
    print(quoting.without_controls(question), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline() or None


def confirm(question: str) -> bool:
    return (ask(f"{question} [y/N] ") or "").strip().lower() in ("y", "yes")


def editor() -> Callable[[str], None] | None:
    at_a_terminal = sys.stdin is not None and sys.stdin.isatty()
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if at_a_terminal else "")

    def run(file: str) -> None:
        import subprocess

        # As git does: the variable may hold flags, and the file's name stays one argument.
        if status := subprocess.run(["sh", "-c", f'{command} "$@"', "sh", file], check=False).returncode:
            raise KinError(f"The editor ({command}) ended with status {status}, so nothing was changed.")

    return run if command else None
