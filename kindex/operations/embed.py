"""kin embed, and its actions on the whole graph."""

import os
import shutil
import time
from itertools import islice
from typing import Annotated, Literal, TypedDict

from kindex.graph.selection import Selection
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.vectors import calibration, runs
from kindex.vectors.calibration import Calibration
from kindex.vectors.local import LocalEmbedder
from kindex.vectors.space import Space, space_of, texts_of
from kindex.workspace import Workspace

Verbose = Annotated[bool, Param("Name each node.", only="cli")]
# Retired nodes too, for `--include-archived` and for questions of why.
_EVERYTHING = Selection(retired=True)


class Status(TypedDict):
    enabled: bool
    provider: str
    model: str
    # Vectors with the same fingerprint can be compared.
    fingerprint: str
    strategy: Literal["contextual", "single"]
    dimensions: int
    nodes: int
    indexed_nodes: int
    vector_rows: int
    queue_pending: int
    coverage_complete: bool
    drain_complete: bool
    calibration: Literal["calibrated", "stale", "uncalibrated"]
    file: str


class Embedded(Status):
    embedded: int
    pending: int


class Calibrated(TypedDict):
    status: Literal["calibrated", "stale", "uncalibrated"]
    record: Calibration | None


def _render_status(status: Status, show_path: ShowPath) -> str:
    if not status["enabled"]:
        return f"Vectors are off. `kin embed` turns them on, with {status['fingerprint']}."
    missing = status["nodes"] - status["indexed_nodes"]
    lines = [
        f"{status['indexed_nodes']:,} of {counted(status['nodes'], 'node')} have vectors of {status['fingerprint']}.",
        f"  {counted(status['vector_rows'], 'passage')} in {show_path(status['file'])}",
        f"  grounding: {status['calibration']}",
    ]
    lines += [f"  {status['queue_pending']:,} wait for `kin embed drain`"] * bool(status["queue_pending"])
    lines += [f"  {missing:,} are found only by keyword, until `kin embed`"] * (missing > status["queue_pending"])
    return "\n".join(lines)


def render_embedded(result: Embedded, show_path: ShowPath) -> str:
    return f"Embedded {counted(result['embedded'], 'node')}. {_render_status(result, show_path)}"


def waiting(workspace: Workspace, space: Space) -> tuple[runs.Texts, runs.Texts]:
    """What was queued, and what else has changed since vectors were turned on. A write need tell nobody."""
    if not space.is_on:
        return {}, {}
    texts, since = texts_of(workspace.graph, _EVERYTHING), space.store.since()
    queued = {key: texts[key] for (key,) in space.store.rows("SELECT text FROM queue ORDER BY number") if key in texts}
    missing = runs.without_vectors(space, texts).items()
    return queued, {key: it for key, it in missing if key not in queued and any(node.modified >= since for node in it)}


def status_of(workspace: Workspace, space: Space) -> Status:
    nodes, indexed = calibration.counts(workspace, space) if space.is_on else (workspace.graph.size, 0)
    size = "SELECT count(*), coalesce((SELECT length(vector) FROM vectors LIMIT 1), 0) FROM vectors"
    rows, dimensions = space.store.rows(size)[0] if space.is_on else (0, 0)
    pending = sum(len(records) for texts in waiting(workspace, space) for records in texts.values())
    provider, _, model = space.embedder.key.partition(":")
    return {
        "enabled": space.is_on,
        "provider": provider,
        "model": workspace.config["embedding.model"] or model.partition(":")[0].partition("@")[0],
        "fingerprint": space.embedder.key,
        "strategy": "contextual" if space.embedder.is_contextual else "single",
        "dimensions": dimensions,
        "nodes": nodes,
        "indexed_nodes": indexed,
        "vector_rows": rows,
        "queue_pending": pending,
        "coverage_complete": space.is_on and nodes == indexed,
        "drain_complete": not pending,
        "calibration": _calibrated(workspace, space)["status"],
        "file": space.store.file or "",
    }


def concluded(workspace: Workspace, space: Space, embedded: int) -> Embedded:
    runs.keep_calibrated(workspace, space)
    status = status_of(workspace, space)
    return {**status, "embedded": embedded, "pending": status["queue_pending"]}


