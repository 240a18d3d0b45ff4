"""Where a git repository is, and running git in it."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from vault import files
from vault.errors import KinError

if TYPE_CHECKING:
    from subprocess import CompletedProcess, Popen

# Inside a hook these name the hook's repository, whatever folder git is then run in.
_REPOSITORY_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
)  # fmt: skip
# A path is never a pattern, and a question neither rewrites the index nor starts git's file watcher.
_OPTIONS = ("--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false")
_NO_GIT = "The git program was not found.", "Install git, or put it on PATH."
_MAIN_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk")
MAIN_REFS = [f"refs/{'remotes' if '/' in name else 'heads'}/{name}" for name in _MAIN_BRANCHES]


def start_git(folder: str, *arguments: str, index: str = "") -> Popen[bytes]:
    """All three of its streams are pipes, so it never takes an agent's protocol for its input."""
    from subprocess import PIPE, Popen

    environment = _environment() | ({"GIT_INDEX_FILE": index} if index else {})
    try:
        return Popen(
            ["git", "-C", folder, *_OPTIONS, *arguments], stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment
        )
    except FileNotFoundError:
        raise KinError(*_NO_GIT) from None


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


@contextlib.contextmanager
def asking_git(folder: str, *arguments: str) -> Iterator[BinaryIO]:
    """What a query prints, to read when it is needed. For hooks, which `subprocess` would make 5% slower to start."""
    reading, writing = os.pipe()
    streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 2)]
    with open(reading, "rb") as answer:
        try:
            command = ["git", "-C", folder, *_OPTIONS, *arguments]
            process = os.posix_spawnp(
                "git", command, _environment(), file_actions=[(os.POSIX_SPAWN_DUP2, writing, 1), *streams]
            )
        except FileNotFoundError:
            raise KinError(*_NO_GIT) from None
        finally:
            os.close(writing)
        try:
            yield answer
        finally:
            answer.close()
            os.waitpid(process, 0)


def run_git(
    folder: str, *arguments: str, check: bool = True, given: bytes = b"", index: str = ""
) -> CompletedProcess[bytes]:
    from subprocess import CompletedProcess

    with start_git(folder, *arguments, index=index) as process:
        printed, complaint = process.communicate(given)
    if check and process.returncode:
        raise KinError(f"`git {arguments[0]}` failed in {folder}:", complaint.decode(errors="replace").strip())
    return CompletedProcess(arguments, process.returncode, printed, complaint)


def git_text(folder: str, *arguments: str) -> str:
    """What a query prints. Empty if it fails, as when a key is unset or there is no commit yet."""
    return run_git(folder, *arguments, check=False).stdout.decode(errors="replace").strip()


def git_paths(folder: str, *arguments: str, index: str = "") -> list[str]:
    """What a query with `-z` prints."""
    return [
        os.fsdecode(path) for path in run_git(folder, *arguments, check=False, index=index).stdout.split(b"\0") if path
    ]


class Repository(NamedTuple):
    root: str  # The top of this worktree.
    git_dir: str
    common_dir: str  # Shared by linked worktrees.

    @property
    def main_root(self) -> str:
        """Names the repository, the same from each of its worktrees."""
        parent, name = os.path.split(self.common_dir)
        if name == ".git":
            return parent
        return self.root if self.git_dir == self.common_dir else self.common_dir

    @property
    def index_in_use(self) -> str:
        """The index that git has named to a hook, if it is this worktree's. Else empty."""
        named = os.environ.get("GIT_INDEX_FILE", "")
        return os.path.realpath(named) if named and os.path.dirname(os.path.realpath(named)) == self.git_dir else ""

    @property
    def merge_heads(self) -> list[str]:
        """The other sides of a merge that is not committed yet. Every kind of repository keeps them in a file."""
        return (files.read_bytes(os.path.join(self.git_dir, "MERGE_HEAD")) or b"").decode().split()

    @property
    def is_rebasing(self) -> bool:
        """`git am` uses the second folder too."""
        return any(
            os.path.exists(os.path.join(self.git_dir, mark)) for mark in ("rebase-merge", "rebase-apply/rebasing")
        )

    def way_to(self, folder: str) -> str:
        """From the top, with a closing slash. Empty for the top itself."""
        return "" if folder == self.root else os.path.relpath(folder, self.root) + "/"

    def left_out_by_sparse_checkout(self, paths: list[str]) -> list[str]:
        """The files under `paths` that git tracks but has not checked out."""
        if not os.path.exists(os.path.join(self.git_dir, "info", "sparse-checkout")):
            return []
        listed = git_paths(self.root, "ls-files", "-z", "-t", "--", *paths)
        return [entry[2:] for entry in listed if entry.startswith("S ")]


def folders_upward(folder: str) -> list[str]:
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *folders_upward(parent)]


def find_repository(folder: str) -> Repository | None:
    """The repository around `folder`. Every command asks, and starting git would cost more than the rest."""
    for root in folders_upward(folder):
        git_dir = os.path.join(root, ".git")
        if os.path.isfile(git_dir):
            git_dir = _follow(git_dir)
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            pointer = os.path.join(git_dir, "commondir")
            return Repository(root, git_dir, _follow(pointer) if os.path.isfile(pointer) else git_dir)
    return None


def _follow(pointer: str) -> str:
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.readline(4096).replace(b"\0", b"")).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))
