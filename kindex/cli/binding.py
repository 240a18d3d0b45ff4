"""Binding a well-formed command line straight from the declaration.

Loading Typer takes longer than a whole search, so it is kept for help, mistakes and completion.
A property test holds the two to the same result.
"""

import re
import sys
from typing import Annotated, Any, NamedTuple

from kindex.hooks import Adapter
from kindex.operations.catalog import BY_COMMAND, GROUPS, HOOKS, Entry
from kindex.operations.declaration import REQUIRED, Param, Parameter, parameters_of
from vault.errors import UsageError
from vault.schema import MAX_FILE_BYTES


def _common(
    json: Annotated[bool, Param("Print the result as JSON.")] = False,
    project_path: Annotated[str, Param("Work in this project, not the current folder's.")] = "",
    data_dir: Annotated[str, Param("Keep the cache, local state and private nodes here.")] = "",
    config: Annotated[str, Param("Read this file in place of your own config.")] = "",
    profile: Annotated[str, Param("Use this profile's data folder and vault.")] = "",
) -> None:
    """The flags of every command."""


def _of_hooks(
    adapter: Annotated[Adapter | None, Param("The host, whose format the answer takes.")] = None,
    event: Annotated[str, Param("The host's name for the event, if its payload lacks it.")] = "",
    conversation_id: Annotated[str, Param("The conversation, if not the payload's.")] = "",
    agent_instance: Annotated[str, Param("Whose agent-config applies, if not the conversation's.")] = "",
    deadline_ms: Annotated[int, Param("Answer after this long, ready or not.", minimum=0)] = 0,
) -> None:
    """The flags of every command that a host runs."""


COMMON, HOOK_FLAGS = parameters_of(_common), parameters_of(_of_hooks)


class Invocation(NamedTuple):
    entry: Entry
    # Only what was given, in the parameters' types. The common flags are among them.
    values: dict[str, Any]


def parameters(entry: Entry) -> list[Parameter]:
    return entry.load().parameters("cli") + HOOK_FLAGS * (entry.command in HOOKS) + COMMON


def _valued_flags(entry: Entry) -> set[str]:
    return {known.cli_label for known in parameters(entry) if known.spec.place == "option" and known.kind is not bool}


def _place_of_action(group: str, words: list[str]) -> int | None:
    """In `kin task --status done`, the last word is a value and no action."""
    default = BY_COMMAND[f"{group} {GROUPS[group][1]}"]
    for place, word in enumerate(words):
        if f"{group} {word}" in BY_COMMAND and not (place and words[place - 1] in _valued_flags(default)):
            return place
    return None


def normalised(argv: list[str]) -> tuple[Entry | None, list[str]]:
    """The command, and its line in the order that both parsers expect: command, flags, `--`, words.

    A group gets its default action. A word such as `-1` or `--force is risky` is text, not a flag.
    """
    if not argv:
        return None, argv
    command, rest = argv[0], argv[1:]
    if command in GROUPS:
        place = _place_of_action(command, rest)
        if place is None and (any(not word.startswith("-") for word in rest[:1]) or {"--help", "-h"} & set(rest)):
            return None, argv
        command = f"{command} {GROUPS[command][1] if place is None else rest.pop(place)}"
    if not (entry := BY_COMMAND.get(command)) or " " in argv[0]:
        return None, argv
    valued = _valued_flags(entry)
    first_argument = {f"--{known.spec.also}" for known in parameters(entry) if known.spec.also}
    flags: list[str] = []
    words: list[str] = []
    remaining = iter(rest)
    for word in remaining:
        if word == "--":
            words += remaining
        elif word.partition("=")[0] in first_argument:
            words.insert(0, word.partition("=")[2] or next(remaining, ""))
        elif word in valued:
            value = next(remaining, None)
            if value is None:
                return None, [*command.split(), *flags, word]
            flags.append(f"{word}={value}")
        elif word == "-v" and any(known.name == "verbose" for known in parameters(entry)):
            flags.append("--verbose")
        elif word == "-h" or re.match(r"--[a-z][a-z-]*(=|$)", word):
            flags.append(word)
        else:
            words.append(word)
    return entry, [*command.split(), *flags, "--", *words]


def bind(entry: Entry, line: list[str]) -> Invocation | None:
    """None if the normalised line asks for help or has a mistake in its shape."""
    divider = line.index("--")
    known = parameters(entry)
    options = {parameter.cli_label: parameter for parameter in known if parameter.spec.place == "option"}
    raw: dict[str, Any] = {}
    for flag in line[len(entry.command.split()) : divider]:
        name, equals, value = flag.partition("=")
        parameter = options.get(name)
        if parameter is None or (parameter.kind is bool) == bool(equals):
            return None
        if parameter.kind is list:
            raw.setdefault(parameter.name, []).append(value)
        else:
            raw[parameter.name] = value if equals else True
    words = line[divider + 1 :]
    for parameter in known:
        if parameter.spec.place == "argument" and words:
            raw[parameter.name] = words.pop(0)
        elif parameter.spec.place == "words" and words:
            raw[parameter.name], words = words, []
    if words or any(is_required(parameter) and parameter.name not in raw for parameter in known):
        return None
    return invocation(entry, raw)


def is_required(parameter: Parameter) -> bool:
    return parameter.default is REQUIRED and not parameter.spec.stdin


def invocation(entry: Entry, raw: dict[str, Any]) -> Invocation:
    """From what either parser found: strings, lists of strings, and True for a switch."""
    values: dict[str, Any] = {it.name: True for it in entry.load().parameters("mcp") if it.spec.on_for_cli}
    for parameter in parameters(entry):
        label = parameter.cli_label
        if (given := raw.get(parameter.name)) is None:
            continue
        if parameter.kind is list:
            values[parameter.name] = [member for value in given for member in parameter.coerce(value, label)]
        else:
            values[parameter.name] = parameter.coerce(
                " ".join(given) if parameter.spec.place == "words" else given, label
            )
    return Invocation(entry, values)


def with_standard_input(call: Invocation) -> Invocation:
    """Read the value that was given as `-`, or the text that was left out while input is piped."""
    values = dict(call.values)
    for parameter in parameters(call.entry):
        is_needed = parameter.default is REQUIRED or parameter.spec.unless not in ("", *values)
        is_missing = is_needed and parameter.name not in values
        if not parameter.spec.stdin or not (is_missing or values.get(parameter.name) == "-"):
            continue
        if sys.stdin is None or (is_missing and sys.stdin.isatty()):
            raise UsageError("No text was given.", "Give it as arguments, or on standard input.")
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise UsageError(
                f"Standard input is over the limit of {MAX_FILE_BYTES >> 20} MB.", "Split it into several nodes."
            )
        values[parameter.name] = parameter.coerce(data.decode(errors="surrogateescape"), "Standard input")
    return Invocation(call.entry, values)
