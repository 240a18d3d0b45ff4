"""How tools are described. Every listed byte is in an agent's context on every turn, so lists are short."""

from typing import Any, Literal

import mcp_types as types

from kindex.operations.declaration import REQUIRED, Effect, Operation, Param, Parameter

# `bare` has names and types. `short` adds the help that a name does not give. `full` has everything.
Detail = Literal["bare", "short", "full"]

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
# The server cannot see which worktree the agent has moved to.
_PROJECT_PATH = Parameter("project_path", str, (), "", Param("The folder you work in, if not the session's."))
_PAGE = Parameter("page", int, (), 1, Param("A later part of a reply that was cut.", minimum=1, rare=True))


def parameters(operation: Operation[..., Any]) -> list[Parameter]:
    can_be_repeated = operation.effect == "reads" and not operation.self_delimited
    return [*operation.parameters("mcp"), _PROJECT_PATH, *[_PAGE] * can_be_repeated]


def of_operation(name: str, operation: Operation[..., Any], detail: Detail) -> types.Tool:
    description = operation.help.replace("\n\n", " ") if detail == "full" else operation.help.partition("\n\n")[0]
    description = summary(operation) if detail == "bare" else description
    return tool(name, description, parameters(operation), operation.effect, detail, operation.calls_out)


def summary(operation: Operation[..., Any]) -> str:
    return operation.help.partition("\n\n")[0].partition(". ")[0].partition(": ")[0].removesuffix(".")


def tool(
    name: str, description: str, known: list[Parameter], effect: Effect, detail: Detail, calls_out: bool = False
) -> types.Tool:
    shown = [parameter for parameter in known if detail == "full" or not parameter.spec.rare]
    schema: dict[str, Any] = {"type": "object", "properties": {it.name: _schema(it, detail) for it in shown}}
    if required := [parameter.name for parameter in known if parameter.default is REQUIRED]:
        schema["required"] = required
    # The protocol reads `destructive` only of a tool that writes.
    hints = types.ToolAnnotations(
        read_only_hint=effect == "reads",
        destructive_hint=None if effect == "reads" else effect == "changes",
        open_world_hint=calls_out if detail != "bare" else None,
    )
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)


def _schema(parameter: Parameter, detail: Detail) -> dict[str, Any]:
    """Flat, with no unions or references: some hosts reject a whole tool list for one."""
    schema: dict[str, Any] = {"type": _JSON_TYPES[parameter.kind]}
    if detail == "full" or (detail == "short" and parameter.spec.explained):
        schema["description"] = parameter.spec.help
    if parameter.kind is list:
        schema["items"] = {"type": "string"}
    if parameter.choices:
        schema["enum"] = list(parameter.choices)
    if detail == "full" and parameter.default is not REQUIRED and parameter.default:
        schema["default"] = parameter.default
    return schema
