"""The knowledge that belongs to a session tag, and how much of it can be trusted."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.graph.links import around
from kindex.graph.selection import Selection
from kindex.retrieval.retrieve import retrieve
from kindex.state import activity
from kindex.state.activity import Activity
from kindex.trust.reasons import numbers_of, only_trusted
from kindex.workspace import Workspace
from vault.names import fold

Via = Literal["linked", "changed", "focus"]

_FOUND_BY_FOCUS = 10
_KNOWLEDGE = Selection().where("type NOT IN ('session', 'coordination', 'mode')")


class Knowledge(NamedTuple):
    # The trusted nodes, the closest to the tag first, each with how it belongs.
    trusted: dict[Record, Via]
    # How many others there are, by reason.
    omissions: dict[str, int]


def knowledge_of(workspace: Workspace, tag: Record) -> Knowledge:
    graph = workspace.graph
    # It may have been found through a cache of its own, and links lead only to the graph's records.
    tag = next(iter(graph.at_file(tag.file)), tag)
    outgoing, incoming = around(graph, tag)
    linked = [end for link in (*outgoing, *incoming) for end in (link.holder, link.named) if end]
    changed, absent = _changed_under(workspace, tag)
    ways: dict[Via, list[Record]] = {"linked": linked, "changed": changed, "focus": _found_by_focus(workspace, tag)}
    belonging: dict[Record, Via] = {}
    for via, records in ways.items():
        belonging |= {record: via for record in records if record not in belonging}
    selection, omissions = only_trusted(graph, _KNOWLEDGE._replace(retired=True, among=numbers_of(belonging)))
    trusted = set(graph.select(selection))
    return Knowledge(
        {record: via for record, via in belonging.items() if record in trusted},
        dict(Counter(omissions) + Counter(absent=absent)),
    )


def _found_by_focus(workspace: Workspace, tag: Record) -> list[Record]:
    """The best of the trusted nodes, which others must not crowd out, and the best of all, which are counted."""
    node = tag.node()
    if not (topic := (node.text("focus") or node.text("intent"))[:1000]):
        return []
    everything = _KNOWLEDGE._replace(project=workspace.project.key)
    found: list[Record] = []
    for selection in (only_trusted(workspace.graph, everything).selection, everything):
        results = retrieve(workspace, topic, selection, _FOUND_BY_FOCUS, hops=0, plain=True, keywords_only=True)
        if results.grounding != "ungrounded":
            found += (hit.record for hit in results.hits)
    return found


def _changed_under(workspace: Workspace, tag: Record) -> tuple[list[Record], int]:
    """What kin wrote in this project while the tag was active, and how many more such nodes this worktree lacks.

    The work of the tag's own agents comes first, and then the latest.
    """
    state, graph = workspace.state, workspace.graph
    history = activity.read(state, "node = ?", tag.id)
    agents = json.dumps([entry.actor for entry in history.values()])
    query = (
        "SELECT node, max(actor IN (SELECT value FROM json_each(?1))) AS is_own, max(number) AS latest,"
        " max(repository) != '',"
        " (SELECT copy_after IS NULL FROM activity AS last WHERE last.node = activity.node ORDER BY number DESC)"
        " FROM json_each(?2) AS span JOIN activity ON number BETWEEN span.value ->> 0 AND span.value ->> 1"
        " WHERE repository IN ('', ?3) AND at >= ?4 GROUP BY node ORDER BY is_own DESC, latest DESC"
    )
    rows = state.rows(query, agents, json.dumps(list(_active_spans(history))), workspace.project.key, tag.created)
    in_project = Selection(retired=True, project=workspace.project.key)
    changed, absent = [], 0
    for node_id, _, _, is_shared, is_deleted in rows:
        records = graph.called(fold(node_id), BY_ID)
        changed += [record for record in records if graph.admits(in_project, record)]
        absent += bool(is_shared and not records and not is_deleted)
    return changed, absent


def _active_spans(history: dict[int, Activity]) -> Iterator[tuple[int, int]]:
    """As pairs of numbers in the log, whose times are too coarse to order entries by."""
    since: int | None = 0
    for number, entry in history.items():
        if entry.action == "tag start":
            since = number
        elif "status" in entry.changes:
            was, now = (status in ("", "active") for status in entry.changes["status"])
            if was and since is not None:
                yield since, number
            since = number if now else None
    if since is not None:
        yield since, sys.maxsize
