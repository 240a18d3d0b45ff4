"""kin context."""

from typing import Annotated, Literal, NamedTuple, TypedDict

from kindex import quoting
from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.operations.common import (
    At,
    GraphScope,
    KeywordsOnly,
    TrustedOnly,
    bracketed,
    counted,
    go_back_to,
    narrow_to_trusted,
)
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.retrieval.retrieve import retrieve
from kindex.search.budget import shortened, tokens_in
from kindex.search.grounding import CAVEATS, Verdict
from kindex.trust.marks import marks, validity_mark
from kindex.workspace import Workspace
from vault.schema import NODE_TYPES, OPERATIONAL_TYPES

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
_SECTIONS = ("Constraints", "Knowledge", "Directives, checkpoints and watches")
# Constraints come first, but leave this share of the budget for what the topic asked.
_ROOM_FOR_KNOWLEDGE = 0.35
_FOOTER_TOKENS = 16
# Rules among this many of the topic's best hits go before even those that block.
_CLOSEST = 3
_KNOWLEDGE_TYPES = [name for name in NODE_TYPES if name not in (*OPERATIONAL_TYPES, "session", "coordination")]


class Included(TypedDict):
    id: str
    type: str
    title: str


class Context(TypedDict):
    query: str
    level: Level
    budget: int
    tokens: int
    results: list[Included]
    omitted: int
    # With trusted_only, how many nodes each reason ruled out.
    untrusted: dict[str, int]
    # Of what was found on the topic. None without one.
    grounding: Verdict | None
    text: str


class _Item(NamedTuple):
    record: Record
    passage: int = 0  # Where in its body to start.


def _render(result: Context, _: ShowPath) -> str:
    return result["text"]


@operation(_render, wants_json=lambda arguments: arguments.get("format") == "json", self_delimited=True)
def context(
    workspace: Workspace,
    *,
    topic: Annotated[str, Param("What the work is about. Without it, the latest decisions and notes.")] = "",
    level: Annotated[Level | None, Param("4000, 1500 (the default), 750, 200 or 100 tokens.")] = None,
    max_tokens: Annotated[int, Param("A budget, from which the level is chosen.", flag="tokens", minimum=0)] = 0,
    depth: Annotated[int, Param("How many nodes on the topic to consider.", minimum=1)] = 10,
    format: Annotated[Literal["claude", "raw", "json"], Param("raw leaves out the delimiters.", only="cli")] = "claude",
    trusted_only: TrustedOnly = False,
    keywords_only: KeywordsOnly = False,
    graph: GraphScope = "auto",
    at: At = "",
) -> Context:
    """Get a briefing that fits a token budget: the constraints in force, then what is known of a topic.

    Use it at the start of a task. Private nodes of other projects are left out.
    """
    go_back_to(workspace, at)
    if level:
        budget = min(max_tokens or TIERS[level].tokens, TIERS[level].tokens)
    else:
        budget = max_tokens or TIERS["abridged"].tokens
        level = next((name for name, tier in TIERS.items() if tier.tokens <= budget), "index")
    everything = Selection(scope=graph, project=workspace.project.key)
    selection, untrusted = narrow_to_trusted(workspace, everything) if trusted_only else (everything, {})
    sections, beyond, grounding = _gather(workspace, topic, depth, selection, keywords_only)
    if trusted_only and (unshown := len(_rules(workspace, everything, "constraint")) - len(sections[0])):
        workspace.notify(
            f"That leaves out {counted(unshown, 'constraint')} in force: see `kin list --type constraint`."
        )
    workspace.mention_withheld_rules()
    frame = 0 if format == "raw" else tokens_in(quoting.as_data(""))
    # The command line ends the text with a line break, which counts too.
    lines, included = _fill(workspace.graph, sections, level, budget - frame - 1)
    omitted = sum(map(len, sections)) - len(included) + beyond
    if omitted:
        constraints = sum(item.record not in included for item in sections[0])
        lines.append(f"({omitted} more left out{f', {constraints} of them constraints' if constraints else ''})")
    text = "\n".join(lines) or f"Nothing {'trusted ' * trusted_only}is recorded on this."
    text = text if format == "raw" else quoting.as_data(text)
    if tokens_in(text) >= budget:
        text = ""
        workspace.notify(f"Nothing fits in {budget} tokens.")
    return {
        "query": topic,
        "level": level,
        "budget": budget,
        "tokens": tokens_in(text),
        "results": [{"id": record.id, "type": record.type, "title": record.title} for record in included],
        "omitted": omitted,
        "untrusted": untrusted,
        "grounding": grounding,
        "text": text,
    }


