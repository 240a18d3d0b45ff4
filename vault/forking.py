"""Doing two things at once in a short-lived process.

Threads would only take turns, and multiprocessing takes longer to import than this saves.
"""

import contextlib
import marshal
import os
from collections.abc import Callable
from typing import Any

_unreaped: list[int] = []


def beside[T](own: Callable[[], T], other: Callable[[], Any]) -> tuple[T, Any]:
    """`other` runs in a copy of this process, and gives plain data. If that fails in any way, it runs here.

    The copy takes time to end, so it is waited for only at the next call. Or `kin watch` would gather zombies.
    """
    while _unreaped:
        with contextlib.suppress(ChildProcessError):
            os.waitpid(_unreaped.pop(), 0)
    reading, writing = os.pipe()
    with open(reading, "rb") as answer:
        with open(writing, "wb") as pipe, contextlib.suppress(OSError):
            if not (copy := os.fork()):
                try:
                    answer.close()
                    pipe.write(marshal.dumps(other()))
                    pipe.close()
                finally:
                    os._exit(0)
            _unreaped.append(copy)
        result, data = own(), answer.read()
    try:
        return result, marshal.loads(data)
    except EOFError, ValueError:
        return result, other()
