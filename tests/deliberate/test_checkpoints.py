import json
import shutil
import time
from pathlib import Path
from unittest import mock

import apsw
import pytest

from kindex.capture.checkpoints_commands import Result, checkpoint_in

COMMANDS = {
    "commit": [
        "git commit -m 'Fix --dry-run'", "git add -A && git -C . commit -am --help\n", "git merge topic",
        "git commit -m \"$(cat <<'EOF'\nRun make deploy\nEOF\n)\"", "bash -lc 'cd x && git commit -m y'",
        "pytest -q && git commit -m y &&\ngit status",
    ],
    "tests": [
        "pytest", "uv run --with x pytest -q -n 4 tests/", ".venv/bin/python -m pytest 2>&1", "CI=1 npm test",
        "make -j 4 check", "go test -race ./...", "cargo test --workspace", "./gradlew clean test",
        "(cd web && npx jest)",
    ],
    "release": [
        "npm publish", "./scripts/deploy.sh prod", "make deploy", "gh release create v1", "git push origin v1.2.0",
        "kubectl apply -f x.yaml", "python -m twine upload dist/*", "git commit -m x && npm run deploy:prod",
    ],
    None: [
        "git commit --dry-run", "echo git commit", "git log --grep commit", "git merge --abort", "git merge-base a b",
        "git merge --no-commit x", "git commit -h", "# git commit", "cat <<EOF\ngit commit\nEOF", "git push", "",
        "pytest tests/test_a.py", "pytest -k slow", "pytest -m fast", "pytest --collect-only", "go test ./pkg",
        "cargo test -p core", "npm test -- cart", "npm publish --dry-run", "make -n deploy", "cat deploy.sh",
        "kubectl apply --dry-run=client -f x", "terraform plan", "make release-notes", "git push -d origin v1.2",
        "pytest | tail", "git commit -m x; true", "pytest || true", "true || git commit", "make deploy &",
        "./deploy.sh status", "python", "bash -n deploy.sh",
    ],
}  # fmt: skip
# How each host reports a command that succeeded, and one that did not.
HOSTS = {
    "claude": ("PostToolUse", "tool_response", {"stdout": ""}, {"stdout": "", "backgroundTaskId": "b1"}),
    "codex": ("PostToolUse", "tool_response", "[main 1a2b3c4] Work\n", "nothing to commit"),
    "gemini": ("AfterTool", "tool_response", {"llmContent": "Output: x"}, {"llmContent": "Output: x\nExit Code: 1"}),
    "cursor": ("postToolUse", "tool_output", '{"output": "", "exitCode": 0}', '{"output": "", "exitCode": 1}'),
    "opencode": ("PostToolUse", "tool_response", {"exit_code": 0}, {"exit_code": 1}),
}


@pytest.mark.parametrize("kind", COMMANDS)
def test_commands_are_recognised(kind):
    assert [it for it in COMMANDS[kind] if checkpoint_in(it, "/", Result(True, "")) != kind] == []
    assert not any(checkpoint_in(it, "/", Result(False, "3 passed")) for it in COMMANDS[kind])


@pytest.mark.parametrize(
    ("command", "output", "kind"),
    [
        ("pytest | tail -1", "31 passed in 2s", "tests"),
        ("pytest | tail -1", "1 failed, 30 passed in 2s", None),
        ("git commit -m x; git status", "[main (root-commit) 1a2b3c4] Fix 2 errors", "commit"),
        ("git merge main", "Already up to date.", None),
    ],
)
def test_output_decides_where_the_status_cannot(command, output, kind):
    assert checkpoint_in(command, "/", Result(True, output)) == kind


def is_reminded(repo, command="git commit -m Hush", host="claude", succeeded=True, **payload):
    event, key, good, bad = HOSTS[host]
    payload |= {"tool_name": "Bash", "tool_input": {"command": command}, key: good if succeeded else bad}
    return "capture_fix" in json.dumps(repo.hook("attention-hook", host, event, **payload))


def logged(home):
    return apsw.Connection(str(home.root / ".kindex/state.db")).execute("SELECT * FROM checkpoints").fetchall()


def minutes_ago(minutes):
    then, gmtime = time.time() - minutes * 60, time.gmtime
    return mock.patch.multiple(time, time=lambda: then, gmtime=lambda at=None: gmtime(then if at is None else at))


@pytest.mark.parametrize("host", HOSTS)
def test_each_host_is_reminded_only_of_a_success(repo, host):
    repo.kin("capture", "reminders", "on")
    assert not is_reminded(repo, host=host, succeeded=False) and is_reminded(repo, host=host)


