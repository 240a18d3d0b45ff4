"""The lists of tools, and the three tools through which the unlisted ones are found and called."""

import contextlib
import json
import math
from collections import Counter
from typing import Any

import mcp_types as types

from kindex.cache.keys import plain_words
from kindex.operations.catalog import BY_TOOL, EVERYDAY_TOOLS
from kindex.operations.declaration import REQUIRED, Effect, Param, Parameter
from kindex.search.likeness import roots, telling_words
from mcp_server import schemas
from vault.errors import UsageError, did_you_mean

FIND, CALL_READ, CALL_WRITE = "find_tool", "call_read", "call_write"

_QUERY = [Parameter("query", str, (), "", Param("A tool's name, or what you want to do."))]
_CALL = [
    Parameter("tool", str, (), REQUIRED, Param("Its name.")),
    Parameter("arguments", dict, (), None, Param("Its arguments, by name.")),
]
_OWN: dict[str, tuple[str, list[Parameter], Effect]] = {
    FIND: (
        "Find more tools (history, facts, locks, modes, graph), or all of a tool's parameters. No query lists all.",
        _QUERY,
        "reads",
    ),
    CALL_READ: ("Call a tool from find_tool that only reads.", _CALL, "reads"),
    CALL_WRITE: ("Call a tool from find_tool that writes.", _CALL, "changes"),
}
_IN_FULL, _NAMED = 3, 8


def listed(everything: bool) -> list[types.Tool]:
    detail: schemas.Detail = "bare" if everything else "short"
    tools = [schemas.of_operation(it, BY_TOOL[it].load(), detail) for it in (BY_TOOL if everything else EVERYDAY_TOOLS)]
    return tools + [schemas.tool(name, *_OWN[name], detail, name != FIND) for name in ([FIND] if everything else _OWN)]


def find(query: str) -> str:
    if not query.strip():
        return "\n".join(map(_line, BY_TOOL))
    wanted = query.strip().lower().replace("-", "_").replace(" ", "_")
    if exact := [
        name for name, entry in BY_TOOL.items() if wanted in (name, entry.command.replace("-", "_").replace(" ", "_"))
    ]:
        return _in_full(exact[0])
    scores = _scores(roots(telling_words(" ".join(plain_words(query[:500])))))
    best = sorted((name for name in BY_TOOL if scores[name]), key=lambda name: -scores[name])[:_NAMED]
    parts = [*map(_in_full, best[:_IN_FULL]), "\n".join(map(_line, best[_IN_FULL:]))]
    return "\n\n".join(filter(None, parts)) or "No tool fits. Without a query, this lists them all."


def _scores(asked: set[str]) -> dict[str, float]:
    """A word counts by where a tool has it, and the less the more tools have it."""
    found = {name: _words_of(name, asked) for name in BY_TOOL}
    holders = Counter(word for words in found.values() for word in words)
    return {
        name: sum(weight * math.log(1 + len(found) / holders[word]) ** 2 for word, weight in words.items())
        for name, words in found.items()
    }


def _words_of(name: str, asked: set[str]) -> dict[str, float]:
    entry = BY_TOOL[name]
    operation = entry.load()
    parameters = " ".join(f"{it.name} {it.spec.help} {' '.join(it.choices)}" for it in operation.parameters("mcp"))
    places = (parameters, entry.section, operation.help, schemas.summary(operation), f"{name} {entry.command}")
    weights = zip(places, (0.3, 0.7, 1, 2, 3), strict=True)
    return {word: weight for text, weight in weights for word in asked & roots(plain_words(text))}


def caller_of(name: str) -> str:
    return CALL_READ if BY_TOOL[name].load().effect == "reads" else CALL_WRITE


def _line(name: str) -> str:
    return f"{name} ({caller_of(name).removeprefix('call_')}): {schemas.summary(BY_TOOL[name].load())}"


def _in_full(name: str) -> str:
    tool = schemas.of_operation(name, BY_TOOL[name].load(), "full")
    lines = [f"{name}, through {caller_of(name)}: {tool.description}"]
    for parameter, schema in tool.input_schema["properties"].items():
        facts = ["|".join(schema.get("enum", [schema["type"]]))]
        facts += ["required"] * (parameter in tool.input_schema.get("required", ()))
        facts += [f"default {schema['default']}"] if "default" in schema else []
        lines.append(f"  {parameter} ({', '.join(facts)}): {schema['description']}")
    return "\n".join(lines)


def unwrapped(name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The tool that a call is for, and its arguments."""
    inner, given = name, arguments
    if name in (CALL_READ, CALL_WRITE):
        beside = dict(arguments)
        inner, nested = str(beside.pop("tool", "") or ""), beside.pop("arguments", None) or {}
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            nested = json.loads(nested)  # type: ignore[arg-type]
        if not inner or not isinstance(nested, dict):
            raise UsageError(f"{name} needs `tool`, a name, and `arguments`, an object.", f"{FIND} gives both.")
        given = beside | nested
    if inner not in BY_TOOL and inner != FIND:
        hint = f"{did_you_mean(inner, list(BY_TOOL))} {FIND} lists them. Settings and set-up are for the user's `kin`."
        raise UsageError(f"There is no tool '{inner[:60]}'.", hint.strip())
    # A host may let an agent call the first unasked.
    if name == CALL_READ and inner != FIND and caller_of(inner) != name:
        raise UsageError(f"{inner} writes, so {CALL_READ} does not call it.", f"Use {CALL_WRITE}.")
    return inner, given
