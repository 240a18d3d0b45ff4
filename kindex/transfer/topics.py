"""The Markdown files that kindex kept under `topics/` and `skills/`, before it had a database."""

import contextlib
import os

from kindex.transfer.finding import topic_files
from kindex.transfer.source import Row, Source, checked
from vault import files
from vault.document import split
from vault.edges import read_weight
from vault.errors import KinError
from vault.header import read_header
from vault.names import stem
from vault.node import as_list
from vault.reader import members
from vault.text import decode


def read_topics(folder: str) -> Source:
    records = []
    for file in topic_files(folder):
        try:
            with contextlib.suppress(IsADirectoryError):
                records.append(checked(_record(file, decode(files.read_bytes(file) or b"")), "It"))
        except KinError as error:
            raise KinError(f"{file}: {error.cause}", error.hint) from None
    return Source(folder, "topics", records)


def _record(file: str, text: str) -> Row:
    document = split(text, file)
    entries, problems = read_header(document)
    header: Row = {entry.key: entry.value for entry in entries}
    is_skill = os.path.basename(os.path.dirname(file)) == "skills"
    record: Row = {
        "id": _taken(header, "skill" if is_skill else "topic") or stem(file),
        "type": "skill" if is_skill else "concept",
        "title": _taken(header, "title") or stem(file),
        "status": _taken(header, "status"),
        # What could not be read as a header is not lost.
        "content": text if problems else document.body.strip("\r\n"),
        "domains": members("tags", header.pop("domains", [])),
        "weight": read_weight(_taken(header, "weight")),
    }
    links = (link if isinstance(link, dict) else {"target": link} for link in as_list(header.pop("connects_to", [])))
    record["edges"] = [
        {"to": link.get("target"), "weight": read_weight(link.get("weight", "")), "provenance": link.get("reason")}
        for link in links
    ]
    return record | {"extra": header}


def _taken(header: Row, key: str) -> str:
    return str(header.pop(key)) if isinstance(header.get(key), str) else ""
