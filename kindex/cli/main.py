"""The entry point of `kin`: parse, run, render."""

import gc
import io
import json
import os
import sys

# A command makes little garbage and ends soon. Collecting during imports alone costs several percent.
gc.disable()

from kindex import quoting  # noqa: E402
from kindex.cli import binding, terminal  # noqa: E402
from kindex.failures import explain  # noqa: E402
from kindex.workspace import Workspace  # noqa: E402

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    gc.freeze()  # Or the interpreter walks every object once more on its way out.
    return status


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
        operation = entry.load()
        result = operation(workspace, **values)
        if as_json or (operation.wants_json and operation.wants_json(values)):
            text = quoting.with_escaped_controls(json.dumps(result, indent=2, ensure_ascii=False))
        else:
            text = quoting.without_controls(operation.render(result, workspace.display))
    except Exception as error:  # noqa: BLE001 - the front end's edge
        message, status = explain(error)
        notices = [notice for notice in workspace.notices if notice not in message] if workspace else []
        _tell([*notices, f"error: {message}"])
        return status
    if text:
        print(text, flush=True)
    _tell(workspace.notices)
    return int(bool(operation.failed and operation.failed(result)))


def parse(argv: list[str]) -> binding.Invocation | int:
    entry, line = binding.normalised(argv)
    if entry and (call := binding.bind(entry, line)):
        return call
    from kindex.cli import typer_app

    return typer_app.parse(line)


def _tell(messages: list[str]) -> None:
    for message in messages:
        print(f"kin: {quoting.without_controls(message)}", file=sys.stderr)
