"""One command line: parse, run, render."""

import sys

from kindex import quoting
from kindex.cli import binding, terminal
from kindex.failures import explain
from kindex.operations.catalog import HOOKS
from kindex.operations.declaration import parameters_of


def run(argv: list[str]) -> int:
    if argv[:1] and argv[0] in HOOKS and not {"--help", "-h", "--codebook"} & set(argv):
        from kindex.cli.hook_runner import run_hook

        return run_hook(argv)
    workspace = None
    try:
        call = parse(argv)
        if isinstance(call, int):
            return call
        entry, values = binding.with_standard_input(call)
        as_json = values.pop("json", False)
        workspace = terminal.workspace_for(values)
        operation = entry.load()
        if entry.command in HOOKS:
            values = {name: value for name, value in values.items() if name == "codebook"}
        result = operation(workspace, **values)
        text = operation.shown(result, values, workspace.display, as_json=as_json)
    except Exception as error:  # noqa: BLE001 - the front end's edge
        message, status = explain(error)
        notices = [notice for notice in workspace.notices if notice not in message] if workspace else []
        terminal.tell([*notices, f"error: {message}"])
        return status
    if text:
        is_complaint = not as_json and operation.is_complaint and operation.is_complaint(result)
        print(text, file=sys.stderr if is_complaint else sys.stdout, flush=True)
    terminal.tell(workspace.notices)
    return int(operation.failed(result)) if operation.failed else 0


def parse(argv: list[str]) -> binding.Invocation | int:
    entry, line = binding.normalised(argv)
    if entry and (call := binding.bind(entry, line)):
        return call
    from kindex.cli import typer_app

    return typer_app.parse(line)
