"""The files below a folder that the user would want read, and what is in the way of the others."""

import os
from collections.abc import Callable, Iterator

from kindex.workspace import Workspace
from vault import files, ignore
from vault.errors import KinError
from vault.git import find_repository, folders_upward, git_paths, run_git
from vault.store import is_in_kin_folder, is_inside
from vault.text import BOM, decode

_IGNORED = "A .gitignore or .kinignore lists it."
_MOST_RULE_BYTES = 64 * 2**10


def read_text(file: str) -> str:
    try:
        data = files.read_bytes(file)
    except OSError as error:
        raise KinError(f"The file cannot be read: {error.strerror}.") from None
    if data is None:
        raise KinError("The file is no longer there.")
    text = decode(data)
    if "\0" in text:
        raise KinError("The file is not UTF-8 text.", "Save it again as UTF-8.")
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


class Tree:
    """Paths are absolute. `place` is a folder or one file, and is read even if it is hidden or git ignores it."""

    def __init__(self, workspace: Workspace, place: str) -> None:
        self.place = place
        self._stores = {store.root for store in workspace.stores} | {os.path.realpath(workspace.data_path())}
        if is_in_kin_folder(f"{place}/") or any(is_inside(place, root) for root in self._stores):
            raise KinError(f"{workspace.display(place)} holds kin's own nodes.", "They are searched already.")
        self.repository = find_repository(place)
        self.start = os.path.dirname(place) if os.path.isfile(place) else place
        self.top = self.repository.root if self.repository else self.start
        # Whether git would commit what is there.
        self.is_in_git = (
            bool(self.repository) and not is_inside(place, f"{self.top}/.git") and not self._is_ignored(place)
        )
        self.skipped: list[tuple[str, str]] = []
        # Files and folders of which nothing can be told, so that what came from them is no deletion.
        self.unseen: set[str] = set()
        self.ignored: set[str] = set()
        # Outside git, these may be mount points.
        self.empty: list[str] = []
        self._ignored_by_git: set[str] = set()

    def _is_ignored(self, place: str) -> bool:
        # This command refuses the option that makes paths literal. The `./` keeps a leading colon plain.
        question = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
        name = os.fsencode(f"./{os.path.relpath(place, self.top)}")
        return place != self.top and run_git(self.top, *question, check=False, given=name).returncode != 1

    def files(self, is_wanted: Callable[[str], bool]) -> Iterator[str]:
        """Where the place is a file, those beside it may be wanted too. What is not wanted is not reported."""
        start = self.start
        if self.is_in_git and self.repository:
            way = os.path.relpath(start, self.top)
            listed = git_paths(self.top, "ls-files", "-z", "-oi", "--exclude-standard", "--directory", "--", way)
            self._ignored_by_git = {f"{self.top}/{path}".rstrip("/") for path in listed}
            self.unseen |= {f"{self.top}/{path}" for path in self.repository.left_out_by_sparse_checkout([way])}
        above = [folder for folder in folders_upward(start)[1:] if self.is_in_git and is_inside(folder, self.top)]
        pending = [(start, tuple(rule for folder in reversed(above) for rule in self._rules_in(folder)))]
        while pending:
            folder, rules = pending.pop()
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
                if any(entry.name in (".gitignore", ignore.IGNORE_FILE) for entry in entries):
                    rules += self._rules_in(folder)
            except FileNotFoundError, NotADirectoryError:
                continue
            except OSError as error:
                self.unseen.add(folder)
                self.skipped.append((folder, f"The folder cannot be read: {error.strerror}."))
                continue
            if not entries and not self.is_in_git:
                self.empty.append(folder)
            for entry in entries:
                if why := self._objection(entry, rules):
                    (self.ignored if why == _IGNORED else self.unseen).add(entry.path)
                    if entry.name not in (".git", ".kin") and is_wanted(entry.path):
                        self.skipped.append((entry.path, why))
                elif entry.is_dir():
                    if start == self.place:
                        pending.append((entry.path, rules))
                elif is_wanted(entry.path):
                    yield entry.path

    def _rules_in(self, folder: str) -> ignore.Rules:
        """In a repository, git itself is asked about its own."""
        names = [".gitignore"] * (not self.is_in_git) + [ignore.IGNORE_FILE]
        found = (os.path.join(folder, name) for name in names)
        texts = (
            files.read_bytes(it, _MOST_RULE_BYTES) for it in found if os.path.isfile(it) and not os.path.islink(it)
        )
        below = os.path.join(folder, "")
        return tuple(ignore.Rule(text.decode("utf-8-sig", "replace"), below) for text in texts if text)

    def _objection(self, entry: os.DirEntry[str], rules: ignore.Rules) -> str:
        if entry.path == self.place and entry.is_file():
            return ""
        if not ignore.is_text(entry.name):
            return "Its name is not UTF-8."
        if entry.path in self._stores:
            return "It holds kin's own nodes."
        if ignore.is_hidden(entry.name) or entry.name.startswith("~$"):
            return "It is hidden, or holds packages."
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.path in self._ignored_by_git or (rules and ignore.is_ignored(rules, entry.path + "/" * is_folder)):
            return _IGNORED
        if not is_folder and not entry.is_file(follow_symlinks=False):
            return "It is a symbolic link or a special file."
        if is_folder and self.is_in_git and os.path.lexists(f"{entry.path}/.git"):
            return "It is a repository of its own."
        return ""
