import json
import os
import pty
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import frontmatter
import pytest

from kindex import __version__
from kindex.hosts import instructions
from kindex.hosts.commands import PART_COMMANDS
from kindex.hosts.launch import own_call
from kindex.hosts.table import BY_NAME
from kindex.operations import catalog
from support import KIN, replace_in

OLD = "/bin/bash -lc 'source ~/.profile >/dev/null 2>&1 || true; exec /old/bin/kin {}'"
OLD_AT_STOP = "/bin/bash -lc " + shlex.quote(
    "payload=$(cat); if printf '%s' \"$payload\" | python3 -c 'x\nstop_hook_active'; then exit 0; fi; "
    "source ~/.profile >/dev/null 2>&1 || true; printf '%s' \"$payload\" | /old/bin/kin dream --detach --lightweight"
)


def tree(place):
    """Without kin's own folders."""
    paths = (path for path in place.root.rglob("*") if not {".kindex", ".cache", ".git"} & set(path.parts))
    return {str(path.relative_to(place.root)): path.is_file() and path.read_bytes() for path in paths}


def read(place, name):
    return json.loads((place.root / name).read_text())


def commands_in(value):
    if isinstance(value, dict) and "command" in value:
        return [value["command"]]
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [command for member in members for command in commands_in(member)]


@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_everything_is_repeatable_and_goes_without_a_trace(home, repo, flags):
    home.write(".claude.json", '{"numStartups":3,"mcpServers":{}}')
    home.write(".claude/CLAUDE.md", "No last line end")
    home.write(".cursor/hooks.json", '{\n    "hooks": { "stop": [ ] }\n}')
    home.write(".gemini/GEMINI.md", "")
    repo.write("opencode.jsonc", '{\n  // mine\n  "mcp": {},\n}\n')
    before = tree(home), tree(repo)
    repo.kin("setup", *BY_NAME, *flags)
    installed = tree(home), tree(repo)
    assert repo.json("setup", *BY_NAME, *flags)["changes"] == []
    assert (tree(home), tree(repo)) == installed != before
    assert not any(os.path.dirname(KIN).encode() in content for content in installed[1].values() if content)
    repo.kin("setup", "--uninstall", *flags)
    assert (tree(home), tree(repo)) == before


@pytest.mark.parametrize("command", PART_COMMANDS)
def test_each_single_command_does_its_part(home, repo, command):
    host, part = PART_COMMANDS[command]
    before = tree(home), tree(repo)
    if part == "instructions":
        assert "## Kindex" in repo.kin(command).out
    assert repo.json(command, "--dry-run")["changes"] and (tree(home), tree(repo)) == before
    (change,) = repo.json(command, *["--install"] * (part == "instructions"))["changes"]
    assert (change["hosts"], change["parts"], os.path.isfile(change["file"])) == ([host], [part], True)
    repo.kin(command, "--uninstall")
    assert (tree(home), tree(repo)) == before


def test_help_lists_only_the_one_command(home):
    assert set(re.findall(r"^\W+(setup[\w-]*)", home.kin("--help").out, re.MULTILINE)) == {"setup", "setup-merge"}


def test_hosts_are_found_by_folder_program_variable_and_setting(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home.root / "bin"))
    assert "No agent host" in home.kin("setup", status=1).err
    assert "Did you mean 'codex'" in home.kin("setup", "codx", status=2).err
    home.write("bin/codex", "").chmod(0o755)
    home.write(".gemini/antigravity/state", "")
    home.write("moved/history", "")
    home.write("my cursor/state", "")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.root / "moved"))
    home.kin("config", "set", "cursor_dir", "~/my cursor")
    written = {os.path.relpath(it["file"], home.root) for it in home.json("setup", "--only", "server")["changes"]}
    assert written == {
        "moved/.claude.json",
        ".codex/config.toml",
        ".gemini/config/mcp_config.json",
        "my cursor/mcp.json",
    }


def test_at_a_terminal_it_asks_first(home):
    for answer, status in ((b"\n", 1), (b"y\n", 0)):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        done = subprocess.run(
            [KIN, "setup", "cursor"], stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, check=False
        )
        assert b"create ~/.cursor/mcp.json" in os.read(ours, 4096)
        assert (done.returncode, (home.root / ".cursor").exists()) == (status, status == 0)
        os.close(ours)
        os.close(theirs)


