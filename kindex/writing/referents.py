"""Binding a claim to the file, page or repository state that it describes."""

import hashlib
import os
import re

from kindex.config.project import shorten_home
from kindex.workspace import Workspace
from vault import dates
from vault.errors import KinError, UsageError
from vault.node import Header, Plain
from vault.store import Store, is_inside


def stored_path(workspace: Workspace, typed: str, store: Store) -> tuple[str, str]:
    """An existing file's real path, and how a node in `store` names it: from the project's top if it can."""
    project = workspace.project
    folder = os.getcwd() if is_inside(os.getcwd(), project.top) else project.start
    places = [os.path.realpath(os.path.join(base, os.path.expanduser(typed))) for base in (folder, project.top)]
    real = next(filter(os.path.exists, places), None)
    if real is None:
        raise KinError(f"There is no file {typed}.", f"Give its path from {folder}.")
    if project.key and is_inside(real, project.top):
        return real, os.path.relpath(real, project.top)
    if store.shared:
        raise KinError(
            f"{typed} is outside the repository, so a shared node cannot name it.",
            "Copy it in, or keep the node to yourself with `--audience private`.",
        )
    return real, shorten_home(real)


def bind(workspace: Workspace, store: Store, referent: str, digest: str, scope: str | None, true_of: str) -> Header:
    scope = scope or ("url" if "://" in referent else "file")
    if digest and not re.fullmatch(r"(sha256:)?[0-9a-fA-F]{64}|[0-9a-fA-F]{40}", digest):
        raise UsageError("The referent's digest must be a SHA-256 in hex, or a git commit's id.")
    if not digest and scope != "file":
        raise UsageError(f"kin fetches nothing, so a {scope} referent needs its digest.", "Give --referent-digest.")
    binding: Header = {"url": referent}
    if "://" not in referent:
        real, path = stored_path(workspace, referent, store)
        binding = {"path": path}
    if digest:
        binding["digest"] = f"{'git' if len(digest) == 40 else 'sha256'}:{digest.lower().removeprefix('sha256:')}"
    elif "path" in binding and os.path.isfile(real):
        binding["digest"] = _file_digest(real)
    else:
        raise KinError(f"{referent} is not a file.", "Name a file, or give --referent-digest.")
    if scope == "repo":
        binding["scope"] = scope
    return binding | {"true_of": Plain(dates.read_time(true_of) if true_of else dates.utc_stamp())}


def _file_digest(path: str) -> str:
    """Line ends count as LF, so that a checkout on another system has the same digest."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        for line in file:
            digest.update(line[:-2] + b"\n" if line.endswith(b"\r\n") else line)
    return f"sha256-lf:{digest.hexdigest()}"
