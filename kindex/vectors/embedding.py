"""Giving nodes their vectors, in steps that are each kept, so that a run can be stopped and taken up again."""

import hashlib
import math
import time
from array import array
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.vectors.space import Space

# About 800 KB. The rest of such a node is still found by keyword.
MAX_PASSAGES = 2000
_PASSAGE_CHARACTERS = 1500


class Passage(NamedTuple):
    start: int
    stop: int
    text: str
    key: bytes


def passages_of(text_key: bytes, record: Record, is_contextual: bool) -> list[Passage]:
    """Those that keyword search scores, without overlap, each under the title. An edit leaves most as they were."""
    segments, body = record.cache.rows("SELECT segments, body FROM details WHERE node = ?", record.number)[0]
    ends = sorted({0, *array("I", segments)[2::4], len(body)})
    passages = []
    for start, stop in list(pairwise(ends))[:MAX_PASSAGES] or [(0, 0)]:
        text = f"{record.title}\n{body[start:stop].decode(errors='ignore')[:_PASSAGE_CHARACTERS]}"
        surroundings = b"%s%d" % (text_key, start) if is_contextual else b""
        passages.append(Passage(start, stop, text, hashlib.sha256(surroundings + text.encode()).digest()[:16]))
    return passages


def embed(
    space: Space, nodes: Iterable[tuple[bytes, Record]], *, anew: bool = False, seconds: float = math.inf
) -> list[bytes]:
    """Returns the texts that it finished. Unless `anew`, a passage that has a vector keeps it."""
    embedder, store = space
    deadline = time.monotonic() + seconds
    waiting: dict[bytes, list[Passage]] = {}
    finished: list[bytes] = []

    def flush() -> None:
        known = set() if anew else store.holding(it.key for passages in waiting.values() for it in passages)
        if embedder.is_contextual:
            batches = [[passages for passages in waiting.values() if any(it.key not in known for it in passages)]]
        else:
            new = list({it.key: it for passages in waiting.values() for it in passages if it.key not in known}.values())
            size = 2 * embedder.batch_passages
            batches = [[new[start : start + size]] for start in range(0, len(new), size)]
        for documents in filter(None, batches):
            vectors = embedder.embed_documents([[it.text for it in passages] for passages in documents])
            keys = [it.key for passages in documents for it in passages]
            store.keep_vectors(keys, [vector for document in vectors for vector in document])
        for key, passages in waiting.items():
            store.keep_text(key, [(it.start, it.stop, it.key) for it in passages])
        finished.extend(waiting)
        waiting.clear()

    for key, record in nodes:
        if time.monotonic() >= deadline:
            break
        waiting[key] = passages_of(key, record, embedder.is_contextual)
        if sum(map(len, waiting.values())) >= embedder.batch_passages:
            flush()
    flush()
    return finished
