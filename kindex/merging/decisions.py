"""Carrying out a person's choice for one conflicted node."""

import re
from typing import Literal

from kindex.merging.conflicts import EXISTENCE, FILE_NAME, Clash, Conflicted
from kindex.merging.unfinished import Side
from kindex.writing.changeset import Changeset
from vault.conflicts import find_conflicts
from vault.errors import KinError
from vault.git_index import BASE
from vault.reader import parse_node

Choice = Literal[Side, "keep", "delete", "redo"]


def decide(changes: Changeset, conflicted: Conflicted, choice: Choice, fields: list[str]) -> list[str]:
    """Returns the paths that are settled once the changes are committed."""
    is_done = True
    texts: dict[str, str | None] = dict.fromkeys(conflicted.texts)
    if choice == "keep":
        texts = _kept(conflicted)
    elif choice == "ours" or choice == "theirs":
        chosen = _chosen(conflicted, fields)
        is_done = len(chosen) == len(conflicted.clashes)
        texts = _with_side(conflicted, chosen, choice, is_done)
    for path, text in texts.items():
        changes.put(conflicted.store, path, text)
    # Only the choice of an edited half leaves markers that were not on offer.
    is_half = len(set(conflicted.texts.values())) > 1
    marked = [
        path for path, text in texts.items() if is_half and text and parse_node(text, conflicted.store, path).conflicted
    ]
    return [path for path in texts if is_done and path not in marked]


def stage(conflicted: Conflicted, paths: list[str]) -> None:
    if paths and (merge := conflicted.merge):
        # The old name of a file that both sides renamed is an entry too, with nothing to decide.
        old_names = [path for path, stages in merge.entries.items() if list(stages) == [BASE] and len(paths) > 1]
        merge.mark_settled([path for path in paths if path in merge.entries or merge.staged(path)] + old_names)


def _kept(conflicted: Conflicted) -> dict[str, str | None]:
    title, path = conflicted.node.title, conflicted.path
    if any(clash.fields != [EXISTENCE] for clash in conflicted.clashes):
        raise KinError(f"'{title}' still has two sides.", "Use --ours or --theirs, or edit the file.")
    if marker := conflicted.stray_marker(path):
        raise KinError(f"'{title}' still has the marker '{marker[:40]}'.", "Take it out, or start again with --redo.")
    if conflicted.texts[path] is not None:
        return conflicted.texts
    if not conflicted.clashes or not conflicted.merge:
        raise KinError(f"The file of '{title}' is gone.", "Use --redo to get it back, or --delete.")
    return {path: max(conflicted.merge.versions(path)[1:])}


def _with_side(conflicted: Conflicted, chosen: list[Clash], side: Side, is_done: bool) -> dict[str, str | None]:
    title, text = conflicted.node.title, conflicted.texts[conflicted.path] or ""
    if not chosen:
        raise KinError(f"'{title}' has no markers to choose from.", "Use --keep, or --redo first.")
    for found in find_conflicts(text):
        divider = "=" * len(re.findall("<+", text[found.start : found.end])[0])
        if divider in found.theirs.splitlines() and any(clash.start == found.start for clash in chosen):
            raise KinError(
                f"A clash in '{title}' has two lines of {divider}, so its sides are unclear.",
                "Use --redo, or edit the file.",
            )
    texts = {path: conflicted.decided(path, chosen, side) for path in conflicted.texts}
    for clash in (clash for clash in chosen if clash.start < 0):
        wanted = clash.ours if side == "ours" else clash.theirs
        if not is_done:
            raise KinError(f"Decide '{clash.fields[0]}' last.", "Settle the other fields first.")
        if clash.fields == [FILE_NAME]:
            texts = {path: text if path == wanted else None for path, text in texts.items()}
        elif wanted == "deleted":
            texts = dict.fromkeys(texts)
        elif texts[conflicted.path] is None:
            texts = _kept(conflicted)
    return texts


def _chosen(conflicted: Conflicted, fields: list[str]) -> list[Clash]:
    def names(field: str) -> set[str]:
        return {field.lower(), field.partition(":")[0].lower()}

    wanted = {"content" if field.lower() == "body" else field.lower() for field in fields}
    known = [field for clash in conflicted.clashes for field in clash.fields]
    if unknown := wanted.difference(*map(names, known)):
        hint = f"These do: {', '.join(known)}." if known else ""
        raise KinError(f"'{min(unknown)}' does not clash in '{conflicted.node.title}'.", hint)
    chosen = []
    for clash in conflicted.clashes:
        asked = [not wanted or bool(wanted & names(field)) for field in clash.fields]
        if any(asked) and not all(asked):
            together = ",".join(clash.fields)
            raise KinError(f"One pair of markers holds {together}.", f"Use --field {together}, or --redo to part them.")
        chosen += [clash] * all(asked)
    return chosen
