"""A Markdown or text file as a document: all of its text, and as much of its header as is harmless."""

import contextlib
import posixpath

from kindex.ingest.document import Document
from vault import dates, names
from vault.document import split
from vault.errors import KinError
from vault.header import read_header
from vault.markdown import leading_heading
from vault.node import Header, Plain, Value, texts_in
from vault.reader import MAX_TITLE, members
from vault.schema import reserved_key

# Before a reserved key that the file may not set, such as `id`, `verified` or `forbid`.
KEPT_AS = "original_"


def note(key: str, text: str) -> Document:
    parts = split(text, "")
    entries, problems = read_header(parts)
    title = ""
    fields: Header = {}
    for name, value, _, _ in entries:
        reserved = reserved_key(name)
        if reserved == "title" and isinstance(value, str):
            title = value.strip()
        elif reserved in ("tags", "aliases"):
            held = [*texts_in(fields.get(reserved, [])), *texts_in(members(reserved, value))]
            fields[reserved] = [*(names.clean_tags(held) if reserved == "tags" else names.unique(held))]
        elif reserved == "author" or (reserved == "created" and time_in(value)):
            fields[reserved] = time_in(value) if reserved == "created" else value
        else:
            name = KEPT_AS + reserved if reserved else name
            while name in fields:
                name = KEPT_AS + name
            fields[name] = value
    # A header that cannot be read stays as text, beside the keys that make sense alone.
    body = text if problems else parts.body
    stem = posixpath.splitext(posixpath.basename(key))[0]
    return Document(key, (title or leading_heading(parts.body) or stem)[:MAX_TITLE], body, fields=fields)


def time_in(value: Value) -> Plain:
    """Empty unless it is one date."""
    with contextlib.suppress(KinError):
        return Plain(dates.read_time(value) if isinstance(value, str) and value else "")
    return Plain()
