"""A document's header as a list of entries, with whatever is wrong with it."""

import re
from typing import Any, NamedTuple

from vault.conflicts import resolved
from vault.document import Document
from vault.node import Problem, Value, texts_in
from vault.schema import MAX_FILE_BYTES, MAX_HEADER_BYTES, MAX_NESTING, reserved_key
from vault.yaml_tree import Item, OverLimit, YamlError, parse_mapping

_TOP_LEVEL_BLOCK = re.compile(r"^([\w-]++):(.*+)(?:\n[ \t-].*+)*+", re.MULTILINE)


class Entry(NamedTuple):
    key: str
    value: Value
    line: int
    member_lines: tuple[int, ...] = ()


def key_identity(spelling: str) -> str:
    """`Tags` and `tags` are one key. `tags` and `domains` are two, with one meaning."""
    return spelling.lower().replace("-", "_") if reserved_key(spelling) else spelling


def read_header(document: Document) -> tuple[list[Entry], list[Problem]]:
    first = document.header_line

    def broken(line: int, reason: str) -> list[Problem]:
        return [Problem(line, "error", "broken-header", f"The header cannot be read: {reason}.")]

    if document.syntax == "none":
        has_old_line_ends = re.match(r"---\r[^\n]", document.body)
        return [], broken(1, "its lines end in CR alone; save it with LF or CRLF") if has_old_line_ends else []
    if document.syntax == "unclosed":
        lines = re.split(r"\n\r?\n", document.body[:MAX_HEADER_BYTES], maxsplit=1)[0]
        return _salvage(lines, first), broken(first - 1, "it has no closing '---'")
    too_large = f"it is over the limit of {MAX_HEADER_BYTES >> 10} KB"
    if len(document.header.encode()) > (MAX_FILE_BYTES if document.syntax == "yaml-file" else MAX_HEADER_BYTES):
        return [], broken(first, too_large)
    text = resolved(document.header, lambda conflict: conflict.ours)
    if document.syntax in ("toml", "json"):
        try:
            return _foreign_entries(text, document.syntax, first), []
        except (ValueError, RecursionError) as error:
            return [], broken(first, str(error))
    try:
        root = parse_mapping(text)
    except OverLimit as error:
        return [], broken(first + error.line, str(error))
    except YamlError as error:
        return _salvage(text[:MAX_HEADER_BYTES], first), broken(first + error.line, str(error))
    if document.syntax == "yaml-file" and root.size - len(root.mapping.get("content", "")) > MAX_HEADER_BYTES:
        return [], broken(first, too_large)
    return _entries(root, first), doubled_keys(root, first, top_level=True)


def _entries(root: Item, first: int) -> list[Entry]:
    return [
        Entry(str(key.value), child.value, first + key.line, tuple(first + member.line for member in child.children))
        for key, child in zip(root.keys, root.children, strict=True)
    ]


def doubled_keys(item: Item, first: int, top_level: bool = False) -> list[Problem]:
    problems = []
    lines: dict[str, int] = {}
    for key in item.keys:
        name = key_identity(str(key.value)) if top_level else str(key.value)
        if name in lines:
            message = f"The key '{key.value}' is given twice, here and on line {lines[name]}. Keep one."
            problems.append(Problem(first + key.line, "error", "doubled-key", message))
        lines[name] = first + key.line
    for child in item.children:
        if child.children:
            problems += doubled_keys(child, first)
    return problems


def _salvage(text: str, first: int) -> list[Entry]:
    """The entries of a broken header that make sense alone, so that the node keeps its identity."""
    entries: list[Entry] = []
    line, position = first, 0
    for block in _TOP_LEVEL_BLOCK.finditer(text):
        line += text.count("\n", position, block.start())
        position = block.start()
        try:
            entries += _entries(parse_mapping(block[0]), line)
        except YamlError:
            if reserved_key(block[1]) == "title":
                entries.append(Entry("title", block[2].strip().strip("\"'"), line))
    return entries


def _foreign_entries(text: str, syntax: str, first: int) -> list[Entry]:
    import json
    import tomllib

    loaded = tomllib.loads(text) if syntax == "toml" else json.loads("{" + text + "}")
    entries = [Entry(key, _as_text(value, 0), first) for key, value in loaded.items()]
    # JSON can escape half a surrogate pair, which is not text; encoding it raises a ValueError.
    for entry in entries:
        "".join([entry.key, *texts_in(entry.value)]).encode()
    return entries


def _as_text(value: Any, depth: int) -> Value:
    if depth > MAX_NESTING:
        raise ValueError(f"it is nested past {MAX_NESTING} levels")
    if isinstance(value, dict):
        return {key: _as_text(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, depth + 1) for item in value]
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
