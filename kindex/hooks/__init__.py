"""What an agent is told unasked: at a session's start, at a prompt, and before a tool call."""

from typing import Literal

Adapter = Literal["plain", "claude", "codex", "gemini", "antigravity", "opencode", "cursor"]
