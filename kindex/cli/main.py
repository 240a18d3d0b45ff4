"""The `kin` process: its streams, its signals and its exit."""

import gc
import io
import os
import sys

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main() -> int:
    # A command makes little garbage and ends soon. Collecting during imports alone costs several percent.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        from kindex.cli.runner import run
        from kindex.operations.catalog import HOOKS

        status = run(sys.argv[1:])
        # The host waits for the process to end, and a hook that answered at its deadline is still at work.
        if sys.argv[1:] and sys.argv[1] in HOOKS:
            os._exit(status)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    gc.freeze()  # Or the interpreter walks every object once more on its way out.
    return status
