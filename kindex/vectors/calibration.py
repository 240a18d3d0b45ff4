"""How near a model puts the nodes in reach to questions that they do not answer."""

import json
from typing import TypedDict

from kindex.graph.selection import Selection
from kindex.vectors.nearest import Nearness
from kindex.vectors.probes import PROBES
from kindex.vectors.space import Space, keys_in_reach
from kindex.vectors.store import unit_rows
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import KinError

_SAMPLED_TEXTS = 200


class Calibration(TypedDict):
    version: int
    model: str
    # The similarity that the best passage exceeds for only 100 - `percentile` percent of such questions.
    floor: float
    percentile: float
    # Of the similarity between such a question and any passage. They put different models on one scale.
    mean: float
    spread: float
    node_count: int
    embedding_count: int
    sample_size: int
    created_at: str


def latest(workspace: Workspace, space: Space) -> Calibration | None:
    query = "SELECT version, record FROM calibrations WHERE corpus = ? ORDER BY version DESC LIMIT 1"
    for version, record in space.store.rows(query, workspace.project.key):
        found: Calibration = json.loads(record) | {"version": version}
        return found
    return None


def counts(workspace: Workspace, space: Space) -> tuple[int, int]:
    """How many nodes are in reach, and how many of them have vectors."""
    keys, embedded = keys_in_reach(workspace.graph), space.store.texts()
    return len(keys), sum(key in embedded for key in keys)


def is_stale(workspace: Workspace, space: Space, calibration: Calibration) -> bool:
    """The more passages there are, the nearer the nearest is by chance."""
    nodes, embedded = counts(workspace, space)
    then_nodes, then_embedded = calibration["node_count"], calibration["embedding_count"]
    coverage_drift = abs(embedded / (nodes or 1) - then_embedded / then_nodes)
    growth = abs(embedded - then_embedded) / max(embedded, then_embedded)
    return bool(max(coverage_drift, growth) > workspace.config["grounding.recalibrate_coverage_delta"])


def calibrate(workspace: Workspace, space: Space, percentile: float | None = None) -> Calibration:
    """Adds a record. Earlier ones stay as they are."""
    percentile = workspace.config["grounding.floor_percentile"] if percentile is None else percentile
    if not 0 <= percentile <= 100:
        raise KinError("'grounding.floor_percentile' must be from 0 to 100.")
    nodes, embedded = counts(workspace, space)
    if not embedded:
        raise KinError("No node here has vectors to measure.", "Run `kin embed` first.")
    probes = unit_rows(_probe_vectors(space))
    import numpy

    everything = Selection(retired=True)
    best = [Nearness(workspace.graph, space.store, probe).nearest(everything, 1) for probe in probes]
    # Keys are hashes, so the first few are a fair sample.
    sample = sorted(space.store.texts().intersection(keys_in_reach(workspace.graph)))[:_SAMPLED_TEXTS]
    similarities = space.store.passages_of(sample)[1] @ probes.T
    record = {
        "model": space.embedder.key,
        "floor": round(float(numpy.percentile([found[0][1] if found else 0 for found in best], percentile)), 4),
        "percentile": percentile,
        "mean": round(float(similarities.mean()), 4),
        "spread": round(max(0.005, float(similarities.std())), 4),
        "node_count": nodes,
        "embedding_count": embedded,
        "sample_size": len(probes),
        "created_at": utc_stamp(),
    }
    with space.store.transaction():
        space.store.rows("INSERT INTO calibrations VALUES(NULL, ?, ?)", workspace.project.key, json.dumps(record))
    added = latest(workspace, space)
    assert added
    return added


def _probe_vectors(space: Space) -> list[list[float]]:
    """Kept, since a service is asked for each by itself."""
    kept = dict(space.store.rows("SELECT question, vector FROM probes"))
    for question in PROBES:
        if question not in kept:
            kept[question] = json.dumps([round(float(it), 5) for it in space.embedder.embed_query(question)])
            space.store.rows("REPLACE INTO probes VALUES(?, ?)", question, kept[question])
    return [json.loads(kept[question]) for question in PROBES]
