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
from vault.names import fold
from vault.node import Edge


def address_of(record: Record) -> Address:
    path, _, name = record.path.partition("::")
    return Address(path, name) if path else Address(commit=name[:12])


def named(workspace: Workspace, name: str) -> list[Record]:
    """By an id, an address, a path with or without `::SYMBOL`, a symbol's name, or a commit's hash."""
    if not (graph := derived_graph(workspace)).caches:
        return []
    name = name.strip()
    name = name[2:-2].partition("|")[0] if name.startswith("[[") and name.endswith("]]") else name
    from_here = os.path.relpath(os.path.join(workspace.project.start, name), workspace.project.top)
    for written in (name, CODE + name, CODE + from_here, COMMIT + name):
        if (address := address_in(written)) and (found := at(workspace, address)):
            return found
    for kind in (BY_ID, BY_TITLE, BY_ALIAS):
        if found := graph.called(fold(dotted := name.replace("::", ".")), kind):
            return [it for it in found if f".{it.title}".endswith(f".{dotted}")] or found
    return []


def at(workspace: Workspace, address: Address) -> list[Record]:
    """A file is followed through git's renames. The end of a symbol's name will do."""
    caches = derived_graph(workspace).caches
    if address.commit:
        span = [f"::{address.commit}", f"::{address.commit}~"]
        return [record for cache in caches for record in cache.records("WHERE path >= ? AND path < ? LIMIT 10", span)]
    for path in _names_of(workspace, address.path):
        for cache in caches:
            if in_file := cache.records("WHERE folder = ? ORDER BY number", [path]):
                exact = [it for it in in_file if address_of(it).symbol == address.symbol]
                return exact or [it for it in in_file[1:] if it.title.endswith(f".{address.symbol}")]
    return []


def _names_of(workspace: Workspace, path: str) -> Iterator[str]:
    yield path
    repository = workspace.project.repository
    if repository and re.search(r"\.\w+$", path) and not os.path.lexists(os.path.join(repository.root, path)):
        from kindex.trust.renames import later_names

        yield from later_names(repository, path, "", workspace.data_path("cache", "renames"))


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
    address = None if link.named else address_in(link.edge.target)
    is_about_here = link.holder.project in ("", workspace.project.key) and (
        not link.holder.store.shared or link.holder.store.top == workspace.project.top
    )
    found = at(workspace, address) if address and is_about_here else []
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
