"""kin graph centrality, bridges and trailheads."""

from typing import Annotated, Any, TypedDict

from kindex.analytics import centrality
from kindex.analytics.centrality import Method, Ranking
from kindex.analytics.network import Network
from kindex.graph.selection import Selection
from kindex.operations.common import GraphScope, Limit, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.graph_common import NO_LINKS, IdleMethod, Named, brief, named
from kindex.workspace import Workspace

Exact = Annotated[bool, Param("Follow the paths from every node, and not from a sample. Slow on a large graph.")]
_DOUBTFUL_ERROR = 0.3


class Central(Named):
    score: float
    method: str
    # From how many nodes the paths were followed. None if from all, and the result is exact.
    sample: int | None


class Bridge(TypedDict):
    from_id: str
    from_title: str
    to_id: str
    to_title: str
    betweenness: float
    sample: int | None


class Trailhead(Named):
    score: float
    out_degree: int
    betweenness: float
    sample: int | None


def _caveated(workspace: Workspace, ranking: Ranking) -> tuple[list[Any], int | None]:
    if ranking.error > _DOUBTFUL_ERROR:
        workspace.notify(
            f"Little stands out in this graph, and the sample leaves these scores uncertain by {ranking.error:.0%}. "
            "Use --exact for an order that you can rely on."
        )
    return ranking.rows, ranking.sample


def _table(heading: str, rows: list[Any], lines: list[str]) -> str:
    if rows and rows[0]["sample"]:
        heading += f", estimated from the paths of {rows[0]['sample']:,} nodes (--exact follows all)"
    return "\n".join([heading, *(f"  {line}" for line in lines)]) if rows else NO_LINKS


def _render_central(nodes: list[Central], _: ShowPath) -> str:
    lines = [f"{node['score']:.4f}  {brief(node)}" for node in nodes]
    return _table(f"Centrality by {nodes[0]['method']}" if nodes else "", nodes, lines)


@operation(_render_central)
def graph_centrality(
    workspace: Workspace,
    *,
    method: Annotated[
        Method, Param("On the most shortest paths, with the most neighbours, or nearest to all others.")
    ] = "betweenness",
    top_k: Limit = 20,
    exact: Exact = False,
    graph: GraphScope = "auto",
) -> list[Central]:
    """List the most central nodes, to learn what the rest of the knowledge hangs on."""
    network = Network(workspace.graph, Selection(scope=graph))
    rows, sample = _caveated(workspace, centrality.central_nodes(network, method, top_k, exact=exact))
    return [
        {**named(network, node), "score": round(score, 6), "method": method, "sample": sample} for score, node in rows
    ]


def _render_bridges(links: list[Bridge], _: ShowPath) -> str:
    lines = [
        f"{link['betweenness']:.4f}  {link['from_title']} ({link['from_id']}) → {link['to_title']} ({link['to_id']})"
        for link in links
    ]
    return _table("Links by the share of shortest paths that cross them", links, lines)


@operation(_render_bridges)
def graph_bridges(
    workspace: Workspace,
    *,
    top_k: Limit = 20,
    exact: Exact = False,
    graph: GraphScope = "auto",
    method: IdleMethod = None,
) -> list[Bridge]:
    """List the links that the most shortest paths cross, to see what holds separate topics together."""
    network = Network(workspace.graph, Selection(scope=graph))
    rows, sample = _caveated(workspace, centrality.bridges(network, top_k, exact=exact))
    ends = ((score, network.record(source), network.record(target)) for score, source, target in rows)
    return [
        {
            "from_id": source.id,
            "from_title": source.title,
            "to_id": target.id,
            "to_title": target.title,
            "betweenness": round(score, 6),
            "sample": sample,
        }
        for score, source, target in ends
    ]


def _render_trailheads(nodes: list[Trailhead], _: ShowPath) -> str:
    lines = [f"{node['score']:.4f}  {brief(node)} leads to {counted(node['out_degree'], 'node')}" for node in nodes]
    return _table("Where to start reading", nodes, lines)


@operation(_render_trailheads)
def graph_trailheads(
    workspace: Workspace,
    *,
    top_k: Limit = 20,
    exact: Exact = False,
    graph: GraphScope = "auto",
    method: IdleMethod = None,
) -> list[Trailhead]:
    """List the best nodes to start reading from, when the graph is new to you: central ones that lead to many."""
    network = Network(workspace.graph, Selection(scope=graph))
    rows, sample = _caveated(workspace, centrality.trailheads(network, top_k, exact=exact))
    return [
        {
            **named(network, node),
            "score": round(score, 6),
            "out_degree": out_degree,
            "betweenness": round(betweenness, 6),
            "sample": sample,
        }
        for score, node, betweenness, out_degree in rows
    ]
