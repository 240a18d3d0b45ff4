"""Attention: every few prompts, a wider look for rules that bear on the work. It is off by default."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kindex.answering.briefing import Item
from kindex.cache.cache import Record
from kindex.graph.selection import Selection
from kindex.graph.succession import holds
from kindex.hooks.conversation import Conversation
from kindex.hooks.message import SHORT_TOKENS, Entry, Section, compose, node_entry
from kindex.state import attention, chats
from vault.errors import KinError
from vault.node import texts_in
from vault.schema import OPERATIONAL_TYPES

TICK = "tick"
MOST_READ = 4000
_MOST_TOLD = 3
# Without a model: the share of a title's words that the text must hold.
_ENOUGH_WORDS = 1 / 3


class Raised(NamedTuple):
    record: Record
    confidence: float
    reason: str = ""


def is_on(conversation: Conversation) -> bool:
    switches = attention.switches(conversation.workspace.state, conversation.id)
    return bool(switches.get(conversation.id, switches.get("", conversation.setting("attention.enabled"))))


def with_a_prompt(conversation: Conversation, prompt: str, force: bool) -> list[Entry]:
    """A model takes longer than a hook may, so unless forced its verdict comes with a later hook."""
    workspace = conversation.workspace
    if not prompt.strip() or not (force or (conversation.remembers and is_on(conversation) and _is_due(conversation))):
        return []
    if force or not workspace.config["llm.enabled"]:
        try:
            return entries_for(conversation, look(conversation, prompt))
        except KinError as error:
            workspace.notify(f"Attention was skipped. {error}")
    elif candidates(conversation, prompt):
        with conversation.writing():
            enqueue(conversation, prompt)
            _drain_in_the_background(conversation)
    return []


def _is_due(conversation: Conversation) -> bool:
    conversation.first_time([TICK], 0)
    ticks = chats.times_marked(conversation.workspace.state, conversation.key, TICK)
    return bool((ticks - 1) % max(1, conversation.setting("attention.tick_interval")) == 0)


def candidates(conversation: Conversation, text: str) -> list[Record]:
    from kindex.search.ranking import rank

    workspace = conversation.workspace
    most = max(0, conversation.setting("attention.max_candidates"))
    told = conversation.told_within(conversation.setting("attention.cooldown_seconds"))
    selection = Selection(types=[*OPERATIONAL_TYPES, "decision"], project=workspace.project.key)
    found = (hit.record for hit in rank(workspace.graph, text[:MOST_READ], selection, 2 * most + 1))
    return [record for record in found if f"hint {record.id}" not in told and holds(record)][:most]


def look(conversation: Conversation, text: str) -> list[Raised]:
    """The surest first."""
    if not (found := candidates(conversation, text)):
        return []
    if conversation.workspace.config["llm.enabled"]:
        from kindex.hooks.judge import judged

        least = conversation.setting("attention.min_confidence")
        raised = [Raised(*verdict) for verdict in judged(conversation, text[:MOST_READ], found)]
    else:
        least, raised = _ENOUGH_WORDS, [Raised(record, _share_of_title(record, text[:MOST_READ])) for record in found]
    return sorted((it for it in raised if it.confidence >= least), key=lambda it: -it.confidence)[:_MOST_TOLD]


def _share_of_title(record: Record, text: str) -> float:
    from kindex.cache.keys import plain_words
    from kindex.search.likeness import roots, telling_words
    from kindex.search.stop_words import is_vague

    said = roots(plain_words(text))
    triggers = (roots(plain_words(it)) for it in texts_in(record.header()[3].get("attention_triggers", [])))
    if any(words and words <= said for words in triggers):
        return 1
    title = roots([word for word in telling_words(" ".join(plain_words(record.title))) if not is_vague(word)])
    return len(title & said) / (len(title) or math.inf)


def entries_for(conversation: Conversation, raised: Sequence[Raised]) -> list[Entry]:
    """They count as told from here on."""
    entries, room = [], conversation.setting("attention.max_context_chars")
    for record, _, reason in raised:
        entry = node_entry(conversation.workspace.graph, Item(record), reason, [f"hint {record.id}"])
        room -= len(entry.line)
        if room >= 0 and conversation.first_time(entry.subjects, conversation.setting("attention.cooldown_seconds")):
            entries.append(entry if conversation.setting("attention.display") == "full" else entry._replace(item=None))
    return entries


def worded(entries: list[Entry]) -> str:
    return compose([Section("Worth attention", entries)], SHORT_TOKENS).text


def enqueue(conversation: Conversation, text: str) -> None:
    event, workspace = conversation.event, conversation.workspace
    check = attention.Check(event.adapter, conversation.id, event.instance, workspace.project.start, text[:MOST_READ])
    attention.enqueue(workspace.state, check)


def _drain_in_the_background(conversation: Conversation) -> None:
    import subprocess
    import sys

    workspace = conversation.workspace
    named = {"--config": workspace.config_file, "--data-dir": workspace.data_dir, "--profile": workspace.profile}
    flags = [f"{flag}={value}" for flag, value in named.items() if value]
    # -P keeps a `kindex` folder in the project from being imported in our place.
    command = [sys.executable, "-P", "-m", "kindex", "attention", "drain", f"--project-path={workspace.project.start}"]
    quiet = subprocess.DEVNULL
    subprocess.Popen([*command, *flags], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
