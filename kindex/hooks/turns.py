"""The end of an agent's turn: what it used is reinforced, and upkeep is queued."""

import re

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ID
from kindex.graph.selection import Selection
from kindex.state import usage
from kindex.workspace import Workspace
from vault.names import RANDOM_ID

_MOST_READ = 50_000


def end_turn(workspace: Workspace, reply: str) -> list[str]:
    """Returns the ids of the nodes that were used. Having only been shown one is no use of it."""
    cited = [(workspace.repository_key(record.store), record.id) for record in _cited(workspace, reply[:_MOST_READ])]
    project = workspace.project
    return sorted(
        {node for _, node in usage.end_turn(workspace.state, project.key, project.top, workspace.agent, cited)}
    )


def _cited(workspace: Workspace, reply: str) -> list[Record]:
    """By id, or by a title of several words."""
    if not reply.strip():
        return []
    from kindex.search.likeness import mentioned

    graph = workspace.graph
    by_id = [
        record for node_id in set(re.findall(rf"\b{RANDOM_ID}\b", reply)) for record in graph.called(node_id, BY_ID)
    ]
    return by_id + [it for it in mentioned(graph, reply, Selection(project=workspace.project.key)) if " " in it.title]
