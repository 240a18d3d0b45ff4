"""Which nodes replace which, and so what is still in force."""

from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.links import Link, around
from vault.validity import Interval, Phase


def supersessions(graph: Graph, record: Record) -> list[Link]:
    """In both directions."""
    outgoing, incoming = around(graph, record)
    return [link for link in outgoing + incoming if link.edge.type == "supersedes"]


def successors(graph: Graph, record: Record) -> list[Record]:
    return [link.source for link in supersessions(graph, record) if link.target == record and link.source]


def in_force(graph: Graph, record: Record) -> list[Record]:
    """The node if it still holds, or else whatever holds in its place."""
    chain, found = [record], []
    for member in chain:
        if member.status == "superseded":
            chain += [other for other in successors(graph, member) if other not in chain]
        elif holds(member):
            found.append(member)
    return found


def holds(record: Record) -> bool:
    """Whether it is in force now."""
    is_proposal = record.type == "decision" and record.status == "open-question"
    return record.live and record.status != "deprecated" and not is_proposal and not phase_of(record)


def phase_of(record: Record) -> Phase:
    """Empty within its valid interval."""
    return Interval.of(record.header()[3]).phase(record.store.now)
