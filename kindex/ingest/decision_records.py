"""Decision records as adr-tools, MADR, log4brains and Backlog.md write them: their status, date and succession."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from kindex.ingest.document import Document
from kindex.ingest.notes import KEPT_AS, time_in
from vault.node import Header, texts_in

_NUMBER = re.compile(r"(?i)(?:(?:m?adr|decision|dr)[-_ ]?)?0*(\d{1,9})\b")
_NUMBER_IN_NAME = re.compile(r"(?i)(?:[a-z]{1,10}[-_ ]?)?0*(\d{1,9})(?!\d)")
# The words for each status of a record, and the node's status for it.
_STATUSES = {
    "superseded": ("superseded", "super[sc]eded|replaced"),
    "rejected": ("archived", "rejected|declined|withdrawn|abandoned|cancell?ed|not (?:accepted|approved|adopted)"),
    "deprecated": ("deprecated", "deprecated|obsolete|retired|reverted|revoked"),
    "proposed": ("open-question", "proposed|proposal|draft|pending|deferred|postponed|in review|under review|not yet"),
    "accepted": ("active", "accepted|approved|adopted|decided|implemented|active|current|agreed|final|done"),
}
_STATUS_WORD = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, (_, words) in _STATUSES.items()))
_LINK = re.compile(r"\[\[([^\[\]|#]++)[^\[\]]*+\]\]|\[([^\[\]]*+)\]\(<?([^()>#]*+)[^()]*+\)")
_RELATION = re.compile(r"(?i)\b(?:(?:super[sc]eded|replaced)[ _-]by|(super[sc]ede?s|replaces))\b")
_IN_PART = re.compile(r"(?i)\b(?:part(?:ly|ially|s? of)|in part|not (?:yet )?(?:super|replac)\w+)\b")
_UNFILLED = re.compile(r"(?i)\W*+(?:super[sc]eded|replaced) by\W*+(?:none|n/a|nothing)?\W*+")
_PART_OF_IT = re.compile(r"(?i)['’]s\b|[ ,(]*+(?:§|section\b)")
_HEADING = re.compile(r"(?m)^(?:[#=]{1,6} ++(.*+)|(\w.*+)\n[=-]{3,}+ *+)$")
_LABELLED = re.compile(r"(?i)[\s>|*_+-]*+(status|date|super[sc]edes|super[sc]eded[ -]by)[*_ ]*+[:|](.*)")
_OPENING = ("", "metadata", "meta", "summary", "overview", "status")
_LONGEST_LINE = 1000


class _Record(NamedTuple):
    status: str
    date: str
    # What it says that it supersedes, and is superseded by: files' names and numbers.
    older: list[str]
    newer: list[str]


class Decision(NamedTuple):
    fields: Header
    supersedes: list[str]


def decisions(documents: dict[str, Document]) -> dict[str, Decision]:
    """Of the documents, by file, that are records. Either of two may be the one to say that one replaces the other."""
    records = {file: record for file, document in documents.items() if (record := _read(file, document))}
    by_name = defaultdict(list)
    for file in records:
        for name in {_name(file), _number(file)} - {""}:
            by_name[name].append(file)

    def meant(names: list[str], file: str) -> Iterator[str]:
        for name in names:
            beside = [other for other in by_name[name] if os.path.dirname(other) == os.path.dirname(file)]
            if len(found := beside or by_name[name]) == 1 and found[0] != file:
                yield found[0]

    older: dict[str, set[str]] = defaultdict(set)
    for file, record in records.items():
        # A proposal replaces nothing yet, and a rejected one never did.
        if record.status in ("accepted", "superseded", "deprecated"):
            older[file].update(meant(record.older, file))
        for newer in meant(record.newer, file):
            older[newer].add(file)
    replaced = set().union(*older.values())
    found = {}
    for file, record in records.items():
        status = "superseded" if file in replaced else record.status
        fields: Header = {"status": _STATUSES.get(status, ("open-question",))[0], "decision_status": status}
        found[file] = Decision(
            fields | ({"created": time} if (time := time_in(record.date)) else {}), sorted(older[file])
        )
    return found


def _name(path: str) -> str:
    return re.sub(r"\.(md|markdown|html|rst|txt|adoc)$", "", posixpath.basename(path.strip()).lower())


def _number(path: str) -> str:
    return found[1] if (found := _NUMBER_IN_NAME.match(_name(path))) else ""


def _read(file: str, document: Document) -> _Record | None:
    said: dict[str, list[str]] = defaultdict(list)
    for key, value in document.fields.items():
        said[re.sub("[_-]", " ", key.lower().removeprefix(KEPT_AS)).replace("ced", "sed")] += texts_in(value)
    sections = _sections(document.body)
    for line in _with_tables_turned([line for name in _OPENING for line in sections.get(name, [])]):
        if found := _LABELLED.match(line):
            said[found[1].lower().replace("-", " ").replace("ced", "sed")].append(found[2])
    status_lines = [it for it in (*said["status"], *sections.get("status", [])) if re.search(r"\w", it)]
    if not (
        status_lines or (_number(file) and document.body.strip()) or {"decision", "decision outcome"} & set(sections)
    ):
        return None
    linking = [it for name in ("", "links", "more information") for it in sections.get(name, [])]
    lines = status_lines + [it for it in linking if _RELATION.match(it.lstrip(" \t>*_+-"))]
    lines += [f"{verb} {it}" for verb in ("supersedes", "superseded by") for it in said[verb]]
    older: list[str] = []
    newer: list[str] = []
    for line in (line[:_LONGEST_LINE] for line in lines if not _IN_PART.search(_LINK.sub("", line[:_LONGEST_LINE]))):
        _, *parts = _RELATION.split(line)
        for is_forward, rest in zip(parts[::2], parts[1::2], strict=True):
            (older if is_forward else newer).extend(_named_in(rest))
    day = re.search(r"\d{4}-\d\d-\d\d", " ".join(said["date"]))
    in_name = re.findall(r"^20\d\d-?\d\d-?\d\d(?!\d)", _name(file))
    date = day[0] if day else next(iter(said["date"] + sections.get("date", []) + in_name), "").strip(" *_|")
    return _Record("superseded" if newer else _status(status_lines), date, older, newer)


def _sections(body: str) -> dict[str, list[str]]:
    """The lines under each heading, less comments and code. Those around the title are under no name."""
    body = re.sub(r"(?s)<!--.*?(?:-->|\Z)|\n```.*?(?:\n```|\Z)", "", body)
    sections: dict[str, list[str]] = defaultdict(list)
    name, position = "", 0
    for index, heading in enumerate([*_HEADING.finditer(body), None]):
        sections[name] += filter(str.strip, body[position : heading.start() if heading else None].splitlines())
        if heading:
            name, _, beside = (heading[1] or heading[2] or "").lower().partition(":")
            name, position = name.strip(" *_#"), heading.end()
            if name in ("status", "date"):
                sections[name] += [beside] * bool(beside.strip())
            elif index == 0 and name not in ("context", "decision"):
                name = ""
    return sections


def _with_tables_turned(lines: list[str]) -> Iterator[str]:
    """Labels may also head the columns of a table with one row."""
    for line, rule, row in zip(lines, [*lines[1:], ""], [*lines[2:], "", ""], strict=False):
        labels = [cell.strip(" *_").lower() for cell in line.strip(" |").split("|")]
        has_values = _STATUS_WORD.search(line.lower()) or not re.fullmatch(r"[-:| ]++", rule)
        if len(labels) > 1 and "status" in labels and not has_values:
            yield from map(": ".join, zip(labels, row.strip(" |").split("|"), strict=False))
        else:
            yield line


def _status(lines: list[str]) -> str:
    """MADR lets a record that holds leave it out. A word that is not known here is kept, and is not taken for yes."""
    stated = []
    for line in lines:
        words = (
            re.sub(r"~~[^~]*+~~|^[\s*+-]*+\[ \].*", "", _LINK.sub("", line[:_LONGEST_LINE])).lower().replace("_", " ")
        )
        # Of a history, the latest counts. A line of it opens with its status, after any date; other lines are remarks.
        words = re.sub(r"^(?:[\W\d]|x\])*+", "", re.split("→|->", words)[-1])
        if re.match(r"part(ly|ially) (super|replaced)", words):
            stated.append("accepted")
        elif _UNFILLED.fullmatch(line[:_LONGEST_LINE]):
            continue  # A template's line that was left empty.
        elif found := _STATUS_WORD.match(words):
            # A remark such as "Approved by:" under a proposal accepts nothing.
            is_entry = re.search(r"\d{4}", line) or not re.search(r"\w", words[found.end() :])
            stated += [str(found.lastgroup)] * bool(found.lastgroup != "accepted" or not stated or is_entry)
        elif words and not stated and not re.match(r"super[sc]ede?s|replaces|amend|clarifie|extend|date\b", words):
            stated.append(words.strip(" *|.")[:40])
    return stated[-1] if stated else "accepted"


def _named_in(text: str) -> list[str]:
    """The records that follow 'supersedes', up to the first words that name none."""
    names = []
    while text := re.sub(r"^(?:[\s:,&*_`|#]|and\b|\([^()]*+\))*+", "", text):
        if found := _LINK.match(text):
            names.append(_name(unquote(found[1] or found[3])) or _number(found[2] or ""))
        elif found := re.match(r"[\w./-]+\.md\b", text):
            names.append(_name(found[0]))
        elif found := _NUMBER.match(text):
            names.append(found[1])
        else:
            break
        text = text[found.end() :]
        if _PART_OF_IT.match(text):
            return names[:-1]
    return names
