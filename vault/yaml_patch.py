"""Changing a YAML text so that it holds other values, in as few lines as that takes."""

from collections.abc import Callable
from itertools import pairwise

from vault import yaml_emit
from vault.errors import KinError
from vault.node import Header, Value
from vault.yaml_tree import Item, YamlError, parse_mapping

KeyRank = Callable[[str], int | None]


def patch(text: str, wanted: Header, newline: str, rank: KeyRank = lambda _: None) -> str:
    """`text`, changed to hold `wanted`. Comments, order and quoting of everything else survive.

    A new key goes after the last key of a lower `rank`, or at the end if it has no rank.
    """
    root = parse_mapping(text)
    if root.value == wanted:
        return text
    unended = bool(text) and not text.endswith("\n")
    patcher = _Patcher(text + newline if unended else text, newline, rank)
    if root.shape == "flow":
        patcher.splice(root.start, root.end, yaml_emit.inline(wanted))
    else:
        patcher.block_mapping(root, wanted)
    patched = patcher.result()
    try:
        if parse_mapping(patched).value == wanted:
            return patched
    except YamlError:
        pass
    raise KinError("This YAML uses anchors or a layout that kin cannot change safely.", "Make the change by hand.")


def line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def next_line_start(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


class _Patcher:
    def __init__(self, text: str, newline: str, rank: KeyRank) -> None:
        self.text = text
        self.newline = newline
        self.rank = rank
        self.splices: list[tuple[int, int, str]] = []

    def splice(self, start: int, end: int, replacement: str) -> None:
        self.splices.append((start, end, replacement))

    def splice_lines(self, start: int, end: int, lines: list[str]) -> None:
        self.splice(start, end, "".join(line + self.newline for line in lines))

    def result(self) -> str:
        pieces, position = [], 0
        for start, end, replacement in sorted(self.splices, key=lambda splice: splice[:2]):
            pieces += [self.text[position:start], replacement]
            position = max(position, end)
        return "".join(pieces) + self.text[position:]

    def after(self, item: Item) -> int:
        return next_line_start(self.text, item.end)

    def block_mapping(self, mapping: Item, wanted: Header) -> None:
        indent = " " * (mapping.start - line_start(self.text, mapping.start))
        for key, child in zip(mapping.keys, mapping.children, strict=True):
            if str(key.value) in wanted:
                self.entry(key, child, wanted[str(key.value)], indent)
            else:
                self.splice(line_start(self.text, key.start), self.after(child), "")
        for name, value in wanted.items():
            if name not in mapping.mapping:
                position = self.place_for(name, mapping, top_level=not indent)
                self.splice_lines(position, position, yaml_emit.mapping_lines({name: value}, indent))

    def place_for(self, name: str, mapping: Item, top_level: bool) -> int:
        if not mapping.keys:
            return len(self.text)
        rank = self.rank(name) if top_level else None
        if rank is None:
            return self.after(mapping.children[-1])
        for key, child in zip(reversed(mapping.keys), reversed(mapping.children), strict=True):
            other = self.rank(str(key.value))
            if other is not None and other < rank:
                return self.after(child)
        return 0

    def entry(self, key: Item, old: Item, new: Value, indent: str) -> None:
        if old.value == new:
            return
        if old.shape == "flow" and isinstance(old.value, list) and isinstance(new, list):
            self.flow_list(old, new)
        elif old.shape == "flow" and isinstance(new, dict) and old.value:
            self.splice(old.start, old.end, yaml_emit.inline(new))
        elif old.shape == "block" and isinstance(old.value, list) and isinstance(new, list) and new:
            self.block_list(old, new)
        elif old.shape == "block" and isinstance(old.value, dict) and isinstance(new, dict) and new:
            self.block_mapping(old, new)
        else:
            beside, below = yaml_emit.value_lines(new, indent)
            after_colon = self.text.index(":", key.end) + 1
            gap = self.text[after_colon : old.start]
            if beside and gap.strip(" ") == "" and gap:
                beside = gap + beside[1:]
            self.splice(after_colon, old.end, beside)
            self.splice_lines(self.after(old), self.after(old), below)

    def block_list(self, old: Item, new: list[Value]) -> None:
        dashes = [self.text.rindex("-", 0, child.start) for child in old.children]
        starts = [line_start(self.text, dash) for dash in dashes]
        bullet = self.text[starts[0] : dashes[0]] + "- "
        for first, last, added in _differences(old, new):
            if last - first == len(added) and all(child.value for child in old.children[first:last]):
                for child, value in zip(old.children[first:last], added, strict=True):
                    self.splice(child.start, child.end, yaml_emit.inline(value))
                continue
            for index in range(first, last):
                self.splice(starts[index], self.after(old.children[index]), "")
            position = self.after(old.children[first - 1]) if first else starts[0]
            self.splice_lines(position, position, [bullet + yaml_emit.inline(value) for value in added])

    def flow_list(self, old: Item, new: list[Value]) -> None:
        members = old.children
        if not members or not new:
            self.splice(old.start, old.end, yaml_emit.inline(new))
            return
        # Each surviving member keeps its own text, and the gap (perhaps a comment) after it.
        gaps = [self.text[left.end : right.start] for left, right in pairwise(members)]
        usual_gap = next((gap for gap in gaps if "#" not in gap), ", ")
        pieces = [
            (self.text[member.start : member.end], gap) for member, gap in zip(members, [*gaps, usual_gap], strict=True)
        ]
        for first, last, added in reversed(_differences(old, new)):
            pieces[first:last] = [(yaml_emit.inline(value, in_flow=True), usual_gap) for value in added]
        inside = "".join(member + gap for member, gap in pieces[:-1]) + pieces[-1][0]
        self.splice(members[0].start, members[-1].end, inside)


def _differences(old: Item, new: list[Value]) -> list[tuple[int, int, list[Value]]]:
    """Which runs of the old members give way to which new values."""
    from difflib import SequenceMatcher

    before, after = [repr(child.value) for child in old.children], [repr(value) for value in new]
    opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [(first, last, new[start:end]) for kind, first, last, start, end in opcodes if kind != "equal"]
