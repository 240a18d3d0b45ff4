"""A node file's text, cut into header and body without losing a byte."""

import re
from typing import Literal, NamedTuple

from frontmatter.default_handlers import BaseHandler, JSONHandler, YAMLHandler

from vault.text import BOM, newline_of
from vault.yaml_patch import line_start, next_line_start

Syntax = Literal["none", "yaml", "toml", "json", "yaml-file", "unclosed"]

_HANDLERS: dict[Syntax, BaseHandler] = {
    "yaml": YAMLHandler(),
    "toml": BaseHandler(re.compile(r"^\+{3}[ \t\r]*$", re.MULTILINE)),
    "json": JSONHandler(re.compile(r"^[{}]\r?$", re.MULTILINE)),
}
_BEFORE_HEADER = re.compile(rf"{BOM}?(?:[ \t]*+\r?\n)*+")
_LOOKS_LIKE_A_KEY = re.compile(r"\s*+[\w-]++:\s")


class Document(NamedTuple):
    syntax: Syntax
    opening: str  # A byte-order mark, blank lines and the first fence.
    header: str
    closing: str
    body: str

    @property
    def text(self) -> str:
        return self.opening + self.header + self.closing + self.body

    @property
    def newline(self) -> str:
        return newline_of(self.body if self.syntax == "none" else self.opening + self.header)

    @property
    def header_line(self) -> int:
        return self.opening.count("\n") + 1

    @property
    def body_line(self) -> int:
        return self.header_line + self.header.count("\n") + self.closing.count("\n")


def split(text: str, path: str) -> Document:
    bom = BOM if text.startswith(BOM) else ""
    if path.lower().endswith(".yaml"):
        return Document("yaml-file", bom, text[len(bom) :], "", "")
    blank = _BEFORE_HEADER.match(text)
    start = blank.end() if blank else 0
    inside = next_line_start(text, start)
    for syntax, handler in _HANDLERS.items():
        if not handler.detect(text[start:inside]):
            continue
        assert handler.FM_BOUNDARY is not None
        if fence := handler.FM_BOUNDARY.search(text, inside):
            end, after = line_start(text, fence.start() + 1), next_line_start(text, fence.start())
            return Document(syntax, text[:inside], text[inside:end], text[end:after], text[after:])
        if syntax == "yaml" and _LOOKS_LIKE_A_KEY.match(text, inside):
            return Document("unclosed", text[:inside], "", "", text[inside:])
    return Document("none", bom, "", "", text[len(bom) :])
