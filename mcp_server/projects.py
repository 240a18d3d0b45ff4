"""Which project a session is in. Hosts start their servers in all sorts of folders."""

import os
from collections.abc import Iterable
from urllib.parse import urlsplit
from urllib.request import url2pathname

from kindex.config.project import find_project
from vault.store import is_inside


def session_folder(roots: Iterable[str]) -> str:
    """From the client's roots, as URIs, or else the host's variable, or else the working directory."""
    named = os.environ.get("CLAUDE_PROJECT_DIR", "")
    own = os.path.realpath(named) if os.path.isdir(named) else os.getcwd()
    paths = (url2pathname(parts.path) for parts in map(urlsplit, roots) if parts.scheme == "file")
    folders = [os.path.realpath(path) for path in paths if os.path.isdir(path) and not is_no_project(path)]
    if len(folders) < 2:
        return next(iter(folders), own)
    # Of several, the one that the host was started in, or else the first that keeps nodes.
    return min(folders, key=lambda folder: (not is_inside(own, folder), not find_project(folder).folders))


def is_no_project(folder: str) -> bool:
    """Desktop hosts start a server in one of these, whatever is open."""
    return os.path.realpath(folder) in ("/", os.path.realpath(os.path.expanduser("~"))) and not os.path.exists(
        os.path.join(folder, ".kin")
    )
