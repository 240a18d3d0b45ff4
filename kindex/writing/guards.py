"""What is checked of a file's new text before it is written."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from git_hooks.leaks import find_leak
from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.graph.graph import Graph
from kindex.graph.links import resolve
from kindex.graph.selection import Selection
from kindex.search.likeness import telling_words, titled_in
from kindex.state import leases
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.editor import NodeEditor
from vault.errors import KinError
from vault.markdown import wiki_links
from vault.names import RANDOM_ID
from vault.node import Node, mapping_in, texts_in
from vault.schema import MAX_FILE_BYTES
from vault.store import Store

_WAY_OUT = "Take it out, or keep the node to yourself with `--audience private`."
# kindex 0.49 made these nodes by itself, of authors' names and of code, so their titles are nobody's secret.
AUTOMATIC = ("auto-created", "code-ingest")
# A session tag is named after the work, which is just what the shared nodes of that session are about.
_SECRETLY_TITLED = Selection(scope="global", retired=True, audience="private").where(
    "type != 'session' AND number NOT IN (SELECT node FROM fields WHERE key = 'kindex' AND value IN (?, ?))", *AUTOMATIC
)


class Origin(NamedTuple):
    """A file as it was before the change."""

    store: Store
    path: str
    data: bytes
    node: Node

    @property
    def file(self) -> str:
        return self.store.file(self.path)


def require_writable(workspace: Workspace, record: Record, force: bool) -> None:
    if record.store.read_only:
        folder = os.path.dirname(os.path.dirname(record.store.root))
        raise KinError(
            f"'{record.title}' is inherited from {folder}.", f"Change it there, with `--project-path {folder}`."
        )
    if record.path in record.cache.unmerged:
        raise KinError(f"'{record.title}' has a merge conflict.", "Settle it first: `kin resolve` shows both sides.")
    require_unlocked(workspace, record, force)


def require_unlocked(workspace: Workspace, record: Record, force: bool) -> None:
    lock = leases.in_force(workspace.state, "locks", workspace.repository_key(record.store)).get(record.id)
    if lock and not workspace.holder.is_same(lock.holder) and not force:
        note = f" ({lock.note})" if lock.note else ""
        raise KinError(
            f"'{record.title}' is locked by {lock.agent} until {utc_stamp(lock.expires)}{note}.",
            f"Wait, or take the lock away with `kin unlock {record.id} --force`.",
        )


def require_no_new_errors(editor: NodeEditor, old: Node | None) -> None:
    if len(editor.text.encode()) > MAX_FILE_BYTES:
        raise KinError(f"The node would be over the limit of {MAX_FILE_BYTES >> 20} MB.", "Split it into several.")
    known = {problem.code for problem in old.problems} if old else set()
    for problem in editor.node.problems:
        if problem.severity == "error" and problem.code not in known:
            hint = "To quote markers, put them in a code block." if problem.code == "conflict" else ""
            raise KinError(
                f"Nothing was written, as '{editor.node.title}' would have an error: {problem.message}", hint
            )


def require_shareable(workspace: Workspace, editor: NodeEditor, origin: Origin | None, being_shared: set[str]) -> None:
    """A shared file never gains a secret, a local path, or the name of a node that stays private."""
    was_shared = origin is not None and origin.store.shared
    old_text = f"{origin.path}\n{origin.data.decode(errors='replace')}" if origin and was_shared else ""
    old_lines = set(old_text.splitlines())
    added = "\n".join(line for line in f"{editor.path}\n{editor.text}".splitlines() if line not in old_lines)
    if leak := find_leak(added, local_folders(workspace)):
        raise KinError(f"This node would be shared, and it holds {leak}.", _WAY_OUT)

    for words, record in (
        *_new_links(workspace.graph, editor, origin),
        *_private_names(workspace.graph, added, old_text),
    ):
        if _is_private(record) and record.id not in being_shared:
            raise KinError(
                f"This node would be shared, and {words} names your private node '{record.title}' ({record.id}).",
                f"{_WAY_OUT} `kin link` joins the two privately, and `kin set-audience` shares the other.",
            )


def local_folders(workspace: Workspace) -> tuple[str, str]:
    return os.path.expanduser("~"), workspace.project.top


def _is_private(record: Record) -> bool:
    return not record.store.shared or (record.store.read_only and record.audience == "private")


def may_name_private(
    graph: Graph, editor: NodeEditor, targets: Iterable[str], ids: Iterable[str], titles: Iterable[str]
) -> bool:
    """False only if `require_shareable` would find none in a new file with these links, ids and private titles."""
    named = [resolve(graph, target, editor.store, editor.path) for target in targets]
    named += [record for node_id in ids for record in graph.called(node_id, BY_ID)]
    return any(record and _is_private(record) for record in named) or not all(
        is_shared_wording(graph, title) for title in titles
    )


def private_titles(graph: Graph) -> Iterator[str]:
    """The plain words of every title that a shared file may not gain."""
    for cache in graph.caches:
        if _SECRETLY_TITLED.covers(cache.store):
            condition, bindings = _SECRETLY_TITLED.condition(cache.store)
            for path, title in cache.rows(f"SELECT path, title_words FROM nodes WHERE {condition}", *bindings):
                if path.startswith(cache.store.new_nodes_folder) and len(telling_words(title)) > 1:
                    yield title


def link_targets(node: Node) -> set[str]:
    in_values = (link.target for text in texts_in(node.fields) for link in wiki_links(text))
    return {edge.target for edge in node.edges}.union(in_values)


def _new_links(graph: Graph, editor: NodeEditor, origin: Origin | None) -> Iterator[tuple[str, Record]]:
    known = link_targets(origin.node) if origin and origin.store.shared else set()
    for target in sorted(link_targets(editor.node) - known):
        # A relative link that leads nowhere from here still names what it led to from the vault.
        record = resolve(graph, target, editor.store, editor.path)
        if record := record or (origin and resolve(graph, target, origin.store, origin.path)):
            yield f"the link [[{target}]]", record


def _private_names(graph: Graph, added: str, old_text: str) -> Iterator[tuple[str, Record]]:
    """The ids and titles in the added text that may be a private node's."""
    for node_id in set(re.findall(rf"(?<![0-9a-f]){RANDOM_ID}(?![0-9a-f])", added)):
        holders = graph.called(node_id, BY_ID)
        if node_id not in old_text and not any(record.store.shared for record in holders):
            yield from ((node_id, record) for record in holders)
    # A vault's own titles are mostly everyday words, so only nodes that kin made count. Nor is a
    # single word, or wording that the repository holds already, anyone's secret.
    for title, records in titled_in(graph, added, _SECRETLY_TITLED).items():
        if len(telling_words(title)) > 1 and not is_shared_wording(graph, title):
            made_by_kin = (record for record in records if record.path.startswith(record.store.new_nodes_folder))
            # An ingested node has its source's title, which is as everyday as a vault's.
            titled_here = (it for it in made_by_kin if "ingested" not in mapping_in(it.header()[3], "state"))
            yield from (("its wording", record) for record in titled_here)


def is_shared_wording(graph: Graph, words: str) -> bool:
    return any(count for cache, count in graph.holders(words).items() if cache.store.shared)
