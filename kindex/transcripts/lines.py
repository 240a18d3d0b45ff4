"""The JSON records of a file of any size, in bounded memory."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase
from itertools import chain
from typing import Any, BinaryIO

from vault.errors import KinError

Record = dict[str, Any]
_File = BinaryIO | BufferedIOBase

CHUNK = 2**20
# In a record longer than a chunk. Its words are worth having, and the image or the tool's output beside them is not.
_STRING_BYTES, _LATER_STRING_BYTES = 2**16, 2**11
_RECORD_BYTES = 6 * CHUNK


class Lines:
    def __init__(self, path: str, start: int = 0) -> None:
        """`start` may fall within a line, which is then passed over."""
        self._path, self._start = path, start
        self.broken = 0

    def records(self, is_worth_parsing: Callable[[bytes], bool] = bool) -> Iterator[tuple[int, Record]]:
        """Each with its line's offset, which stays the same as the file grows or is compressed."""
        if not self._path.endswith(".zst"):
            with open(self._path, "rb", buffering=CHUNK) as file:
                yield from self._records(file, is_worth_parsing)
            return
        from compression import zstd

        try:
            with zstd.ZstdFile(self._path) as packed:
                yield from self._records(packed, is_worth_parsing)
        except zstd.ZstdError, EOFError:
            raise KinError("It is cut short, or is not compressed with Zstandard.", "Copy it again.") from None

    def _records(self, file: _File, is_worth_parsing: Callable[[bytes], bool]) -> Iterator[tuple[int, Record]]:
        if self._path.endswith(".json"):
            whole = parsed(clipped(iter(lambda: file.read(CHUNK), b"")))
            if whole is None:
                raise KinError("It is cut short, is too large, or is not a JSON object.", "Copy it again.")
            yield 0, whole
            return
        if self._start:
            file.seek(self._start - 1)
            for _ in _rest_of_line(file):
                pass
        offset = file.tell()
        while line := file.readline(CHUNK):
            start, offset, is_whole = offset, offset + len(line), line.endswith(b"\n")
            if not is_whole and len(line) == CHUNK:
                line = clipped(chain([line], _rest_of_line(file)))
                offset, is_whole = file.tell(), not line or line.endswith(b"\n")
            elif line.isspace():
                continue
            if not is_worth_parsing(line) and line.endswith((b"}\n", b"}\r\n")):
                continue
            if (record := parsed(line)) is not None:
                yield start, record
            elif is_whole:  # Otherwise the host is still writing it.
                self.broken += 1


def _rest_of_line(file: _File) -> Iterator[bytes]:
    while chunk := file.readline(CHUNK):
        yield chunk
        if chunk.endswith(b"\n"):
            return


def parsed(data: bytes) -> Record | None:
    try:
        record = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except ValueError, RecursionError:
        return None
    return record if isinstance(record, dict) else None


def clipped(chunks: Iterable[bytes]) -> bytes:
    """The same JSON with its long strings cut short, or nothing if that is still too much."""
    kept, held = bytearray(), b""
    opened: int | None = None  # Where the string that is being read starts.
    most = 0
    for chunk in chunks:
        if len(kept) > _RECORD_BYTES:
            continue
        # With these two escapes spelt otherwise, every quote opens or closes a string.
        chunk = (held + chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        chunk, held = (chunk[:-1], b"\\") if chunk.endswith(b"\\") else (chunk, b"")
        for index, piece in enumerate(chunk.split(b'"')):
            if index and opened is None:
                kept += b'"'
                opened, most = len(kept), _STRING_BYTES if len(kept) < _RECORD_BYTES / 2 else _LATER_STRING_BYTES
            elif index and opened is not None:
                if len(kept) - opened == most:
                    # Its last word goes: half an escape is no JSON, and half a secret would not be recognised.
                    kept[-200:] = re.sub(rb"\\?[^\s\\]*+\Z", b"", kept[-200:])
                    kept[-5:] = re.sub(rb"\\\w{0,4}\Z", b"", kept[-5:]) + " …".encode()
                kept += b'"'
                opened = None
            kept += piece if opened is None else piece[: most - (len(kept) - opened)]
    return bytes(kept) if len(kept) <= _RECORD_BYTES else b""
