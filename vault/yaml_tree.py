"""YAML read as it was typed: every scalar is text, and every value knows where it stands."""

import re
from typing import Any, Literal

import yaml

from vault.node import Header, Plain, Value
from vault.schema import MAX_HEADER_BYTES, MAX_NESTING

# Aliases may repeat values, but not without bound.
_MAX_EXPANSION = 8 * MAX_HEADER_BYTES

# A line whose whole value is wiki links without quotes. YAML would read them as nested lists or
# not at all, so their punctuation is swapped for private-use characters while it parses.
_LINK = r"\[\[[^\[\]\n]+\]\]"
_BARE_LINKS = re.compile(
    rf"^([ \t]*+(?:- ++)*+(?:[^\s:\"'#\[][^:\n]*+: ++)?)(\[? *+{_LINK}(?:[, ]*+{_LINK})*+ *+\]?)(?=[ \t\r]*+(?:#|$))",
    re.MULTILINE,
)
# So too for `tags: #one #two`, which YAML would take for a comment.
_TAG_KEY = re.compile(r"^(?:tags?|domains):.*+(?:\n[ \t]*+-.*+)*+", re.MULTILINE | re.IGNORECASE)
_BARE_TAGS = re.compile(r"^(\w++: ++|[ \t]*+- ++)(\[?(?:#[\w/-]++[, ]*+)++\]?)(?=[ \t\r]*+$)", re.MULTILINE)
# And for `title: Fix issue #42`.
_NUMBERED_TITLE = re.compile(r"^title: ++[^\s\"'#|>][^#\n]*+(?:#\d[^#\n]*+)++", re.MULTILINE | re.IGNORECASE)
_PUNCTUATION = "[]{}:#,?\"'"
_STAND_INS = "".join(chr(0x10FFE0 + offset) for offset in range(len(_PUNCTUATION)))
_HIDE = str.maketrans(_PUNCTUATION, _STAND_INS)
_REVEAL = str.maketrans(_STAND_INS, _PUNCTUATION)


class YamlError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line  # Counted from 0.


class OverLimit(YamlError):
    pass


class Item:
    """A value and its span in the text. A mapping has `keys`, in step with its `children`."""

    __slots__ = ("children", "end", "keys", "line", "shape", "size", "start", "value")

    def __init__(self, value: Value, shape: Literal["scalar", "flow", "block"], start: int, end: int, line: int):
        self.value = value
        self.shape = shape
        self.start = start
        self.end = end
        self.line = line
        self.size = 1 + len(value)
        self.keys: list[Item] = []
        self.children: list[Item] = []

    @property
    def mapping(self) -> Header:
        assert isinstance(self.value, dict)
        return self.value


def parse_mapping(text: str) -> Item:
    """Parse a document that is a mapping, or holds nothing but comments."""
    masked = _BARE_LINKS.sub(_hide_links, text) if "[[" in text else text
    if "#" in masked:
        masked = _TAG_KEY.sub(_hide_hashes, masked)
        masked = _NUMBERED_TITLE.sub(lambda title: title[0].replace("#", "#".translate(_HIDE)), masked)
    try:
        root = _Builder(masked, reveal=masked != text).document()
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n")
        raise YamlError(line, "it holds a control character") from None
    if root is None or root.value == "":
        return Item({}, "block", 0, 0, 0)
    if not isinstance(root.value, dict):
        raise YamlError(root.line, "expected lines of the form 'key: value'")
    return root


def _hide_links(line: re.Match[str]) -> str:
    return line[1] + re.sub(_LINK, lambda link: link[0].translate(_HIDE), line[2])


def _hide_hashes(entry: re.Match[str]) -> str:
    return _BARE_TAGS.sub(lambda line: line[1] + line[2].replace("#", "#".translate(_HIDE)), entry[0])


