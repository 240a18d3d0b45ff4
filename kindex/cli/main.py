"""The `kin` process: its streams, its signals and its exit."""

import _thread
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

        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    if _thread._count():  # A hook has answered at its deadline, and its work must not hold up the host.
        os._exit(status)
    gc.freeze()  # Or the interpreter walks every object once more on its way out.
    return status
