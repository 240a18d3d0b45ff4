"""What is wrong with the nodes, each finding with its file and line."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import TypedDict

from kindex.cache.cache import Cache, Record
from kindex.graph.graph import Graph
from kindex.graph.links import candidates, every_link
from kindex.graph.selection import Selection
from vault import files
from vault.names import fold, portability_fault
from vault.scan import names_in


class Finding(TypedDict):
    file: str
    line: int
    severity: str
    code: str
    message: str


def finding(file: str, line: int, severity: str, code: str, message: str) -> Finding:
    return {"file": file, "line": line, "severity": severity, "code": code, "message": message}


def check(graph: Graph, selection: Selection) -> list[Finding]:
    found = [item for cache in graph.caches if selection.covers(cache.store) for item in _file_findings(cache)]
    found += [*_duplicate_ids(graph, selection), *_link_findings(graph, selection)]
    return sorted(found, key=lambda item: (item["file"], item["line"]))


def _file_findings(cache: Cache) -> Iterator[Finding]:
    store = cache.store
    for path, problem in cache.problems():
        yield finding(store.file(path), *problem)
    for folder in cache.unreadable_folders:
        yield finding(store.file(folder.path), 1, "error", "unreadable", f"The folder cannot be read: {folder.error}.")
    for folder_path, skipped in cache.rows("SELECT path, skipped FROM folders"):
        for name in names_in(skipped):
            message = "This is skipped: kin follows no symbolic link, and reads no name that is not UTF-8."
            yield finding(store.file(folder_path + name.decode(errors="replace")), 1, "warning", "skipped", message)
    if not store.shared:
        return
    seen: dict[str, str] = {}
    for (path,) in cache.rows("SELECT path FROM nodes ORDER BY path"):
        twin = seen.setdefault(fold(path), path)
        if fault := portability_fault(path) or (twin != path and f"macOS and Windows take it for {twin}"):
            yield finding(store.file(path), 1, "warning", "unportable-name", f"This name breaks a checkout: {fault}.")


def _duplicate_ids(graph: Graph, selection: Selection) -> Iterator[Finding]:
    by_id = defaultdict(list)
    for cache in graph.caches:
        for record in cache.records("ORDER BY path"):
            by_id[fold(record.id)].append(record)
    for records in by_id.values():
        for record in records if len(records) > 1 else []:
            if selection.covers(record.store):
                other = next(other for other in records if other != record)
                where = other.path if other.store == record.store else other.file
                message = f"The id {record.id} is also in {where}. Give one of them a new id, or delete it."
                yield finding(record.file, _id_line(record), "error", "duplicate-id", message)


def _id_line(record: Record) -> int:
    try:
        lines = (files.read_bytes(record.file) or b"").lower().split(b"\n")
    except OSError:
        return 1
    return next((number for number, line in enumerate(lines, 1) if line.startswith(b"id:")), 1)


def _link_findings(graph: Graph, selection: Selection) -> Iterator[Finding]:
    for holder, edge, named in every_link(graph):
        if not selection.covers(holder.store):
            continue
        if named is None:
            # A Markdown link may rightly point at a file of the repository that is no node.
            if not os.path.isfile(os.path.join(os.path.dirname(holder.file), edge.target)):
                yield finding(holder.file, edge.line, "warning", "unresolved-link", f"[[{edge.target}]] names no node.")
        elif holder.store.shared and not named.store.shared:
            message = f"[[{edge.target}]] names a node that only your vault has."
            yield finding(holder.file, edge.line, "warning", "unresolved-link", message)
        elif len(meanings := candidates(graph, edge.target, holder.store, holder.path)) > 1:
            message = f"[[{edge.target}]] could mean {' or '.join(record.path for record in meanings[:3])}."
            yield finding(holder.file, edge.line, "warning", "ambiguous-link", message)
