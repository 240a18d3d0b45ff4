"""Which files under a folder are its source code."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from kindex.code.extensions import GO_MODULE_FILE, LANGUAGES, UNITY_ASSETS, extension_of
from vault.errors import KinError
from vault.git import run_git
from vault.ignore import is_text
from vault.patterns import Globs, is_under

_OTHERS_CODE = frozenset({"node_modules", "vendor", "third_party", "site-packages", "bower_components", "__pycache__"})
# Without git's ignore rules to say so.
_BUILT = frozenset({"build", "dist", "target", "obj", "Library", "Temp"})


class Wanted(NamedTuple):
    # From the root. An empty one is all of it.
    folders: tuple[str, ...]
    unity: bool
    # Further extensions, each with its language.
    extensions: tuple[tuple[str, str], ...]
    exclude: tuple[str, ...]


def source_files(root: str, wanted: Wanted, skipped: list[tuple[str, str]]) -> dict[str, str]:
    """Each one's language, by its path from the root."""
    languages = LANGUAGES | (UNITY_ASSETS if wanted.unity else {}) | dict(wanted.extensions)
    excluded, found = Globs(wanted.exclude), {}
    reasons: dict[str, str] = {}
    for path in _listed(root):
        folder, _, name = path.rpartition("/")
        if not (language := "Go" if name == GO_MODULE_FILE else languages.get(extension_of(name))):
            continue
        if not any(not it or is_under(path, it) for it in wanted.folders):
            continue
        if folder not in reasons:
            reasons[folder] = _against(root, folder)
        reason = reasons[folder] or "code_ingest.exclude names it." * bool(wanted.exclude and excluded.select(path))
        if reason := reason or "Its name cannot stand in a link." * (not is_text(path) or "::" in path or "\n" in path):
            skipped.append((path.encode(errors="replace").decode(), reason))
        else:
            found[path] = language
    return found


def _against(root: str, folder: str) -> str:
    if not _OTHERS_CODE.isdisjoint(folder.split("/")):
        return "It is someone else's code."
    whole = os.path.join(root, folder).rstrip("/")
    return "It is behind a symbolic link." * (os.path.realpath(whole) != whole)


def _listed(root: str) -> Iterator[str]:
    if os.path.exists(os.path.join(root, ".git")):
        listed = run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
        yield from os.fsdecode(listed).split("\0")
        return

    def refuse(error: OSError) -> None:
        if error.filename == root:
            raise KinError(f"{root} cannot be read: {error.strerror}.", "Mount it, or `kin ingest code --forget` it.")

    for folder, folders, files in os.walk(root, onerror=refuse):
        passed_over = _OTHERS_CODE | _BUILT
        folders[:] = [] if "pyvenv.cfg" in files else [it for it in folders if it[0] != "." and it not in passed_over]
        yield from (f"{folder}/{name}".removeprefix(root.rstrip("/") + "/") for name in files)
