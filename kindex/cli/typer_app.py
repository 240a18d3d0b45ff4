"""The Typer application, built from the declarations: help, mistakes and shell completion."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from kindex import __version__
from kindex.cli.binding import COMMON, Invocation, invocation, is_required, parameters
from kindex.operations.catalog import ENTRIES, GROUPS, UNLISTED, Entry
from kindex.operations.declaration import REQUIRED, Parameter

VERSION_LINE = f"kin {__version__} (Kindex)"
_NODE_PARAMETERS = ("node_id", "node_a", "node_b")


def parse(argv: list[str]) -> Invocation | int:
    """The invocation or, if Typer has dealt with the line itself, the exit status."""
    found: list[tuple[Entry, dict[str, Any]]] = []
    # Declaring every command loads every operation, which only the list of them needs.
    entries = [entry for entry in ENTRIES if entry.command.split()[:1] == argv[:1]] or ENTRIES
    try:
        _application(entries, lambda entry, raw: found.append((entry, raw)))(argv, prog_name="kin")
    except SystemExit as stop:
        if not found:
            return int(stop.code or 0)
    return invocation(*found[0])


def _application(entries: Sequence[Entry], accept: Callable[[Entry, dict[str, Any]], None]) -> typer.Typer:
    settings = {"help_option_names": ["--help", "-h"]}
    app = typer.Typer(
        no_args_is_help=True, context_settings=settings, rich_markup_mode="markdown", pretty_exceptions_enable=False
    )

    def print_version(asked: bool) -> None:
        if asked:
            print(VERSION_LINE)
            raise typer.Exit

    @app.callback()
    def kin(
        version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=print_version)] = False,
    ) -> None:
        """Kindex: what your team and its agents know, as Markdown files in git."""

    groups: dict[str, typer.Typer] = {}
    for entry in entries:
        group, _, name = entry.command.rpartition(" ")
        if group and group not in groups:
            groups[group] = typer.Typer(help=GROUPS[group][0])
            app.add_typer(groups[group], name=group, rich_help_panel=entry.section)
        declare = groups.get(group, app).command(
            name,
            help=entry.load().help,
            rich_help_panel=None if group else entry.section,
            hidden=entry.section == UNLISTED,
        )
        declare(_command(entry, accept))
    return app


def _command(entry: Entry, accept: Callable[[Entry, dict[str, Any]], None]) -> Callable[..., None]:
    def command(**raw: Any) -> None:
        accept(entry, {name: value for name, value in raw.items() if value not in (None, False, [])})

    declared = [_declared(parameter) for parameter in parameters(entry)]
    command.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in declared}
    return command


def _declared(parameter: Parameter) -> inspect.Parameter:
    """Typer is told that every value is a string, so that one coercion serves all front ends."""
    spec = parameter.spec
    text = parameter.help_with_choices + " Use - for standard input." * spec.stdin
    text += f" Or use --{spec.also}." * bool(spec.also)
    shown: dict[str, Any] = {
        "help": text,
        "show_default": str(parameter.default) if parameter.default not in (REQUIRED, None, "", (), 0) else False,
        "autocompletion": _completer(parameter),
    }
    if spec.place == "option":
        kinds = {int: "N", float: "NUMBER", list: "A,B", str: "TEXT"}
        panel = "Common options" if parameter in COMMON else None
        info = typer.Option(parameter.cli_label, metavar=kinds.get(parameter.kind), rich_help_panel=panel, **shown)
    else:
        info = typer.Argument(metavar=parameter.cli_label, **shown)
    several = parameter.kind is list or spec.place == "words"
    kind: Any = bool if parameter.kind is bool else (list[str] if several else str) | None
    default = inspect.Parameter.empty if is_required(parameter) else False if parameter.kind is bool else None
    return inspect.Parameter(
        parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, info]
    )


def _completer(parameter: Parameter) -> Callable[..., Any] | None:
    if parameter.choices:
        return lambda incomplete: list(parameter.choices)
    return _complete_node if parameter.name in _NODE_PARAMETERS else None


def _complete_node(incomplete: str) -> list[tuple[str, str]]:
    from kindex.graph.selection import Selection
    from kindex.workspace import Workspace
    from vault.errors import KinError

    workspace = Workspace()
    try:
        with workspace.session():
            graph = workspace.graph
            records = graph.with_id_prefix(incomplete.lower()) if incomplete else graph.select(Selection(), 30)
    except KinError, OSError:
        return []
    # A title is a cloned repository's text, and some shells evaluate what they are offered.
    plain = [(record.id, "".join(c if c.isalnum() else " " for c in record.title)) for record in records]
    return [(node_id, " ".join(title.split())[:60]) for node_id, title in plain]
