"""What is wrong with the nodes, each finding with its file and line."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypedDict

from kindex.cache.cache import Cache, Record
from kindex.graph.contradictions import cycles, rival_successors, unretired
from kindex.graph.graph import Graph
from kindex.graph.links import Link, candidates, every_link
from kindex.graph.selection import Selection
from vault import files
from vault.addresses import address_in
from vault.names import fold, portability_fault
from vault.node import mapping_in
from vault.scan import names_in
from vault.validity import time_in


class Finding(TypedDict):
    file: str
    line: int
    severity: str
    code: str
    message: str


def finding(file: str, line: int, severity: str, code: str, message: str) -> Finding:
    return {"file": file, "line": line, "severity": severity, "code": code, "message": message}


def check(graph: Graph, selection: Selection, explain_absence: Callable[[Link], str]) -> list[Finding]:
    """`explain_absence` says why a shared link's target is missing, if it was deleted."""
    links = [link for link in every_link(graph) if selection.covers(link.holder.store)]
    found = [item for cache in graph.caches if selection.covers(cache.store) for item in _file_findings(cache)]
    found += [*_duplicate_ids(graph, selection), *_link_findings(graph, links, explain_absence)]
    found += _unreadable_ends(graph, selection)
    # What is shared must be judged alike for everyone, whatever each has in a vault.
    declared = [link for link in links if link.edge.declared and _is_within_reach(link)]
    for (holder, edge, _), code, message in (*rival_successors(declared), *cycles(declared)):
        found.append(finding(holder.file, edge.line, "error" if holder.store.shared else "warning", code, message))
    return found + [
        finding(holder.file, edge.line, "warning", code, message)
        for (holder, edge, _), code, message in unretired(declared)
    ]


def _is_within_reach(link: Link) -> bool:
    return link.named is not None and (link.named.store.shared or not link.holder.store.shared)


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


def _unreadable_ends(graph: Graph, selection: Selection) -> Iterator[Finding]:
    for record in graph.select(selection._replace(having=["invalidated"])):
        typed = mapping_in(record.header()[3], "invalidated").get("at")
        if typed and not time_in(typed):
            message = "The 'at' under 'invalidated' is no time, so the node never holds. Write it as YYYY-MM-DD."
            yield finding(record.file, _line_of(record, b"invalidated:"), "warning", "bad-value", message)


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
                yield finding(record.file, _line_of(record, b"id:"), "error", "duplicate-id", message)


def _line_of(record: Record, key: bytes) -> int:
    try:
        lines = (files.read_bytes(record.file) or b"").lower().split(b"\n")
    except OSError:
        return 1
    return next((number for number, line in enumerate(lines, 1) if line.startswith(key)), 1)


def _link_findings(graph: Graph, links: list[Link], explain_absence: Callable[[Link], str]) -> Iterator[Finding]:
    for link in links:
        holder, edge, named = link
        if named is None and address_in(edge.target):
            continue
        # A Markdown link may rightly point at a file of the repository that is no node.
        if named is None and os.path.isfile(os.path.join(os.path.dirname(holder.file), edge.target)):
            continue
        if holder.store.shared and not _is_within_reach(link) and (absence := explain_absence(link)):
            yield finding(holder.file, edge.line, "error", "deleted-link", absence)
        elif named is None:
            yield finding(holder.file, edge.line, "warning", "unresolved-link", f"[[{edge.target}]] names no node.")
        elif not _is_within_reach(link):
            message = f"[[{edge.target}]] names a node that only your vault has."
            yield finding(holder.file, edge.line, "warning", "unresolved-link", message)
        elif len(meanings := candidates(graph, edge.target, holder.store, holder.path)) > 1:
            message = f"[[{edge.target}]] could mean {' or '.join(record.path for record in meanings[:3])}."
            yield finding(holder.file, edge.line, "warning", "ambiguous-link", message)
