"""kin prime."""

from typing import TYPE_CHECKING, Annotated, Literal, TypedDict, final

from kindex.graph.selection import Selection
from kindex.hooks.conversation import Conversation
from kindex.hooks.event import Event
from kindex.hooks.message import MOST_TOKENS
from kindex.hooks.priming import brief
from kindex.operations.common import counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.search.budget import tokens_in
from kindex.state import usage
from kindex.workspace import Workspace

if TYPE_CHECKING:
    from kindex.operations.context import Context

_TOKENS = 750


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


@operation(_render, "adds", locked=False, self_delimited=True)
def prime(
    workspace: Workspace,
    *,
    event: Event = Event(),
    topic: Annotated[str, Param("What the work is about. Without it, the latest decisions and notes.")] = "",
    tokens: Annotated[int, Param("The budget: 750, or for a hook hooks.prime_tokens. At most 1,900.", minimum=1)] = 0,
    reader: Annotated[
        Literal["hook", "stdout"], Param("hook reads a host's payload, and answers in its format.", flag="for")
    ] = "stdout",
    codebook: Annotated[bool, Param("In place of a briefing, choose anew the titles that `ask` sends along.")] = False,
) -> Context | Rebuilt:
    """Get the briefing for the start of a session, or rebuild the codebook. Neither calls a model.

    It has the constraints, the voice, the open tag, tasks, watches, collabs and what is known of the branch's files.
    """
    if codebook:
        return _rebuilt(workspace)
    conversation, is_hook = Conversation(workspace, event), reader == "hook"
    if is_hook and event.text("source") != "resume":
        conversation.start_over()
    budget = min(tokens or (conversation.setting("hooks.prime_tokens") if is_hook else _TOKENS), MOST_TOKENS)
    message, grounding = brief(conversation, topic, budget, for_an_agent=is_hook)
    if is_hook and conversation.remembers:
        with conversation.writing():
            usage.begin_turn(workspace.state, workspace.project.top)
    elif not message.text:
        workspace.notify(f"Nothing fits in {budget} tokens." if message.omitted else "Nothing is recorded yet.")
    records = [entry.item.record for entry in message.included if entry.item]
    return {
        "query": topic,
        "level": "summarized",
        "budget": budget,
        "tokens": tokens_in(message.text),
        "results": [{"id": record.id, "type": record.type, "title": record.title} for record in records],
        "omitted": message.omitted,
        "untrusted": {},
        "grounding": grounding,
        "text": message.text,
    }


def _rebuilt(workspace: Workspace) -> Rebuilt:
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