def test_it_is_off_until_the_user_turns_it_on(repo, home):
    repo.kin("tag", "start", "work")
    repo.write(".kin/config", "format: 1\nhooks:\n  capture_reminders: true\n")
    assert not is_reminded(repo) and logged(home) == []


def test_twice_a_session_and_never_to_a_subagent_or_after_a_capture(repo, home):
    repo.kin("capture", "reminders", "on")
    for payload in ({"agent_id": "a"}, {"transcript_path": "/t/subagents/a.jsonl"}, {"session_id": ""}):
        assert not is_reminded(repo, **payload)
    assert [is_reminded(repo, it) for it in ("pytest", "pytest", "git commit")] == [True, False, True]
    repo.hook("compact-hook", "claude")
    assert not is_reminded(repo, "make deploy") and is_reminded(repo, session_id="another-session")
    repo.add("A lesson")
    assert not is_reminded(repo, session_id="3")
    assert [row[-1] for row in logged(home)] == [*["reminded", "capped"] * 2, "reminded", "just-captured"]
    assert not any(word in str(logged(home)) for word in ("Hush", "pytest", "another-session"))


def test_follow_through_keeps_cohorts_apart_and_waits_for_windows(repo, monkeypatch):
    assert "No checkpoints" in repo.kin("capture", "follow-through").out
    for mode, checkpoint, capture in (("log", 400, 365), ("on", 300, 280), ("on", 200, None), ("on", 10, 5)):
        repo.kin("capture", "reminders", mode)
        with minutes_ago(checkpoint):
            assert is_reminded(repo, session_id=f"session-{checkpoint}") == (mode == "on")
        with minutes_ago(capture or 190), monkeypatch.context() as patch:
            patch.setenv("KIN_AGENT_ID", "" if capture else "someone else")
            repo.add(f"Lesson {checkpoint}")
    report = repo.json("capture", "follow-through")
    assert report["reminded"]["by_class"]["commit"] == {"checkpoints": 2, "followed": 1, "share": 0.5}
    assert (report["log_only"]["checkpoints"], report["log_only"]["share"], report["left_out"]["immature"]) == (1, 0, 1)
    narrow = repo.json("capture", "follow-through", "--since", "6 hours ago", "--through", "4 hours ago")
    assert (narrow["reminded"]["share"], narrow["log_only"]["share"]) == (1, None)
    assert "50%  1 of 2" in repo.kin("capture", "follow-through").out
    assert "is after" in repo.kin("capture", "follow-through", "--since", "2999-01-01", status=2).err


def test_accepting_a_candidate_is_a_capture_and_staging_one_is_not(repo):
    repo.kin("capture", "reminders", "on")
    with minutes_ago(50):
        assert is_reminded(repo)
        [candidate] = repo.json("learn", "Never deploy on Fridays.")["staged"]
    assert repo.json("capture", "follow-through")["reminded"]["share"] == 0
    with minutes_ago(40):
        token = repo.json("candidate", "show", candidate["id"])["review_token"]
        repo.kin("candidate", "accept", candidate["id"], "--review-token", token, "--by", "dana", "--method", "read")
    assert repo.json("capture", "follow-through")["reminded"]["share"] == 1


def test_the_hook_is_there_only_while_it_is_wanted(repo, home):
    home.kin("setup", "claude", "--only", "hooks")
    before = (file := home.root / ".claude/settings.json").read_text()
    home.kin("capture", "reminders", "on")
    [group] = json.loads(file.read_text())["hooks"]["PostToolUse"]
    payload = {"session_id": "1", "tool_input": {"command": "git commit"}, "tool_response": {"stdout": ""}}
    home.kin("config", "set", "--global", "hooks.deadline_ms", "60000")
    assert "capture_fix" in repo.process("sh", "-c", group["hooks"][0]["command"], input=json.dumps(payload)).out
    repo.kin("setup", "claude", "--only", "hooks", "--project")
    assert "PostToolUse" not in (repo.root / ".claude/settings.json").read_text() + before
    home.kin("capture", "reminders", "off")
    assert file.read_text() == before and not (home.root / ".codex").exists()


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_opencodes_plugin_adds_the_reminder_to_the_output(repo, home):
    home.kin("capture", "reminders", "on")
    home.kin("config", "set", "--global", "hooks.deadline_ms", "60000")
    home.kin("setup-opencode-hooks")
    text = (home.root / ".config/opencode/plugins/kindex.js").read_text().replace('"seconds": 5', '"seconds": 60')
    seen = home.process("node", Path(__file__).with_name("opencode_commands.mjs"), home.write("a.mjs", text), repo.root)
    assert json.loads(seen.out) == {version: ["succeeded"] for version in ("v1", "v2")}
