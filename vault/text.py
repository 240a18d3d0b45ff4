"""A file's bytes as text, and its line ends."""

from vault.errors import KinError
from vault.schema import MAX_FILE_BYTES

BOM = "\ufeff"


def decode(data: bytes) -> str:
    """A node file's bytes as text, within the format's limits."""
    if len(data) > MAX_FILE_BYTES:
        raise KinError(
            f"The file is over the limit of {MAX_FILE_BYTES >> 20} MB.", "Split it, or list it in a .kinignore."
        )
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise KinError(f"The file is not UTF-8 text (line {line}).", "Save it again as UTF-8.") from None


def newline_of(text: str) -> str:
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def with_newlines_of(model: bytes | None, text: str) -> str:
    """For text from git's objects, which a checkout may have converted."""
    wanted = newline_of((model or b"").decode(errors="replace"))
    return text if wanted == newline_of(text) or not model else text.replace("\r\n", "\n").replace("\n", wanted)
