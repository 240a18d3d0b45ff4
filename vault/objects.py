"""Reading a repository's trees and blobs: with pygit2 where it can, and else with the git program."""

import os
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from vault.errors import KinError
from vault.git import Repository, run_git

if TYPE_CHECKING:
    import pygit2

_REGULAR_FILE = 0o10


class Objects(Protocol):
    def files(self, commit: str, paths: Sequence[str]) -> dict[str, str]:
        """The blob of each regular file at or under `paths`. The empty path is the top."""

    def blobs(self, names: Sequence[str]) -> list[bytes]: ...


def open_objects(repository: Repository, *, briefly: bool = False) -> Objects:
    """Loading pygit2 takes longer than a whole command, so one that reads only `briefly` asks git."""
    program = GitObjects(repository)
    if briefly and "pygit2" not in sys.modules:
        return program
    import pygit2

    try:
        return LibraryObjects(pygit2.Repository(repository.git_dir), program)
    except pygit2.GitError:
        return program  # It opens no reftable or SHA-256 repository.


class LibraryObjects:
    def __init__(self, library: pygit2.Repository, program: GitObjects) -> None:
        self.library = library
        # For what a partial clone lacks, which only git can fetch.
        self.program = program

    def files(self, commit: str, paths: Sequence[str]) -> dict[str, str]:
        import pygit2

        found = {}
        pending: list[tuple[str, pygit2.Object]]
        try:
            top = self.library[commit].peel(pygit2.Tree)
            pending = [(path, top / path if path else top) for path in paths if not path or path in top]
            while pending:
                path, entry = pending.pop()
                if isinstance(entry, pygit2.Tree):
                    pending += [(os.path.join(path, os.fsdecode(inner.raw_name or b"")), inner) for inner in entry]
                elif (entry.filemode or 0) >> 12 == _REGULAR_FILE:
                    found[path] = str(entry.id)
        except KeyError, pygit2.GitError:
            return self.program.files(commit, paths)
        return found

    def blobs(self, names: Sequence[str]) -> list[bytes]:
        try:
            return [self.library.odb.read(name)[1] for name in names]
        except KeyError:
            return self.program.blobs(names)


class GitObjects:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.root = repository.root

    def files(self, commit: str, paths: Sequence[str]) -> dict[str, str]:
        listed = run_git(self.root, "ls-tree", "-r", "-z", commit, "--", *(path or "." for path in paths)).stdout
        entries = (os.fsdecode(entry).partition("\t") for entry in listed.split(b"\0") if entry)
        return {path: about.rpartition(" ")[2] for about, _, path in entries if is_regular(about[:6])}

    def blobs(self, names: Sequence[str]) -> list[bytes]:
        packs = os.path.join(self.repository.common_dir, "objects", "pack")
        if len(names) > 1 and os.path.isdir(packs) and any(name.endswith(".promisor") for name in os.listdir(packs)):
            request = "".join(f"{name}\n" for name in names).encode()
            # cat-file would connect once for each missing blob. This fetches them all at once.
            run_git(self.root, "pack-objects", "--stdout", "--quiet", "--window=0", given=request, check=False)
        found = named_objects(self.repository, names)
        if missing := [name for name, held in zip(names, found, strict=True) if not held]:
            raise KinError(
                f"git does not have the blob {missing[0]}.",
                "A partial clone must reach its remote for old versions. In any other, run `git fsck`.",
            )
        return [held[1] for held in found if held]


def named_objects(repository: Repository, names: Sequence[str]) -> list[tuple[str, bytes] | None]:
    """The type and the bytes of each, or None where the name means nothing. `COMMIT:PATH` is a name too."""
    request = os.fsencode("".join(f"{name}\n" for name in names))
    printed = run_git(repository.root, "cat-file", "--batch", "--buffer", given=request, check=False).stdout
    found: list[tuple[str, bytes] | None] = []
    position = 0
    for _ in names:
        start = printed.find(b"\n", position) + 1 or len(printed)
        about = re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", printed[position:start])
        position = start + int(about[2]) + 1 if about else start
        found.append((about[1].decode(), printed[start : position - 1]) if about else None)
    return found


def is_regular(mode: str) -> bool:
    """Of a mode as git prints it. A symbolic link or a submodule is no node."""
    return int(mode, 8) >> 12 == _REGULAR_FILE
