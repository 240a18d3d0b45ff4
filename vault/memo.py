"""Keeping a result in a file, for the next process that would compute the same."""

import contextlib
import json
from collections.abc import Callable
from typing import Any

from vault import files


def remembered(path: str, key: object, compute: Callable[[], Any]) -> Any:
    """What is kept at `path` if it was made for `key`, else a new result. Both must be what JSON can hold."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        kept_key, kept = json.loads(files.read_bytes(path) or b"")
        if kept_key == key:
            return kept
    result = compute()
    with contextlib.suppress(OSError):  # A read-only folder is only slower.
        files.replace(path, json.dumps([key, result]).encode(), 0o600, durable=False)
    return result
