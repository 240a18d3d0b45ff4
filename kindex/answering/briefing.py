"""What goes into a briefing, and how one node is worded in it."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from kindex import quoting
from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.budget import shortened
from kindex.trust.marks import bracketed, marks, validity_mark
from kindex.workspace import Workspace
from vault.schema import NODE_TYPES, OPERATIONAL_TYPES

if TYPE_CHECKING:
    from kindex.search.grounding import Verdict

Level = Literal["full", "abridged", "summarized", "executive", "index"]


class Tier(NamedTuple):
    tokens: int
    # How much of one node's text is given, at most.
    detail: int


TIERS: dict[Level, Tier] = {
    "full": Tier(4000, 450),
    "abridged": Tier(1500, 120),
    "summarized": Tier(750, 45),
    "executive": Tier(200, 0),
    "index": Tier(100, 0),
}
# Rules among this many of the topic's best hits go before even those that block.
_CLOSEST = 3
_KNOWLEDGE_TYPES = [name for name in NODE_TYPES if name not in (*OPERATIONAL_TYPES, "session", "coordination", "mode")]


class Item(NamedTuple):
    record: Record
    passage: int = 0  # Where in its body to start.


def rules_in_force(workspace: Workspace, selection: Selection, *types: str) -> list[Record]:
    """One that is outside its valid interval is no rule now, though the topic may still find it."""
    return [record for record in workspace.graph.select(selection._replace(types=types)) if not validity_mark(record)]


def knowledge_of(selection: Selection) -> Selection:
    """Without a topic. In a project, the latest pages of someone's whole vault are no briefing."""
    is_in_a_project = bool(selection.project) and selection.scope != "global"
    return selection._replace(types=_KNOWLEDGE_TYPES, only_project=is_in_a_project)


def gather(
    workspace: Workspace, topic: str, depth: int, selection: Selection, keywords_only: bool
) -> tuple[list[list[Item]], Verdict | None]:
    """The items of each section, the most important first, and the verdict."""
    graph = workspace.graph
    constraints = rules_in_force(workspace, selection, "constraint")
    reminders = rules_in_force(workspace, selection, "directive", "checkpoint", "watch")
    rules = {*constraints, *reminders}
    places: dict[Record, int] = {}
    grounding = None
    if topic.strip():
        from kindex.retrieval.retrieve import retrieve
        from kindex.search.grounding import CAVEATS

        limit = depth + min(len(rules), depth)
        hits, grounding, *_ = retrieve(
            workspace, topic, selection.without_transcripts(), limit, keywords_only=keywords_only
        )
        places = {hit.record: place for place, hit in enumerate(hits)}
        knowledge = [Item(hit.record, hit.passage[0]) for hit in hits if hit.record not in rules][:depth]
        if knowledge and grounding in CAVEATS:
            workspace.notify(CAVEATS[grounding])
    else:
        own = knowledge_of(selection)
        latest = graph.select(own._replace(types=["decision"]), depth) + graph.select(own, depth)
        knowledge = [Item(record) for record in dict.fromkeys(latest)][:depth]

    def importance(record: Record) -> tuple[bool, bool, int, str]:
        place = places.get(record, depth * 2)
        return place >= _CLOSEST, record.constraint_action() != "block", place, record.title

    first, last = ([Item(record) for record in sorted(records, key=importance)] for records in (constraints, reminders))
    return [first, knowledge, last], grounding


def title_line(graph: Graph, record: Record, level: Level | Literal["brief"]) -> str:
    kind = " ".join(filter(None, (record.type, record.constraint_action()[:10], "CONFLICTED" * record.conflicted)))
    kind += f", {record.status}: not in force" * (record.type == "decision" and record.status != "active")
    title, warnings = quoting.defused(record.title), bracketed(marks(record, graph))
    if level == "index":
        return f"- [{kind}] {shortened(title, 14)}{warnings}"
    source = record.id if level == "executive" else f"{record.id}, {record.date}, {record.audience}"
    source = f"{record.id}, {record.audience}" if level == "brief" else source
    return f"- [{kind}] {shortened(title, 30 if level == 'executive' else 60)} ({source}){warnings}"


def detail_of(item: Item, tokens: int) -> str:
    """A node's text on one line, so that it cannot pass for a heading or for another node."""
    if tokens < 12:
        return ""
    # From the top if that reaches the passage that matched.
    start = item.passage if item.passage > 2 * tokens else 0
    text = " ".join(item.record.excerpt(start, start + 8 * tokens).split())
    title = item.record.title
    for opening in (f"# {title} ", f"{title}. "):
        text = (text + " ").removeprefix(opening).strip()
    if text.rstrip(".") in ("", title):
        return ""
    return shortened(("… " if start else "") + quoting.defused(text), tokens)
