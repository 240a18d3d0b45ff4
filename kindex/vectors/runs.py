"""A run of embedding, from fetching the model to calibrating it."""

import contextlib
import math
import threading
from collections.abc import Iterator
from typing import TypedDict

from kindex.cache.cache import Record
from kindex.extras import needing
from kindex.models.prices import most_tokens
from kindex.vectors import calibration, onnx_model
from kindex.vectors.embedding import embed, passages_of
from kindex.vectors.local import LocalEmbedder, models_folder
from kindex.vectors.space import Space
from kindex.workspace import Workspace
from vault.errors import KinError

# Nodes by the key of their text.
Texts = dict[bytes, list[Record]]

_RUNNING = threading.Lock()


class Estimate(TypedDict):
    nodes: int
    chunks: int
    text_bytes: int
    # On the high side.
    estimated_tokens: int
    estimated_cost_usd: float


def estimate(space: Space, texts: Texts, *, anew: bool) -> Estimate:
    is_contextual = space.embedder.is_contextual
    passages = {it.key: it.text for key, nodes in texts.items() for it in passages_of(key, nodes[0], is_contextual)}
    known = space.store.holding(passages) if space.is_on and not anew else set()
    new = [text for key, text in passages.items() if key not in known]
    tokens = sum(map(most_tokens, new))
    return {
        "nodes": sum(map(len, texts.values())),
        "chunks": len(new),
        "text_bytes": sum(len(text.encode()) for text in new),
        "estimated_tokens": tokens,
        "estimated_cost_usd": round(space.embedder.cost_of(tokens), 6),
    }


def without_vectors(space: Space, texts: Texts) -> Texts:
    embedded = space.store.texts() if space.is_on else set()
    return {key: nodes for key, nodes in texts.items() if key not in embedded}


@contextlib.contextmanager
def alone(workspace: Workspace) -> Iterator[None]:
    """Two runs at once would do, and pay for, the same work. Writers of nodes are not kept waiting."""
    import fasteners

    workspace.prepare_data_dir()
    lock = fasteners.InterProcessLock(workspace.data_path("embed.lock"))
    with contextlib.ExitStack() as held:
        # A file lock does not keep out another thread of the same process.
        for it in (_RUNNING, lock):
            if not it.acquire(blocking=False):
                raise KinError("Another `kin embed` is running.", "Let it finish or stop it, then try again.")
            held.callback(it.release)
        yield


def prepare(workspace: Workspace, space: Space) -> None:
    """Vectors are turned on only once the model has answered, so that a wrong setting does not trouble searches."""
    with needing("vectors", "Search by meaning"):
        import sqlite_vec  # noqa: F401

    if isinstance(space.embedder, LocalEmbedder):
        onnx_model.download(space.embedder.name, models_folder(), workspace.announce)
    if reranker := workspace.config["ranking.reranker"]:
        try:
            onnx_model.download(reranker, models_folder(), workspace.announce)
        except KinError as error:
            workspace.notify(f"The reranker cannot be used. {error}")
    if not space.is_on:
        space.embedder.embed_query("A first question")
        space.turn_on()


def run(workspace: Workspace, space: Space, texts: Texts, *, anew: bool = False, seconds: float = math.inf) -> int:
    """Returns how many nodes got their vectors."""
    nodes = [(key, records[0]) for key, records in texts.items()]
    try:
        finished = embed(space, workspace.progress(nodes, "Embedding"), anew=anew, seconds=seconds)
    except KinError as error:
        raise KinError(error.cause, f"{error.hint} What was embedded is kept, and the next run goes on.") from None
    return sum(len(texts[key]) for key in finished)


def keep_calibrated(workspace: Workspace, space: Space) -> None:
    known = calibration.latest(workspace, space)
    if calibration.counts(workspace, space)[1] and (not known or calibration.is_stale(workspace, space, known)):
        calibration.calibrate(workspace, space)
