"""Scoring an engine on nodes that people wrote: does it invent, and does it find what their titles say?"""

from collections.abc import Sequence
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.capture.engines import grounded, load
from kindex.capture.fingerprint import Fingerprint
from kindex.capture.proposal import Proposal, digest_of, masked
from kindex.graph.selection import Selection
from kindex.workspace import Workspace

BASELINE, GROUNDING_FLOOR = "keyword", 0.9
_SHORTEST_BODY, _LONGEST_BODY = 30, 20_000
# An engine gains nothing by proposing every sentence, or the whole text as one.
_FIRST_PROPOSALS, _TITLE_CHARACTERS = 3, 200


class Sample(NamedTuple):
    title: str
    text: str


class Score(NamedTuple):
    proposals: int
    # The share of them that quote the text, and mostly keep to its words.
    grounding: float
    # The share of the nodes whose title one of them matches.
    recall: float

    def fault(self, baseline: Score | None) -> str:
        """Why it fails the gate. Else empty."""
        if self.grounding < GROUNDING_FLOOR:
            return f"its grounding is under {GROUNDING_FLOOR}"
        if baseline and self.recall <= baseline.recall:
            return f"it finds no more than {BASELINE} does"
        return ""


def samples(workspace: Workspace, limit: int) -> list[Sample]:
    """The same ones each time, and spread over all that there are."""
    selection = Selection(project=workspace.project.key).where("type NOT IN ('session', 'mode', 'fact')")
    found = []
    for record in sorted(workspace.graph.select(selection), key=lambda it: digest_of(it.id)):
        if len(text := _text_of(workspace, record)) >= _SHORTEST_BODY and Fingerprint.of(record.title).words:
            found.append(Sample(record.title, text))
        if len(found) == limit:
            break
    return found


def _text_of(workspace: Workspace, record: Record) -> str:
    return masked(workspace, record.excerpt(0, _LONGEST_BODY)).removeprefix(f"# {record.title}").strip()


def score(workspace: Workspace, engine: str, nodes: Sequence[Sample]) -> Score:
    propose = load(engine)
    total = sound = recalled = 0
    for title, text in workspace.progress(nodes, f"Scoring {engine}"):
        proposals = list(propose(workspace, text))
        source = Fingerprint.of(text).words if proposals else frozenset()
        kept = [it for it in grounded(proposals, text) if _is_mostly_in(f"{it.title} {it.content}", source)]
        total, sound = total + len(proposals), sound + len(kept)
        recalled += any(_matches(title, it) for it in kept[:_FIRST_PROPOSALS])
    return Score(total, sound / total if total else 1.0, recalled / len(nodes))


def _matches(title: str, proposal: Proposal) -> bool:
    return _is_mostly_in(title, Fingerprint.of(proposal.title[:_TITLE_CHARACTERS]).words)


def _is_mostly_in(text: str, known: frozenset[int]) -> bool:
    words = Fingerprint.of(text).words
    return 2 * len(words & known) >= len(words)
