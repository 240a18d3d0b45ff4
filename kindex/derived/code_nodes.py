"""A source file as nodes: one for the module, and one for each class and function."""

import hashlib
import os
from typing import NamedTuple

from kindex.cache import rows
from kindex.code.extensions import UNITY_ASSETS, extension_of
from kindex.code.outline import Outline, Symbol
from kindex.code.symbols import MAX_SOURCE_BYTES
from kindex.derived.cache import derived_node
from vault import files
from vault.node import Header, Node

_MOST_LISTED = 100
_MINIFIED_LINE = 1000


class SourceFile(NamedTuple):
    root: str
    path: str
    language: str
    has_meta: bool
    known_digest: bytes | None


class Reading(NamedTuple):
    digest: bytes | None
    # None if it is as it was, or cannot be read.
    outline: Outline | None = None
    nodes: tuple[rows.Prepared, ...] = ()
    # Why it has no symbols, or no node.
    remark: str = ""


def code_id(path: str, symbol: str = "") -> str:
    """The same in every checkout."""
    digest = hashlib.sha256(f"{path}::{symbol}".encode()).hexdigest()[:12]
    return f"code-{'sym' if symbol else 'mod'}-{digest}"


def read_file(file: SourceFile) -> Reading:
    whole = os.path.join(file.root, file.path)
    try:
        data = files.read_bytes(whole, MAX_SOURCE_BYTES) or b""
        meta = (files.read_bytes(f"{whole}.meta", 4096) or b"") if file.has_meta else b""
    except OSError as error:
        return Reading(None, remark=f"It cannot be read: {error.strerror}.")
    if (digest := hashlib.sha256(data + meta + file.language.encode()).digest()[:16]) == file.known_digest:
        return Reading(digest)
    from kindex.code.reading import as_plain_utf8, read

    # A larger file was cut short, and must stay too large.
    data = data if len(data) > MAX_SOURCE_BYTES else as_plain_utf8(data)
    lines = data.count(b"\n") + (data[-1:] not in b"\n")
    remark = "" if extension_of(file.path) in UNITY_ASSETS else _against_parsing(data, lines)
    outline = read(file.path, b"" if remark else data, meta)
    nodes = {file.path: _module(file, outline, lines)}
    members: dict[str, list[Symbol]] = {}
    for symbol in outline.symbols:
        members.setdefault(symbol.name.rpartition(".")[0], []).append(symbol)
    nodes |= {f"{file.path}::{it.name}": _symbol(file, it, members.get(it.name, [])) for it in outline.symbols}
    return Reading(digest, outline, tuple(rows.prepare(*node) for node in nodes.items()), remark)


def _against_parsing(data: bytes, lines: int) -> str:
    if len(data) > MAX_SOURCE_BYTES:
        return f"It is over {MAX_SOURCE_BYTES >> 20} MB, so it has a node but no symbols."
    if b"\0" in data[:8000] or len(data) > max(10, lines) * _MINIFIED_LINE:
        return "It is minified or binary, so it has a node but no symbols."
    return ""


def _module(file: SourceFile, outline: Outline, lines: int) -> Node:
    outermost = [symbol for symbol in outline.symbols if not symbol.is_member]
    body = _joined(
        outline.about,
        f"{file.language}, {lines:,} lines.",
        _section("Classes", [it.signature for it in outermost if it.is_class]),
        _section("Functions", [it.signature for it in outermost if not it.is_class]),
        _section("Imports", list(dict.fromkeys(it.module for it in outline.imports if it.module.strip(".")))),
    )
    fields: Header = {"kind": "module", "language": file.language, "read_by": outline.read_by}
    aliases = [outline.known_as] * bool(outline.known_as)
    return derived_node(code_id(file.path), "artifact", file.path, body, _tags(file), aliases, fields)


def _symbol(file: SourceFile, symbol: Symbol, members: list[Symbol]) -> Node:
    body = _joined(
        f"{symbol.signature} ({file.path}:{symbol.line})",
        symbol.about,
        _section("Members", [member.signature for member in members]),
    )
    kind = "class" if symbol.is_class else "method" if symbol.is_member else "function"
    fields: Header = {"kind": kind, "lines": f"{symbol.line}-{symbol.last_line}"}
    aliases = [symbol.name.rpartition(".")[2]] * ("." in symbol.name)
    return derived_node(code_id(file.path, symbol.name), "concept", symbol.name, body, _tags(file), aliases, fields)


def _tags(file: SourceFile) -> list[str]:
    return ["code", file.language.lower().replace(" ", "-")]


def _section(heading: str, items: list[str]) -> str:
    more = [f"… and {len(items) - _MOST_LISTED:,} more"] * (len(items) > _MOST_LISTED)
    return "\n- ".join([f"## {heading}", *items[:_MOST_LISTED], *more]) if items else ""


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
