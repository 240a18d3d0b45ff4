"""Copies of what kin wrote, replaced or deleted, for when git does not hold it."""

import functools
import os
import time
from typing import TYPE_CHECKING

from vault import files
from vault.dates import utc_stamp

if TYPE_CHECKING:
    from zipfile import ZipFile

KEEP_DAYS = 30
_PACK = "-many.zip"


def keep_copy(folder: str, original: str, data: bytes, reason: str) -> str:
    """Save `data` under today's folder, and return the copy's path."""
    copy = f"{_new_name(folder)}-{reason}-{_short_name(original)}"
    # A deleted file's copy is the only one left, so it must reach the disk first.
    files.write_new(copy, data, 0o600, durable=reason == "deleted")
    return copy


class Pack:
    """The copies of one large change, as a single zip file. Use it in a `with`."""

    def __init__(self, folder: str) -> None:
        from zipfile import ZipFile

        self._path = _new_name(folder) + _PACK
        files.write_new(self._path, b"", 0o600, durable=False)
        self._archive = ZipFile(self._path, "w")
        self._holds_last_copies = False

    def keep_copy(self, original: str, data: bytes, reason: str) -> str:
        name = f"{len(self._archive.filelist)}-{reason}-{_short_name(original)}"
        self._archive.writestr(name, data)
        self._holds_last_copies |= reason == "deleted"
        return f"{self._path}/{name}"

    def __enter__(self) -> Pack:
        return self

    def __exit__(self, *_: object) -> None:
        self._archive.close()
        if self._holds_last_copies:
            files.sync_all([self._path])


def read_copy(copy: str) -> bytes | None:
    """None once it is pruned, or if a crash tore its pack."""
    pack, name = os.path.split(copy)
    if not pack.endswith(_PACK):
        return files.read_bytes(copy)
    from zipfile import BadZipFile

    try:
        return _opened(pack).read(name) if os.path.exists(pack) else None
    except BadZipFile, KeyError:
        return None


@functools.lru_cache(4)
def _opened(pack: str) -> ZipFile:
    from zipfile import ZipFile

    return ZipFile(pack)


def _new_name(folder: str) -> str:
    day, _, clock = utc_stamp().rstrip("Z").partition("T")
    if not os.path.isdir(os.path.join(folder, day)):
        _prune(folder)
    return os.path.join(folder, day, f"{clock.replace(':', '')}-{os.urandom(3).hex()}")


def _short_name(original: str) -> str:
    return os.fsencode(os.path.basename(original))[-180:].decode(errors="ignore")


def _prune(folder: str) -> None:
    if not os.path.isdir(folder):
        return
    import shutil

    oldest = utc_stamp(time.time() - KEEP_DAYS * 86400)[:10]
    for day in os.listdir(folder):
        if day[:4].isdigit() and day < oldest:
            shutil.rmtree(os.path.join(folder, day), ignore_errors=True)
