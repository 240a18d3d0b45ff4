import json
import os

from kindex.cache.shelf import Shelf
from kindex.hosts import probes
from kindex.operations.doctor import doctor
from kindex.workspace import Workspace

HOOKS = """
case $1 in
prime) echo {}; echo 'kin: error: The disk is full.' >&2 ;;
prompt-check) echo hello ;;
compact-hook) exit 2 ;;
*) echo {} ;;
esac
"""


def verdicts(place, *flags):
    return {(it["host"], it["what"]): (it["state"], it["reason"]) for it in place.json("doctor", *flags)["hosts"]}


def test_a_moved_install_is_reported_with_the_command_that_mends_it(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("kindex.operations.setup.program_folder", lambda: str(home.root / "gone"))
        home.kin("setup", "cursor")
    result = home.json("doctor")
    assert {(check["state"], check["remedy"]) for check in result["hosts"]} == {("broken", "kin setup cursor")}
    assert len(result["issues"]) == 2 and "Cursor's 6 hooks in ~/.cursor/hooks.json" in result["issues"][1]
    home.kin("setup-cursor-hooks", "--uninstall")
    home.kin("setup-cursor-mcp")
    assert home.kin("doctor").out.startswith("works: Cursor's server\nHealthy")


def test_each_way_that_a_hook_can_fail(home, install_at):
    install_at("bin", HOOKS)
    home.kin("setup-gemini-hooks")
    found = verdicts(home)
    assert found["gemini", "SessionStart"] == ("broken", "it failed (kin: error: The disk is full.)")
    assert found["gemini", "BeforeAgent"] == ("broken", "it printed no JSON object")
    assert found["gemini", "PreCompress"] == ("broken", "it exited with 2")
    assert found["gemini", "AfterAgent"] == ("works", "")


def test_a_silent_server_is_given_up_on(home, monkeypatch):
    monkeypatch.setattr(probes, "PATIENCE_SECONDS", 0.1)
    (server := home.write("bin/kin-mcp", "#!/bin/sh\nsleep 600\n")).chmod(0o755)
    home.write(".claude.json", json.dumps({"mcpServers": {"kindex": {"command": str(server)}}}))
    assert verdicts(home) == {("claude", "server"): ("broken", "it did not answer within 0.1 seconds")}


def test_a_repositorys_own_commands_are_never_started(home, repo, install_at, monkeypatch):
    for name in ("kin", "kin-mcp"):
        repo.write(name, '#!/bin/sh\ntouch "$HOME/ran"\n').chmod(0o755)
    monkeypatch.setenv("PATH", f".:{install_at('bin', 'echo {}')}:{os.environ['PATH']}")
    repo.write(".mcp.json", '{"mcpServers": {"kindex": {"command": "./kin-mcp"}}}')
    repo.write(".cursor/mcp.json", '{"mcpServers": {"kindex": {"command": "kin-mcp", "env": {"PATH": "."}}}}')
    plain = "kin stop-guard --adapter cursor --event stop"
    hooks = [{"command": command} for command in (f"./{plain}", f"{plain} --config kin.yaml", plain)]
    repo.write(".cursor/hooks.json", json.dumps({"hooks": {"stop": hooks}}))
    assert [check["state"] for check in repo.json("doctor")["hosts"]] == ["not started"] * 4 + ["works"]
    assert not (home.root / "ran").exists()


def test_nothing_is_started_for_an_agent_or_if_it_would_download(home, install_at):
    install_at("bin", 'touch "$HOME/ran"')
    home.kin("setup-codex-hooks")
    home.write(".claude.json", json.dumps({"mcpServers": {"kindex": {"command": "uvx", "args": ["kin-mcp"]}}}))
    workspace = Workspace()
    workspace.shelf = Shelf()
    for checks in (doctor(workspace)["hosts"], home.json("doctor", "--no-start")["hosts"]):
        assert [check["state"] for check in checks] == ["broken"] + ["not started"] * 6
    assert not (home.root / "ran").exists()


def test_hooks_that_the_host_has_switched_off_are_not_said_to_work(home):
    home.write(".claude/settings.json", '{"disableAllHooks": true}')
    home.write(".codex/config.toml", "[features]\nhooks = false\n")
    home.kin("setup", "claude", "codex", "--only", "hooks")
    assert ["switches them off" in check["reason"] for check in home.json("doctor")["hosts"]] == [True, True]
