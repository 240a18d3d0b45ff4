"""One conversation of an agent: its own settings, and what it has been told."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from typing import Any

from kindex.config.settings import typed
from kindex.hooks.event import Event
from kindex.sqlite import UNWRITABLE
from kindex.state import chats
from kindex.workspace import Workspace

FOR_GOOD = 1e9
# One short message at least, and room beside it for another.
_WAITING_CHARACTERS = 3600
# What a conversation remembers of itself, beside the nodes that it was told of.
PRIMED, COMPACTED = "primed", "compacted"


def override_sections(client: str, instance: str) -> list[tuple[str, ...]]:
    """Where `agent-config` keeps a client's settings and an instance's, the weaker first."""
    return [("agents", "clients", client), *[("agents", "instances", f"{client}:{instance}")] * bool(instance)]


class Conversation:
    """Without an id it remembers nothing: a folder in its place would mix up two chats that are open there."""

    def __init__(self, workspace: Workspace, event: Event) -> None:
        self.workspace = workspace
        self.event = event
        self.id = event.conversation
        # A subagent has its parent's id, but has heard none of what its parent has.
        self.key = self.id and "/".join(filter(None, (self.id, event.text("agent_id")[:100])))
        self.remembers = bool(self.id)

    def setting(self, key: str) -> Any:
        config = self.workspace.config
        for section in reversed(override_sections(self.event.adapter, self.event.instance)):
            if (value := config.values.get(".".join((*section, key)))) is not None:
                return typed(key, value)
        return config[key]

    @property
    def has_checkpoints(self) -> bool:
        return bool(self.setting("hooks.capture_reminders") or self.setting("hooks.log_checkpoints"))

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """In a sandbox the state may be read-only. The agent is then told again, which beats never."""
        try:
            yield
        except UNWRITABLE:
            self.remembers = False

    def first_time(self, subjects: Iterable[str], cooldown: float = FOR_GOOD) -> set[str]:
        """Those that it has not been told within the cooldown. From now on they count as told."""
        fresh = set(subjects)
        if self.remembers and fresh:
            with self.writing():
                fresh = chats.mark(self.workspace.state, self.key, fresh, cooldown)
        return fresh

    def told_within(self, seconds: float) -> set[str]:
        return chats.marked_since(self.workspace.state, self.key, time.time() - seconds) if self.remembers else set()

    def take_back(self, subjects: Iterable[str]) -> None:
        if self.remembers:
            chats.unmark(self.workspace.state, self.key, subjects)

    def start_over(self) -> None:
        """The model no longer holds what it was told."""
        if self.remembers:
            with self.writing():
                chats.forget(self.workspace.state, self.key)

    def tell_later(self, text: str) -> None:
        if self.remembers and text:
            with self.writing():
                chats.leave(self.workspace.state, self.key, text)

    def collect(self) -> list[str]:
        """What was left for later."""
        if self.remembers:
            with self.writing():
                return chats.collect(self.workspace.state, self.key, _WAITING_CHARACTERS)
        return []