def _rules(workspace: Workspace, selection: Selection, *types: str) -> list[Record]:
    """One that is outside its valid interval is no rule now, though the topic may still find it."""
    return [record for record in workspace.graph.select(selection._replace(types=types)) if not validity_mark(record)]


def _gather(
    workspace: Workspace, topic: str, depth: int, selection: Selection, keywords_only: bool
) -> tuple[list[list[_Item]], int, Verdict | None]:
    """The items of each section, the most important first, how many more lie past `depth`, and the verdict."""
    graph = workspace.graph
    constraints = _rules(workspace, selection, "constraint")
    reminders = _rules(workspace, selection, "directive", "checkpoint", "watch")
    rules = {*constraints, *reminders}
    places: dict[Record, int] = {}
    beyond, grounding = 0, None
    if topic.strip():
        limit = depth + min(len(rules), depth)
        hits, grounding, *_ = retrieve(workspace, topic, selection, limit, keywords_only=keywords_only)
        places = {hit.record: place for place, hit in enumerate(hits)}
        knowledge = [_Item(hit.record, hit.passage[0]) for hit in hits if hit.record not in rules][:depth]
        if knowledge and grounding in CAVEATS:
            workspace.notify(CAVEATS[grounding])
    else:
        # In a project, the latest pages of someone's whole vault are no briefing.
        own = selection._replace(
            types=_KNOWLEDGE_TYPES, only_project=bool(selection.project) and selection.scope != "global"
        )
        latest = graph.select(own._replace(types=["decision"]), depth) + graph.select(own, depth)
        knowledge = [_Item(record) for record in dict.fromkeys(latest)][:depth]
        beyond = graph.count(own) - len(knowledge)

    def importance(record: Record) -> tuple[bool, bool, int, str]:
        place = places.get(record, depth * 2)
        return place >= _CLOSEST, record.constraint_action() != "block", place, record.title

    first, last = (
        [_Item(record) for record in sorted(records, key=importance)] for records in (constraints, reminders)
    )
    return [first, knowledge, last], beyond, grounding


def _fill(graph: Graph, sections: list[list[_Item]], level: Level, budget: int) -> tuple[list[str], list[Record]]:
    """Name as many nodes as fit, then spend what is left on their text."""
    room = budget - _FOOTER_TOKENS
    chosen: list[dict[_Item, str]] = [{} for _ in sections]
    headings = [f"## {name}" if TIERS[level].detail else "" for name in _SECTIONS]

    def name_nodes(section: int, keep_free: float) -> None:
        nonlocal room
        for item in sections[section][len(chosen[section]) :]:
            line = _title_line(graph, item.record, level)
            cost = tokens_in(line + "\n") + (0 if chosen[section] else tokens_in(headings[section] + "\n"))
            if cost > room - (keep_free if chosen[section] else 0):
                return
            chosen[section][item] = line
            room -= cost

    name_nodes(0, budget * _ROOM_FOR_KNOWLEDGE if sections[1] else 0)
    name_nodes(1, 0)
    name_nodes(0, budget * _ROOM_FOR_KNOWLEDGE / 2 if sections[1] and TIERS[level].detail else 0)
    name_nodes(2, budget * _ROOM_FOR_KNOWLEDGE if sections[1] and TIERS[level].detail else 0)
    for section, lines in enumerate(chosen):
        for item in lines:
            available = room - (budget * _ROOM_FOR_KNOWLEDGE if section == 0 and chosen[1] else 0)
            if detail := _detail(item, min(TIERS[level].detail, int(available) - 2)):
                lines[item] += f"\n  {detail}"
                room -= tokens_in(f"\n  {detail}")
    text = [
        line for heading, lines in zip(headings, chosen, strict=True) if lines for line in (heading, *lines.values())
    ]
    return list(filter(None, text)), [item.record for lines in chosen for item in lines]


def _title_line(graph: Graph, record: Record, level: Level) -> str:
    kind = " ".join(filter(None, (record.type, record.constraint_action()[:10], "CONFLICTED" * record.conflicted)))
    title, warnings = quoting.defused(record.title), bracketed(marks(record, graph))
    if level == "index":
        return f"- [{kind}] {shortened(title, 14)}{warnings}"
    source = record.id if level == "executive" else f"{record.id}, {record.date}, {record.audience}"
    return f"- [{kind}] {shortened(title, 30 if level == 'executive' else 60)} ({source}){warnings}"


def _detail(item: _Item, tokens: int) -> str:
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
