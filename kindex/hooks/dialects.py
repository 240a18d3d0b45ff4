"""A hook's answer in each host's format."""

import json
from typing import Any, Literal, TypedDict

from kindex.hooks.event import Event

# The hosts that take text for the model from a hook that runs before a tool call.
LISTEN_BEFORE_TOOLS = ("plain", "claude", "codex", "opencode")

_USUAL_NAMES = {
    "start": "SessionStart", "prompt": "UserPromptSubmit", "before tool": "PreToolUse", "after tool": "PostToolUse",
}  # fmt: skip
_GEMINI_NAMES = {"start": "SessionStart", "prompt": "BeforeAgent", "after tool": "AfterTool"}


class Answer(TypedDict):
    text: str
    # Of a tool call: `hold` keeps it from being made, and `ask` leaves that to the user. `text` then says why.
    verdict: Literal["go on", "hold", "ask"]


def telling(text: str = "") -> Answer:
    return {"text": text, "verdict": "go on"}


def spoken(event: Event, answer: Answer) -> str:
    """No answer ever grants a call: that stays with the user's own permissions."""
    if event.adapter == "plain":
        return answer["text"]
    # At these two, text would be refused or would force another turn.
    text = "" if event.moment in ("compact", "stop") else answer["text"]
    dialect = {"gemini": _gemini, "antigravity": _antigravity, "cursor": _cursor, "opencode": _opencode}
    return json.dumps(dialect.get(event.adapter, _claude)(event, text, answer["verdict"]), ensure_ascii=False)


def _claude(event: Event, text: str, verdict: str) -> dict[str, Any]:
    """Codex has the same format."""
    if not text:
        return {}
    name = "SubagentStart" if event.name == "SubagentStart" else _USUAL_NAMES[event.moment]
    denial = {"permissionDecision": "deny", "permissionDecisionReason": text} if verdict == "hold" else {}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text, **denial}}


def _gemini(event: Event, text: str, verdict: str) -> dict[str, Any]:
    if event.moment == "before tool":
        return {"decision": "deny", "reason": text} if verdict == "hold" else {}
    return {"hookSpecificOutput": {"hookEventName": _GEMINI_NAMES[event.moment], "additionalContext": text}} if text else {}


def _antigravity(event: Event, text: str, verdict: str) -> dict[str, Any]:
    if event.moment == "before tool":
        # It refuses a call that has no decision. Its `allow` leaves the call to the user's policy.
        decision = {"go on": "allow", "hold": "deny", "ask": "force_ask"}[verdict]
        return {"decision": decision} | ({"reason": text} if text else {})
    is_heard = text and event.moment != "after tool"
    return {"injectSteps": [{"systemMessage": {"systemMessage": text}}]} if is_heard else {}


def _cursor(event: Event, text: str, verdict: str) -> dict[str, Any]:
    if event.moment == "before tool":
        held = {"permission": "deny", "user_message": text, "agent_message": text}
        return held if verdict == "hold" else {}
    return ({"continue": True} if event.moment == "prompt" else {}) | ({"additional_context": text} if text else {})


def _opencode(_: Event, text: str, verdict: str) -> dict[str, Any]:
    """For our own plugin."""
    return {"hold" if verdict == "hold" else "context": text} if text else {}
