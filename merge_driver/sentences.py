"""A body cut into the units that a merge never splits: sentences, list items, rows and code blocks."""

import re
from typing import NamedTuple

from merge_driver.chunks import lines_of
from vault.markdown import outline

_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
_OWN_LINE = re.compile(r"\s*(?:#{1,6}\s|\||<|[-=*_]{3,}\s*$|\[[^\]]*\]:)")
_CLOSED_LINE = re.compile(r"(?:[.!?:。！？][\"')\]*_`]*\s*|  |\\)$")
# A full stop after one or two letters is more often an abbreviation or a list's number.
_SENTENCE_END = re.compile(
    r"(?:\w{3}|\w\w?[)\]`*\"']|\w[ .]\d+)[)\]`*\"']*[.!?]+[\"')*]*(?=[ \t]+[^\sa-z]|[ \t]*\n)|[。！？]"
)
_ABBREVIATION = re.compile(r"\b(?:etc|Mrs|Prof|Fig|Inc|Ltd|approx|incl|vol)\.$")
_INLINE_SPAN = re.compile(r"`[^`]*+`|\[\[[^\]]*+\]\]|\[[^\[\]]*+\]\([^)]*+\)")
_WRAPPED_WIDTH = 50


class Unit(NamedTuple):
    # The space before a unit belongs to it, so that adding one at the end changes no other.
    space: str
    text: str
    is_code: bool = False

    @property
    def source(self) -> str:
        return self.space + self.text

    @property
    def indent(self) -> int:
        return len(self.space.rpartition("\n")[2])

    def leans_on(self, above: Unit) -> bool:
        """Whether this continues, or is nested in, the line that `above` starts."""
        stands_alone = self.opens_paragraph or self.opens_list_item or bool(_OWN_LINE.match(self.text))
        return "\n" not in self.space or not stands_alone or self.indent > above.indent

    @property
    def opens_paragraph(self) -> bool:
        return self.space.count("\n") > 1

    @property
    def opens_list_item(self) -> bool:
        return "\n" in self.space and bool(_LIST_ITEM.match(self.text))


def units_of(body: str) -> list[Unit]:
    """Their sources, joined, are the body less the space at its end."""
    units: list[Unit] = []
    space = ""
    for passage, is_code in _passages(body):
        for piece in [passage] if is_code or _OWN_LINE.match(passage) else _sentences(passage):
            text = piece.strip()
            if not text:
                space += piece
                continue
            start = len(piece) - len(piece.lstrip())
            units.append(Unit(space + piece[:start], text, is_code))
            space = piece[start + len(text) :]
    # Blanks at the end of a line stay with that line.
    gaps = [unit.space for unit in units[1:]] + [space]
    blanks = [gap.partition("\n")[0] if "\n" in gap else "" for gap in gaps]
    return [
        unit._replace(space=unit.space[len(before) :], text=unit.text + after)
        for unit, before, after in zip(units, ["", *blanks], blanks, strict=False)
    ]


def _passages(body: str) -> list[tuple[str, bool]]:
    """Code blocks, and runs of lines across which a sentence may be wrapped."""
    data = body.encode()
    passages: list[tuple[str, bool]] = []
    position = 0
    for start, end in (*outline(body, thorough=True).code_blocks, (len(data), len(data))):
        run: list[str] = []
        for line in lines_of(data[position:start].decode()):
            if run and not _continues(run[-1], line):
                passages.append(("".join(run), False))
                run = []
            run.append(line)
        passages += [("".join(run), False), (data[start:end].decode(), True)]
        position = end
    return passages


def _continues(above: str, line: str) -> bool:
    text = line.lstrip("> \t")
    if (
        not above.strip()
        or not text.strip()
        or _OWN_LINE.match(above)
        or _OWN_LINE.match(line)
        or _LIST_ITEM.match(text)
    ):
        return False
    return not _CLOSED_LINE.search(above[-20:].rstrip("\n")) and (text[0].islower() or len(above) > _WRAPPED_WIDTH)


def _sentences(passage: str) -> list[str]:
    masked = _INLINE_SPAN.sub(lambda span: "X" * len(span[0]), passage)
    ends = [
        end.end()
        for end in _SENTENCE_END.finditer(masked)
        if not _ABBREVIATION.search(masked, max(0, end.end() - 8), end.end())
    ]
    return [passage[start:end] for start, end in zip([0, *ends], [*ends, len(passage)], strict=True)]
