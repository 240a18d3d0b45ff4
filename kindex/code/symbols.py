"""A file's named parts, and the one that a name means."""

import functools
import re
from typing import NamedTuple

from kindex.code.definition import Definition
from kindex.code.languages import BY_EXTENSION
from vault.errors import KinError, did_you_mean

MAX_SOURCE_BYTES = 2 * 2**20
_MARKDOWN = ("md", "markdown")


class Symbol(NamedTuple):
    name: str  # In full.
    # Several for overloads, a getter with its setter, or a prototype with its function.
    definitions: list[Definition]


class NoSuchSymbol(KinError):
    """The file was read, and the name means none of its symbols, or several."""


@functools.lru_cache(maxsize=1)
def definitions_in(source: bytes, path: str) -> list[Definition]:
    extension = _extension(path)
    if extension not in (*BY_EXTENSION, *_MARKDOWN):
        raise KinError(f"kin has no parser for {path}.", "Name its lines instead, as in PATH:10-20.")
    if len(source) > MAX_SOURCE_BYTES:
        raise KinError(f"{path} is over {MAX_SOURCE_BYTES >> 20} MB, too large to parse.", "Name its lines instead.")
    if extension in _MARKDOWN:
        from kindex.code.headings import sections

        return sections(source)
    from kindex.code.syntax import definitions, parse

    language = BY_EXTENSION[extension]
    return list(definitions(parse(source, language), language))


def find_symbol(source: bytes, path: str, name: str) -> Symbol:
    """`name` is a full name, or the end of only one."""
    is_prose = _extension(path) in _MARKDOWN
    joint = "::" if is_prose else "."
    wanted = (
        " ".join(name.lstrip("#").replace("`", "").split())
        if is_prose
        else re.sub(r"::|#|\.prototype\.", ".", name.strip())
    )
    symbols: dict[str, list[Definition]] = {}
    for definition in definitions_in(source, path):
        symbols.setdefault(joint.join(definition.names), []).append(definition)
    exact = [full for full in (name, wanted) if full in symbols]
    fitting = exact[:1] or [full for full in symbols if f"{joint}{full}".lower().endswith(f"{joint}{wanted}".lower())]
    fitting = [full for full in fitting if exact or is_prose or full.endswith(wanted)]
    if len(fitting) > 1:
        raise NoSuchSymbol(f"{path} has several '{name[:100]}'.", f"Use one of: {', '.join(fitting[:10])}.")
    if not fitting:
        known = [*symbols, *(full.rpartition(joint)[2] for full in symbols)]
        raise NoSuchSymbol(f"{path} defines no '{name[:100]}'.", did_you_mean(wanted[:100], known))
    return Symbol(fitting[0], symbols[fitting[0]])


def _extension(path: str) -> str:
    return path.rpartition(".")[2].lower()
