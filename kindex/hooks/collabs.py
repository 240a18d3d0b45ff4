"""What other agents have said, for a hook to pass on. Only `coord read` moves a cursor."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kindex.hooks.conversation import Conversation
from kindex.hooks.message import Entry, plain

if TYPE_CHECKING:
    from kindex.work.coord import Collab
    from kindex.work.messages import Message

_LATEST_UNREAD = 3


def at_the_start(conversation: Conversation) -> list[Entry]:
    display = conversation.setting("collab.display")
    return [
        entry
        for collab in (_collabs(conversation) if display != "quiet" else [])
        for entry in (_headline(collab), *([] if display == "minimal" else (*_messages(collab), *_locks(collab))))
    ]


def with_a_prompt(conversation: Conversation) -> list[Entry]:
    """A new message comes at once. One that still stands, or is still unread, comes again after the cooldown."""
    entries: list[Entry] = []
    cooldown = 60 * conversation.setting("collab.prompt_cooldown_minutes")
    for collab in _collabs(conversation):
        if due := [entry for entry in _messages(collab) if conversation.first_time(entry.subjects, cooldown)]:
            entries += [_headline(collab), *due * (conversation.setting("collab.display") != "minimal")]
    return entries


def _collabs(conversation: Conversation) -> list[Collab]:
    workspace = conversation.workspace
    # Most repositories have none, and this runs at every prompt.
    query = "SELECT 1 FROM conversations WHERE repository = ? AND NOT ended LIMIT 1"
    if not workspace.config["collab.enabled"] or not workspace.state.rows(query, workspace.project.key):
        return []
    from kindex.work.coord import collabs

    return collabs(workspace)


def _headline(collab: Collab) -> Entry:
    notes = [f"{len(collab.unread):,} unread, which coord_read gives" if collab.unread else "nothing unread"]
    notes += [f"{len(collab.standing)} standing"] * bool(collab.standing)
    return Entry(f"- {plain(collab.name, 30)}{collab.focus and f' ({plain(collab.focus, 30)})'}: {', '.join(notes)}")


def _messages(collab: Collab) -> Iterator[Entry]:
    def entry(kind: str, message: Message, tokens: int) -> Entry:
        whose = f"{kind}, from {plain(message.sender, 20)}" + " to you" * bool(message.target)
        return Entry(f"  {whose}: {plain(message.text, tokens)}", subjects=[f"{kind} {collab.id} {message.id}"])

    yield from (entry("standing", message, 250) for message in collab.standing)
    yield from (entry("unread", message, 70) for message in collab.unread[-_LATEST_UNREAD:])


def _locks(collab: Collab) -> Iterator[Entry]:
    for node_id, title, lock in collab.locked:
        yield Entry(f"  locked by {plain(lock.agent if lock else '', 20)}: {plain(title, 30)} ({node_id})")
