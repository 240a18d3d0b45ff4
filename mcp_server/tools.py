"""Operations as MCP tools: their schemas, and calling one."""

from typing import Any

import mcp_types as types

from kindex import quoting
from kindex.cache.shelf import Shelf
from kindex.failures import explain
from kindex.operations.catalog import BY_TOOL
from kindex.operations.declaration import REQUIRED, Operation, Param, Parameter
from kindex.workspace import Workspace
from vault.errors import UsageError, did_you_mean

MAX_REPLY_CHARACTERS = 40_000

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
# The server cannot see which worktree the agent has moved to.
_PROJECT_PATH = Parameter("project_path", str, (), "", Param("The folder you work in, if not the server's."))


def _parameters(operation: Operation[..., Any]) -> list[Parameter]:
    return [*operation.parameters("mcp"), _PROJECT_PATH]


def describe(name: str) -> types.Tool:
    operation = BY_TOOL[name].load()
    known = _parameters(operation)
    return types.Tool(
        name=name,
        description=operation.help.replace("\n\n", " "),
        input_schema={
            "type": "object",
            "properties": {parameter.name: _schema(parameter) for parameter in known},
            "required": [parameter.name for parameter in known if parameter.default is REQUIRED],
        },
        annotations=types.ToolAnnotations(
            read_only_hint=operation.effect == "reads",
            destructive_hint=operation.effect == "changes",
            open_world_hint=False,
        ),
    )


def _schema(parameter: Parameter) -> dict[str, Any]:
    """Flat, with no unions or references: some hosts reject a whole tool list for one."""
    schema: dict[str, Any] = {"type": _JSON_TYPES[parameter.kind], "description": parameter.spec.help}
    if parameter.kind is list:
        schema["items"] = {"type": "string"}
    if parameter.choices:
        schema["enum"] = list(parameter.choices)
    if parameter.default is not REQUIRED and parameter.default:
        schema["default"] = parameter.default
    return schema


class Lasting:
    """What a server keeps from call to call."""

    def __init__(self, options: dict[str, str | None]) -> None:
        self.options = options
        self.profiles_used: list[str] = []
        self.shelf = Shelf()


def call(name: str, arguments: dict[str, Any], lasting: Lasting) -> types.CallToolResult:
    workspace, options = None, lasting.options
    try:
        if name not in BY_TOOL:
            raise UsageError(f"There is no tool '{name}'.", did_you_mean(name, list(BY_TOOL)))
        operation = BY_TOOL[name].load()
        values = _bind(operation, arguments)
        workspace = Workspace(**options | {"project_path": values.pop("project_path", None) or options["project_path"]})
        workspace.shelf = lasting.shelf
        with workspace.session():
            _require_one_profile(workspace, lasting.profiles_used)
            text = _quoted(operation, operation.shown(operation(workspace, **values), values, str))
        is_error = False
    except Exception as error:  # noqa: BLE001 - the front end's edge
        text, is_error = quoting.defused(_bounded(explain(error)[0])), True
    notices = [f"Note: {quoting.defused(notice)}" for notice in workspace.notices] if workspace else []
    blocks = [text, *(["\n".join(notices)] if notices else [])]
    return types.CallToolResult(content=[types.TextContent(text=block) for block in blocks], is_error=is_error)


def _require_one_profile(workspace: Workspace, used: list[str]) -> None:
    """An agent remembers what it has read, so it would carry one profile's knowledge into another."""
    used[:] = used or [workspace.config.profile]
    if workspace.config.profile != used[0]:
        wanted, own = (
            f"the profile '{name}'" if name else "no profile" for name in (workspace.config.profile, used[0])
        )
        raise UsageError(f"That project uses {wanted}, and this server has used {own}.", "Start another server there.")


def _quoted(operation: Operation[..., Any], text: str) -> str:
    """Whatever is read may hold a stranger's text."""
    if operation.self_delimited:
        return text
    return (quoting.as_data if operation.effect == "reads" or operation.quotes_nodes else quoting.defused)(
        _bounded(text)
    )


def _bind(operation: Operation[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    known = {parameter.name: parameter for parameter in _parameters(operation)}
    values = {}
    for name, raw in arguments.items():
        if name not in known:
            hint = f"{did_you_mean(name, list(known))} It takes: {', '.join(known)}."
            raise UsageError(f"This tool has no parameter '{name}'.", hint.strip())
        # Agents fill optional parameters with nulls and empty strings.
        if raw is not None and (raw != "" or known[name].default is REQUIRED):
            values[name] = known[name].coerce(raw, name)
    if missing := [name for name, parameter in known.items() if parameter.default is REQUIRED and name not in values]:
        raise UsageError(f"This tool needs {' and '.join(missing)}.")
    return values


def _bounded(text: str) -> str:
    excess = len(text) - MAX_REPLY_CHARACTERS
    if excess <= 0:
        return text
    return f"{text[:MAX_REPLY_CHARACTERS]}\n[{excess:,} more characters were left out. Ask for less, or read the file.]"
