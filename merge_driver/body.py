"""Merging bodies: by line as git does and, where that clashes, by sentence."""

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from merge_driver.chunks import (
    Chunks,
    Clash,
    are_compatible,
    common_ends,
    each_side,
    is_clean,
    narrowed,
    newer,
    render,
    with_newline,
)
from merge_driver.lines import merge_lines
from merge_driver.sentences import Unit, units_of
from vault.markdown import outline

# Comparing sentences takes quadratic time at worst. Past this many changed ones, git's result stands.
_MAX_UNITS = 5000


class _Edit(NamedTuple):
    """The base's units from `start` to `end` give way to `units`."""

    start: int
    end: int
    units: tuple[Unit, ...]
    is_ours: bool


def merge_body(base: str, ours: str, theirs: str, newline: str = "\n") -> Chunks:
    by_line = merge_lines(base, ours, theirs)
    if is_clean(by_line):
        return by_line
    sides = [text.replace("\r\n", "\n") for text in (base, ours, theirs)]
    ending = _either(*(text[len(text.rstrip("\n")) :] for text in sides))
    # With a line break before and after, the first and last lines are like any other.
    base, ours, theirs = ("\n" + text.rstrip("\n") + "\n" * bool(text.rstrip("\n")) for text in sides)
    chunks = _merge_prose(base, ours, theirs)
    if chunks is None or (is_clean(chunks) and _has_a_stray_copy(base, ours, theirs, render(chunks))):
        return by_line
    if is_clean(chunks):
        chunks = [render(chunks).rstrip("\n") + ending]
    if isinstance(chunks[0], str):
        chunks[0] = chunks[0].removeprefix("\n")
    return with_newline(chunks, newline)


def _merge_prose(base: str, ours: str, theirs: str) -> Chunks | None:
    by_line = merge_lines(base, ours, theirs, with_base=True)
    appended = ""
    if isinstance(last := by_line[-1], Clash) and not last.base:
        our_rest, their_rest = ours.removesuffix(last.ours), theirs.removesuffix(last.theirs)
        if not any(map(_ends_in_open_code, (our_rest, their_rest, ours, theirs))):
            appended = _both(units_of("\n" + last.ours), units_of("\n" + last.theirs))[1:] + "\n"
            ours, theirs, by_line = our_rest, their_rest, by_line[:-1]
    chunks = by_line if is_clean(by_line) else _merge_sentences(base, ours, theirs)
    return None if chunks is None else [*chunks, appended]


def _has_a_stray_copy(*versions: str) -> bool:
    """A move is a removal and an addition, so it would undo the other side's removal, or double its move."""
    base, ours, theirs, merged = (Counter(unit.text.rstrip() for unit in units_of(text)) for text in versions)
    return any(
        merged[text] > max(ours[text] + theirs[text] - count, min(ours[text], theirs[text]))
        for text, count in base.items()
    )


def _either(base: str, ours: str, theirs: str) -> str:
    """For white space, which is not worth a clash."""
    return newer(base, *sorted((ours, theirs)))


def _ends_in_open_code(text: str) -> bool:
    probe = text + "x\n"
    return any(end == len(probe.encode()) for _, end in outline(probe, thorough=True).code_blocks)


def _merge_sentences(base: str, ours: str, theirs: str) -> Chunks | None:
    original, our_units, their_units = map(units_of, (base, ours, theirs))
    our_edits, their_edits = _edits(original, our_units, True), _edits(original, their_units, False)
    if our_edits is None or their_edits is None:
        return None
    chunks: Chunks = []
    position = 0
    for group in _overlapping(original, our_edits + their_edits):
        start, end = group[0].start, max(edit.end for edit in group)
        chunks += [_source(original[position:start]), *_settle(original, group, start, end)]
        position = end
    pairs = ((base, original), (ours, our_units), (theirs, their_units))
    ending = _either(*(text[len(_source(units)) :] for text, units in pairs))
    chunks = _on_whole_lines([*chunks, _source(original[position:]), ending])
    # Two sound edits can still join into a sentence that neither side wrote, as when one removes a full stop.
    written = {unit.text for unit in our_units + their_units}
    for text in each_side(chunks):
        if any(unit.text not in written and not unit.is_code for unit in units_of(text)):
            return None
    return chunks


def _edits(original: list[Unit], changed: list[Unit], is_ours: bool) -> list[_Edit] | None:
    before, after = common_ends(original, changed)
    old, new = original[before : len(original) - after], changed[before : len(changed) - after]
    if len(old) + len(new) > _MAX_UNITS:
        return None
    edits = []
    for kind, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            edits += _one_by_one(before + start, old[start:end], new[first:last], is_ours)
    return edits


