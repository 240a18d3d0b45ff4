"""Paths for the nodes of items that bring their own, as files do."""

import posixpath
import re
import unicodedata

from vault import ignore, names

MARKDOWN = (".md", ".markdown")
# In bytes. Windows allows a path 260 characters, of which the checkout's own folder takes some.
_LONGEST_SHARED, _SHORTENED_FOLDER, _SHORTENED_NAME = 170, 70, 80
# File systems allow a name 255, and one that is taken gains an id.
_LONGEST_NAME = 240


def node_path(path: str, *, is_shared: bool) -> str:
    """One that a store reads and, if it is shared, that any system can check out. Most are kept as they are."""
    path = path if path.lower().endswith(MARKDOWN) else f"{path}.md"
    parts = (f"_{part}" if ignore.is_hidden(part) else part for part in path.split("/") if part)
    folder, name = posixpath.split("/".join(map(_portable, parts) if is_shared else parts))
    if is_shared and len(f"{folder}/{name}".encode()) > _LONGEST_SHARED:
        folder = _shortened(folder, _SHORTENED_FOLDER)
    elif len(name.encode()) <= _LONGEST_NAME:
        return posixpath.join(folder, name)
    return posixpath.join(folder, f"{_shortened(names.without_extension(name), _SHORTENED_NAME)}.md")


def _portable(part: str) -> str:
    part = unicodedata.normalize("NFC", part)
    if not names.portability_fault(part):
        return part
    part = re.sub(r"[ .]$", "-", "".join("-" if names.portability_fault(f"_{it}_") else it for it in part))
    # Only its start can make it a device's name.
    return f"_{part}" if names.portability_fault(part.partition(".")[0][:5] + ".md") else part


def _shortened(text: str, most: int) -> str:
    if len(text.encode()) <= most:
        return text
    return f"{text.encode()[: most - 7].decode(errors='ignore')}-{names.derived_id('path', text)[:6]}"