def test_a_moved_install_updates_the_path_and_keeps_the_rest(home, install_at):
    home.kin("profile", "create", "work", "--data-dir", home.root / "work")
    home.kin("setup", "claude", "opencode", "--profile", "work")
    replace_in(home.root / ".claude.json", '"work"', '"work", "--tools", "all"], "env": {"A": "1"}, "x": [')
    replace_in(home.root / ".claude/settings.json", '"timeout": 10', '"timeout": 60')
    folder = install_at('dana\'s "new" $place', 'printf "%s\\n" "$@"')
    home.kin("setup", "claude", "opencode")
    server = read(home, ".claude.json")["mcpServers"]["kindex"]
    assert (server["command"], server["env"]) == (str(folder / "kin-mcp"), {"A": "1"})
    assert server["args"] == ["--profile", "work", "--tools", "all"]
    ((handler,),) = (group["hooks"] for group in read(home, ".claude/settings.json")["hooks"]["SessionStart"])
    assert handler["timeout"] == 60
    arguments = " ".join(home.process("sh", "-c", handler["command"]).out.split())
    assert arguments == "prime --for hook --adapter claude --event SessionStart --profile work"
    assert '"--profile", "work"' in (home.root / ".config/opencode/plugins/kindex.js").read_text()
    assert home.json("setup", "claude", "opencode")["changes"] == []


@pytest.mark.parametrize("is_gone", [True, False])
def test_a_kin_that_is_gone_or_broken_blocks_nothing(home, install_at, is_gone):
    folder = install_at("bin", "echo usage >&2; exit 2")
    home.kin("setup", "gemini", "antigravity", "--only", "hooks")
    if is_gone:
        (folder / "kin").unlink()
    before_tool = read(home, ".gemini/settings.json")["hooks"]["BeforeTool"]
    assert before_tool[0]["hooks"][0]["timeout"] == 5000
    guards = commands_in([before_tool, read(home, ".gemini/config/hooks.json")["kindex"]["PreToolUse"]])
    assert [json.loads(home.process("sh", "-c", it).out) for it in guards] == [{}, {"decision": "allow"}]


def test_old_hooks_are_replaced_and_other_peoples_never(home):
    theirs = ["kin prime --for hook | tee log", "kin add stopped", "skin stop-guard", "lint && kin stop-guard"]
    old = [OLD_AT_STOP, OLD.format("compact-hook"), "~/bin/kin stop-guard 2>/dev/null || true", "~/wrapper.sh a,b"]
    hooks = {
        "SessionStart": [
            {"matcher": "", "hooks": [{"command": it}]} for it in (OLD.format("prime --for hook"), "date")
        ],
        "Stop": [{"hooks": [{"command": command} for command in old + theirs]}],
        "PostToolUse": [{"hooks": [{"command": OLD.format("supervisor-hook")}]}],
    }
    home.write(
        ".claude/settings.json", json.dumps({"hooks": hooks, "enabledPlugins": {"kindex-modern@skills-dir": True}})
    )
    home.kin("setup-hooks", "--mode", "modern", "--retire-command", "~/wrapper.sh a,b")
    now = read(home, ".claude/settings.json")
    assert commands_in(now["hooks"]["SessionStart"])[1] == "date"
    ours = [call for call in map(own_call, commands_in(now)) if call]
    assert [call.words[0] for call in ours] == [KIN] * len(BY_NAME["claude"].hooks)
    assert now["enabledPlugins"] == {"kindex-modern@skills-dir": False}
    home.kin("setup-hooks", "--uninstall")
    assert commands_in(read(home, ".claude/settings.json")) == ["date", *theirs]


def test_old_servers_and_the_old_plugin_are_replaced(home):
    through_uvx = {"type": "local", "command": ["uvx", "--from", "kindex[mcp]", "kin-mcp", "--profile", "a"]}
    home.write(".config/opencode/opencode.json", json.dumps({"mcp": {"servers": {"kindex": through_uvx}}}))
    banner = "// Kindex OpenCode plugin — installed by `kin setup-opencode-hooks`. Do not edit;\n"
    plugin = home.write(".config/opencode/plugin/kindex.js", banner)
    home.write(".gemini/antigravity-cli/mcp_config.json", '{"mcpServers": {"kindex": {"command": "kin-mcp"}}}')
    remote = home.write(".cursor/mcp.json", '{"mcpServers": {"kindex": {"command": "ssh", "args": ["a", "kin-mcp"]}}}')
    assert "left alone" in home.kin("setup", "opencode", "antigravity", "cursor", status=1).err
    assert commands_in(read(home, ".config/opencode/opencode.json")) == [[f"{KIN}-mcp", "--profile", "a"]]
    for folder in ("config", "antigravity-cli"):
        assert commands_in(read(home, f".gemini/{folder}/mcp_config.json")) == [f"{KIN}-mcp"]
    home.kin("setup", "--uninstall")
    assert "ssh" in remote.read_text() and not plugin.exists()


