"""kin prime."""

from typing import Annotated, TypedDict, final

from kindex.graph.selection import Selection
from kindex.operations.common import counted
from kindex.operations.context import Context, context
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.search.budget import tokens_in
from kindex.workspace import Workspace


@final
class Rebuilt(TypedDict):
    hash: str
    entries: int
    candidates: int
    min_weight: float
    tokens: int
    # The codebook, as a model is sent it.
    codebook: str


def _render(result: Context | Rebuilt, _: ShowPath) -> str:
    if "text" in result:
        return result["text"]
    return (
        f"Codebook {result['hash']}: {result['entries']:,} of {counted(result['candidates'], 'node')} with a weight of "
        f"{result['min_weight']:g} or more, in about {counted(result['tokens'], 'token')}. --json shows its text."
    )


@operation(_render, self_delimited=True)
def prime(
    workspace: Workspace,
    *,
    topic: Annotated[str, Param("What the work is about. Without it, the latest decisions and notes.")] = "",
    tokens: Annotated[int, Param("The briefing's budget.", minimum=1)] = 750,
    codebook: Annotated[bool, Param("In place of a briefing, choose anew the titles that `ask` sends along.")] = False,
) -> Context | Rebuilt:
    """Get a short briefing for the start of a session, or rebuild the codebook. Neither calls a model."""
    if not codebook:
        return context(workspace, topic=topic, max_tokens=tokens, keywords_only=True)
    from kindex.answering.codebook import codebook as build

    book = build(workspace, Selection(project=workspace.project.key), afresh=True)
    return {
        "hash": book.digest,
        "entries": book.entries,
        "candidates": book.candidates,
        "min_weight": workspace.config["llm.codebook_min_weight"],
        "tokens": tokens_in(book.text),
        "codebook": book.text,
    }
