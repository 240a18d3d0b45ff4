"""The prompt's first tier: a list of the main nodes that stays the same, so that the model's cache can keep it."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from kindex import quoting
from kindex.cache.cache import Record
from kindex.graph.selection import Selection
from kindex.models.client import shortest_cached
from kindex.search.budget import shortened
from kindex.workspace import Workspace
from vault.dates import today
from vault.memo import remembered
from vault.node import one_line
from vault.schema import MANAGED_TYPES, NODE_TYPES

_FIRST_TYPES = ("constraint", "decision", "directive", "skill", "concept")
_TITLE_TOKENS = 24
# A list of titles takes fewer for each token, so a full codebook is long enough to be cached.
_BYTES_PER_TOKEN = 4.5
_LEAST_TOKENS = 1024


class Codebook(NamedTuple):
    # Empty if no node qualifies.
    text: str
    entries: int
    candidates: int

    @property
    def digest(self) -> str:
        return _digest(self.text)


def codebook(workspace: Workspace, selection: Selection, *, afresh: bool = False) -> Codebook:
    """When not all nodes fit, the choice among them holds for the day.

    Only the choice is kept. The text comes from the files, so a node that is deleted or moved away leaves at once.
    """
    config = workspace.config
    # In a project, the titles of someone's whole vault would be sent along with every question, to no purpose.
    own = selection._replace(
        types=[name for name in NODE_TYPES if name not in MANAGED_TYPES],
        only_project=bool(selection.project) and selection.scope != "global",
    )
    least_weight = config["llm.codebook_min_weight"]
    records = sorted((record for record in workspace.graph.select(own) if record.weight >= least_weight), key=_rank)
    size = int(_BYTES_PER_TOKEN * max(_LEAST_TOKENS, shortest_cached(workspace)))
    chosen = _fitting(records, size)
    if len(chosen) < len(records):
        place = json.dumps([workspace.project.root, selection.scope])
        memo = os.path.join(workspace.cache_folder(), f"codebook-{_digest(place)}.json")
        if afresh:
            with contextlib.suppress(OSError):
                os.remove(memo)
        files = set(remembered(memo, [today(), size, least_weight], lambda: [record.file for record in chosen]))
        chosen = _fitting((record for record in records if record.file in files), size)
    lines = sorted(map(_line, chosen))
    text = "Codebook:\n" + quoting.as_data("\n".join(lines)) if lines else ""
    return Codebook(text, len(lines), len(records))


def _rank(record: Record) -> tuple[bool, float, int, str, str]:
    """By nothing that a read, a checkout or an edit of the body changes."""
    kind = _FIRST_TYPES.index(record.type) if record.type in _FIRST_TYPES else len(_FIRST_TYPES)
    return not record.store.shared, -record.weight, kind, record.id, record.path


def _fitting(records: Iterable[Record], size: int) -> list[Record]:
    chosen = []
    for record in records:
        size -= len(_line(record).encode()) + 1
        if size < 0:
            break
        chosen.append(record)
    return chosen


def _line(record: Record) -> str:
    return f"{record.type}: {shortened(one_line(record.title), _TITLE_TOKENS)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
