"""What a scan skips: `.kinignore` patterns and Obsidian's template folders."""

import errno
import functools
import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from vault.store import NODES_FOLDER, Store

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".kinignore"
_MAX_RULE_BYTES = 64 * 2**10
_TEMPLATE_SETTINGS = {
    ".obsidian/templates.json": "folder",
    ".obsidian/plugins/templater-obsidian/data.json": "templates_folder",
}


class Rule(NamedTuple):
    """Patterns in gitignore's syntax, and where their file stands relative to the store."""

    patterns: str
    below: str = ""  # The folder of the store that holds the file.
    above: str = ""  # Or the way down to the store, from a file above it.
    literal: bool = False  # `patterns` is just one folder's path, which needs no matcher.


Rules = tuple[Rule, ...]
# Gives a file's text, or nothing if it is absent.
Read = Callable[[str], str]


def store_rules(store: Store, read: Read | None = None) -> Rules:
    read = read or _read
    if store.shared:
        return tuple(Rule(text, above=way) for file, way in rule_files(store).items() if (text := read(file)))
    configured = [_setting(read(store.file(file)), key) for file, key in _TEMPLATE_SETTINGS.items()]
    folders = [folder.strip("/") for folder in configured if folder.strip("/")] or ["Templates", "templates"]
    return tuple(Rule(f"{folder}/", literal=True) for folder in folders)


def rule_files(store: Store) -> dict[str, str]:
    """Those above the store, each with the way down from it."""
    project = store.root.removesuffix(NODES_FOLDER)
    ways = {project + IGNORE_FILE: f"{NODES_FOLDER}/", f"{project}.kin/{IGNORE_FILE}": "nodes/"}
    return ways if store.shared else {}


def folder_rules(inherited: Rules, path: str, descriptor: int) -> Rules:
    text = _read(IGNORE_FILE, descriptor)
    return (*inherited, Rule(text, below=path)) if text else inherited


def node_test(store: Store, read: Read | None = None) -> Callable[[str], bool]:
    """Tells whether a scan would take a file at a path, which need not exist. `read` may give a commit's rules."""
    read = read or _read

    @functools.cache
    def rules_in(folder: str) -> Rules | None:
        """None if the folder is skipped."""
        parent, slash, name = folder[:-1].rpartition("/")
        rules = rules_in(parent + slash) if folder else store_rules(store, read)
        if rules is None or (folder and (is_hidden(name) or is_ignored(rules, folder))):
            return None
        text = read(store.file(folder + IGNORE_FILE))
        return (*rules, Rule(text, below=folder)) if text else rules

    def is_node(path: str) -> bool:
        folder, slash, name = path.rpartition("/")
        if not store.holds_nodes_in(name) or not is_text(path):
            return False
        rules = rules_in(folder + slash)
        return rules is not None and not is_ignored(rules, path)

    return is_node


def is_text(name: str) -> bool:
    return name.isascii() or not any("\udc80" <= character <= "\udcff" for character in name)


def is_hidden(name: str) -> bool:
    """Obsidian's own folders and its trash are among these."""
    return name.startswith(".") or name == "node_modules"


def is_ignored(rules: Rules, path: str) -> bool:
    """As in git, the deepest file with a pattern for `path` decides. A folder's path ends in a slash."""
    for rule in reversed(rules):
        verdict: bool | None
        if rule.literal:
            verdict = path == rule.patterns or None
        else:
            verdict = matcher(rule.patterns).check_file(rule.above + path.removeprefix(rule.below)).include
        if verdict is not None:
            return verdict
    return False


@functools.cache
def matcher(patterns: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line], backend="simple")
        except ValueError:
            return False  # Git passes over a malformed pattern too.
        return True

    # A cloned repository chooses these patterns, and RE2 runs them in linear time.
    return GitIgnoreSpec.from_lines(filter(is_valid, patterns.splitlines()), backend="re2")


def _read(path: str, folder: int | None = None) -> str:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder), "rb") as file:
            return file.read(_MAX_RULE_BYTES).decode("utf-8-sig", "replace")
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ELOOP):
            return ""
        raise


def _setting(text: str, key: str) -> str:
    try:
        value = json.loads(text or "{}").get(key)
    except ValueError, AttributeError:
        return ""
    return value if isinstance(value, str) else ""
