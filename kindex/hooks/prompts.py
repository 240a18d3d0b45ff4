"""What an agent is told with a prompt: usually nothing."""

import zlib

from kindex.answering.briefing import Item
from kindex.graph.selection import Selection
from kindex.graph.succession import holds
from kindex.hooks import attention, collabs
from kindex.hooks.conversation import COMPACTED, FOR_GOOD, PRIMED, Conversation
from kindex.hooks.message import MOST_TOKENS, SHORT_TOKENS, Entry, Section, compose, node_entry
from kindex.search.hints import hints
from kindex.workspace import Workspace



def with_a_prompt(conversation: Conversation, prompt: str, force_attention: bool) -> str:
    event = conversation.event
    # Antigravity runs this before every call to the model, each time with the same prompt.
    if event.adapter == "antigravity" and not conversation.first_time([f"prompt {zlib.crc32(prompt.encode())}"]):
        prompt = ""
    briefing = _missed_briefing(conversation)
    sections = [
        Section("Collabs", collabs.with_a_prompt(conversation)),
        Section("Worth attention", attention.with_a_prompt(conversation, prompt, force_attention)),
        Section("Recorded on this", _hinted(conversation, prompt)),
    ]
    message = compose(sections, SHORT_TOKENS)
    conversation.take_back(
        subject for it in sections for entry in it.entries if entry not in message.included for subject in entry.subjects
    )
    return "\n".join(filter(None, [briefing, *([] if briefing else conversation.collect()), message.text]))


def _missed_briefing(conversation: Conversation) -> str:
    """Some hosts have no event after a compaction, and Antigravity has none for a conversation that is resumed."""
    if conversation.event.adapter not in ("antigravity", "gemini", "cursor") or not conversation.remembers:
        return ""
    told = conversation.told_within(FOR_GOOD)
    if PRIMED in told or (conversation.event.adapter != "antigravity" and COMPACTED not in told):
        return ""
    from kindex.hooks.priming import brief

    tokens = min(conversation.setting("hooks.prime_tokens"), MOST_TOKENS - SHORT_TOKENS)
    return brief(conversation, "", tokens, for_an_agent=True).message.text


def _hinted(conversation: Conversation, prompt: str) -> list[Entry]:
    if not prompt.strip() or not conversation.setting("hooks.hints"):
        return []
    graph = conversation.workspace.graph
    found = {f"hint {it.id}": it for it in hints(graph, prompt, _in_reach(conversation.workspace)) if holds(it)}
    fresh = conversation.first_time(found, conversation.setting("attention.cooldown_seconds"))
    return [node_entry(graph, Item(record), "", [subject]) for subject, record in found.items() if subject in fresh]


def _in_reach(workspace: Workspace) -> Selection:
    return Selection(project=workspace.project.key).where("type NOT IN ('session', 'mode')")
