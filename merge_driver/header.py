"""Merging YAML headers key by key, with their comments and layout."""

import re
from typing import NamedTuple

from merge_driver.chunks import Chunks, are_compatible, lines_of, narrowed, newer
from merge_driver.values import Maybe, merge_value
from vault.editor import in_style_of, key_rank
from vault.header import key_identity
from vault.node import Header
from vault.schema import reserved_key
from vault.yaml_patch import line_start, next_line_start, patch
from vault.yaml_tree import Item, YamlError, parse_mapping

_END = "\n"  # Names the comments after the last key. No key can be called that.


class _Block(NamedTuple):
    """One key's lines."""

    above: str = ""  # The comments and blank lines that lead up to it.
    text: str = ""
    key: str = ""
    value: Maybe = None


class MergedHeader(NamedTuple):
    chunks: Chunks
    clashing_keys: list[str]
    values: Header  # With our side of each clash.


def merge_header(base: str, ours: str, theirs: str) -> MergedHeader:
    """The texts have LF line ends and no doubled key. Raises YamlError if their keys cannot be taken one by one."""
    sides = [_blocks(text) for text in (base, ours, theirs)]
    merged = MergedHeader([], [], {})
    for name in _order(*sides):
        old, left, right = (side.get(name, _Block()) for side in sides)
        merged.chunks.append(_merge_comments(old.above, left.above, right.above))
        outcome = merge_value(reserved_key(name), old.value, left.value, right.value)
        key = newer(old.key, left.key, right.key) or left.key or right.key
        if outcome[0] is not None:
            merged.values[key] = outcome[0]
        if outcome[0] != outcome[1]:
            merged.clashing_keys.append(key)
            merged.chunks.extend(narrowed(_holding(left, outcome[0]), _holding(right, outcome[1])))
        elif are_compatible(old.text, left.text, right.text):
            merged.chunks.append(newer(old.text, left.text, right.text))
        else:
            merged.chunks.append(_with_both_layouts(old, left, right, outcome[0]))
    return merged


def _blocks(text: str) -> dict[str, _Block]:
    root = parse_mapping(text)
    if root.shape == "flow" or root.start != line_start(text, root.start):
        raise YamlError(0, "its keys do not each start a line")
    blocks, position = {}, 0
    for key, child in zip(root.keys, root.children, strict=True):
        start, end = line_start(text, key.start), next_line_start(text, child.end)
        lines = text[start:end].removesuffix("\n") + "\n"
        blocks[key_identity(str(key.value))] = _Block(text[position:start], lines, str(key.value), child.value)
        position = end
    return blocks | {_END: _Block(above=text[position:])}


def _order(base: dict[str, _Block], ours: dict[str, _Block], theirs: dict[str, _Block]) -> list[str]:
    """The order of the side that changed it, with the other side's keys after those they followed."""
    common = [
        [name for name in side if name in base and name in ours and name in theirs] for side in (base, ours, theirs)
    ]
    leading, following = (theirs, ours) if common[0] == common[1] != common[2] else (ours, theirs)
    order = [name for name in leading if name != _END]
    position = 0
    for name in following:
        if name in order:
            position = order.index(name) + 1
        elif name != _END:
            # Keys that both added at one place go in canonical order, whichever side is ours.
            while position < len(order) and order[position] not in following and _rank(order[position]) < _rank(name):
                position += 1
            order.insert(position, name)
            position += 1
    return [*order, _END]


def _rank(name: str) -> tuple[int, str]:
    rank = key_rank(name)
    return (1000 if rank is None else rank), name


def _merge_comments(base: str, ours: str, theirs: str) -> str:
    """Comments cannot contradict each other, so what either side added stays and what either removed goes."""
    if are_compatible(base, ours, theirs):
        return newer(base, ours, theirs)
    old, (first, second) = lines_of(base), sorted((lines_of(ours), lines_of(theirs)))
    kept = [line for line in first if line in second or line not in old]
    return "".join(kept + [line for line in second if line not in first and line not in old])


def _holding(block: _Block, value: Maybe) -> str:
    """The block's own lines, changed to hold `value`."""
    if value is None:
        return ""
    if isinstance(value, list):
        value = in_style_of(reserved_key(block.key) or "", block.value or "", value)
    return patch(block.text, {block.key: value}, "\n")


def _with_both_layouts(old: _Block, left: _Block, right: _Block, value: Maybe) -> str:
    """Both sides touched the key's lines, and its value merged. Keep the comments of both."""
    if not left.text or not right.text:
        # If the key survives its removal, it holds only what the other side added to it.
        side = left if left.text else right
        return _holding(side, value)
    known = _comments(old.text)
    # Start from the side that changed more than the value.
    first, second = sorted(
        (left, right), key=lambda side: (bool(old.text) and _holding(old, side.value) == side.text, side.text)
    )
    lines = lines_of(_holding(first, value))
    theirs = _comments(second.text)
    for comment in known.keys() - theirs.keys():
        lines = [re.sub(rf"[ \t]+{re.escape(comment)}$", "", line) for line in lines if line.strip() != comment]
    for comment, line in theirs.items():
        if comment not in known and comment not in _comments(first.text):
            bare = line.removesuffix(comment).rstrip() + "\n"
            if bare.strip() and bare in lines:
                lines[lines.index(bare)] = line + "\n"
            else:
                lines.insert(0, comment + "\n")
    return "".join(lines)


def _comments(text: str) -> dict[str, str]:
    """Each comment in a block, with the line that it ends."""
    outside_values = list(text)

    def blank(item: Item) -> None:
        if item.shape == "scalar":
            outside_values[item.start : item.end] = "x" * (item.end - item.start)
        for inner in (*item.keys, *item.children):
            blank(inner)

    blank(parse_mapping(text))
    return {
        found[0]: text[line_start(text, found.start()) : found.end()]
        for found in re.finditer(r"#.*", "".join(outside_values))
    }
