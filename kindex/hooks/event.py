"""What a host tells a hook, in one form for all hosts. Any part may be missing or of the wrong type."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from kindex.hooks import Adapter

Moment = Literal["start", "prompt", "before tool", "after tool", "compact", "stop"]
Payload = Mapping[str, Any]

# By the hosts' names for them, in lower case.
_MOMENTS: dict[Moment, tuple[str, ...]] = {
    "start": ("sessionstart", "subagentstart"),
    "prompt": ("userpromptsubmit", "beforeagent", "preinvocation", "beforesubmitprompt"),
    "before tool": ("pretooluse", "beforetool", "beforeshellexecution"),
    "after tool": ("posttooluse", "aftertool"),
    "compact": ("precompact", "precompress"),
    "stop": ("stop", "subagentstop", "afteragent"),
}
_SESSION_VARIABLES = (
    "KIN_SESSION_ID", "CLAUDE_SESSION_ID", "CODEX_SESSION_ID", "OPENCODE_SESSION_ID", "CURSOR_SESSION_ID",
)  # fmt: skip


class Event(NamedTuple):
    adapter: Adapter = "plain"
    moment: Moment = "start"
    # The host's own name for it, if it gave one.
    name: str = ""
    conversation: str = ""
    # Whose settings apply. By default the conversation's.
    instance: str = ""
    payload: Payload = MappingProxyType({})

    def text(self, *keys: str) -> str:
        return text_under(self.payload, *keys)

    @property
    def prompt(self) -> str:
        return self.text("prompt", "lastUserInput")

    @property
    def reply(self) -> str:
        return self.text("last_assistant_message", "prompt_response")

    @property
    def transcript(self) -> str:
        return os.path.expanduser(self.text("transcript_path", "transcriptPath"))

    @property
    def folder(self) -> str:
        """Where the agent works. Some hosts run their hooks elsewhere."""
        listed = [self.payload.get(key) for key in ("workspace_roots", "workspacePaths")]
        roots = [root for roots in listed if isinstance(roots, list) for root in roots if isinstance(root, str)]
        named = (self.text("cwd"), *roots, os.environ.get("CLAUDE_PROJECT_DIR", ""))
        return next(filter(os.path.isdir, named), "")


def text_under(mapping: Payload, *keys: str) -> str:
    """The first of these that holds any text. JSON can carry half of a surrogate pair, and SQLite cannot."""
    found = next((mapping[key] for key in keys if isinstance(mapping.get(key), str) and mapping[key]), "")
    return found.encode(errors="replace").decode().replace("\0", "")


def with_payload(given: Event, payload: Payload) -> Event:
    """What the command line said goes first."""
    name = given.name or text_under(payload, "hook_event_name", "hookEventName")
    moment = next((moment for moment, names in _MOMENTS.items() if name.lower() in names), None)
    # A host's variable outlives the session that set it, so a payload without an id has none.
    inherited = "" if payload else text_under(os.environ, *_SESSION_VARIABLES)
    named = text_under(payload, "conversation_id", "conversationId", "session_id", "chat_id")
    conversation = (given.conversation or named or inherited)[:200]
    return Event(
        given.adapter,
        moment or given.moment,
        name if moment else "",
        conversation,
        given.instance or conversation,
        payload,
    )
