"""Finding a derived node by what people call it, and the links between it and knowledge."""

import os
import re
from collections.abc import Iterator

from kindex.cache.cache import EDGE_COLUMNS, Record
from kindex.cache.keys import BY_ALIAS, BY_ID, BY_TITLE
from kindex.derived.following import derived_graph
from kindex.graph.graph import Graph
from kindex.graph.links import Link, around, distinct
from kindex.workspace import Workspace
from vault.addresses import CODE, COMMIT, Address, address_in
from vault.errors import KinError
from vault.names import fold
from vault.node import Edge
from vault.store import is_inside


def address_of(record: Record) -> Address:
    """From the root of its own tree."""
    path, _, name = record.path.partition("::")
    return Address(path, name) if path else Address(commit=name[:12])


def address_for(workspace: Workspace, holder: Record, derived: Record) -> Address:
    """As `holder` must write it. Code outside its project takes a whole path, or it would name the project's own."""
    address, root, top = address_of(derived), derived.store.root, workspace.project.top
    is_own = bool(workspace.project.key) and _is_about_here(workspace, holder) and is_inside(root, top)
    if holder.store.shared and not is_own:
        cause = f"'{derived.title}' is in {root}, and a shared node names only its own repository's code."
        raise KinError(cause, "Link it from a private node.")
    if address.commit:
        return address
    return address._replace(path=os.path.relpath(derived.file, top) if is_own else derived.file)


def _is_about_here(workspace: Workspace, holder: Record) -> bool:
    project = workspace.project
    return holder.project in ("", project.key) and (not holder.store.shared or holder.store.top == project.top)


def named(workspace: Workspace, name: str) -> list[Record]:
    """By an id, an address, a path with or without `::SYMBOL`, a symbol's name, or a commit's hash."""
    if not (graph := derived_graph(workspace)).caches:
        return []
    name = name.strip()
    name = name[2:-2].partition("|")[0] if name.startswith("[[") and name.endswith("]]") else name
    project = workspace.project
    folders = dict.fromkeys([project.top, project.start, *(cache.store.root for cache in graph.caches)])
    for address in filter(None, map(address_in, (name, CODE + name, COMMIT + name))):
        if found := next(filter(None, (_at(workspace, address, folder) for folder in folders)), None):
            return found
    dotted = name.replace("::", ".")
    for kind in (BY_ID, BY_TITLE, BY_ALIAS):
        found = graph.called(fold(dotted), kind)
        # Code minds case: HEAD is not the method `head`.
        found = [it for it in found if kind == BY_ID or not address_of(it).symbol or _ends_in(it, dotted)]
        if found:
            return [it for it in found if it.store.root == project.top] or found
    return []


def _ends_in(symbol: Record, name: str) -> bool:
    return f".{symbol.title}".endswith(f".{name}")


def _at(workspace: Workspace, address: Address, folder: str) -> list[Record]:
    """A file is followed through git's renames. The end of a symbol's name will do."""
    caches = derived_graph(workspace).caches
    if address.commit:
        span = [f"::{address.commit}", f"::{address.commit}~"]
        return [record for cache in caches for record in cache.records("WHERE path >= ? AND path < ? LIMIT 10", span)]
    for file in _names_of(workspace, os.path.normpath(os.path.join(folder, address.path))):
        for cache in (cache for cache in caches if is_inside(file, cache.store.root)):
            if in_file := cache.records("WHERE folder = ? ORDER BY number", [os.path.relpath(file, cache.store.root)]):
                exact = [it for it in in_file if address_of(it).symbol == address.symbol]
                return exact or [it for it in in_file[1:] if _ends_in(it, address.symbol)]
    return []


def _names_of(workspace: Workspace, file: str) -> Iterator[str]:
    yield file
    repository = workspace.project.repository
    if repository and is_inside(file, repository.root) and re.search(r"\.\w+$", file) and not os.path.lexists(file):
        from kindex.trust.renames import later_names

        path, memos = os.path.relpath(file, repository.root), workspace.data_path("cache", "renames")
        yield from (os.path.join(repository.root, it) for it in later_names(repository, path, "", memos))


def with_derived_links(workspace: Workspace, record: Record, known: list[Link]) -> tuple[list[Link], list[Link]]:
    """Any node's outgoing and incoming links. Those with knowledge come first."""
    links = [resolved(workspace, link) for link in known]
    if record.store.kind == "derived":
        own = Graph([cache for cache in derived_graph(workspace).caches if cache.store.root == record.store.root])
        links += _from_knowledge(workspace, record)
        links += [link for side in around(own, record) for link in side if link.named]
    links = distinct(links)
    return [link for link in links if link.source == record], [link for link in links if link.source != record]


def resolved(workspace: Workspace, link: Link) -> Link:
    """A link to code or a commit, with its node if that is followed here."""
    if link.named or not (address := address_in(link.edge.target)):
        return link
    # A hash or a whole path means the same from anywhere.
    is_whole = bool(address.commit) or (os.path.isabs(address.path) and not link.holder.store.shared)
    found = _at(workspace, address, workspace.project.top) if is_whole or _is_about_here(workspace, link.holder) else []
    return link._replace(named=found[0]) if len(found) == 1 else link


def _from_knowledge(workspace: Workspace, record: Record) -> list[Link]:
    """The links in node files that name this derived node."""
    query = f"SELECT node, {EDGE_COLUMNS} FROM edges WHERE target GLOB ?"
    own = address_of(record)
    links = (
        Link(cache.record(number), edge, None)
        for cache in workspace.graph.caches
        for number, *columns in cache.rows(query, f"{COMMIT if own.commit else CODE}*")
        if (address := address_in((edge := Edge(*columns)).target)) and own.symbol.endswith(address.symbol)
    )
    return [link for link in (resolved(workspace, it) for it in links) if link.named == record]
