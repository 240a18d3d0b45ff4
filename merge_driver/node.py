"""Merging three versions of a node file. A clash is an ordinary result."""

from merge_driver.chunks import Chunks, Clash, are_compatible, each_side, is_clean, newer, render, with_newline
from merge_driver.header import MergedHeader, merge_header
from merge_driver.lines import merge_lines
from merge_driver.text import Merge, merge_text
from merge_driver.values import identity
from vault.conflicts import find_conflicts, resolved
from vault.document import Document, split
from vault.errors import KinError
from vault.header import key_identity, read_header
from vault.node import Header
from vault.reader import members
from vault.schema import SET_KEYS, reserved_key
from vault.text import BOM
from vault.yaml_tree import YamlError, parse_mapping


def merge_node(base: str, ours: str, theirs: str, path: str = "node.md", marker_size: int = 7) -> Merge:
    if len(nodes := nodes_in(base, path)) > 1:
        base = next((text for text in nodes if id_in(text, path) in (id_in(ours, path), id_in(theirs, path))), base)
    if are_compatible(base, ours, theirs):
        return Merge(newer(base, ours, theirs), [])
    old, left, right = documents = [split(text, path) for text in (base, ours, theirs)]
    # After a criss-cross, git's stand-in for the base holds markers. What they enclose has no known ancestor.
    old = old._replace(header=resolved(old.header, lambda _: ""))
    newline = newer(*(document.newline for document in documents)) if base else left.newline
    if not all(map(_is_sound, (old, left, right))):
        return merge_text(base, ours, theirs, marker_size)
    old_id, our_id, their_id = map(_written_id, (old, left, right))
    if are_different_nodes(old_id if base else None, our_id, their_id):
        return Merge(
            render([Clash(base, ours.removeprefix(BOM), theirs.removeprefix(BOM))], marker_size, newline), ["id"]
        )

    headers = [document.header.replace("\r\n", "\n") for document in (old, left, right)]
    try:
        if our_id and their_id and our_id != their_id:
            # Each side wrote down the id that the file's path gave it, and one had renamed the file.
            headers[1:] = [header.replace(max(our_id, their_id), min(our_id, their_id), 1) for header in headers[1:]]
        header = merge_header(*headers)
        _require_readable(header)
    except YamlError, KinError:
        return _merge_uncut(base, ours, theirs, path, marker_size)

    # Where git's own result means the same, it is kept to the byte.
    if not header.clashing_keys and is_clean(by_line := merge_lines(base, ours, theirs)):
        gits = split(render(by_line), path)
        if _is_sound(gits) and _meaning(parse_mapping(gits.header).mapping) == _meaning(header.values):
            return Merge(gits.text, [])

    body = _merge_bodies(old.body, left.body, right.body, newline, has_base=bool(base))
    opening, closing = _fences(old, left, right, bool("".join(map(str, header.chunks))))
    chunks = [*with_newline([opening, *header.chunks, closing], newline), *body]
    return Merge(render(chunks, marker_size, newline), header.clashing_keys + ["content"] * (not is_clean(body)))


def are_different_nodes(base_id: str | None, *side_ids: str) -> bool:
    """Short nodes look alike, so git takes a deleted one and an unrelated new one for a rename.

    A base without an id is one node, whatever ids the sides have since written down for it.
    """
    return base_id != "" and len({base_id, *side_ids} - {"", None}) > 1


def nodes_in(base: str, path: str) -> list[str]:
    """After a criss-cross, git's stand-in for the base may be our own clash of two whole nodes."""
    clash = next(find_conflicts(base), None)
    if clash and not clash.start and are_different_nodes(None, id_in(clash.ours, path), id_in(clash.theirs, path)):
        return [clash.ours, clash.theirs]
    return [base]


def id_in(text: str, path: str) -> str:
    """Empty if none is written down."""
    return _written_id(split(text, path))


def _is_sound(document: Document) -> bool:
    is_yaml = document.syntax in ("none", "yaml", "yaml-file")
    return is_yaml and not read_header(document)[1] and not any(find_conflicts(document.header))


def _written_id(document: Document) -> str:
    return next(
        (
            entry.value
            for entry in read_header(document)[0]
            if reserved_key(entry.key) == "id" and isinstance(entry.value, str)
        ),
        "",
    )


def _require_readable(header: MergedHeader) -> None:
    """An anchor in one key and its alias in another can be parted by a merge of single keys."""
    text, _ = each_side(header.chunks)
    if _meaning(parse_mapping(text).mapping) != _meaning(header.values):
        raise YamlError(0, "the merged keys read otherwise together")


def _meaning(header: Header) -> dict[str, object]:
    """A header's values, without what the order or the style of a set adds."""
    meaning: dict[str, object] = {}
    for spelling, value in header.items():
        key = reserved_key(spelling)
        if key not in SET_KEYS:
            meaning[key_identity(spelling)] = value
        elif held := [(repr(identity(key, member)), repr(member)) for member in members(key, value) if member]:
            meaning[key_identity(spelling)] = sorted(held)
    return meaning


def _merge_uncut(base: str, ours: str, theirs: str, path: str, marker_size: int) -> Merge:
    merge = merge_text(base, ours, theirs, marker_size)
    if merge.conflicts or _is_sound(split(merge.text, path)):
        return merge
    return Merge(render([Clash(base, ours, theirs)], marker_size, split(ours, path).newline), ["header"])


def _merge_bodies(base: str, ours: str, theirs: str, newline: str, has_base: bool) -> Chunks:
    if are_compatible(base, ours, theirs):
        return [newer(base, ours, theirs)]
    if not has_base:
        # Two files added under one name are rivals, unless one only says more.
        shorter, longer = sorted((ours, theirs), key=len)
        return [longer] if shorter.endswith("\n") and longer.startswith(shorter) else merge_lines(base, ours, theirs)
    from merge_driver.body import merge_body

    return merge_body(base, ours, theirs, newline)


def _fences(old: Document, left: Document, right: Document, has_header: bool) -> tuple[str, str]:
    bom = BOM * newer(*(document.opening.startswith(BOM) for document in (old, left, right)))
    openings, closings = (
        [part.removeprefix(BOM).replace("\r\n", "\n") for part in parts]
        for parts in zip(*((document.opening, document.closing) for document in (old, left, right)), strict=True)
    )
    opening, closing = newer(*openings), newer(*closings)
    if has_header and left.syntax != "yaml-file":
        opening, closing = opening or "---\n", closing or "---\n"
    return bom + opening, closing and closing.removesuffix("\n") + "\n"
