"""Comparing trees, of which the index can be made one."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from vault.git import Repository, run_git
from vault.objects import is_regular


class Difference(NamedTuple):
    old_path: str
    path: str
    # Empty where there is no regular file.
    old_blob: str
    blob: str


def empty_tree(like: str) -> str:
    """In the hash function that the name `like` is of."""
    import hashlib

    return hashlib.new("sha1" if len(like) == 40 else "sha256", b"tree 0\0").hexdigest()


def staged_tree(repository: Repository) -> str:
    """What is about to be committed. `commit -a` and `commit PATH` have an index of their own for that."""
    return run_git(repository.root, "write-tree", "--missing-ok", index=repository.index_in_use).stdout.decode().strip()


def differences(
    repository: Repository, old: str, new: str, paths: Sequence[str] = (), *, with_renames: bool = False
) -> list[Difference]:
    """`old` and `new` are trees or commits. An empty `old` is nothing at all."""
    command = ("diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", *["-M"] * with_renames)
    printed = run_git(repository.root, *command, old or empty_tree(new), new, "--", *paths).stdout
    fields = map(os.fsdecode, printed.split(b"\0")[:-1])
    found = []
    for about in fields:
        old_mode, mode, old_blob, blob, status = about[1:].split()
        old_path = next(fields)
        path = next(fields) if status[0] == "R" else old_path
        found.append(Difference(old_path, path, old_blob * is_regular(old_mode), blob * is_regular(mode)))
    return found
