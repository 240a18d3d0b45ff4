"""Which files under a folder are its source code."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from kindex.code.extensions import LANGUAGES, MANIFESTS, UNITY_ASSETS, extension_of
from vault.errors import KinError
from vault.git import git_paths, run_git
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
    for path in _listed(root, wanted.folders, skipped):
        folder, _, name = path.rpartition("/")
        if not (language := MANIFESTS.get(name) or languages.get(extension_of(name))):
            continue
        if folder not in reasons:
            reasons[folder] = _against(root, folder, wanted.folders)
        reason = reasons[folder] or "code_ingest.exclude names it." * bool(wanted.exclude and excluded.select(path))
        if reason := reason or "Its name cannot stand in a link." * (not is_text(path) or "::" in path or "\n" in path):
            skipped.append((path.encode(errors="replace").decode(), reason))
        else:
            found[path] = language
    return found


def _against(root: str, folder: str, named: tuple[str, ...]) -> str:
    """A folder that the user has named is wanted, even in `vendor`."""
    nearest = max((it for it in named if not it or is_under(folder, it)), key=len, default="")
    if not _OTHERS_CODE.isdisjoint(folder.removeprefix(nearest).split("/")):
        return "It is someone else's code."
    whole = os.path.join(root, folder).rstrip("/")
    return "It is behind a symbolic link." * (os.path.realpath(whole) != whole)


def _listed(root: str, folders: tuple[str, ...], skipped: list[tuple[str, str]]) -> Iterator[str]:
    if not os.path.exists(os.path.join(root, ".git")):
        yield from (path for folder in folders for path in _walked(root, folder))
        return
    printed = run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
    listed, submodules = os.fsdecode(printed).split("\0"), _submodules(root)
    for folder in folders:
        paths = [path for path in listed if is_under(path, folder)] if folder else listed
        for path in (path.rstrip("/") for path in paths if path.endswith("/") or path in submodules):
            skipped.append((path, "It is a repository of its own. To read it, name it."))
        # Git lists nothing of a folder that it ignores.
        yield from (path for path in paths if path not in submodules) if paths or not folder else _walked(root, folder)


def _submodules(root: str) -> set[str]:
    if not os.path.isfile(os.path.join(root, ".gitmodules")):
        return set()
    entries = git_paths(root, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$")
    return {entry.partition("\n")[2] for entry in entries}


def _walked(root: str, way: str) -> Iterator[str]:
    try:
        os.scandir(root).close()
    except OSError as error:
        hint = "Mount it, or `kin ingest code --forget` it."
        raise KinError(f"{root} cannot be read: {error.strerror}.", hint) from error
    passed_over = _OTHERS_CODE | _BUILT
    for folder, folders, names in os.walk(os.path.join(root, way)):
        folders[:] = [] if "pyvenv.cfg" in names else [it for it in folders if it[0] != "." and it not in passed_over]
        yield from (os.path.join(folder, name).removeprefix(os.path.join(root, "")) for name in names)
