"""Which project a record belongs to, and its paths from that project's top."""

import functools
import os
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from kindex.config.project import find_project, shorten_home
from kindex.transfer.source import Row
from kindex.workspace import Workspace
from vault.git import folders_upward
from vault.node import OneLine, Value
from vault.store import is_inside

# What is known of a whole source: it is this project's, it served all projects, or the user named it here.
Reach = Literal["project", "global", "named"]
ROOT_KEYS = ("project_path", "repo_root")


class Belonging(NamedTuple):
    # What a private node's `project` holds. Empty for all projects.
    key: str
    # Whether it may go into this project's repository.
    is_here: bool
    # The folders that its paths may start from.
    tops: tuple[str, ...]


class Projects:
    def __init__(self, workspace: Workspace, records: list[Row], reach: Reach) -> None:
        project = workspace.project
        self._key, self._reach, self._has_team = project.key, reach, workspace.opted_in
        self._home = os.path.realpath(os.path.expanduser("~"))
        self._key_of = functools.cache(_key_of)
        # kindex took any folder for a project, also the home folder.
        self._roots = {root for record in records if (root := self._named_root(record))}
        own = {project.top, project.repository.main_root if project.repository else project.top}
        outermost = {root for root in self._roots if self._roots.isdisjoint(folders_upward(root)[1:])}
        # A checkout that is not on this machine may be this one, before it was moved.
        is_only = reach != "global" and len(outermost) == 1
        names = {*map(os.path.basename, own)}
        own |= {it for it in outermost if not os.path.exists(it) and (is_only or os.path.basename(it) in names)}
        own |= {it for it in outermost if self._key_of(it) == self._key and os.path.exists(f"{it}/.git")}
        self._own = tuple(sorted(own, reverse=True)) if self._key else ()
        if reach == "named" and len(outermost) > 1 and not all(map(self._is_own, outermost)):
            self._reach = "global"
        self._roots.update(self._own)

    def _named_root(self, record: Row) -> str:
        keys = (*ROOT_KEYS, "path") if record.get("type") == "project" else ROOT_KEYS
        named = [record.get("extra", {}).get(key) for key in keys]
        # An export lacks those keys, but some sources are a project's folder, or a file at its top.
        activity, source = record.get("prov_activity"), record.get("prov_source", "")
        named.append(source if activity in ("session-tag", "coordination") else "")
        named.append(os.path.dirname(source) if activity == "project-scan" and source.endswith(".md") else "")
        roots = (it.rstrip("/") for it in named if isinstance(it, str) and _is_path(it))
        return next((root for root in roots if root and not is_inside(self._home, root)), "")

    def _is_own(self, root: str) -> bool:
        return any(is_inside(root, own) for own in self._own)

    def of(self, record: Row) -> Belonging:
        paths = [record.get("prov_source", ""), str(record.get("referent", {}).get("path", ""))]
        around = (it for path in paths if _is_path(path) for it in folders_upward(path) if it in self._roots)
        root = self._named_root(record) or next(around, "")
        if root and not self._is_own(root):
            return Belonging(self._key_of(root), False, ())
        is_here = bool(root) or self._reach != "global"
        # A relative referent means nothing without a project, and a team's rule is not for all projects.
        is_teams = self._has_team and record.get("audience", "private") != "private"
        is_tied = root or self._reach == "project" or (is_here and (paths[1] or is_teams))
        return Belonging(self._key if is_tied else "", is_here, self._own * is_here)


def _is_path(text: str) -> bool:
    return text.startswith("/") and text.count("/") < 200 and "\0" not in text


def _key_of(root: str) -> str:
    return (os.path.isdir(root) and find_project(root).key) or shorten_home(root)


def relative(text: str, tops: tuple[str, ...]) -> str:
    for top in tops:
        if top in text and top.count("/") > 1:
            pattern = rf"(?<![\w.~/-])(?:file://)?{re.escape(top)}(?:(/(?=[\w.]))|/?(?![\w-]|\.\w))"
            text = re.sub(pattern, lambda found: "" if found[1] else ".", text)
    return text


def each_text(value: Value, change: Callable[[str], str]) -> Value:
    if isinstance(value, str):
        return value if (changed := change(value)) == value else changed
    if isinstance(value, list):
        return [each_text(member, change) for member in value]
    inner = {key: each_text(member, change) for key, member in value.items()}
    return OneLine(inner) if isinstance(value, OneLine) else inner
