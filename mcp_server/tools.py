"""Calling an operation for an agent: its arguments, its project, and its reply."""

import json
import os
from typing import Any, NamedTuple

from kindex import quoting
from kindex.cache.shelf import Shelf
from kindex.failures import explain
from kindex.operations.catalog import BY_TOOL
from kindex.operations.declaration import REQUIRED, Operation
from kindex.workspace import Workspace
from mcp_server import finder, schemas
from mcp_server.projects import is_no_project
from mcp_server.wording import in_an_agents_terms
from vault.errors import UsageError, did_you_mean

# Some hosts take the middle out of a longer reply, without a word.
REPLY_BYTES = 10_000
_FRAME_BYTES = 250
_NOTICE_BYTES = 1000
# Gemini CLI adds it to every tool.
_OF_HOSTS = ("wait_for_previous",)


class Reply(NamedTuple):
    text: str
    notes: str = ""
    is_error: bool = False


class Lasting:
    """What a server keeps from call to call."""

    def __init__(self, options: dict[str, str | None], reply_bytes: int = REPLY_BYTES) -> None:
        self.options = options
        self.reply_bytes = reply_bytes
        self.profiles_used: list[str] = []
        self.shelf = Shelf()

    def workspace(self, folder: str, named: str = "") -> Workspace:
        """`folder` is the session's, and a call may have `named` another."""
        workspace = Workspace(**self.options | {"project_path": os.path.join(folder, os.path.expanduser(named))})
        workspace.shelf = self.shelf
        return workspace


def only_reads(name: str) -> bool:
    return name in (finder.FIND, finder.CALL_READ) or (name in BY_TOOL and BY_TOOL[name].load().effect == "reads")


def call(name: str, arguments: dict[str, Any], lasting: Lasting, folder: str) -> Reply:
    operation, workspace, notices, room = None, None, list[str](), lasting.reply_bytes - _FRAME_BYTES
    try:
        name, arguments = finder.unwrapped(name, arguments)
        if name == finder.FIND:
            return Reply(finder.find(str(arguments.get("query") or "")))
        operation = BY_TOOL[name].load()
        values = _bind(operation, arguments, notices)
        named, page = values.pop("project_path", ""), values.pop("page", 1)
        if not named and is_no_project(folder):
            notices.append("This session names no project, so only private notes are in reach. Pass project_path.")
        workspace = lasting.workspace(folder, named)
        if named and not os.path.isdir(workspace.project_path or ""):
            raise UsageError(f"project_path is no folder: {named}", "Give the folder that you work in.")
        with workspace.session():
            _require_one_profile(workspace, lasting.profiles_used)
            text = operation.shown(operation(workspace, **values), values, str)
        notes = _notes([*notices, *workspace.notices])
        return Reply(_quoted(operation, text, page, room - len(notes.encode())), notes)
    except Exception as error:  # noqa: BLE001 - the front end's edge
        message = quoting.defused(in_an_agents_terms(explain(error)[0], operation))
        return Reply(
            _first_part(message, room // 2), _notes([*notices, *(workspace.notices if workspace else [])]), True
        )


def _notes(notices: list[str]) -> str:
    return _first_part("\n".join(f"Note: {quoting.defused(notice)}" for notice in notices), _NOTICE_BYTES)


def _require_one_profile(workspace: Workspace, used: list[str]) -> None:
    """An agent remembers what it has read, so it would carry one profile's knowledge into another."""
    used[:] = used or [workspace.config.profile]
    if workspace.config.profile != used[0]:
        wanted, own = (
            f"the profile '{name}'" if name else "no profile" for name in (workspace.config.profile, used[0])
        )
        raise UsageError(f"That project uses {wanted}, and this server has used {own}.", "Start another server there.")


def _quoted(operation: Operation[..., Any], text: str, page: int, room: int) -> str:
    """Whatever is read may hold a stranger's text."""
    if operation.self_delimited:
        # It has a budget of its own, which the agent may have set very high.
        bounded = _first_part(text, 4 * room)
        return bounded + f"\n{quoting.CLOSING}" * (bounded.count(quoting.OPENING) > bounded.count(quoting.CLOSING))
    text = quoting.defused(text)
    if operation.effect != "reads":
        # Such a call cannot be repeated for the rest, so one that quotes nodes bounds its own text.
        return (
            quoting.as_data(_first_part(text, REPLY_BYTES + room))
            if operation.quotes_nodes
            else _first_part(text, room)
        )
    pages = _pages(text, room)
    if page > len(pages):
        raise UsageError(f"There is no page {page:,}.", f"The last is {len(pages):,}.")
    rest = sum(map(len, pages[page:]))
    footer = f"\n[{rest:,} more characters were left out. Ask for less, or repeat the call with page: {page + 1}.]"
    return quoting.as_data(pages[page - 1]) + footer * bool(rest)


def _pages(text: str, room: int) -> list[str]:
    """Cut after a line where there is one, and never inside a character."""
    data, start, pages = text.encode(), 0, []
    while len(data) - start > room:
        end = data.rfind(b"\n", start + room // 2, start + room) + 1 or start + room
        pages.append(data[start:end].decode(errors="ignore"))
        start += len(pages[-1].encode())
    return [*pages, data[start:].decode()]


def _first_part(text: str, room: int) -> str:
    first = _pages(text[: 2 * room], room)[0]
    return first if first == text else f"{first}\n[{len(text) - len(first):,} more characters were left out.]"


def _bind(operation: Operation[..., Any], arguments: dict[str, Any], notices: list[str]) -> dict[str, Any]:
    known = {parameter.name: parameter for parameter in schemas.parameters(operation)}
    values = {}
    for name, raw in arguments.items():
        # Agents fill optional parameters with nulls and empty strings.
        if (
            raw is None
            or name in _OF_HOSTS
            or (raw == "" and (name not in known or known[name].default is not REQUIRED))
        ):
            continue
        if name in known:
            values[name] = known[name].coerce(
                json.dumps(raw) if name.endswith("_json") and isinstance(raw, dict) else raw, name
            )
            continue
        guess, complaint = did_you_mean(name, list(known)), f"This tool has no parameter '{name[:60]}'."
        # To ignore one on a write, such as `private`, could share what was meant to stay private.
        if guess or operation.effect != "reads" or any(name == it.name for it in operation.parameters("cli")):
            raise UsageError(complaint, f"{guess} It takes: {', '.join(known)}.".strip())
        notices.append(f"{complaint} It was ignored.")
    if missing := [name for name, parameter in known.items() if parameter.default is REQUIRED and name not in values]:
        raise UsageError(f"This tool needs {' and '.join(missing)}.", f"It takes: {', '.join(known)}.")
    return values
