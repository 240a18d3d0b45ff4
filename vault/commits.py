"""Naming commits, and what they changed. The git program walks history four times as fast as pygit2."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from vault import files
from vault.errors import KinError
from vault.git import MAIN_REFS, Repository, git_text, run_git, start_git
from vault.objects import is_regular

_FORMAT = "%H%x00%at%x00%ct%x00%aN%x00%aE%x00%s"


class Commit(NamedTuple):
    name: str
    authored: int
    committed: int
    author: str
    email: str
    subject: str

    @property
    def names(self) -> tuple[str, str]:
        return self.author, self.email


class FileChange(NamedTuple):
    commit: Commit
    path: str
    # The file's blob in each parent, and then in the commit. Empty where there is no such file.
    before: tuple[str, ...]
    after: str


def commit_named(repository: Repository, revision: str) -> str:
    """The commit that a branch, a tag or any other revision means. Empty if it means none."""
    # A search such as `:/fix` would take a suffix as part of its pattern.
    return object_named(repository, revision if revision.startswith(":/") else f"{revision}^{{commit}}")


def required_commit(repository: Repository, revision: str) -> str:
    if commit := commit_named(repository, revision):
        return commit
    hint = "Give BASE..TIP, such as main..HEAD. In CI, fetch the base branch first."
    raise KinError(f"'{revision}' is no commit of this repository.", hint + shallow_hint(repository))


def shallow_hint(repository: Repository | None) -> str:
    is_shallow = repository and shallow_boundary(repository)
    return " This clone is shallow: `git fetch --unshallow` gets the rest of its history." * bool(is_shallow)


def object_named(repository: Repository, revision: str) -> str:
    name = git_text(repository.root, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
    return name if name.isalnum() else ""


def commit_time(repository: Repository, commit: str) -> int:
    return int(git_text(repository.root, "rev-list", "-1", "--timestamp", commit).split()[0])


def commit_at(repository: Repository, moment: float) -> str:
    """Where this branch stood then. What was merged into it later does not count, however old it is."""
    return git_text(repository.root, "rev-list", "-1", "--first-parent", f"--min-age={max(0, int(moment))}", "HEAD")


def merge_bases(repository: Repository, commit: str, *others: str) -> list[str]:
    """A criss-cross has several, and unrelated or shallow histories may have none."""
    return git_text(repository.root, "merge-base", "--all", commit, *others).split()


def parents_of(repository: Repository, commit: str) -> list[str]:
    return git_text(repository.root, "rev-parse", f"{commit}^@").split()


def _main_ref(repository: Repository) -> str:
    listed = git_text(repository.root, "for-each-ref", "--format=%(refname) %(symref)", *MAIN_REFS).splitlines()
    known = {line.split()[0]: line.split()[-1] for line in listed}
    return next((known[ref] for ref in MAIN_REFS if ref in known), "")


def main_branch_name(repository: Repository) -> str:
    return _main_ref(repository).rpartition("/")[2]


def main_branches(repository: Repository) -> list[str]:
    """The names by which this clone knows the branch that work is merged into."""
    first = _main_ref(repository)
    name = first.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/")
    current = branch_of(repository)
    twins = dict.fromkeys([first, f"refs/heads/{name}"] if first else [])
    others = [ref.split("/", 2)[2] for ref in twins if ref != current and commit_named(repository, ref)]
    return others or ["HEAD"] * bool(first)


def shallow_boundary(repository: Repository) -> list[str]:
    """The commits whose parents a shallow clone lacks. Each seems to add every file."""
    return (files.read_bytes(os.path.join(repository.common_dir, "shallow")) or b"").decode().split()


def commits_of(repository: Repository, tips: Sequence[str], but_not: Sequence[str] = ()) -> list[str]:
    """Parents come first."""
    walk = ("rev-list", "--date-order", "--reverse", *tips, "--not", *but_not, "--")
    return run_git(repository.root, *walk).stdout.decode().split() if tips else []


class Message(NamedTuple):
    commit: str
    parents: list[str]
    text: str


def messages_of(repository: Repository, tip: str, but_not: Sequence[str]) -> list[Message]:
    """Parents come first."""
    walk = ("rev-list", "--topo-order", "--reverse", "--encoding=UTF-8", "--format=%P%n%B%x00", tip, "--not", *but_not)
    records = run_git(repository.root, *walk, "--").stdout.decode(errors="replace").split("\0\n")[:-1]
    parts = (record.split("\n", 2) for record in records)
    return [Message(heading.split()[1], parents.split(), text) for heading, parents, text in parts]


def commits_touching(repository: Repository, tip: str, but_not: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Parents come first."""
    return git_text(
        repository.root, "rev-list", "--topo-order", "--reverse", tip, "--not", *but_not, "--", *paths
    ).split()


