"""kin list, recent and orphans."""

from typing import Annotated

from kindex.graph.census import take_census
from kindex.graph.selection import Selection
from kindex.operations.common import (
    At,
    GraphScope,
    IncludeArchived,
    Limit,
    Mine,
    Summary,
    TagFilter,
    TrustedOnly,
    go_back_to,
    headline,
    narrow_to_trusted,
    people,
    summarise,
)
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import UsageError, did_you_mean
from vault.names import clean_tags
from vault.schema import NODE_TYPES, Audience, NodeType, statuses_of


class Recent(Summary):
    updated_at: str


def _render(nodes: list[Summary], _: ShowPath) -> str:
    return "\n".join(map(headline, nodes)) or "No nodes."


@operation(_render)
def list_nodes(
    workspace: Workspace,
    *,
    node_type: Annotated[NodeType | None, Param("Only nodes of this type.", flag="type")] = None,
    status: Annotated[str, Param("Only nodes with this status, such as archived; or all.")] = "",
    audience: Annotated[Audience | None, Param("Only nodes for this audience.")] = None,
    tags: TagFilter = (),
    limit: Limit = 100,
    mine: Mine = False,
    include_archived: IncludeArchived = False,
    trusted_only: TrustedOnly = False,
    graph: GraphScope = "auto",
    at: At = "",
) -> list[Summary]:
    """List nodes by type, status, audience or tag, the most recently changed first."""
    status = status.lower()
    known = list(dict.fromkeys(name for kind in NODE_TYPES for name in statuses_of(kind)))
    if status not in ("", "all", *known):
        raise UsageError(
            f"There is no status '{status}'.", did_you_mean(status, known) or f"Use one of: {', '.join(known)}."
        )
    go_back_to(workspace, at)
    selection = Selection(
        types=[node_type] if node_type else [],
        status="" if status == "all" else status,
        audience=audience or "",
        tags=clean_tags(tags),
        people=people(workspace, mine),
        retired=include_archived or status == "all",
        scope=graph,
    )
    if not node_type and not tags:
        selection = selection.without_transcripts()
    if trusted_only:
        selection, _ = narrow_to_trusted(workspace, selection)
    records = workspace.graph.select(selection, limit + 1)
    if len(records) > limit:
        workspace.notify(f"These are {limit} of {workspace.graph.count(selection):,}. Raise the limit for more.")
    return [summarise(record) for record in records[:limit]]


def _render_recent(nodes: list[Recent], _: ShowPath) -> str:
    return "\n".join(f"{node['updated_at'][:16]}Z  {headline(node)}" for node in nodes) or "No nodes."


@operation(_render_recent)
def recent(workspace: Workspace, *, n: Limit = 20, mine: Mine = False, graph: GraphScope = "auto") -> list[Recent]:
    """List the nodes whose files changed last."""
    records = workspace.graph.select(Selection(people=people(workspace, mine), scope=graph).without_transcripts(), n)
    return [{**summarise(record), "updated_at": utc_stamp(record.modified)} for record in records]


@operation(_render)
def orphans(workspace: Workspace, *, graph: GraphScope = "auto") -> list[Summary]:
    """List the nodes that link to no node, and that no node links to."""
    return [summarise(record) for record in take_census(workspace.graph, graph).orphans(workspace.graph)]
