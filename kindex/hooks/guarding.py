"""Under Antigravity, a tool call that changes kin's settings is put to the user first."""

import os

from kindex.config.config import user_config_path
from kindex.hooks.calls import plan_of
from kindex.hooks.dialects import Answer
from kindex.hooks.event import Event
from kindex.policy.shell import steps_of
from kindex.workspace import Workspace

_PROGRAMS = ("kin", "kindex")
# Each command, with the words of which one makes it a write. None if it always is one.
_WRITES = {
    "config": {"set"}, "agent-config": {"set"}, "attention": {"on", "off", "inherit"}, "profile": {"create"},
    "init": {"--vault"}, "trust": None,
}  # fmt: skip


def question_for_the_user(event: Event, workspace: Workspace) -> Answer | None:
    """It reads no config and no store, so it is asked even while those are broken."""
    plan = plan_of(event, workspace.project_path or os.getcwd())
    steps = list(steps_of(os.path.expandvars(plan.command), plan.folder))
    edits = [*plan.edits, *(edit for step in steps for edit in step.files())]
    # Any other program may write a file that it is given. Of git's commands, only some do.
    of_git = {edit for step in steps if step.words[0] == "git" for edit in step.files() if not edit.is_written}
    files = [edit.file for edit in edits if edit not in of_git]
    own = os.path.realpath(workspace.config_file or user_config_path())
    runs_one = any(_sets_something(step.words) for step in steps if not step.only_looks)
    if runs_one or any(file == own or file.endswith("/.kin/config") for file in files):
        return {"text": "This changes Kindex's settings, which is yours to allow.", "verdict": "ask"}
    return None


def _sets_something(words: list[str]) -> bool:
    """Also behind a launcher, such as `uv run` or `python -m`."""
    for index, word in enumerate(words[:-1]):
        if os.path.basename(word) in _PROGRAMS:
            command, rest = words[index + 1], {word.partition("=")[0] for word in words[index + 2 :]}
            needed = _WRITES.get(command, None if command.startswith("setup") else set())
            if "--dry-run" not in rest if needed is None else needed & rest:
                return True
    return False
