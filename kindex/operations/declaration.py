"""How an operation is declared, and how a front end's raw values become its arguments.

An operation is a typed function whose first parameter is the workspace. Its docstring is its help,
and each other parameter is `Annotated` with a `Param`. Every command loads this module, so it
reads functions directly: importing `inspect` would cost a tenth of a search.
"""

import contextlib
import json
import math
from annotationlib import Format, get_annotations
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, Literal, NamedTuple, get_args, get_origin

from kindex import quoting
from kindex.sqlite import CORRUPTION
from kindex.workspace import Workspace
from vault.errors import UsageError, did_you_mean
from vault.names import split_commas

# Turns an absolute path into the form that a front end shows.
ShowPath = Callable[[str], str]
Effect = Literal["reads", "adds", "changes"]
REQUIRED: Any = object()


class Param(NamedTuple):
    help: str
    # On the command line: a flag, one argument, or all remaining words joined by spaces.
    place: Literal["option", "argument", "words"] = "option"
    # The flag or the argument's name, where it is not the parameter's own.
    flag: str = ""
    # How one string becomes several members of a list.
    split: Callable[[str], list[str]] = split_commas
    # On the command line, `-` reads the value from standard input.
    stdin: bool = False
    # Such a value is also read when it is left out, unless the parameter of this name is given.
    unless: str = ""
    # A list's members may be JSON objects, and arrive as their text.
    objects: bool = False
    only: Literal["cli", "mcp", None] = None
    minimum: float | None = None
    maximum: float | None = None
    # Turns a word that stands for a number into it.
    number_of: Callable[[str], int | None] | None = None
    # For a command's first argument: a flag that gives it too.
    also: str = ""
    # Left out of the short schemas that agents are listed. They can still look it up, and give it.
    rare: bool = False
    # Those schemas have its help only if its name does not say enough.
    explained: bool = False
    # A switch that only agents are offered, and that the command line always turns on.
    on_for_cli: bool = False


class Parameter(NamedTuple):
    name: str
    kind: type  # str, int, float, bool or list.
    choices: tuple[str, ...]
    default: Any
    spec: Param

    @property
    def cli_name(self) -> str:
        return self.spec.flag or self.name.replace("_", "-")

    @property
    def cli_label(self) -> str:
        """As help and errors name it: `--top-k`, or `NODE_ID`."""
        return f"--{self.cli_name}" if self.spec.place == "option" else self.cli_name.upper().replace("-", "_")

    @property
    def help_with_choices(self) -> str:
        return self.spec.help + (f" One of: {', '.join(self.choices)}." if self.choices else "")

    def coerce(self, raw: object, label: str) -> Any:
        """`raw` in this parameter's type. Command lines give strings, and agents often do too."""
        if self.kind is list:
            return self._as_list(raw, label)
        if self.kind is bool:
            if str(raw).lower() not in ("true", "false"):
                raise UsageError(f"{label} must be true or false.")
            return str(raw).lower() == "true"
        text = _as_text(raw, label)
        if self.choices:
            if text.lower() not in self.choices:
                hint = f"{did_you_mean(text, self.choices)} Use one of: {', '.join(self.choices)}."
                raise UsageError(f"{label} cannot be '{text[:60]}'.", hint.strip())
            return text.lower()
        return text if self.kind is str else self._as_number(text, label)

    def _as_list(self, raw: object, label: str) -> list[str]:
        if isinstance(raw, str) and raw.lstrip().startswith(('["', "[]")):
            with contextlib.suppress(ValueError):
                raw = json.loads(raw)
        if isinstance(raw, list):
            is_object = self.spec.objects
            return [_as_text(json.dumps(it) if is_object and isinstance(it, dict) else it, label) for it in raw]
        return self.spec.split(_as_text(raw, label))

    def _as_number(self, text: str, label: str) -> float:
        try:
            number: float = (self.spec.number_of and self.spec.number_of(text)) or self.kind(text)
        except ValueError:
            raise UsageError(f"{label} must be a {'whole ' * (self.kind is int)}number, not '{text[:60]}'.") from None
        low = -math.inf if self.spec.minimum is None else self.spec.minimum
        high = 10**9 if self.spec.maximum is None else self.spec.maximum
        if not low <= number <= high:
            raise UsageError(f"{label} must be from {low} to {high}, not {text[:60]}.")
        return number


