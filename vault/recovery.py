"""Copies of what kin wrote, replaced or deleted, for when git does not hold it."""

import os
import time

from vault import files
from vault.dates import utc_stamp

KEEP_DAYS = 30


def keep_copy(folder: str, original: str, data: bytes, reason: str) -> str:
    """Save `data` under today's folder, and return the copy's path."""
    day, _, clock = utc_stamp().rstrip("Z").partition("T")
    if not os.path.isdir(os.path.join(folder, day)):
        _prune(folder)
    name = os.fsencode(os.path.basename(original))[-180:].decode(errors="ignore")
    copy = os.path.join(folder, day, f"{clock.replace(':', '')}-{os.urandom(3).hex()}-{reason}-{name}")
    # A deleted file's copy is the only one left, so it must reach the disk first.
    files.write_new(copy, data, 0o600, durable=reason == "deleted")
    return copy


def _prune(folder: str) -> None:
    if not os.path.isdir(folder):
        return
    import shutil

    oldest = utc_stamp(time.time() - KEEP_DAYS * 86400)[:10]
    for day in os.listdir(folder):
        if day[:4].isdigit() and day < oldest:
            shutil.rmtree(os.path.join(folder, day), ignore_errors=True)
