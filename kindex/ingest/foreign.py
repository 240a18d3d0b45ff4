"""Text that strangers wrote. In a node it stays text: it makes no link, tag or conflict, and keeps no secret."""

import re
from itertools import pairwise

from git_hooks.leaks import find_leak, without_leaks
from kindex import quoting
from kindex.ingest.collection import Collection
from kindex.ingest.document import Document
from kindex.workspace import Workspace
from kindex.writing.guards import local_folders
from vault.markdown import outline
from vault.node import Value
from vault.reader import MAX_TITLE

_MOST_ROUNDS = 3


def tamed(document: Document, collection: Collection, workspace: Workspace) -> Document:
    """Where it will be shared, local paths are masked too."""

    def masked(text: str) -> str:
        text = re.sub(r"\r\n?", "\n", text.encode(errors="replace").decode())
        text = quoting.without_controls(text)
        if collection.store.shared:
            return without_leaks(text, local_folders(workspace))
        return without_leaks(text) if find_leak(text, only_secrets=True) else text

    def line(text: str) -> str:
        return type(text)(re.sub(r"\[(?=\[)", "[ ", " ".join(masked(text).split()))[: 4 * MAX_TITLE])

    def value(given: Value) -> Value:
        if isinstance(given, dict):
            return {key: value(inner) for key, inner in given.items()}
        return line(given) if isinstance(given, str) else [value(member) for member in given]

    fields = {key: given if key == "project" else value(given) for key, given in document.fields.items()}
    return document._replace(title=line(document.title)[:MAX_TITLE], body=inert(masked(document.body)), fields=fields)


def inert(body: str) -> str:
    """It reads the same, and code is left as it is."""
    body = re.sub(r"(?m)^(?=<{7})", " ", body)
    # Escaping one link may uncover another around it.
    for _ in range(_MOST_ROUNDS):
        found = outline(body)
        if not found.links and not found.tags:
            return body
        data, marks = body.encode(), set()
        for link in found.links:
            marks |= {it.start() for it in re.compile(rb"(?<!\\)\[").finditer(data, link.start, link.end)}
        edges = [0, *(edge for block in found.code_blocks for edge in block), len(data)]
        for start, end in zip(edges[::2], edges[1::2], strict=True) if found.tags else ():
            hashes = re.compile(rb"`[^`\n]*+`|(?<!\S)(#)(?=[\w/\x80-\xff-])(?!\d++\b)").finditer(data, start, end)
            marks |= {it.start() for it in hashes if it[1]}
        cuts = [0, *sorted(marks), len(data)]
        body = b"\\".join(data[start:end] for start, end in pairwise(cuts)).decode()
    return body.replace("[", "&#91;") if outline(body).links else body