def test_old_instructions_are_replaced_only_if_unedited(home, monkeypatch):
    # The text itself is not ours to keep here.
    monkeypatch.setattr(instructions, "_OLD_TEXTS", {3: "91cd0c072277c96f"})
    file = home.write(".claude/CLAUDE.md", "Mine.\n\n## Kindex memory\n\nOld.\nAlso mine.\n")
    edited = home.write(".gemini/GEMINI.md", "## Kindex memory\n\nOld, and mine.\n")
    assert "not exactly kindex 0.49's" in home.kin("setup", "claude", "gemini", "--only", "instructions").err
    assert re.fullmatch(r"Mine\.\n\n<!-- kindex:begin.*kindex:end -->\nAlso mine\.\n", file.read_text(), re.DOTALL)
    assert "Old, and mine." in edited.read_text()


def test_no_new_file_switches_off_the_users_instructions(repo):
    def set_up(*hosts):
        repo.kin("setup", *hosts, "--project", "--only", "instructions")
        return {file.name: file.read_text() for file in repo.root.glob("*.md")}

    assert set(set_up("claude")) == {"CLAUDE.md"}
    repo.write("AGENTS.md", "Ours.\n")
    assert set(set_up("claude")) == {"AGENTS.md"}
    repo.kin("setup", "--project", "--uninstall")
    (repo.root / "AGENTS.md").rename(repo.root / "CLAUDE.md")
    assert set(set_up("opencode")) == {"CLAUDE.md"}
    assert "are in CLAUDE.md" in set_up("codex")["AGENTS.md"]


def test_what_two_hosts_share_stays_until_both_are_gone(home):
    home.kin("setup", "gemini", "antigravity", "codex")
    home.kin("setup", "gemini", "--uninstall")
    shared = [home.root / ".gemini/GEMINI.md", home.root / ".agents/skills/kindex-hand-over/SKILL.md"]
    assert [file.read_text().count("## Kindex\n") for file in shared if file.exists()] == [1, 0]
    home.kin("setup", "antigravity", "codex", "--uninstall")
    assert set(tree(home)) == {".gitconfig"}


def test_a_host_that_strips_the_environment_is_told_what_the_server_needs(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home.root / "xdg"))
    config = home.write("xdg/kindex/kin.yaml", "llm:\n  enabled: true\n  provider: openai\n  api_key_env: MY_KEY\n")
    monkeypatch.setenv("MY_KEY", "hunter2")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    home.kin("setup", "codex", "gemini", "--only", "server")
    codex = tomllib.loads((home.root / ".codex/config.toml").read_text())["mcp_servers"]["kindex"]
    assert (codex["env_vars"], codex["args"]) == (["MY_KEY"], ["--config", str(config)])
    assert read(home, ".gemini/settings.json")["mcpServers"]["kindex"]["env"] == {"MY_KEY": "$MY_KEY"}


def test_a_projects_files_take_nothing_of_this_machine(home, repo):
    assert "shared" in repo.kin("setup", "cursor", "--project", "--data-dir", home.root / "d", status=2).err
    assert "not a project" in home.kin("setup", "cursor", "--project", status=1).err
    repo.kin("setup-cursor-mcp", "--project")
    server = read(repo, ".cursor/mcp.json")["mcpServers"]["kindex"]
    assert [server["command"], *server["args"]] == ["kin-mcp", "--project-path", "${workspaceFolder}"]


def test_skills_and_rules_have_valid_front_matter(home):
    home.kin("setup", "cursor", "--only", "skills,instructions")
    assert frontmatter.load(home.root / ".cursor/rules/kindex.mdc")["alwaysApply"] is True
    skills = {file.parent.name: frontmatter.load(file) for file in home.root.glob(".agents/skills/*/SKILL.md")}
    assert len(skills) == 4
    assert all(skill["name"] == name and 0 < len(skill["description"]) <= 1024 for name, skill in skills.items())


def test_the_texts_name_the_default_tools_and_no_commits():
    texts = {file.name: file.read_text() for file in Path(instructions.__file__).parent.glob("texts/**/*.md")}
    listed = {*catalog.EVERYDAY_TOOLS, "find_tool", "call_read", "call_write"}
    named = {name: set(re.findall(r"`([a-z_]+)`", text)) for name, text in texts.items()}
    assert named["instructions.md"] == listed | {"kindex", "project_path"}
    for name, text in texts.items():
        assert not re.search(r"\b(commit|push)", text, re.IGNORECASE)
        if (named[name] - listed) & set(catalog.BY_TOOL):
            assert {"call_read", "call_write"} <= named[name]


def test_the_registrys_file_is_valid_and_current():
    server = json.loads((Path(__file__).parents[2] / "server.json").read_text())
    assert server["version"] == __version__
    assert re.fullmatch(r"[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+", server["name"]) and len(server["description"]) <= 100
