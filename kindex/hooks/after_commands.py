"""After a command that commits, tests or releases: the reminder to capture, from any host's report of it."""

import re

from kindex.capture import checkpoints
from kindex.capture.checkpoints_commands import Result, checkpoint_in
from kindex.hooks.calls import as_mapping
from kindex.hooks.conversation import Conversation
from kindex.hooks.event import Event, text_under
from kindex.policy.plans import Plan

_READ_AT_EACH_END = 10_000
_STATUS_LINE = r"(?m)^(?:Exit [Cc]ode:|Process exited with code) (-?\d{1,9})$"
_UNFINISHED = (
    r"(?m)^(?:Command (?:was (?:automatically )?cancelled|moved to background)|Signal: |Process running with )"
)
# Where Cursor and Gemini CLI keep a subagent's transcript.
_OF_A_SUBAGENT = r"/subagents/|/chats/[^/]+/[^/]+$"


def reminder_after(conversation: Conversation, plan: Plan) -> str:
    event, workspace = conversation.event, conversation.workspace
    is_a_subagent = event.text("agent_id") or re.search(_OF_A_SUBAGENT, event.text("transcript_path")[-1000:])
    # Without an id there is no counting reminders, and an agent that only plans may not write.
    if not conversation.id or is_a_subagent or event.text("permission_mode") == "plan":
        return ""
    if kind := checkpoint_in(plan.command, plan.folder, _result_of(event)):
        session, reminds = f"{event.adapter}:{conversation.id}", conversation.setting("hooks.capture_reminders")
        with conversation.writing():
            if checkpoints.log(workspace.state, workspace.agent, session, kind, reminds=reminds) == "reminded":
                return checkpoints.reminder(kind)
    return ""


def _result_of(event: Event) -> Result:
    response = as_mapping(event.payload.get("tool_response") or event.payload.get("tool_output"))
    output = "\n".join(text_under(response, key) for key in ("input", "stdout", "stderr", "output", "llmContent"))
    if len(output) > 2 * _READ_AT_EACH_END:
        output = f"{output[:_READ_AT_EACH_END]}\n{output[-_READ_AT_EACH_END:]}"
    output = re.sub(r"\x1b\[[0-9;]*+m|\r", "", output)
    signs = {**as_mapping(event.payload.get("tool_input")), **response}
    is_unfinished = any(map(signs.get, ("run_in_background", "is_background", "backgroundTaskId", "interrupted")))
    if is_unfinished or response.get("error") or re.search(_UNFINISHED, output):
        return Result(False, output)
    statuses = [str(response[key]) for key in ("exitCode", "exit_code") if key in response]
    if statuses := statuses or re.findall(_STATUS_LINE, output) * (event.adapter in ("codex", "gemini")):
        return Result(set(statuses) == {"0"}, output)
    # Claude Code has another event for a command that failed, and Gemini CLI leaves out only a status of 0.
    return Result(True if "stdout" in response or "llmContent" in response else None, output)
