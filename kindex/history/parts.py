"""A node cut into what one person can add or remove: a value, a member of a list, a key of a mapping, a passage."""

import re
from typing import NamedTuple

from kindex.history.steps import Version
from vault.node import Value, one_line


class Part(NamedTuple):
    field: str
    text: str


def field_parts(field: str, value: Value) -> list[Part]:
    if isinstance(value, dict):
        return [Part(field, one_line({key: inner})) for key, inner in value.items()]
    return [Part(field, one_line(member)) for member in (value if isinstance(value, list) else [value]) if member]


def paragraphs(body: str) -> list[str]:
    """Blank lines part them, but not inside a fenced code block."""
    found: list[str] = []
    is_in_code = False
    for index, piece in enumerate(pieces := re.split(r"(\n(?:[ \t]*\n)+)", body.strip("\n"))):
        if is_in_code and index % 2 == 0:
            found[-1] += pieces[index - 1] + piece
        elif piece.strip():
            found.append(piece)
        is_in_code ^= len(re.findall(r"(?m)^ {0,3}(?:```|~~~)[^`\n]*$", piece)) % 2 == 1
    return found


def parts_of(version: Version | None) -> set[Part]:
    """The body by paragraph. Wrapping one again does not change it."""
    if not version:
        return set()
    header = {part for field, value in version.node.fields.items() for part in field_parts(field, value)}
    return header | {Part("content", one_line(paragraph)) for paragraph in paragraphs(version.node.body)}


def fine_parts_of(version: Version | None) -> set[Part]:
    """The body by sentence, which is as fine as a merge cuts it."""
    header = {part for part in parts_of(version) if part.field != "content"}
    return header | sentences(version.node.body) if version else header


def sentences(text: str) -> set[Part]:
    from merge_driver.sentences import units_of

    return {Part("content", one_line(unit.text)) for unit in units_of(text)}
