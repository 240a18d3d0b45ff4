"""One command line: parse, run, render."""

import sys

from kindex import quoting
from kindex.cli import binding, terminal
from kindex.failures import explain
from kindex.workspace import Workspace


def run(argv: list[str]) -> int:
    workspace = None
    try:
        call = parse(argv)
        if isinstance(call, int):
            return call
        entry, values = binding.with_standard_input(call)
        common = {parameter.name: values.pop(parameter.name, None) for parameter in binding.COMMON}
        as_json = common.pop("json")
        workspace = Workspace(**common)
        workspace.progress, workspace.run_editor = terminal.progress, terminal.editor()
        workspace.announce = lambda message: _tell([message])
        workspace.is_brief = True
        operation = entry.load()
        result = operation(workspace, **values)
        text = operation.shown(result, values, workspace.display, as_json=bool(as_json))
    except Exception as error:  # noqa: BLE001 - the front end's edge
        message, status = explain(error)
        notices = [notice for notice in workspace.notices if notice not in message] if workspace else []
        _tell([*notices, f"error: {message}"])
        return status
    if text:
        is_complaint = not as_json and operation.is_complaint and operation.is_complaint(result)
        print(text, file=sys.stderr if is_complaint else sys.stdout, flush=True)
    _tell(workspace.notices)
    return int(operation.failed(result)) if operation.failed else 0


def parse(argv: list[str]) -> binding.Invocation | int:
    entry, line = binding.normalised(argv)
    if entry and (call := binding.bind(entry, line)):
        return call
    from kindex.cli import typer_app

    return typer_app.parse(line)


def _tell(messages: list[str]) -> None:
    for message in messages:
        print(f"kin: {quoting.without_controls(message)}", file=sys.stderr)
