"""Refusals are worded for the command line. An agent may have only tools."""

import re
from typing import Any

from kindex.operations.catalog import BY_COMMAND, EVERYDAY_TOOLS
from kindex.operations.declaration import Operation
from mcp_server.finder import caller_of


def in_an_agents_terms(message: str, operation: Operation[..., Any] | None) -> str:
    """With the tool for each command that it names, and the parameter for each flag."""
    meanings = {}
    for first, second in re.findall(r"`kin ([a-z-]+)( [a-z]+)?", message):
        if (entry := BY_COMMAND.get(first + second) or BY_COMMAND.get(first)) and entry.tool:
            way = "" if entry.tool in EVERYDAY_TOOLS else f" through {caller_of(entry.tool)}"
            meanings[f"kin {entry.command}"] = f"the tool {entry.tool}{way}"
    for parameter in operation.parameters("mcp") if operation else ():
        if parameter.spec.place == "option" and re.search(rf"{parameter.cli_label}(?![\w-])", message):
            meanings[parameter.cli_label] = f"the parameter {parameter.name}"
    told = "; ".join(f"{words} is {meaning}" for words, meaning in meanings.items())
    return f"{message}\n(Here, {told}.)" if told else message
