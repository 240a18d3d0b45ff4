"""Editing JSON by splicing, so that every other byte stays. Removing a member undoes adding it."""

import json
import re
from typing import Any

import tree_sitter
import tree_sitter_javascript
from tree_sitter import Node

from kindex.hosts.drafts import Draft, Unreadable

Keys = tuple[str | int, ...]

# JSON's own grammar takes a trailing comma for an error. This one only gives positions: `json` is the judge.
_GRAMMAR = tree_sitter.Language(tree_sitter_javascript.language())


def value_at(data: Any, keys: Keys) -> Any:
    """None if there is none."""
    for key in keys:
        data = data[key] if isinstance(key, int) else data.get(key) if isinstance(data, dict) else None
    return data


class JsonFile:
    def __init__(self, draft: Draft, *, strict_for: str = "") -> None:
        """`strict_for` names a host that takes no comments there."""
        self.draft = draft
        self._is_new = not draft.text.strip()
        self._load("{}\n" if self._is_new else draft.text, strict_for)

    def _load(self, text: str, strict_for: str = "") -> None:
        # In brackets, an object is not taken for a block of statements.
        self._source = b"(" + text.encode() + b"\n)"
        self._tree: tree_sitter.Tree | None = None
        try:
            try:
                self.data = json.loads(text)
            except json.JSONDecodeError as error:
                self.data = json.loads(self._without_extras())
                if strict_for:
                    fault = f"{strict_for} takes no comment or trailing comma in this file"
                    raise Unreadable(self.draft.path, error.lineno, fault) from None
        except json.JSONDecodeError as error:
            raise Unreadable(self.draft.path, error.lineno, f"it is not valid JSON ({error.msg})") from None
        except RecursionError:
            raise Unreadable(self.draft.path, 1, "it is nested too deeply") from None
        if not isinstance(self.data, dict):
            raise Unreadable(self.draft.path, 1, "it does not hold a JSON object")

    def _parsed(self) -> Node:
        self._tree = self._tree or tree_sitter.Parser(_GRAMMAR).parse(self._source)
        return self._tree.root_node

    def _without_extras(self) -> str:
        source, pending = bytearray(self._source), [self._parsed()]
        while pending:
            node = pending.pop()
            pending += node.children
            tokens = _tokens(node) if node.type in ("object", "array") else []
            extra = node if node.type == "comment" else tokens[-2] if len(tokens) > 3 else None
            if extra and extra.type in ("comment", ","):
                source[extra.start_byte : extra.end_byte] = re.sub(rb"[^\n]", b" ", extra.text or b"")
        return source[1:-2].decode()

    def _member(self, container: Node, key: str | int) -> Node:
        members = _members(container)
        if isinstance(key, int):
            return members[key]
        return [pair for pair in members if json.loads(pair.children[0].text or b"") == key][-1]

    def _node(self, keys: Keys) -> Node:
        if self._parsed().has_error:
            raise Unreadable(self.draft.path, 1, "kin cannot find its way in it")
        node = _members(_members(_members(self._parsed())[0])[0])[0]
        for key in keys:
            node = _value(self._member(node, key))
        return node

    def require(self, keys: Keys, kind: type) -> None:
        """That what is on the way to `keys` can be added to."""
        for depth in range(1, len(keys) + 1):
            wanted = kind if depth == len(keys) else dict
            parent = value_at(self.data, keys[: depth - 1]) or {}
            if keys[depth - 1] in parent and not isinstance(parent[keys[depth - 1]], wanted):
                fault = f"'{keys[depth - 1]}' should be {'a list' if wanted is list else 'an object'}"
                raise Unreadable(self.draft.path, self._node(keys[:depth]).start_point.row + 1, fault)

    def set(self, keys: Keys, value: Any) -> None:
        parent, key = value_at(self.data, keys[:-1]), keys[-1]
        if parent is None:
            self.set(keys[:-1], {key: value})
        elif isinstance(key, str) and key not in parent:
            self._insert(keys[:-1], value, json.dumps(key))
        elif parent[key] != value:
            node = self._node(keys)
            indent = self._indent_at(node) if self._spans_lines(self._node(keys[:-1])) else None
            self._splice((node.start_byte, node.end_byte, self._dumped(value, indent)))

    def append(self, keys: Keys, value: Any) -> None:
        if value_at(self.data, keys) is None:
            self.set(keys, [value])
        else:
            self._insert(keys, value)

    def _insert(self, keys: Keys, value: Any, key: str = "") -> None:
        container = self._node(keys)
        members, close = _members(container), container.children[-1]
        last, key = container.children[-2], key and f"{key}: "
        has_trailing_comma = _tokens(container)[-2].type == ","
        if not members and (keys or not self._is_new):
            self.draft.found[json.dumps(keys)] = (container.text or b"").decode()
        if not self._spans_lines(container) and (members or (keys and not self._spans_lines(self._node(())))):
            at, text = _tokens(container)[-2].end_byte, key + self._dumped(value, None)
            self._splice((at, at, f" {text}," if has_trailing_comma else f", {text}" if members else text))
            return
        newline, outer = self.draft.newline, self._indent_at(container)
        own_lines = [member for member in members if member.start_point.row > container.start_point.row]
        indent = self._indent_at(own_lines[-1]) if own_lines else outer + self._unit()
        text = newline + indent + key + self._dumped(value, indent)
        # A line comment may end in the carriage return of its line.
        at = last.start_byte + len((last.text or b"").rstrip(b"\r"))
        if not members:
            self._splice((at, at, text + (newline + outer) * (close.start_point.row == last.end_point.row)))
        elif has_trailing_comma:
            self._splice((at, at, text + ","))
        else:
            self._splice((members[-1].end_byte, members[-1].end_byte, ","), (at, at, text))

    def remove(self, keys: Keys) -> None:
        """And what that leaves empty, unless it was there before us or holds a comment."""
        container = self._node(keys[:-1])
        member = self._member(container, keys[-1])
        tokens, before = _tokens(container), container.children[container.children.index(member) - 1]
        place = tokens.index(member)
        commas = [token for token in (tokens[place + 1], tokens[place - 1]) if token.type == ","][:1]
        start = before.start_byte + len((before.text or b"").rstrip(b"\r"))
        if (before.text or b"").startswith(b"//") and not re.match(rb",?[ \t]*\r?\n", self._source[member.end_byte :]):
            start = member.start_byte  # Or what follows would become part of the comment.
        self._splice(*sorted([(start, member.end_byte, ""), *((it.start_byte, it.end_byte, "") for it in commas)]))
        if not value_at(self.data, keys[:-1]):
            self._tidy_empty(keys[:-1])

    def _tidy_empty(self, keys: Keys) -> None:
        node, found = self._node(keys), self.draft.found.pop(json.dumps(keys), None)
        if found is not None:
            if "".join(found.split()) == "".join((node.text or b"").decode().split()):
                self._splice((node.start_byte, node.end_byte, found))
        elif keys and node.child_count == 2:
            self.remove(keys)
        elif "".join(self.draft.text.split()) == "{}" and ("file" in self.draft.found or not self.draft.must_stay):
            self.draft.text = ""

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        source = self._source
        for start, end, text in reversed(edits):
            source = source[:start] + text.encode() + source[end:]
        self._load(source[1:-2].decode())
        self.draft.text = source[1:-2].decode()

    def _spans_lines(self, node: Node) -> bool:
        return node.end_point.row > node.start_point.row

    def _indent_at(self, node: Node) -> str:
        line = self._source[max(1, self._source.rfind(b"\n", 0, node.start_byte) + 1) : node.start_byte]
        return line[: len(line) - len(line.lstrip(b" \t"))].decode()

    def _unit(self) -> str:
        found = re.search(rb'\n([ \t]+)"', self._source)
        return found[1].decode() if found else "  "

    def _dumped(self, value: Any, indent: str | None) -> str:
        """On one line, without an indent."""
        text = json.dumps(value, indent=None if indent is None else self._unit(), ensure_ascii=False)
        return text.replace("\n", self.draft.newline + (indent or ""))


def _tokens(node: Node) -> list[Node]:
    return [child for child in node.children if child.type != "comment"]


def _members(node: Node) -> list[Node]:
    return [child for child in _tokens(node) if child.is_named]


def _value(member: Node) -> Node:
    return _members(member)[-1] if member.type == "pair" else member