def independent(repository: Repository, names: Sequence[str]) -> list[str]:
    """Those that no other of them descends from, in the same order."""
    kept = git_text(repository.root, "merge-base", "--independent", *names).split()
    return [name for name in names if name in kept]


def branch_of(repository: Repository) -> str:
    """The one that is checked out, or being rebased. Empty if there is none."""
    marks = (os.path.join(repository.git_dir, f"rebase-{kind}", "head-name") for kind in ("merge", "apply"))
    rebased = os.fsdecode(next(filter(None, map(files.read_bytes, marks)), b"")).strip()
    return rebased or git_text(repository.root, "symbolic-ref", "--quiet", "HEAD")


def changes_in(repository: Repository, commits: Iterable[str], folder: str) -> Iterator[FileChange]:
    """What each commit changed under `folder`. Of a merge, only the files that differ from every parent."""
    command = ("diff-tree", "--stdin", "-z", "-r", "-c", "--raw", "--root", "--encoding=UTF-8", f"--format={_FORMAT}")
    request = "".join(f"{commit}\n" for commit in commits).encode()
    printed = run_git(repository.root, *command, "--", folder or ".", given=request).stdout
    fields = iter(printed.split(b"\0"))
    commit = None
    for field in filter(None, map(bytes.strip, fields)):
        if commit and field.startswith(b":"):
            words = field.decode().lstrip(":").split()[:-1]
            modes, names = words[: len(words) // 2], words[len(words) // 2 :]
            *before, after = (name * is_regular(mode) for mode, name in zip(modes, names, strict=True))
            yield FileChange(commit, os.fsdecode(next(fields)), tuple(before), after)
        else:
            authored, committed, *texts = (next(fields).decode(errors="replace") for _ in Commit._fields[1:])
            commit = Commit(field.decode(), int(authored or 0), int(committed or 0), *texts)


class Blame:
    """The commits that wrote a file's lines as they stand in the work tree. Git looks for them from the start."""

    def __init__(self, repository: Repository, path: str, lines: tuple[int, int] | None) -> None:
        self._repository, self.path, self.lines = repository, path, lines
        span = [f"-L{lines[0]},{lines[1]}"] if lines else []
        self._process = start_git(repository.root, "blame", "--incremental", "-w", "--no-textconv", *span, "--", path)

    def batches(self) -> Iterator[set[str]]:
        """Those found since the last batch, so that they can be looked into while git goes on."""
        assert self._process.stdout is not None
        seen: set[str] = set()
        rest = b""
        while printed := os.read(self._process.stdout.fileno(), 1 << 20):
            whole, _, rest = (rest + printed).rpartition(b"\n")
            names = re.findall(r"(?m)^(?!0+ )([0-9a-f]{40,}) \d+ \d+ \d+$", whole.decode(errors="replace"))
            if fresh := set(names) - seen:
                seen |= fresh
                yield fresh
        _, complaint = self._process.communicate()
        if self._process.returncode and object_named(self._repository, f"HEAD:{self.path}"):
            raise KinError("`git blame` failed:", complaint.decode(errors="replace").strip())

    def close(self) -> None:
        with self._process:
            self._process.kill()
