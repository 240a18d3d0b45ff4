"""kin prompt-check, attention-hook, compact-hook and stop-guard. Each loads only what its event needs."""

from typing import Annotated

from kindex.hooks.conversation import COMPACTED, Conversation
from kindex.hooks.dialects import Answer, telling
from kindex.hooks.event import Event
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace

_AFTER_COMPACTION_TOKENS = 400


def _render(answer: Answer, _: ShowPath) -> str:
    return answer["text"]


@operation(_render, "adds", locked=False, self_delimited=True)
def prompt_check(
    workspace: Workspace,
    *,
    event: Event = Event(moment="prompt"),
    text: Annotated[str, Param("The prompt, in place of a host's payload.")] = "",
    force_attention: Annotated[bool, Param("Run an attention check now, even if it is off or not due.")] = False,
) -> Answer:
    """A host runs this at each prompt. It gives up to three nodes that the prompt is about, and new messages."""
    from kindex.hooks.prompts import with_a_prompt

    return telling(with_a_prompt(Conversation(workspace, event), text or event.prompt, force_attention))


@operation(_render, "adds", locked=False, self_delimited=True)
def attention_hook(
    workspace: Workspace,
    *,
    event: Event = Event(moment="before tool"),
    text: Annotated[str, Param("The command or the prompt, in place of a host's payload.")] = "",
    force: Annotated[bool, Param("For a prompt: run an attention check now.")] = False,
) -> Answer:
    """A host runs this around a tool call. It gives the constraints and decisions that govern the call, once each."""
    if event.moment == "prompt":
        return prompt_check(workspace, event=event, text=text, force_attention=force)
    from kindex.hooks.tool_calls import around_a_call

    return around_a_call(Conversation(workspace, event), text)


@operation(_render, "adds", locked=False, self_delimited=True)
def compact_hook(
    workspace: Workspace,
    *,
    event: Event = Event(moment="compact"),
    text: Annotated[str, Param("What is being compacted, in place of the host's transcript.")] = "",
    emit_context: Annotated[bool, Param("Print a short briefing, for a host that takes plain text.")] = False,
) -> Answer:
    """A host runs this before it compacts a conversation. It stages candidates, and has the rules told again."""
    conversation = Conversation(workspace, event)
    # Gemini CLI also runs it on every turn, before it has looked whether there is anything to compress.
    if event.adapter == "gemini" and event.text("trigger") == "auto":
        return telling()
    from kindex.hooks.turns import end_turn

    conversation.start_over()
    conversation.first_time([COMPACTED])
    with conversation.writing():
        end_turn(workspace, text)
        if text or event.conversation or event.transcript:
            from kindex.hooks.compaction import stage_what_is_compacted

            stage_what_is_compacted(workspace, event, text)
    if not emit_context or event.adapter != "plain":
        return telling()
    from kindex.hooks.priming import brief

    return telling(brief(conversation, "", _AFTER_COMPACTION_TOKENS, for_an_agent=False).message.text)


@operation(_render, "adds", locked=False, self_delimited=True)
def stop_guard(workspace: Workspace, *, event: Event = Event(moment="stop")) -> Answer:
    """A host runs this at the end of a turn. It reinforces the nodes that were used, and queues upkeep."""
    from kindex.hooks.turns import end_turn

    with Conversation(workspace, event).writing():
        end_turn(workspace, event.reply)
        if event.adapter in ("antigravity", "cursor") and event.conversation and event.folder:
            from kindex.state.transcripts import note_folder

            note_folder(workspace.state, event.conversation, workspace.project.start)
    return telling()
