"""Editing TOML, with the same few verbs as JSON."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from kindex.hosts.drafts import Draft, Unreadable
from kindex.hosts.json_file import Keys, value_at
from vault.errors import KinError


class TomlFile:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        try:
            self.data = tomllib.loads(draft.text)
        except tomllib.TOMLDecodeError as error:
            fault, _, place = str(error).rpartition(" (at ")
            line = int(found[0]) if (found := re.search(r"\d+", place)) else len(draft.text.splitlines())
            raise Unreadable(draft.path, line, f"it is not valid TOML ({fault})") from None

    def require(self, keys: Keys, kind: type) -> None:
        if not isinstance(value_at(self.data, keys), kind | None):
            line = self.draft.text[: max(0, self.draft.text.find(str(keys[-1])))].count("\n") + 1
            raise Unreadable(self.draft.path, line, f"'{keys[-1]}' should be a table")

    def set(self, keys: Keys, value: Any) -> None:
        if value_at(self.data, keys) == value:
            return
        document = self._document()
        parent = value_at(document, keys[:-1])
        if isinstance(value, dict) and not isinstance(parent, InlineTable):
            self.draft.append(f"[{'.'.join(map(str, keys))}]\n{tomlkit.dumps(value)}")
        else:
            parent[keys[-1]] = value
            text = document.as_string()
            self.draft.text = re.sub(r"(?<!\r)\n", "\r\n", text) if self.draft.newline == "\r\n" else text
        wanted = self.data
        for key in keys[:-1]:
            wanted = wanted.setdefault(str(key), {})
        wanted[str(keys[-1])] = value
        self._verify(keys)

    def remove(self, keys: Keys) -> None:
        """tomlkit would take the comments below a table with it, though they are about the next one."""
        for leaf in list(_leaves(value_at(self.data, keys), keys)):
            self._delete(leaf)
        name = r"\s*\.\s*".join(f"[\"']?{key}[\"']?" for key in keys)
        while header := re.search(rf"^[ \t]*\[\s*{name}\s*(\.[^\]\n]*)?\][^\n]*\n?", self.draft.text, re.MULTILINE):
            self.draft.cut(*header.span())
        self._delete(keys)
        del value_at(self.data, keys[:-1])[keys[-1]]
        self._verify(keys)

    def _delete(self, keys: Keys) -> None:
        """From a fresh document, since tomlkit loses track of dotted keys after one deletion."""
        if value_at(document := self._document(), keys) is not None:
            del value_at(document, keys[:-1])[keys[-1]]
            self.draft.text = document.as_string()

    def _document(self) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(self.draft.text)
        except TOMLKitError as error:
            raise Unreadable(self.draft.path, getattr(error, "line", 1), "kin cannot find its way in it") from None

    def _verify(self, keys: Keys) -> None:
        """That the text says what `data` does."""
        try:
            is_right = {keys[0]: {}} | tomllib.loads(self.draft.text) == {keys[0]: {}} | self.data
        except tomllib.TOMLDecodeError:
            is_right = False
        if not is_right:
            raise KinError(
                f"kin cannot change {self.draft.path} without disturbing the rest.",
                f"Give each server a table of its own, such as [{keys[0]}.NAME].",
            )


def _leaves(table: dict[str, Any], keys: Keys) -> Iterator[Keys]:
    for key, value in table.items():
        yield from _leaves(value, (*keys, key)) if isinstance(value, dict) else [(*keys, key)]
