"""What the nodes already say of a proposal: the same, or something else."""

from typing import Literal, NamedTuple

from kindex.cache.cache import Record
from kindex.cache.keys import BY_TITLE, plain_words
from kindex.capture.fingerprint import Fingerprint
from kindex.capture.proposal import MAX_CONTENT, Proposal
from kindex.capture.prose import sentences_of
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.query import Term
from kindex.search.ranking import by_words
from kindex.search.stop_words import STOP_WORDS
from vault.names import fold
from vault.node import mapping_in

Code = Literal["duplicate", "possible_contradiction", "title_collision"]
# Under a node's `state`: which line of candidates keeps it up to date.
KEPT_UP_BY = "captured"
# A sentence somewhere in a longer document is not yet knowledge of its own: to draw it out is what capture is for.
_SHORT_DOCUMENT = 1500
_NODES_COMPARED = 8


class Clash(NamedTuple):
    record: Record
    code: Code


def fingerprint_of(proposal: Proposal) -> Fingerprint:
    """Content such as "Yes, 30 days." means nothing without its title."""
    alone = Fingerprint.of(proposal.content)
    return alone if len(alone.words) > 2 or is_titled_by_content(proposal) else Fingerprint.of(_whole(proposal))


def is_titled_by_content(proposal: Proposal) -> bool:
    return set(plain_words(proposal.title)) <= set(plain_words(proposal.content))


def _whole(proposal: Proposal) -> str:
    return f"{proposal.title}. {proposal.content}"


def clashes(graph: Graph, project: str, proposal: Proposal) -> list[Clash]:
    selection = Selection(project=project).where("type NOT IN ('session', 'task')")
    own = fingerprint_of(proposal)
    words = [word for word in dict.fromkeys(plain_words(proposal.content)) if word not in STOP_WORDS][:60]
    alike = by_words(graph, [Term(word, 1.0) for word in words], selection, _NODES_COMPARED, most_terms=10)
    namesakes = [it for it in graph.called(fold(proposal.title), BY_TITLE) if graph.admits(selection, it)]
    found = []
    for record in dict.fromkeys([*namesakes, *(hit.record for hit in alike)]):
        claims = _claims(record)
        if any(map(own.repeats, claims)):
            found.append(Clash(record, "duplicate"))
        elif any(map(own.disputes, claims)):
            found.append(Clash(record, "possible_contradiction"))
        elif record in namesakes:
            found.append(Clash(record, "title_collision"))
    return sorted(found, key=lambda clash: clash.record.id)


def _claims(record: Record) -> list[Fingerprint]:
    body = record.excerpt(0, MAX_CONTENT)
    if record.type == "document" and (len(body) > _SHORT_DOCUMENT or _is_passing(record)):
        return [Fingerprint.of(record.title)]
    parts = (record.title, body, f"{record.title}. {body}", *sentences_of(body))
    return [Fingerprint.of(part) for part in dict.fromkeys(parts)]


def _is_passing(record: Record) -> bool:
    """What a workstream's state note says is gone with the next session."""
    return KEPT_UP_BY in mapping_in(record.node().fields, "state")