def embed_now(workspace: Workspace, space: Space, texts: runs.Texts, *, anew: bool, verbose: bool) -> Embedded:
    if texts and not isinstance(space.embedder, LocalEmbedder):
        plan = runs.estimate(space, texts, anew=anew)
        private = sum(not record.store.shared for records in texts.values() for record in records)
        workspace.announce(
            f"Sending {counted(plan['nodes'], 'node')}, {private:,} of them private, to {space.embedder.key}, "
            f"for at most about ${plan['estimated_cost_usd']:.2f}."
        )
    with runs.alone(workspace):
        runs.prepare(workspace, space)
        for record in (record for records in texts.values() for record in records if verbose):
            workspace.announce(f"Embedding {record.title} ({record.id})")
        return concluded(workspace, space, runs.run(workspace, space, texts, anew=anew))


@operation(render_embedded, "adds", locked=False, calls_out=True)
def embed_run(workspace: Workspace, *, verbose: Verbose = False) -> Embedded:
    """Turn on search by meaning, and embed every node that has no vectors yet.

    The first run downloads a small model, which then runs on this machine. Stop it at any time: the next run goes on.
    """
    space = space_of(workspace)
    texts = runs.without_vectors(space, texts_of(workspace.graph, _EVERYTHING))
    return embed_now(workspace, space, texts, anew=False, verbose=verbose)


@operation(_render_status)
def embed_status(workspace: Workspace) -> Status:
    """Say whether search by meaning is on, and how many nodes it covers."""
    return status_of(workspace, space_of(workspace))


@operation(render_embedded, "adds", locked=False, calls_out=True)
def embed_drain(
    workspace: Workspace,
    *,
    max_jobs: Annotated[int | None, Param("At most this many nodes. By default 200.", minimum=1)] = None,
    time_budget: Annotated[
        float | None, Param("Seconds after which it starts no more. By default 120.", minimum=0)
    ] = None,
) -> Embedded:
    """Embed the nodes that are queued, then those that have changed since vectors were turned on."""
    space, config = space_of(workspace), workspace.config
    space.require_on()
    room = max_jobs or config["embedding.reindex_max_jobs"]
    deadline = time.monotonic() + (config["embedding.drain_time_budget"] if time_budget is None else time_budget)
    queued, changed = waiting(workspace, space)
    missing = runs.without_vectors(space, queued)
    again = {key: records for key, records in queued.items() if key not in missing}
    embedded = 0
    with runs.alone(workspace):
        for texts in (missing, again, changed):
            chosen = dict(islice(texts.items(), max(0, room - embedded)))
            embedded += runs.run(workspace, space, chosen, anew=texts is again, seconds=deadline - time.monotonic())
        return concluded(workspace, space, embedded)


def _calibrated(workspace: Workspace, space: Space) -> Calibrated:
    if not (record := calibration.latest(workspace, space) if space.is_on else None):
        return {"status": "uncalibrated", "record": None}
    return {"status": "stale" if calibration.is_stale(workspace, space, record) else "calibrated", "record": record}


def _render_calibration(result: Calibrated, _: ShowPath) -> str:
    if not (record := result["record"]):
        return "Not calibrated. `kin embed` does it."
    return (
        f"Floor {record['floor']} for {record['model']} (version {record['version']}, {record['created_at']})\n"
        f"  percentile {record['percentile']:g} of {record['sample_size']} unrelated questions, "
        f"on {record['embedding_count']:,} of {counted(record['node_count'], 'node')}"
    ) + "\n  It is stale. Run `kin embed calibrate`." * (result["status"] == "stale")


@operation(_render_calibration, "adds", locked=False, calls_out=True)
def embed_calibrate(
    workspace: Workspace,
    *,
    percentile: Annotated[
        float | None, Param("By default, grounding.floor_percentile.", minimum=0, maximum=100)
    ] = None,
    show: Annotated[bool, Param("Give the current record, and measure nothing.")] = False,
) -> Calibrated:
    """Measure how near unrelated questions come to the nodes. Nearer than that, a hit grounds its question."""
    space = space_of(workspace)
    if not show:
        space.require_on()
        calibration.calibrate(workspace, space, percentile)
    return _calibrated(workspace, space)


class Cleared(TypedDict):
    removed: bool


def _render_cleared(result: Cleared, _: ShowPath) -> str:
    return "Deleted all vectors." if result["removed"] else "There are no vectors."


@operation(_render_cleared, "changes")
def embed_clear(workspace: Workspace) -> Cleared:
    """Turn search by meaning off, and delete the vectors of every model."""
    if removed := os.path.isdir(workspace.vectors_folder):
        with runs.alone(workspace):
            shutil.rmtree(workspace.vectors_folder)
    return {"removed": removed}