def _as_text(raw: object, label: str) -> str:
    if isinstance(raw, bool) or not isinstance(raw, str | int | float):
        raise UsageError(f"{label} must be a single value.")
    text = str(raw)
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise UsageError(f"{label} is not UTF-8 text.", "Convert it to UTF-8, then try again.")
    return text


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """The `Annotated` parameters of a function."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    defaults = dict(zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    parameters = []
    for name, annotation in get_annotations(function, format=Format.FORWARDREF).items():
        if not hasattr(annotation, "__metadata__"):
            continue
        kind, spec = get_args(annotation)
        if type(None) in get_args(kind):
            kind = get_args(kind)[0]
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        kind = str if choices else list if get_origin(kind) else kind
        parameters.append(Parameter(name, kind, choices, defaults.get(name, REQUIRED), spec))
    return parameters


class Operation[**P, R]:
    """Call it like the function that it wraps."""

    def __init__(
        self,
        function: Callable[Concatenate[Workspace, P], R],
        render: Callable[[R, ShowPath], str],
        effect: Effect,
        locked: bool,
        failed: Callable[[R], int] | None,
        wants_json: Callable[[Mapping[str, Any]], bool] | None,
        is_complaint: Callable[[R], bool] | None,
        self_delimited: bool,
        quotes_nodes: bool,
        calls_out: bool,
    ) -> None:
        self.function = function
        self.render = render
        self.effect = effect
        self.locked = locked
        self.failed = failed
        self.wants_json = wants_json
        self.is_complaint = is_complaint
        self.self_delimited = self_delimited
        self.quotes_nodes = quotes_nodes
        self.calls_out = calls_out
        self.__doc__ = function.__doc__
        self._parameters = parameters_of(function)

    @property
    def help(self) -> str:
        return "\n\n".join(" ".join(paragraph.split()) for paragraph in (self.__doc__ or "").split("\n\n"))

    def parameters(self, front_end: Literal["cli", "mcp"]) -> list[Parameter]:
        return [parameter for parameter in self._parameters if parameter.spec.only in (None, front_end)]

    def shown(self, result: R, arguments: Mapping[str, Any], show_path: ShowPath, *, as_json: bool = False) -> str:
        if as_json or (self.wants_json and self.wants_json(arguments)):
            return quoting.with_escaped_controls(json.dumps(result, indent=2, ensure_ascii=False))
        return quoting.without_controls(self.render(result, show_path))

    def __call__(self, workspace: Workspace, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with workspace.session(), workspace.locked() if self.locked else contextlib.nullcontext():
            try:
                return self.function(workspace, *args, **kwargs)
            except CORRUPTION:
                # A damaged page shows only when it is read. No operation reads the cache after it has written.
                workspace.discard_databases()
                return self.function(workspace, *args, **kwargs)


def operation[**P, R](
    render: Callable[[R, ShowPath], str],
    effect: Effect = "reads",
    *,
    locked: bool | None = None,
    failed: Callable[[R], int] | None = None,
    wants_json: Callable[[Mapping[str, Any]], bool] | None = None,
    is_complaint: Callable[[R], bool] | None = None,
    self_delimited: bool = False,
    quotes_nodes: bool = False,
    calls_out: bool = False,
) -> Callable[[Callable[Concatenate[Workspace, P], R]], Operation[P, R]]:
    """Declare an operation.

    `render` gives its result as text. One that writes runs under the write lock, unless `locked`
    says otherwise. `failed` tells a result that is a bad verdict, and is the exit status. `wants_json`
    tells from the arguments that the result is to be shown as JSON. A `self_delimited` text is
    quoted as data already, and within a budget that nothing may be added to. One that writes
    and also `quotes_nodes` has its text quoted as a read's is. The text of a result that
    `is_complaint` goes to standard error. One that `calls_out` may send text to a model or a service.
    """

    def declare(function: Callable[Concatenate[Workspace, P], R]) -> Operation[P, R]:
        return Operation(
            function,
            render,
            effect,
            effect != "reads" if locked is None else locked,
            failed,
            wants_json,
            is_complaint,
            self_delimited,
            quotes_nodes,
            calls_out,
        )

    return declare
