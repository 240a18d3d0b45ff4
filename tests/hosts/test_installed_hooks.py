"""Each installed hook, run as its host's file says, with that host's payload and with garbage."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from kindex.hosts.table import BY_NAME

# Each host's file and key, and its name for an edit.
HOSTS = {
    "claude": (".claude/settings.json", "hooks", "Edit"),
    "codex": (".codex/hooks.json", "hooks", "apply_patch"),
    "gemini": (".gemini/settings.json", "hooks", "replace"),
    "antigravity": (".gemini/config/hooks.json", "kindex", "write_to_file"),
    "cursor": (".cursor/hooks.json", "hooks", "Write"),
}
GARBAGE = ["", "\0 not JSON", "[1]", '{"cwd": 3, "prompt": [], "tool_input": 1, "toolCall": 2}', '{"a": ', "[" * 5000]
PROMPT = "Why are orders kept in Postgres?"


def payload(host, event, project):
    file, tool = f"{project}/src/orders.py", HOSTS[host][2]
    if host == "antigravity":
        call = {"name": tool, "args": {"TargetFile": file, "CodeContent": "x"}}
        return {"conversationId": event, "workspacePaths": [project], "lastUserInput": PROMPT, "toolCall": call}
    patch = {"command": "*** Begin Patch\n*** Update File: src/orders.py\n@@\n+x\n*** End Patch"}
    common = {"hook_event_name": event, "prompt": PROMPT, "tool_name": tool}
    common["tool_input"] = patch if host == "codex" else {"file_path": file, "new_string": "x"}
    if host == "cursor":
        return common | {"conversation_id": event, "workspace_roots": [project], "cursor_version": "3.20"}
    return common | {"session_id": event, "cwd": project}


def injected(host, answer):
    if host == "antigravity":
        return "".join(step["systemMessage"]["systemMessage"] for step in answer.get("injectSteps", []))
    if host == "cursor":
        return answer.get("additional_context", "")
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def run_all(home, runs):
    """From outside the project, as some hosts do."""
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda run: home.process("sh", "-c", run[0], input=run[1]), runs))
    assert all(len(it.out) < 8000 and not it.err for it in outcomes), outcomes
    return [json.loads(outcome.out) for outcome in outcomes]


@pytest.mark.parametrize("host", HOSTS)
def test_each_hook_answers_its_host(home, shop, host):
    home.kin("setup", host, "--only", "hooks")
    file, key, tool = HOSTS[host]
    commands = {}
    for event, (member,) in json.loads((home.root / file).read_text())[key].items():
        commands[event] = member.get("hooks", [member])[0]["command"]
        assert re.fullmatch(member.get("matcher", ".*"), tool)
    assert list(commands) == [hook.event for hook in BY_NAME[host].hooks]
    runs = [(command, json.dumps(payload(host, event, str(shop.root)))) for event, command in commands.items()]
    answers = run_all(home, [*runs, *zip(commands.values(), GARBAGE, strict=False)])
    for (event, command), answer, to_garbage in zip(commands.items(), answers, answers[len(runs) :], strict=False):
        is_heard = event not in ("BeforeTool", "preToolUse") and (host, event) != ("antigravity", "PreToolUse")
        if " prime " in command:
            assert "Never drop a column" in injected(host, answer)
        elif re.search("prompt-check|attention-hook", command) and is_heard:
            assert "Orders are kept in Postgres" in injected(host, answer), event
        else:
            assert answer.get("decision", "allow") == "allow" and set(answer) <= {"decision", "reason"}
        assert set(to_garbage) <= {*answer, "continue"} and to_garbage.get("decision") == answer.get("decision")


def test_the_plugins_commands_take_garbage(home, shop):
    home.kin("setup-opencode-hooks")
    listed = re.findall(r'"command": (\[.*?\])', (home.root / ".config/opencode/plugins/kindex.js").read_text())
    answers = run_all(home, list(zip([shlex.join(json.loads(it)) for it in listed], GARBAGE, strict=False)))
    assert len(answers) == 5 and all(set(answer) <= {"context"} for answer in answers)
