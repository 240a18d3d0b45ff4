"""Hosts' files as they are to become. Nothing is written until all of it is planned."""

import contextlib
import copy
import json
import os

from kindex.config.config import xdg_folder
from kindex.hosts.sites import Site
from vault import files, recovery
from vault.errors import KinError
from vault.git import folders_upward
from vault.store import is_inside

_BOM = "\ufeff"


class Unreadable(KinError):
    def __init__(self, path: str, line: int, fault: str) -> None:
        super().__init__(f"{path}:{line}: {fault}.", "The file was left as it is. Mend it, then try again.")


class Draft:
    """One file. An empty text means no file."""

    def __init__(self, path: str, real_path: str, found: dict[str, str]) -> None:
        self.path, self.real_path = path, real_path
        if os.path.exists(real_path) and not os.path.isfile(real_path):
            raise KinError(f"{path} is not a file.", "Move it away, then try again.")
        self.original = files.read_bytes(real_path, None)
        try:
            text = (self.original or b"").decode()
        except UnicodeDecodeError as error:
            raise Unreadable(path, error.object.count(b"\n", 0, error.start) + 1, "it is not UTF-8 text") from None
        self._bom = _BOM * text.startswith(_BOM)
        self.text = self.original_text = text.removeprefix(_BOM)
        self.newline = "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
        # What the first install found, where the file would not tell later: the text of what was empty, by its keys.
        self.found = found
        if self.original is None:
            self.found = {"dangling link": ""} if os.path.islink(path) else {}
        elif not self.text.strip():
            self.found = {"file": self.text}
        self.remember()

    def remember(self) -> None:
        self.remembered = copy.copy(self)
        self.found = dict(self.found)

    def revert(self) -> None:
        self.text, self.found = self.remembered.text, dict(self.remembered.found)

    def append(self, block: str) -> None:
        if self.text and not self.text.endswith("\n"):
            self.found["no last line end"] = ""
        self.text += self.newline * bool(self.text) + block.replace("\n", self.newline)

    def cut(self, start: int, end: int) -> None:
        """Take out whole lines, and the line end that `append` put before them."""
        before, after = self.text[:start], self.text[end:]
        if before.endswith(self.newline * 2) or (not after and "no last line end" in self.found):
            self.found.pop("no last line end", None)
            before = before.removesuffix(self.newline)
        self.text = before + after

    @property
    def must_stay(self) -> bool:
        """A link is the user's, and is not left dangling."""
        return os.path.islink(self.path) and "dangling link" not in self.found

    @property
    def content(self) -> bytes | None:
        if self.text == self.original_text:
            return self.original
        if self.text or "file" in self.found or self.must_stay:
            return (self._bom + (self.text or self.found.get("file", ""))).encode()
        return None


class Drafts:
    """With the record that makes an uninstall exact. It is the user's and not a profile's, as the hosts' files are."""

    def __init__(self) -> None:
        self.by_real_path: dict[str, Draft] = {}
        self._record_file = os.path.join(xdg_folder("XDG_STATE_HOME", "~/.local/state"), "kindex", "setup.json")
        self._found: dict[str, dict[str, str]] = {}
        self._made_folders: set[str] = set()
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # Without it, empty folders stay.
            record = json.loads(files.read_bytes(self._record_file) or "")
            self._found, self._made_folders = dict(record["found"]), set(record["made_folders"])

    def open(self, site: Site, name: str) -> Draft:
        path = site.path(name)
        real_path = os.path.realpath(path)
        inside = os.path.relpath(real_path, site.folder).lower().split(os.sep)
        if site.is_project and (not is_inside(real_path, site.folder) or ".git" in inside):
            raise KinError(f"{path} is a link that leads out of the project's files.", "Put the real file there.")
        if real_path not in self.by_real_path:
            self.by_real_path[real_path] = Draft(path, real_path, dict(self._found.get(real_path, {})))
        return self.by_real_path[real_path]

    def exists(self, site: Site, name: str) -> bool:
        """Also if it is only planned."""
        draft = self.by_real_path.get(os.path.realpath(site.path(name)))
        return os.path.exists(site.path(name)) or bool(draft and draft.text)

    def choose(self, site: Site, names: tuple[str, ...]) -> Draft:
        return self.open(site, next((name for name in names if self.exists(site, name)), names[-1]))

    def existing(self, site: Site, names: tuple[str, ...]) -> list[Draft]:
        return list(dict.fromkeys(self.open(site, name) for name in names if self.exists(site, name)))

    def write(self, draft: Draft, recovery_folder: str) -> None:
        path, content = draft.real_path, draft.content
        if content == draft.original:
            return
        if files.read_bytes(path, None) != draft.original:
            raise KinError(f"{draft.path} changed while kin was reading it.", "Try again.")
        if draft.original:
            recovery.keep_copy(recovery_folder, path, draft.original, "replaced")
        if content is None:
            files.remove(path)
        else:
            self._note_missing_folders(path)
            # Claude Code will keep its account in this one.
            files.replace(path, content, 0o600 if path.endswith("/.claude.json") else None)
        self._found[path] = draft.found if draft.text else {}

    def finish(self) -> None:
        """Remove the folders that we made and that are empty again, and save the record."""
        self._remove_empty_folders()
        found = {path: it for path, it in self._found.items() if it}
        if found or any(not is_inside(self._record_file, folder) for folder in self._made_folders):
            self._note_missing_folders(self._record_file)
            record = {"found": found, "made_folders": sorted(self._made_folders)}
            files.replace(self._record_file, json.dumps(record, indent=1).encode(), 0o600)
        else:
            files.remove(self._record_file)
            self._remove_empty_folders()

    def _note_missing_folders(self, path: str) -> None:
        self._made_folders |= {it for it in folders_upward(os.path.dirname(path)) if not os.path.isdir(it)}

    def _remove_empty_folders(self) -> None:
        for folder in sorted(self._made_folders, reverse=True):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        self._made_folders = set(filter(os.path.isdir, self._made_folders))
