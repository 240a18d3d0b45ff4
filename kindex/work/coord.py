"""What hooks and upkeep need of conversations. Hooks run at every prompt, so this loads little."""

import os
import time
from typing import NamedTuple

from kindex.work import conversations, messages
from kindex.work.conversations import Conversation, Resource
from kindex.work.messages import Message
from kindex.workspace import Workspace

_SUMMARY_KEPT_SECONDS = 30 * 86_400


class Collab(NamedTuple):
    """A conversation as it concerns one agent. Its texts are other agents': see `messages.quoted`."""

    id: str
    name: str
    # Its task's title.
    focus: str
    unread: list[Message]
    standing: list[Message]
    # The attached nodes that have a `lock`.
    locked: list[Resource]


class Swept(NamedTuple):
    conversations: int
    locks: int


def collabs(workspace: Workspace) -> list[Collab]:
    """The active conversations that this agent is a member of, or has a message addressed to it in."""
    if not os.path.exists(workspace.data_path("state.db")):
        return []
    state, found = workspace.state, []
    for it in conversations.conversations(workspace):
        if it.status != "active":
            continue
        reader = conversations.reader(state, it, conversations.caller(workspace))
        standing = [message for message in messages.read(state, it, "standing") if message.is_for(reader)]
        if reader.joined or standing or any(message.is_for(reader) for message in messages.read(state, it, "posted")):
            locked = [resource for resource in conversations.resources(state, it) if resource.lock]
            found.append(Collab(it.id, it.name, it.focus, messages.unread(state, it, reader), standing, locked))
    return found


def sweep(workspace: Workspace) -> Swept:
    """End the conversations and delete the locks that have lapsed, in every repository. Neither was in force."""
    state, now = workspace.state, time.time()
    lapsed = state.rows("SELECT * FROM conversations WHERE NOT ended AND expires <= ?", now)
    for row in lapsed:
        conversations.end(state, Conversation(*row), "")
    state.rows("DELETE FROM conversations WHERE ended AND expires <= ?", now - _SUMMARY_KEPT_SECONDS)
    return Swept(len(lapsed), len(state.rows("DELETE FROM locks WHERE expires <= ? RETURNING node", now)))
