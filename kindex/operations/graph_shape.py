"""kin graph stats and communities."""

from itertools import islice
from typing import Annotated, Any

from kindex.analytics.communities import communities
from kindex.analytics.network import Network
from kindex.graph.selection import Selection
from kindex.operations.common import GraphScope, Limit, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.graph_common import NO_LINKS, IdleMethod, Named, brief
from kindex.operations.status import Counts, count_everything
from kindex.workspace import Workspace

# kindex 0.49 takes it with every action.
IdleTopK = Annotated[int | None, Param("No effect here.", only="cli")]

_MEMBERS_SHOWN = 5


class Stats(Counts):
    # The rest is of live nodes alone.
    live_nodes: int
    live_edges: int
    density: float
    components: int
    largest_component: int
    avg_degree: float
    max_degree_node: str
    max_degree_title: str
    max_degree: int
    truncated: bool


class Member(Named):
    community: str


def _render_stats(stats: Stats, _: ShowPath) -> str:
    def and_live(everything: int, live: int) -> str:
        return f"{everything:,}" + (f" ({live:,} live)" if live != everything else "")

    lines = [
        f"Nodes:      {and_live(stats['nodes'], stats['live_nodes'])}",
        f"Edges:      {and_live(stats['edges'], stats['live_edges'])}",
        f"Orphans:    {stats['orphans']:,}",
        f"Density:    {stats['density']:.4f}",
        f"Components: {stats['components']:,}"
        + (f", the largest of {counted(stats['largest_component'], 'node')}" if stats["components"] > 1 else ""),
        f"Avg degree: {stats['avg_degree']:.2f}",
    ]
    hub = f"{stats['max_degree_title']} ({stats['max_degree_node']}), with {counted(stats['max_degree'], 'neighbour')}"
    return "\n".join(lines + [f"Hub:        {hub}"] * bool(stats["max_degree"]))


@operation(_render_stats)
def graph_stats(
    workspace: Workspace, *, graph: GraphScope = "auto", method: IdleMethod = None, top_k: IdleTopK = None
) -> Stats:
    """Measure how connected the graph is: its density, its separate components and its largest hub."""
    counts = count_everything(workspace, graph)
    network = Network(workspace.graph, Selection(scope=graph))
    return {**counts, **network.remember("shape", lambda: _shape(network))}  # type: ignore[typeddict-item]


def _shape(network: Network) -> dict[str, Any]:
    nodes, edges = len(network.members), len(network.connections)
    hub = network.by_degree(network.members)[0] if edges else None
    return {
        "live_nodes": nodes,
        "live_edges": edges,
        "density": round(edges / max(nodes * (nodes - 1), 1), 6),
        "components": len(network.components),
        "largest_component": max(map(len, network.components), default=0),
        "avg_degree": round(2 * edges / max(nodes, 1), 2),
        "max_degree_node": "" if hub is None else network.record(hub).id,
        "max_degree_title": "" if hub is None else network.record(hub).title,
        "max_degree": 0 if hub is None else len(network.neighbours[hub]),
        "truncated": False,
    }


def _render_communities(groups: list[list[Member]], _: ShowPath) -> str:
    lines = []
    for rank, members in enumerate(groups, 1):
        lines.append(f"{rank}. {members[0]['community']}: {counted(len(members), 'node')}")
        lines += [f"     {brief(member)}" for member in islice(members, _MEMBERS_SHOWN)]
    return "\n".join(lines) or NO_LINKS


@operation(_render_communities)
def graph_communities(
    workspace: Workspace, *, top_k: Limit = 20, graph: GraphScope = "auto", method: IdleMethod = None
) -> list[list[Member]]:
    """List the groups of closely linked nodes, the largest first, for an overview of the topics."""
    network = Network(workspace.graph, Selection(scope=graph))
    found = communities(network)
    if len(found) > top_k:
        workspace.notify(f"These are the largest {top_k} of {len(found):,} communities. Raise --top-k for more.")
    ids, titles, types = map(network.column, ("id", "title", "type"))
    return [
        [{"id": ids[node], "title": titles[node], "type": types[node], "community": label} for node in members]
        for label, members in found[:top_k]
    ]
