"""Index a real vault and tag every note, checking that no byte changes that need not."""

import argparse
import difflib
import os
import re
import tempfile
from collections import Counter
from pathlib import Path

import corpus
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from vault.errors import KinError

TAG = "added-by-the-check"
# All that may be new: the tag, its key, the id that a first edit writes down, and fences where there was no header.
NEEDED = re.compile(rf"(\ufeff?---|id: \"?[0-9a-f]{{12}}\"?|tags:|\s*- {TAG})\r?\n")


def judge(before: str, after: str) -> str:
    old, new = (
        before.removeprefix("\ufeff").splitlines(keepends=True),
        after.removeprefix("\ufeff").splitlines(keepends=True),
    )
    removed, added = [], []
    for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            removed += old[start:end]
            added += new[first:last]
    other = [line for line in added if not NEEDED.fullmatch(line)]
    if not removed and not other:
        return "tagged by adding lines only"
    if len(removed) == len(other) == 1 and re.sub(rf",? ?{TAG}", "", other[0]).split() == removed[0].split():
        return "tagged within the line that holds the tags"
    return f"CHANGED MORE: {removed} -> {added}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with notes.tar.xz")
    with tempfile.TemporaryDirectory() as work:
        vault = corpus.all_notes(parser.parse_args().data, Path(work).resolve(), 0)
        os.environ.update(HOME=work, XDG_CACHE_HOME=work)
        Path(work, "kin.yaml").write_text(f"vault: {vault}\nuser: check\n")
        before = {str(note): note.read_bytes() for note in corpus.notes_in(vault)}
        workspace = Workspace(work, config=f"{work}/kin.yaml")
        outcomes: Counter[str] = Counter()
        with workspace.session(), workspace.locked():
            records = workspace.graph.caches[0].records()
            unchanged = sum(Path(file).read_bytes() == data for file, data in before.items())
            print(f"{len(before)} notes, {len(records)} indexed, {unchanged} unchanged by indexing")
            changes, refused = Changeset(workspace, "edit"), set()
            for record in records:
                try:
                    changes.open(record).add_tags([TAG])
                except KinError:
                    refused.add(record.file)
            damaged = {record.file for record in records if record.node().damage}
            changes.commit()
            tagged = {record.file for record in workspace.graph.caches[0].records() if TAG in record.node().tags}
        for file, data in before.items():
            after = Path(file).read_bytes()
            if file in refused:
                outcomes[
                    "refused for a broken header, and untouched"
                    if file in damaged and after == data
                    else "WRONGLY REFUSED"
                ] += 1
            else:
                outcomes[judge(data.decode(), after.decode()) if file in tagged else "NOT TAGGED"] += 1
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")


if __name__ == "__main__":
    main()
