"""What a programmer wrote about a file or a definition: its first paragraph."""

import re

_LONGEST = 300
_LOOKED_AT = 2000
_DOCSTRING = re.compile(rb"""(?s)(?:\s++|#[^\n]*+)*+[rRuU]?("{3}|'{3})(.{0,1000}?)(?:\1|\n[ \t\r]*\n|\Z)""")
_OPENING = re.compile(rb"(?s)\s*+(/\*.*?\*/|(?://[^\n]*+\n)++)")
_COMMENT_LINE = re.compile(rb"\s*+(?://|/\*|\*(?:[/\s]|$))")
_MARKS = re.compile(r"^\s*(?:/\*+!?|\*+/|\*|//[/!]?)|\*+/\s*$|</?summary>")


def docstring_at(source: bytes, position: int) -> str:
    found = _DOCSTRING.match(source, position, position + _LOOKED_AT)
    return " ".join(found[2].decode(errors="replace").split())[:_LONGEST] if found else ""


def opening_remark(source: bytes) -> str:
    found = _OPENING.match(source, 0, _LOOKED_AT)
    remark = _first_paragraph(found[1].splitlines()) if found else ""
    return "" if re.search(r"(?i)copyright|licen[sc]e", remark) else remark


def comment_above(source: bytes, position: int) -> str:
    lines = source[max(0, position - _LOOKED_AT) : position].split(b"\n")[:-1]
    start = len(lines)
    while start and _COMMENT_LINE.match(lines[start - 1]):
        start -= 1
    return _first_paragraph(lines[start:])


def _first_paragraph(lines: list[bytes]) -> str:
    text = "\n".join(_MARKS.sub("", line.decode(errors="replace")).strip() for line in lines).strip()
    return " ".join(re.split(r"\n[\n@]", text)[0].split())[:_LONGEST]
