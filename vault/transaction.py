"""Changing several files so that, after any crash, all of the change is there or none of it.

New contents are first written beside their files under temporary names. The journal lists them,
and renaming it from `staging` to `committed` is the point of no return: whoever next finds a
staging journal deletes its temporary files, and whoever finds a committed one finishes it.
"""

import _thread
import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vault import files, recovery
from vault.errors import KinError

LOCK_TIMEOUT_SECONDS = 60
# From so many files on, they are synced together. That also waits for other programs' writes.
MANY = 50
# File locks belong to a whole process, so its threads take turns here first.
_THREADS = _thread.allocate_lock()


class Change(NamedTuple):
    path: str
    before: bytes | None  # None: the file must not exist.
    after: bytes | None  # None: delete it.
    new_mode: int | None = None
    # Where `after` is also kept, for when a crash is followed by `git clean`.
    copy: str | None = None


class _Step(NamedTuple):
    path: str
    expected: str | None
    wanted: str | None
    temporary: str | None
    copy: str | None


@contextlib.contextmanager
def locked(lock_files: Sequence[str]) -> Iterator[None]:
    import fasteners

    with _THREADS, contextlib.ExitStack() as held:
        for path in lock_files:
            lock = fasteners.InterProcessLock(path)
            if not lock.acquire(delay=0.002, max_delay=0.02, timeout=LOCK_TIMEOUT_SECONDS):
                raise KinError(
                    f"Another kin process has held {path} for {LOCK_TIMEOUT_SECONDS} seconds.",
                    "Let it finish or stop it, then try again.",
                )
            held.callback(lock.release)
        yield


def apply(changes: Sequence[Change], journal_folder: str) -> None:
    """Make the changes. The caller holds the lock."""
    # Deletions come last, so that a moved node is never missing.
    changes = sorted(changes, key=lambda change: change.after is None)
    steps = [_step(change) for change in changes]
    staging, committed = _journals(journal_folder)
    several = len(changes) > 1  # One rename is atomic by itself, and needs no durable journal.
    try:
        files.replace(staging, json.dumps(steps).encode(), 0o600, durable=several)
        for change, step in zip(changes, steps, strict=True):
            if change.after is not None and step.temporary:
                mode = (change.before is not None and files.mode_of(change.path)) or change.new_mode
                files.write_new(step.temporary, change.after, mode, durable=len(changes) < MANY)
        if len(changes) >= MANY:
            files.sync_all([step.temporary for step in steps if step.temporary])
        for change in changes:
            if files.read_bytes(change.path) != change.before:
                raise _changed_meanwhile(change.path)
        _require_writable(changes)
        if several:
            _sync_folders(steps)
            os.replace(staging, committed)
            files.sync_folder(journal_folder)
        if overtaken := _finish(steps):
            raise _changed_meanwhile(overtaken[0])
        files.remove(committed)
    finally:
        if not os.path.exists(committed):
            _discard(steps)
            files.remove(staging)


def is_interrupted(journal_folder: str) -> bool:
    return any(map(os.path.exists, _journals(journal_folder)))


def recover(journal_folder: str) -> list[str]:
    """Settle what a crash left. Returns the files that were edited since, and so left alone."""
    staging, committed = _journals(journal_folder)
    overtaken = []
    for journal in (staging, committed):
        if (data := files.read_bytes(journal)) is None:
            continue
        try:
            steps = [_Step(*step) for step in json.loads(data)]
        except ValueError:
            steps = []  # Only a journal that was never synced can be torn, and that one changed nothing.
        if journal == committed:
            overtaken = _finish(steps)
        _discard(steps)
        files.remove(journal)
    return overtaken


def _journals(folder: str) -> tuple[str, str]:
    return os.path.join(folder, "journal.staging"), os.path.join(folder, "journal.committed")


def _digest(data: bytes | None) -> str | None:
    import hashlib

    return None if data is None else hashlib.sha256(data).hexdigest()


def _changed_meanwhile(path: str) -> KinError:
    return KinError(f"{path} was changed by someone else meanwhile, so kin left it alone.", "Try again.")


def _require_writable(changes: Sequence[Change]) -> None:
    # Renaming over a file needs no permission on it, but a read-only file was made so on purpose.
    existing = [change.path for change in changes if change.before is not None]
    for path in (*existing, *{os.path.dirname(change.path) for change in changes}):
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise KinError(f"{path} is read-only.", "Make it writable, then try again.")


def _step(change: Change) -> _Step:
    temporary = None if change.after is None else files.temporary_beside(change.path)
    return _Step(change.path, _digest(change.before), _digest(change.after), temporary, change.copy)


def _finish(steps: Sequence[_Step]) -> list[str]:
    overtaken: list[str] = []
    for step in steps:
        found = _digest(files.read_bytes(step.path))
        if found == step.wanted:
            continue
        # A deletion may be half of a move whose other half was overtaken, so it waits too.
        if found != step.expected or (overtaken and not step.temporary):
            overtaken.append(step.path)
        elif not step.temporary:
            files.remove(step.path)
        elif os.path.exists(step.temporary):
            os.replace(step.temporary, step.path)
        elif step.copy and (data := recovery.read_copy(step.copy)) is not None and _digest(data) == step.wanted:
            files.replace(step.path, data)
        else:
            overtaken.append(step.path)
    _sync_folders(steps)
    return overtaken


def _discard(steps: Sequence[_Step]) -> None:
    for step in steps:
        if step.temporary:
            files.remove(step.temporary)


def _sync_folders(steps: Sequence[_Step]) -> None:
    for folder in {os.path.dirname(step.path) for step in steps}:
        if os.path.isdir(folder):
            files.sync_folder(folder)
