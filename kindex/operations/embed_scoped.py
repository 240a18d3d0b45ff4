"""kin embed plan, enqueue and reindex: the actions on some of the nodes."""

import os
from itertools import islice
from typing import Annotated

from kindex.graph.selection import Selection
from kindex.operations.common import TagFilter, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.embed import Embedded, Verbose, concluded, embed_now, render_embedded, status_of
from kindex.vectors import runs
from kindex.vectors.space import Space, space_of, texts_of
from kindex.workspace import Workspace
from vault.dates import read_moment
from vault.errors import UsageError
from vault.names import clean_tags
from vault.schema import NodeType

OfType = Annotated[NodeType | None, Param("Only nodes of this type.")]
WithStatus = Annotated[str, Param("Only nodes with this status.")]
Since = Annotated[str, Param("Only nodes changed since a date, or a span such as '2 weeks ago'.")]
Target = Annotated[str, Param("Only the nodes of the project in this folder.", only="cli")]
Kin = Annotated[str, Param("Only the nodes of the project that has this .kin folder or config.", only="cli")]
Stale = Annotated[bool, Param("Only nodes without vectors. Otherwise those that have them are embedded again.")]
AtMost = Annotated[int | None, Param("At most this many nodes, the latest first.", minimum=1)]
MaxQueue = Annotated[int | None, Param("Let the queue grow no longer than this.", minimum=1)]


class Plan(runs.Estimate):
    fingerprint: str
    strategy: str
    queue_pending: int
    enqueued: int


def _render_plan(plan: Plan, _: ShowPath) -> str:
    cost = f"about ${plan['estimated_cost_usd']:.4f}" if plan["estimated_cost_usd"] else "at no cost"
    return (
        f"{counted(plan['nodes'], 'node')}: {counted(plan['chunks'], 'passage')} to embed, "
        f"at most about {plan['estimated_tokens']:,} tokens, {cost}, with {plan['fingerprint']}."
    ) + f"\nQueued {plan['enqueued']:,}. `kin embed drain` works through them." * bool(plan["enqueued"])


def _chosen(
    workspace: Workspace,
    tags: TagFilter,
    node_type: str | None,
    status: str,
    since: str,
    folder: str,
    stale: bool,
    limit: int | None,
) -> tuple[Space, runs.Texts]:
    selection = Selection(types=[node_type] if node_type else [], status=status, tags=clean_tags(tags), retired=True)
    if since:
        selection = selection.where("modified >= ?", read_moment(since))
    if folder:
        if not os.path.exists(folder := os.path.abspath(os.path.expanduser(folder))):
            raise UsageError(f"There is no {folder}.", "Give a project's folder.")
        workspace.move_to(folder)
        if not workspace.project.key:
            raise UsageError(f"{folder} is in no project.", "Give a folder in a git repository, or one with a .kin.")
        selection = selection._replace(project=workspace.project.key, only_project=True)
    space, texts = space_of(workspace), texts_of(workspace.graph, selection)
    return space, dict(islice((runs.without_vectors(space, texts) if stale else texts).items(), limit))


def _plan(workspace: Workspace, space: Space, texts: runs.Texts, stale: bool, enqueued: int = 0) -> Plan:
    status = status_of(workspace, space)
    return {
        **runs.estimate(space, texts, anew=not stale),
        "fingerprint": status["fingerprint"],
        "strategy": status["strategy"],
        "queue_pending": status["queue_pending"],
        "enqueued": enqueued,
    }


def _enqueue(workspace: Workspace, space: Space, texts: runs.Texts, max_queue: int | None) -> int:
    with space.store.transaction():
        queued = {key for (key,) in space.store.rows("SELECT text FROM queue")}
        room = max(0, (max_queue or workspace.config["embedding.reindex_max_queue"]) - len(queued))
        new = [key for key in texts if key not in queued]
        space.store.database.executemany("INSERT INTO queue VALUES(NULL, ?)", [(key,) for key in new[:room]])
    if len(new) > room:
        workspace.notify(f"The queue is full, so {len(new) - room:,} were left out. Run `kin embed drain` first.")
    return sum(len(texts[key]) for key in new[:room])


@operation(_render_plan)
def embed_plan(
    workspace: Workspace,
    *,
    tags: TagFilter = (),
    node_type: OfType = None,
    status: WithStatus = "",
    since: Since = "",
    target: Target = "",
    kin: Kin = "",
    stale: Stale = False,
    limit: AtMost = None,
) -> Plan:
    """Estimate the work and the cost of embedding some nodes. It calls no model."""
    return _plan(workspace, *_chosen(workspace, tags, node_type, status, since, target or kin, stale, limit), stale)


@operation(_render_plan, "adds", locked=False)
def embed_enqueue(
    workspace: Workspace,
    *,
    tags: TagFilter = (),
    node_type: OfType = None,
    status: WithStatus = "",
    since: Since = "",
    target: Target = "",
    kin: Kin = "",
    stale: Stale = False,
    limit: AtMost = None,
    max_queue: MaxQueue = None,
) -> Plan:
    """Queue some nodes, for drain to embed a few at a time."""
    space, texts = _chosen(workspace, tags, node_type, status, since, target or kin, stale, limit)
    space.require_on()
    return _plan(workspace, space, texts, stale, _enqueue(workspace, space, texts, max_queue))


@operation(render_embedded, "adds", locked=False)
def embed_reindex(
    workspace: Workspace,
    *,
    tags: TagFilter = (),
    node_type: OfType = None,
    status: WithStatus = "",
    since: Since = "",
    target: Target = "",
    kin: Kin = "",
    stale: Stale = False,
    limit: AtMost = None,
    max_queue: MaxQueue = None,
    enqueue: Annotated[bool, Param("Only queue them, for drain.")] = False,
    verbose: Verbose = False,
) -> Embedded:
    """Embed some nodes now. It turns vectors on, and downloads the model if need be."""
    space, texts = _chosen(workspace, tags, node_type, status, since, target or kin, stale, limit)
    if not enqueue:
        return embed_now(workspace, space, texts, anew=not stale, verbose=verbose)
    with runs.alone(workspace):
        runs.prepare(workspace, space)
        _enqueue(workspace, space, texts, max_queue)
        return concluded(workspace, space, 0)
