"""Running a command for an agent's host, which must get an answer in time, and exit status 0, whatever happens."""

import _thread
import contextlib
import json
import os
import sys
import time
from itertools import pairwise
from typing import Any, get_args

from kindex import quoting
from kindex.cli import binding, terminal
from kindex.config.project import project_variable
from kindex.failures import explain
from kindex.hooks import Adapter
from kindex.hooks.conversation import Conversation
from kindex.hooks.dialects import Answer, spoken, telling
from kindex.hooks.event import Event, Payload, with_payload
from kindex.operations.catalog import HOOKS
from kindex.workspace import Workspace
from vault.errors import UsageError
from vault.node import one_line
from vault.schema import MAX_FILE_BYTES

_LATE = "Kindex is still indexing, so this session has had no briefing. Its context tool gives one."
# The flags and the settings may yet move the deadline.
_LOOK_AGAIN_SECONDS = 0.02


class _Run:
    """Shared by the thread that works and the one that keeps the deadline."""

    def __init__(self, argv: list[str]) -> None:
        self.argv = argv
        adapter, moment, self.deadline_ms = HOOKS[argv[0]]
        # Read loosely, since even a mistaken command line has to be answered in the host's format.
        self.is_for_a_person = argv[0] == "prime" and _value_of("--for", argv) != "hook"
        named = _value_of("--adapter", argv)
        adapter = "plain" if self.is_for_a_person else named if named in get_args(Adapter) else adapter
        self.event = with_payload(Event(adapter, moment, _value_of("--event", argv)), {})  # type: ignore[arg-type]
        self.answer = self._in_place_of_a_briefing(_LATE)
        self.printed: str | None = None
        self.remarks = ["error: The hook was not done by its deadline. `kin status` brings the index up to date."]

    def _in_place_of_a_briefing(self, text: str) -> Answer:
        return telling(text * (self.event.moment == "start" and not self.is_for_a_person))

    def work(self) -> None:
        workspace = None
        try:
            entry, line = binding.normalised(self.argv)
            call = entry and binding.bind(entry, line)
            if not call:
                raise UsageError("This command line has a mistake.", f"See `kin {self.argv[0]} --help`.")
            values = dict(call.values)
            as_json = values.pop("json", False) and self.event.adapter == "plain"
            workspace = self._prepare(values)
            operation = call.entry.load()
            with workspace.session():
                if self.answer["verdict"] == "go on" and not self._is_an_echo(workspace):
                    self._keep_to_one_profile(workspace)
                    self._take_deadline(workspace, call.values)
                    result = operation(workspace, event=self.event, **values)
                    self.answer = {"text": result["text"], "verdict": result.get("verdict", "go on")}
                    self.printed = operation.shown(result, values, str, as_json=True) if as_json else None
            self.remarks = workspace.notices if self.event.adapter == "plain" else []
        except Exception as error:  # noqa: BLE001 - the front end's edge
            message = explain(error)[0]
            self.answer = self._in_place_of_a_briefing(
                f"Kindex gave no briefing. `kin doctor` may help.\n{quoting.as_data(one_line(message, 400))}"
            )
            self.remarks = [f"error: {message}"]

    def _prepare(self, values: dict[str, Any]) -> Workspace:
        flags = {parameter.name: values.pop(parameter.name, None) for parameter in binding.HOOK_FLAGS}
        self.deadline_ms = flags["deadline_ms"] or self.deadline_ms
        given = self.event._replace(conversation=flags["conversation_id"] or "", instance=flags["agent_instance"] or "")
        self.event = with_payload(given, {} if self.is_for_a_person or values.get("text") else _payload())
        workspace = terminal.workspace_for(values)
        if not self.is_for_a_person:
            workspace.project_path = workspace.project_path or project_variable() or self.event.folder
        if (self.event.adapter, self.event.moment) == ("antigravity", "before tool"):
            from kindex.hooks.guarding import question_for_the_user

            self.answer = question_for_the_user(self.event, workspace) or self.answer
        return workspace

    def _is_an_echo(self, workspace: Workspace) -> bool:
        """Cursor runs Claude Code's hooks as well as its own."""
        if self.event.adapter != "claude" or "cursor_version" not in self.event.payload:
            return False
        from kindex.hosts.sites import user_site
        from kindex.hosts.table import HOSTS

        self.answer = telling()
        cursor = next(host for host in HOSTS if host.name == "cursor")
        for folder in (user_site(cursor, workspace.config).folder, f"{workspace.project.top}/.cursor"):
            if os.path.isfile(path := os.path.join(folder, "hooks.json")):
                with open(path, "rb") as file:
                    if b"--adapter cursor" in file.read(MAX_FILE_BYTES):
                        return True
        return False

    def _keep_to_one_profile(self, workspace: Workspace) -> None:
        """An agent that changes into another profile's folder would carry its knowledge back."""
        started_in = os.environ.get("CLAUDE_PROJECT_DIR", "")
        if os.path.isdir(started_in) and workspace.project_path == self.event.folder != started_in:
            own = Workspace(started_in, workspace.data_dir, workspace.config_file, workspace.profile)
            if own.config.profile != workspace.config.profile:
                workspace.move_to(started_in)

    def _take_deadline(self, workspace: Workspace, flags: dict[str, Any]) -> None:
        if not flags.get("deadline_ms"):
            chosen = Conversation(workspace, self.event).setting("hooks.deadline_ms")
            self.deadline_ms = chosen if chosen > 0 else self.deadline_ms


def run_hook(argv: list[str]) -> int:
    run = _Run(argv)
    if run.is_for_a_person:
        run.work()
    else:
        _within_the_deadline(run)
    with contextlib.suppress(OSError):  # The host may have stopped listening.
        if text := run.printed or spoken(run.event, run.answer):
            print(text, flush=True)
        terminal.tell(run.remarks)
    return 0


def _within_the_deadline(run: _Run) -> None:
    """In a thread, because no signal ends SQLite's wait for a lock. `threading` is slow to import."""
    started, working = time.monotonic(), _thread.allocate_lock()
    working.acquire()

    def work() -> None:
        try:
            run.work()
        finally:
            working.release()

    _thread.start_new_thread(work, ())
    while (left := started + run.deadline_ms / 1000 - time.monotonic()) > 0:
        if working.acquire(timeout=min(left, _LOOK_AGAIN_SECONDS)):
            return


def _value_of(flag: str, argv: list[str]) -> str:
    words = [part for word in argv for part in (word.split("=", 1) if word.startswith(flag) else [word])]
    return next((value for word, value in pairwise(words) if word == flag), "")


def _payload() -> Payload:
    """Empty if it is no JSON object. A host may leave the stream open after it."""
    data = b""
    while sys.stdin and not sys.stdin.isatty() and len(data) <= MAX_FILE_BYTES:
        if not (part := sys.stdin.buffer.read1(1 << 20)):  # type: ignore[union-attr]
            break
        data += part
        if part.rstrip().endswith(b"}"):
            with contextlib.suppress(ValueError, RecursionError):
                return dict(json.loads(data.decode("utf-8-sig", "replace")))
    return {}
