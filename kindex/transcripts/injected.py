"""Telling what a person or a model wrote from what a host, a hook or an editor put beside it."""

import re
from collections.abc import Iterable

from git_hooks.leaks import without_secrets
from kindex import quoting

_TAGS = (
    "kindex-data", "system[-_]reminder", "thinking", "think",
    # Claude Code
    "command-(?:name|message|args|contents)", "local-command-(?:stdout|stderr|caveat)", "bash-(?:input|stdout|stderr)",
    "ide_(?:opened_file|selection|diagnostics)", "(?:session-start|user-prompt-submit)-hook", "task-notification",
    "teammate-message", "tick",
    # Codex
    "environment_context", "user_instructions", "INSTRUCTIONS", "turn_aborted", "user_shell_command", "skill",
    "subagent_notification", "hook_prompt", "in-app-browser-context", "oai-mem-citation",
    # Gemini CLI, Antigravity and Cursor
    "session_context", "hook_context", "state_snapshot", "ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE",
    "EPHEMERAL_MESSAGE", "SYSTEM_MESSAGE", "user_info", "attached_files", "additional_data",
)  # fmt: skip
_OPENING = re.compile(rf"<({'|'.join(_TAGS)})(?: [^<>]{{0,300}}+)?>")
# Where a host marks the person's own words, all else is the host's.
_TYPED = ("user_query", "USER_REQUEST")
_NEVER_TYPED = (
    "# AGENTS.md instructions", "[Request interrupted by user", "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation", "Stop hook feedback:",
)  # fmt: skip
# What our own hooks say outside their quoted block.
_OURS = re.compile(r"(?m)^Kindex (?:is this project's memory|is still indexing|gave no briefing)\b.*")


def own_words(blocks: Iterable[str], is_human: bool) -> str:
    text = "\n\n".join(it for it in blocks if not (is_human and it.lstrip().startswith(_NEVER_TYPED)))
    if "<" in text:
        text = _without_blocks(text)
    if is_human:
        for tag in _TYPED:
            if f"<{tag}>" in text and f"</{tag}>" in text:
                text = text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]
        if text.lstrip().startswith("# "):
            text = text.rpartition("## My request for Codex:")[2]
        text = text.partition("--- Content from referenced files ---")[0]
        text = _OURS.sub("", text) if "Kindex " in text else text
    return text.strip()


def _without_blocks(text: str) -> str:
    kept, position, unclosed = [], 0, set()
    for found in _OPENING.finditer(text):
        if found.start() < position:
            continue
        end = -1 if found[1] in unclosed else text.find(f"</{found[1]}>", found.end())
        if end >= 0:
            kept.append(text[position : found.start()])
            position = end + len(found[1]) + 3
        elif text[found.start() - 1 : found.start()] in ("", "\n"):
            return "".join([*kept, text[position : found.start()]])  # It was cut short.
        else:
            unclosed.add(found[1])  # Someone is only talking about the tag.
    return "".join([*kept, text[position:]])


def fit_to_keep(text: str) -> str:
    """Without secrets, and without the codes that colour a terminal."""
    text = re.sub(r"\x1b\[[\d;?]{0,30}[A-Za-z]", "", text).replace("\r\n", "\n").replace("\r", "\n")
    return without_secrets(quoting.without_controls(text))
