"""Git's own line merge. Asking git makes "the same as git" true by construction."""

import os
import re

from merge_driver.chunks import Chunks, Clash, are_compatible, newer
from vault.conflicts import find_conflicts
from vault.errors import KinError
from vault.git import run_git

# From this exit status on, `git merge-file` reports a failure and not a count of conflicts.
_FAILED = 128


def merge_lines(base: str, ours: str, theirs: str, *, with_base: bool = False) -> Chunks:
    """With `with_base`, each clash holds its ancestor too, and is not narrowed to the lines that differ."""
    if are_compatible(base, ours, theirs):
        return [newer(base, ours, theirs)]
    import tempfile

    # Longer than any marker that the texts hold themselves.
    size = 1 + max(map(len, re.findall(r"(?m)^[<|=>]{7,}", f"{'=' * 7}\n{base}\n{ours}\n{theirs}")))
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("base", base), ("ours", ours), ("theirs", theirs)):
            with open(os.path.join(folder, name), "wb") as file:
                file.write(text.encode(errors="surrogateescape"))
        style = "--diff3" if with_base else "--no-diff3"
        done = run_git(
            folder, "merge-file", "-p", style, f"--marker-size={size}", "ours", "base", "theirs", check=False
        )
    if not 0 <= done.returncode < _FAILED:
        raise KinError("git cannot merge these files as text:", done.stderr.decode(errors="replace").strip())
    merged = done.stdout.decode(errors="surrogateescape")
    chunks: Chunks = []
    position = 0
    for conflict in find_conflicts(merged, size):
        chunks += [merged[position : conflict.start], Clash(conflict.base, conflict.ours, conflict.theirs)]
        position = conflict.end
    return [chunk for chunk in (*chunks, merged[position:]) if chunk]
