"""The one way in which search, context and ask find nodes."""

import os
from typing import TYPE_CHECKING, NamedTuple

from kindex.graph.selection import Selection
from kindex.search import grounding
from kindex.search.expansion import Reach, expanded
from kindex.search.grounding import Verdict
from kindex.search.hits import Hit
from kindex.search.language import Parsed, parse
from kindex.search.ranking import TieBreakers, rank, with_room_for_the_repository
from kindex.search.transcripts import behind_knowledge
from kindex.workspace import Workspace
from vault.errors import KinError

if TYPE_CHECKING:
    from kindex.vectors.meaning import VectorMeaning

NOTHING_LEFT = "The query's operators leave nothing. With `plain`, a search takes them as words."


class Results(NamedTuple):
    hits: list[Hit]
    grounding: Verdict
    # The query less its operators.
    words: str = ""
    # The share of those words that the best passage holds.
    support: float = 0


def retrieve(
    workspace: Workspace,
    query: str,
    selection: Selection,
    limit: int,
    *,
    hops: int | None = None,
    plain: bool = False,
    keywords_only: bool = False,
) -> Results:
    graph, config = workspace.graph, workspace.config
    parsed = Parsed(query, selection) if plain else parse(graph, query, selection)
    has_operators = parsed.selection != selection
    words, selection, conditions_suffice, remarks = parsed
    for remark in remarks:
        workspace.notify(remark)
    tie_breakers = TieBreakers(config["ranking.node_weight"], config["ranking.recency_weight"])
    hits, meaning = _ranked(workspace, words, selection, limit, tie_breakers, keywords_only)
    if conditions_suffice:
        ranked = {hit.record for hit in hits}
        hits += [Hit(record, {}) for record in graph.select(selection, limit) if record not in ranked]
        return Results(hits[:limit], "grounded" if hits else "ungrounded", words, 1)
    if has_operators and not hits:
        workspace.notify(NOTHING_LEFT)
    support, by_words = grounding.support(graph, words, hits)
    verdict = _verdict(by_words, meaning, hits) if config["grounding.enabled"] else "uncalibrated"
    if verdict == "uncalibrated" and config["grounding.enabled"]:
        workspace.notify(
            "These share few words with the question. Run `kin embed`, so that their meaning can be judged."
        )
    if verdict == "ungrounded" and config["grounding.enforce"]:
        if hits:
            workspace.notify("The nearest nodes are ungrounded, and grounding.enforce leaves them out.")
        return Results([], verdict, words, support)
    if verdict != "ungrounded":
        hops = config["defaults.hops"] if hops is None else hops
        reach = Reach(hops, config["ranking.hop_decay"], config["ranking.graph_beam"], config["defaults.min_weight"])
        hits = expanded(graph, hits, selection, limit, reach)
    return Results(with_room_for_the_repository(hits, limit), verdict, words, support)


def _ranked(
    workspace: Workspace, words: str, selection: Selection, limit: int, tie_breakers: TieBreakers, keywords_only: bool
) -> tuple[list[Hit], VectorMeaning | None]:
    """Whatever goes wrong with vectors, keywords still answer."""

    def ranked(meaning: VectorMeaning | None) -> list[Hit]:
        graph = workspace.graph
        return behind_knowledge(
            graph, selection, limit, lambda it: rank(graph, words, it, limit, meaning, tie_breakers)
        )

    if not keywords_only and words.strip() and os.path.isdir(workspace.vectors_folder):
        from kindex.vectors.meaning import VectorMeaning
        from kindex.vectors.space import space_of

        try:
            space = space_of(workspace)
            space.require_on()
            if space.can_read(words):
                meaning = VectorMeaning(workspace, space, words)
                return meaning.reranked(ranked(meaning)), meaning
        except KinError as error:
            workspace.notify(f"This search used keywords only. {error}")
    return ranked(None), None


def _verdict(by_words: Verdict, meaning: VectorMeaning | None, hits: list[Hit]) -> Verdict:
    """Words or meaning may ground it."""
    if by_words == "grounded" or not meaning or not hits:
        return by_words
    by_meaning = meaning.verdict(hits[: grounding.JUDGED_HITS])
    return by_words if by_words == "weak" and by_meaning != "grounded" else by_meaning
