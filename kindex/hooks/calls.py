"""What a tool call is about to do, from the arguments of any host's tools."""

import contextlib
import json
import os
import re
from collections.abc import Iterator

from kindex.hooks.event import Event, Payload, text_under
from kindex.policy.plans import Edit, Plan, edits_in_patch

_FILE = ("file_path", "filePath", "TargetFile", "notebook_path", "target_file", "path")
_NEW = ("new_string", "newString", "ReplacementContent", "content", "contents", "CodeContent", "new_source")
_OLD = ("old_string", "oldString", "TargetContent")
_COMMAND = ("command", "CommandLine", "cmd")
_PATCH = ("patchText", "patch", "input", *_COMMAND)
_FOLDER = ("Cwd", "cwd", "workdir", "working_directory", "dir_path")
_EDITING_TOOL = "(?i)edit|write|replace|delete|create|patch"


def plan_of(event: Event, folder: str) -> Plan:
    """`folder` is where the agent works."""
    call = as_mapping(event.payload.get("toolCall"))
    tool = text_under(call, "name") or event.text("tool_name")
    arguments = as_mapping(call.get("args") or event.payload.get("tool_input"))
    folder = os.path.join(folder, text_under(arguments, *_FOLDER))
    if edits := edits_in_patch(text_under(arguments, *_PATCH), folder):
        return Plan(folder, edits)
    if (file := text_under(arguments, *_FILE)) and re.search(_EDITING_TOOL, tool):
        parts = [arguments, *_chunks(arguments)]
        new, old = ("\n".join(text_under(part, *keys) for part in parts) for keys in (_NEW, _OLD))
        return Plan(folder, [Edit.of(folder, file, new, old if old.strip() else None)])
    return Plan(folder, command=text_under(arguments, *_COMMAND) or event.text("command"))


def _chunks(arguments: Payload) -> Iterator[Payload]:
    for key in ("edits", "ReplacementChunks"):
        if isinstance(chunks := _parsed(arguments.get(key)), list):
            yield from map(as_mapping, chunks)


def as_mapping(value: object) -> Payload:
    parsed = _parsed(value)
    return parsed if isinstance(parsed, dict) else {"input": value}


def _parsed(value: object) -> object:
    """Some hosts send nested values as JSON text."""
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        return json.loads(value)  # type: ignore[arg-type]
    return value