def _explained(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    context, problem = error.context or "", error.problem or "not YAML"
    # For something left open, the place where it began says more than where the parser gave up.
    left_open = any(word in context for word in ("quoted", "flow", "simple key"))
    mark = error.context_mark if left_open else error.problem_mark
    line = text.rstrip().count("\n", 0, mark.index) if mark else 0
    if "nesting depth" in problem:
        return OverLimit(line, f"it is nested past {MAX_NESTING} levels")
    if "mapping values are not allowed" in problem:
        return YamlError(line, "a value that holds ': ' needs quotes")
    if "quoted" in context and "end of stream" in problem:
        return YamlError(line, "a quote is not closed")
    if "cannot start any token" in problem and mark:
        found = text[mark.index : mark.index + 1]
        return YamlError(
            line,
            "indent with spaces, not tabs" if found == "\t" else f"a value that starts with {found!r} needs quotes",
        )
    return YamlError(line, f"{problem} {context}".strip())


class _Builder:
    """Builds items from libyaml's events. Its own composer has no limit on depth or expansion."""

    def __init__(self, text: str, reveal: bool) -> None:
        self.text = text
        self.reveal = reveal
        self.next_event: Any = yaml.CBaseLoader(text).get_event
        self.anchors: dict[str, Item] = {}
        self.expansion = 0

    def document(self) -> Item | None:
        self.next_event()
        if isinstance(self.next_event(), yaml.StreamEndEvent):
            return None
        root = self.item(self.next_event(), 0)
        self.next_event()
        if not isinstance(following := self.next_event(), yaml.StreamEndEvent):
            raise YamlError(following.start_mark.line, "it holds more than one YAML document")
        return root

    def item(self, event: Any, depth: int) -> Item:
        start, end, line = event.start_mark.index, event.end_mark.index, event.start_mark.line
        if isinstance(event, yaml.ScalarEvent):
            text = event.value.translate(_REVEAL) if self.reveal else event.value
            if event.style in ("|", ">"):
                end = start + len(self.text[start:end].rstrip())
            item = Item(text if event.style else Plain(text), "scalar", start, end, line)
        elif isinstance(event, yaml.AliasEvent):
            return self.alias(event.anchor or "", start, end, line)
        elif depth > MAX_NESTING:
            raise OverLimit(line, f"it is nested past {MAX_NESTING} levels")
        else:
            item = self.collection(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = item
        return item

    def alias(self, anchor: str, start: int, end: int, line: int) -> Item:
        if anchor not in self.anchors:
            raise YamlError(line, "a value that starts with '*' needs quotes")
        original = self.anchors[anchor]
        self.expansion += original.size
        if self.expansion > _MAX_EXPANSION:
            raise OverLimit(line, "its aliases expand without bound")
        if _depth(original.value) > MAX_NESTING:
            raise OverLimit(line, f"it is nested past {MAX_NESTING} levels")
        item = Item(original.value, "scalar", start, end, line)
        item.size = original.size
        return item

    def collection(self, opening: Any, depth: int) -> Item:
        members = []
        while type(event := self.next_event()) not in (yaml.SequenceEndEvent, yaml.MappingEndEvent):
            members.append(self.item(event, depth + 1))
        start, line = opening.start_mark.index, opening.start_mark.line
        if opening.flow_style:
            item = Item("", "flow", start, event.end_mark.index, line)
        else:
            item = Item("", "block", start, members[-1].end, line)
        item.size += sum(member.size for member in members)
        if isinstance(opening, yaml.SequenceStartEvent):
            item.children = members
            item.value = [member.value for member in members]
            return item
        item.keys, item.children = members[::2], members[1::2]
        if any(not isinstance(key.value, str) for key in item.keys):
            if not self.text.startswith("{{", start):
                raise YamlError(line, "a key is not text")
            # A template's `{{date}}` is text to whoever typed it.
            return Item(self.text[start : item.end], "scalar", start, item.end, line)
        item.value = {str(key.value): child.value for key, child in zip(item.keys, item.children, strict=True)}
        return item


def _depth(value: Value) -> int:
    if isinstance(value, str):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
