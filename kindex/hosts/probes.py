"""Starting a server or a hook as a host would. Each function returns what is wrong, or nothing."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, NamedTuple

from kindex import __version__

# Several start at once, so this is far more than any should need alone.
PATIENCE_SECONDS = 20.0
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "kin", "version": __version__}}


class Process(NamedTuple):
    words: Sequence[str]
    environment: Mapping[str, str]
    folder: str


def server_fault(process: Process) -> str:
    def converse(child: subprocess.Popen[bytes], _: IO[bytes]) -> str:
        for number, (method, parameters) in enumerate([("initialize", _HELLO), ("tools/list", {})]):
            _send(child, {"jsonrpc": "2.0", "id": number, "method": method, "params": parameters})
            reply: dict[str, Any] | None = {}
            while reply is not None and reply.get("id") != number:
                reply = _object(child.stdout.readline() if child.stdout else b"")
            if not reply or not isinstance(reply.get("result"), dict):
                return f"it did not answer {method}"
            if method == "initialize":
                _send(child, {"jsonrpc": "2.0", "method": "notifications/initialized"})
            elif not reply["result"].get("tools"):
                return "it lists no tools"
        return ""

    return _fault(process, converse)


def hook_fault(process: Process, payload: Mapping[str, Any]) -> str:
    def converse(child: subprocess.Popen[bytes], errors: IO[bytes]) -> str:
        output = child.communicate(json.dumps(payload).encode())[0]
        errors.seek(0)
        if child.returncode:
            return f"it exited with {child.returncode}"
        if any(line.startswith(b"kin: error:") for line in errors):
            return "it failed"
        return "it printed no JSON object" * (_object(output) is None)

    return _fault(process, converse)


def _fault(process: Process, converse: Callable[[subprocess.Popen[bytes], IO[bytes]], str]) -> str:
    with tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                process.words, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors,
                env=process.environment, cwd=process.folder, start_new_session=True,
            )  # fmt: skip
        except (OSError, ValueError) as error:
            return f"it cannot be started ({error})"
        is_late = threading.Event()

        def end() -> None:
            is_late.set()
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)

        timer = threading.Timer(PATIENCE_SECONDS, end)
        timer.start()
        with child:
            fault = converse(child, errors)
            fault = f"it did not answer within {PATIENCE_SECONDS:g} seconds" if is_late.is_set() else fault
            timer.cancel()
            if child.poll() is None:
                end()
        errors.seek(0)
        said = [line for line in errors.read().decode(errors="replace").splitlines() if line.strip("│╭╮╰╯─ ")]
        cause = next((line for line in said if line.startswith("kin: error:")), said[-1] if said else "")
        return fault and fault + (cause and f" ({cause.strip('│ ')[:200]})")


def _send(child: subprocess.Popen[bytes], message: Mapping[str, Any]) -> None:
    with contextlib.suppress(BrokenPipeError):
        if child.stdin:
            child.stdin.write(json.dumps(message).encode() + b"\n")


def _object(text: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
