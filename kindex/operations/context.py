"""kin context."""

from typing import Annotated, Literal, TypedDict

from kindex import quoting
from kindex.answering.briefing import TIERS, Item, Level, detail_of, gather, knowledge_of, rules_in_force, title_line
from kindex.cache.cache import Record
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.operations.common import (
    At,
    GraphScope,
    KeywordsOnly,
    TrustedOnly,
    counted,
    go_back_to,
    narrow_to_trusted,
)
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.search.budget import tokens_in
from kindex.search.grounding import Verdict
from kindex.workspace import Workspace

_SECTIONS = ("Constraints", "Knowledge", "Directives, checkpoints and watches")
# Constraints come first, but leave this share of the budget for what the topic asked.
_ROOM_FOR_KNOWLEDGE = 0.35
_FOOTER_TOKENS = 16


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


def _render(result: Context, _: ShowPath) -> str:
    return result["text"]


@operation(_render, wants_json=lambda arguments: arguments.get("format") == "json", self_delimited=True)
def context(
    workspace: Workspace,
    *,
    topic: Annotated[str, Param("What the work is about. Without it, the latest decisions and notes.")] = "",
    level: Annotated[Level | None, Param("4000, 1500 (the default), 750, 200 or 100 tokens.")] = None,
    max_tokens: Annotated[int, Param("A budget, from which the level is chosen.", flag="tokens", minimum=0)] = 0,
    depth: Annotated[int, Param("How many nodes on the topic to consider.", minimum=1, rare=True)] = 10,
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
    sections, grounding = gather(workspace, topic, depth, selection, keywords_only)
    beyond = 0 if topic.strip() else workspace.graph.count(knowledge_of(selection)) - len(sections[1])
    if trusted_only and (unshown := len(rules_in_force(workspace, everything, "constraint")) - len(sections[0])):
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


def _fill(graph: Graph, sections: list[list[Item]], level: Level, budget: int) -> tuple[list[str], list[Record]]:
    """Name as many nodes as fit, then spend what is left on their text."""
    room = budget - _FOOTER_TOKENS
    chosen: list[dict[Item, str]] = [{} for _ in sections]
    headings = [f"## {name}" if TIERS[level].detail else "" for name in _SECTIONS]

    def name_nodes(section: int, keep_free: float) -> None:
        nonlocal room
        for item in sections[section][len(chosen[section]) :]:
            line = title_line(graph, item.record, level)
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
            if detail := detail_of(item, min(TIERS[level].detail, int(available) - 2)):
                lines[item] += f"\n  {detail}"
                room -= tokens_in(f"\n  {detail}")
    text = [
        line for heading, lines in zip(headings, chosen, strict=True) if lines for line in (heading, *lines.values())
    ]
    return list(filter(None, text)), [item.record for lines in chosen for item in lines]
