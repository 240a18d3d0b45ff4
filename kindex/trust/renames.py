"""What git has renamed a file to. The answers are kept, as a node may name the old path for good."""

import os
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from kindex.cache.unmerged import index_stamp
from vault.git import Repository, git_text, run_git
from vault.memo import remembered

# To compare contents, a partial clone would fetch them.
_OFFLINE = ("-c", "protocol.allow=never")


def later_names(repository: Repository, path: str, commit: str, memos: str) -> Iterator[str]:
    """In order, up to `commit`. Without one, up to what is staged."""
    root = repository.root
    is_shallow = os.path.exists(os.path.join(repository.common_dir, "shallow"))

    def kept(subject: str, key: object, ask: Callable[..., Any], *arguments: str) -> Any:
        if not memos or not key:
            return ask(root, *arguments)
        file = os.path.join(memos, f"{zlib.crc32(os.fsencode(root + subject)):08x}")
        return remembered(file, [root, subject, key, is_shallow], lambda: ask(root, *arguments))

    staged: dict[str, str] = {}
    if not (head := commit):
        head, staged = kept("", _index_stamp(repository), _head_and_staged)
    seen = {path}
    while head:
        later = staged.get(path)
        if not later and len(ends := kept(f"/{path}", head, _last_change, head, path)) > 1:
            later = kept(f":{ends[0]}", ends[1], _renames, "diff-tree", "-r", ends[1], ends[0]).get(path)
        if not later or later in seen:
            return
        seen.add(path := later)
        yield path


def _index_stamp(repository: Repository) -> int | None:
    """HEAD may move under the same index, but the committed and the staged renames then add up to the same."""
    try:
        return index_stamp(repository)
    except OSError:
        return None


def _head_and_staged(root: str) -> tuple[str, dict[str, str]]:
    head = git_text(root, "rev-parse", "--quiet", "--verify", "HEAD")
    return head, _renames(root, "diff-index", "--cached", head) if head else {}


def _last_change(root: str, head: str, path: str) -> list[str]:
    """The last commit that touched a path, and its parents."""
    last = git_text(root, *_OFFLINE, "rev-list", "-1", head, "--", path)
    return [last, *git_text(root, "rev-parse", f"{last}^@").split()] if last else []


def _renames(root: str, command: str, *compared: str) -> dict[str, str]:
    for likeness in ("-M", "-M100%"):
        options = (likeness, "--diff-filter=R", "--name-status", "-z")
        done = run_git(root, *_OFFLINE, command, *options, *compared, "--", check=False)
        if not done.returncode:
            fields = [os.fsdecode(field) for field in done.stdout.split(b"\0")]
            return dict(zip(fields[1::3], fields[2::3], strict=True))
    return {}
