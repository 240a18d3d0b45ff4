"""Reading one file, and replacing one atomically and durably."""

import contextlib
import os
import sys
from collections.abc import Sequence

from vault.errors import KinError
from vault.schema import MAX_FILE_BYTES

TEMPORARY_SUFFIX = ".kin-tmp"


def read_bytes(path: str, limit: int | None = MAX_FILE_BYTES) -> bytes | None:
    """The file's bytes, to one past the size limit, or None if it is absent. Follows no link."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, limit) + 1 if limit else -1)
    except FileNotFoundError, NotADirectoryError:
        return None


def temporary_beside(path: str) -> str:
    return os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")


def write_new(path: str, data: bytes, mode: int | None = None, *, durable: bool = True) -> None:
    """Create a file that must not exist yet. Without `mode`, the umask decides."""
    creation = (path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600)
    try:
        descriptor = os.open(*creation)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        descriptor = os.open(*creation)
    with open(descriptor, "wb") as file:
        if mode is not None:
            os.fchmod(file.fileno(), mode)
        file.write(data)
        file.flush()
        if durable:
            os.fsync(file.fileno())


def mode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_mode & 0o777
    except FileNotFoundError:
        return None


def replace(path: str, data: bytes, new_mode: int | None = None, *, durable: bool = True) -> None:
    """Readers see the old file or the new one, never a part. An existing file keeps its mode."""
    temporary = temporary_beside(path)
    try:
        write_new(temporary, data, mode_of(path) or new_mode, durable=durable)
        os.replace(temporary, path)
    finally:
        remove(temporary)
    if durable:
        sync_folder(os.path.dirname(path))


def require_real(path: str) -> str:
    """A repository's links could lead anywhere on this machine."""
    if os.path.realpath(path) != path:
        raise KinError(
            f"{path} is reached through a symbolic link, and kin follows none in a project.",
            "Put the real file or folder there.",
        )
    return path


def ensure_lines(path: str, lines: tuple[str, ...]) -> list[str]:
    """Append the lines that the file lacks. Returns the path if it changed."""
    old = read_bytes(require_real(path)) or b""
    missing = [line for line in map(str.encode, lines) if line not in old.splitlines()]
    if missing:
        replace(path, b"\n".join([*([old.removesuffix(b"\n")] if old else []), *missing, b""]))
    return [path] if missing else []


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)


def sync_all(paths: Sequence[str]) -> None:
    """Bring files that were written with `durable=False` to the disk. Linux can do it in one wait for all."""
    if sys.platform == "linux":
        import ctypes

        sync_file_system = ctypes.CDLL(None, use_errno=True).syncfs
        folders = {os.path.dirname(path) or "." for path in paths}
        failed = False
        for folder in {os.stat(folder).st_dev: folder for folder in folders}.values():
            descriptor = os.open(folder, os.O_RDONLY)
            failed |= sync_file_system(descriptor) != 0
            os.close(descriptor)
        if not failed:
            return
    for path in paths:
        sync_folder(path)  # A file is synced in the same way.


def sync_folder(folder: str) -> None:
    descriptor = os.open(folder or ".", os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