def _one_by_one(start: int, old: list[Unit], new: list[Unit], is_ours: bool) -> list[_Edit]:
    """A sentence that was reworded is an edit of its own, so that what was added after it is no part of a clash."""
    count = len(old)
    if len(old) != len(new):
        is_followed = len(old) < len(new) and new[len(old)].opens_paragraph
        count *= is_followed and all(map(_are_alike, old, new, strict=False))
    edits = [_Edit(at, at + 1, (unit,), is_ours) for at, unit in enumerate(new[:count], start)]
    rest = _Edit(start + count, start + len(old), tuple(new[count:]), is_ours)
    return edits + [rest] * (len(old) != len(new))


def _overlapping(original: list[Unit], edits: list[_Edit]) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    for edit in sorted(edits):
        if groups and any(_interfere(original, other, edit) for other in groups[-1]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _interfere(original: list[Unit], first: _Edit, second: _Edit) -> bool:
    """Edits that only touch are independent, with these exceptions."""
    if second.start != first.end or first.is_ours == second.is_ours:
        return second.start < first.end
    if first.start == second.end:
        return True  # Both add at one place.
    if {unit.text for unit in first.units} & {unit.text for unit in second.units}:
        return True  # The same text would be added twice.
    if second.start < second.end:
        return False
    added, anchor = second.units[0], original[second.start - 1]
    if not added.opens_paragraph and any(unit.opens_paragraph for unit in first.units[1:]):
        return True  # What continues a paragraph or a list would land under new paragraphs.
    line_start = next((unit for unit in reversed(original[: second.start]) if "\n" in unit.space), anchor)
    # What is said of a sentence, or nested under an item, needs that sentence or item to be there still.
    return added.leans_on(line_start) and not (first.units and _are_alike(anchor, first.units[-1]))


def _are_alike(old: Unit, new: Unit) -> bool:
    return (
        old.is_code == new.is_code
        and SequenceMatcher(None, old.text[:500], new.text[:500], autojunk=False).ratio() > 0.6
    )


def _settle(original: list[Unit], group: list[_Edit], start: int, end: int) -> Chunks:
    def version(is_ours: bool) -> list[Unit]:
        units, position = [], start
        for edit in group:
            if edit.is_ours == is_ours:
                units += [*original[position : edit.start], *edit.units]
                position = edit.end
        return units + original[position:end]

    base, ours, theirs = original[start:end], version(True), version(False)
    if are_compatible(base, ours, theirs):
        return [_source(newer(base, ours, theirs))]
    if not base and (start == len(original) or (_are_list_items(ours) and _are_list_items(theirs))):
        return [_both(ours, theirs)]
    if all(len(units) == 1 and units[0].is_code for units in (base, ours, theirs)):
        # Code has no sentences, so within a block git's line merge is the last word.
        *inside, closing = merge_lines(*(_source(units) + "\n" for units in (base, ours, theirs)))
        if isinstance(closing, str):
            return [*inside, closing.removesuffix("\n")]
    return [Clash(_source(base), _source(ours), _source(theirs))]


def _are_list_items(units: list[Unit]) -> bool:
    return units[0].opens_list_item and all(unit.opens_list_item or not unit.space.endswith("\n") for unit in units)


def _both(ours: list[Unit], theirs: list[Unit]) -> str:
    """Two additions at one place, in an order that does not depend on which is ours."""
    shorter, longer = sorted((_source(ours), _source(theirs)), key=len)
    if f"{shorter}\n" in f"{longer}\n":
        return longer
    shared, _ = common_ends(ours, theirs)
    # What continues the text above goes before what starts a new paragraph.
    first, second = sorted(
        (ours[shared:], theirs[shared:]), key=lambda units: ([unit.space.count("\n") for unit in units[:1]], units)
    )
    if first and second and _are_list_items(first) and _are_list_items(second):
        # In one list an item means the same wherever it stands. Any other text may lean on what is above it.
        known = set(_items(first))
        return _source(ours[:shared] + first) + "".join(item for item in _items(second) if item not in known)
    return _source(ours[:shared] + first + second)


def _items(units: list[Unit]) -> list[str]:
    """A list's outermost items, each with all that is nested in it."""
    items: list[str] = []
    for unit in units:
        if unit.opens_list_item and unit.indent <= units[0].indent:
            items.append("")
        items[-1] += unit.source
    return items


def _source(units: list[Unit]) -> str:
    return "".join(unit.source for unit in units)


def _on_whole_lines(chunks: Chunks) -> Chunks:
    """Markers need lines of their own, so each clash takes in the rest of the lines that it touches."""
    result: Chunks = []
    ours = theirs = ""  # The text since the last point at which both sides had ended a line.
    for chunk in chunks:
        if isinstance(chunk, Clash):
            ours, theirs = ours + chunk.ours, theirs + chunk.theirs
            continue
        lines, line_break, rest = chunk.rpartition("\n")
        if line_break:
            result += narrowed(ours + lines + line_break, theirs + lines + line_break)
            ours = theirs = ""
        ours, theirs = ours + rest, theirs + rest
    return [*result, *narrowed(ours, theirs)]
