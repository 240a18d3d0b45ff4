"""kin skills."""

import json
import math
from collections import Counter
from typing import Annotated, TypedDict

from kindex.analytics.network import Network
from kindex.analytics.tags import Tags
from kindex.cache.cache import Record
from kindex.cache.keys import filter_value
from kindex.graph.links import Link, around
from kindex.graph.selection import Selection
from kindex.operations import finding
from kindex.operations.common import GraphScope, Limit, counted, people
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.graph_common import Named, brief, named
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import KinError, did_you_mean
from vault.names import stem

_EXAMPLES = 3
_BY_PEOPLE = "SELECT node, key FROM fields WHERE key IN ('author', 'owner')"


class Skill(TypedDict):
    id: str
    title: str
    weight: float
    # Of its link with the person's node. None without one.
    edge_weight: float | None
    provenance: str
    last_updated: str
    # How many of their nodes are linked with it or have its name as a tag, and the latest of those.
    nodes: int
    evidence: list[Named]


class Topic(TypedDict):
    tag: str
    # How many of the nodes with this tag are theirs, and how many there are.
    nodes: int
    of: int
    evidence: list[Named]


class Subject(Named):
    # How many of the nodes that are linked with it are theirs, and how many there are.
    nodes: int
    of: int


class Profile(TypedDict):
    person: str
    wrote: int
    owns: int
    skills: list[Skill]
    topics: list[Topic]
    subjects: list[Subject]
    latest: list[Named]


def _render(profile: Profile, _: ShowPath) -> str:
    lines = [f"{profile['person']} wrote {counted(profile['wrote'], 'node')} and owns {profile['owns']:,}."]
    lines += ["Skills"] * bool(profile["skills"])
    for skill in profile["skills"]:
        lines.append(f"  {skill['title']} ({skill['id']}): {skill['provenance']}")
        lines += [f"      {brief(node)}" for node in skill["evidence"]]
    lines += ["Topics"] * bool(profile["topics"])
    for topic in profile["topics"]:
        lines.append(f"  #{topic['tag']}: {topic['nodes']:,} of {counted(topic['of'], 'node')}")
        lines += [f"      {brief(node)}" for node in topic["evidence"]]
    lines += ["Often links to"] * bool(profile["subjects"])
    lines += [f"  {brief(it)}: {it['nodes']:,} of its {counted(it['of'], 'neighbour')}" for it in profile["subjects"]]
    if profile["latest"] and not profile["topics"]:
        lines += ["Latest", *(f"  {brief(node)}" for node in profile["latest"])]
    return "\n".join(lines)


@operation(_render)
def skills(
    workspace: Workspace,
    person: Annotated[str, Param("An author, an owner or a person node. By default, you.", "words")] = "",
    *,
    limit: Limit = 10,
    graph: GraphScope = "auto",
) -> Profile:
    """Show what a person knows, with the evidence: their skill nodes, and the topics that they wrote on or own."""
    network = Network(workspace.graph, Selection(scope=graph))
    name = person.strip() or workspace.user
    selves = [it for it in finding.named(workspace, name) if it.type == "person" and network.node_of(it) is not None]
    names = [name, *people(workspace, not person), *(alias for it in selves for alias in (it.title, *it.header()[1]))]
    # An author may be written as a link, which names the person's file.
    names += [stem(it.path) for it in selves]
    spellings = json.dumps([filter_value(name) for name in names])
    roles = network.rows(f"{_BY_PEOPLE} AND value IN (SELECT value FROM json_each(?))", spellings)
    if person and not (selves or roles):
        everyone = sorted({name for _, name in network.rows(_BY_PEOPLE.replace("node, key", "node, value"))})
        near = [known for known in everyone if filter_value(name) in known.split()]
        hint = f"Did you mean '{near[0]}'?" if near else did_you_mean(filter_value(name), everyone)
        raise KinError(
            f"'{name[:100]}' is no person node, author or owner.", hint or "`kin add NAME --type person` adds one."
        )
    work = _Work(network, {node for node, _ in roles})
    links = [link for it in selves for side in around(workspace.graph, it) for link in side]
    return {
        "person": selves[0].title if selves else name,
        "wrote": len({node for node, role in roles if role == "author"}),
        "owns": len({node for node, role in roles if role == "owner"}),
        "skills": work.skills(links)[:limit],
        "topics": work.topics(limit),
        "subjects": work.subjects(limit),
        "latest": work.latest(work.nodes),
    }


class _Work:
    """The nodes that someone wrote or owns."""

    def __init__(self, network: Network, nodes: set[int]) -> None:
        self.network = network
        self.tags = Tags(network)
        self.types, self.created, self.modified = map(network.column, ("type", "created", "modified"))
        self.nodes = {node for node in nodes if self.types[node] != "person"}

    def latest(self, nodes: set[int]) -> list[Named]:
        ordered = sorted(
            nodes, key=lambda node: (self.created[node] or utc_stamp(self.modified[node]), node), reverse=True
        )
        return [named(self.network, node) for node in ordered[:_EXAMPLES]]

    def skills(self, links: list[Link]) -> list[Skill]:
        found = []
        for node in (node for node in self.network.members if self.types[node] == "skill"):
            record = self.network.record(node)
            own = [link for link in links if record in (link.holder, link.named)]
            shown_by = self.nodes & (self.network.neighbours[node] | self.tags.tagged(record.title)) - {node}
            if own or shown_by or node in self.nodes:
                link = max(own, key=lambda link: link.weight, default=None)
                found.append(self._skill(record, link, shown_by, node in self.nodes))
        return sorted(found, key=lambda skill: (-(skill["edge_weight"] or 0), -skill["nodes"], skill["title"]))

    def _skill(self, record: Record, link: Link | None, shown_by: set[int], is_theirs: bool) -> Skill:
        grounds = [link.edge.why or f"linked with them ({link.edge.type})"] if link else []
        grounds += ["they wrote or own it"] * is_theirs + [f"in {len(shown_by):,} of their nodes"] * bool(shown_by)
        return {
            "id": record.id,
            "title": record.title,
            "weight": record.weight,
            "edge_weight": link.weight if link else None,
            "provenance": "; ".join(grounds),
            "last_updated": utc_stamp(record.modified),
            "nodes": len(shown_by),
            "evidence": self.latest(shown_by),
        }

    def topics(self, limit: int) -> list[Topic]:
        theirs = [(tag, holders & self.nodes, len(holders)) for tag, holders in self.tags.holders.items()]
        theirs.sort(key=lambda it: (-_expertise(len(it[1]), it[2]), it[0]))
        return [
            {"tag": tag, "nodes": len(nodes), "of": everyone, "evidence": self.latest(nodes)}
            for tag, nodes, everyone in theirs[:limit]
            if nodes
        ]

    def subjects(self, limit: int) -> list[Subject]:
        """What several of their nodes link to. In a vault without tags, that is all there is to go by."""
        network = self.network
        counts = Counter(target for node in self.nodes for target in network.targets[node] - self.nodes)
        found = [
            (node, count, len(network.neighbours[node]))
            for node, count in counts.items()
            if count > 1 and self.types[node] not in ("skill", "person")
        ]
        found.sort(key=lambda it: (-_expertise(*it[1:]), it[0]))
        return [{**named(network, node), "nodes": count, "of": everyone} for node, count, everyone in found[:limit]]


def _expertise(theirs: int, everyone: int) -> float:
    """Much work on a subject counts, and so does being the one who does it."""
    return theirs * math.sqrt(theirs / everyone)
