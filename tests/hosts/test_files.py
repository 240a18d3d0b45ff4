"""The user's files keep every byte that is not ours."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kindex.hosts.drafts import Draft
from kindex.hosts.json_file import JsonFile
from support import replace_in

GAPS = st.sampled_from(["", " ", "\n", "\n\t", "\r\n    ", " // a, }\n", " // b\r\n  ", "/* é */", "\n  /* c\n */ "])
LEAVES = st.sampled_from(["-1.5e3", "null", '"//é"', r'"a\"}"'])


@st.composite
def containers(draw, brackets="{}", depth=2):
    members = []
    for key in draw(st.lists(st.sampled_from("abc"), unique=True)):
        value = draw(containers("{}" if key == "a" else "[]", depth - 1) if depth and key != "c" else LEAVES)
        key = key if depth else "x" + key
        members.append(draw(GAPS) + f'"{key}":{draw(GAPS)}' * (brackets == "{}") + value + draw(GAPS))
    comma = "," * (bool(members) and draw(st.booleans()))
    return brackets[0] + ",".join(members) + comma + draw(GAPS) + brackets[1]


@given(containers(), GAPS, st.permutations([0, 1]))
@settings(max_examples=60)
def test_removing_from_json_undoes_adding_in_any_order(home, root, around, order):
    original = around + root + around
    path = str(home.write("any.json", original))
    file = JsonFile(draft := Draft(path, path, {}))
    file.set(("a", "a", "ours"), {"x": [1]})
    file.append(("b",), {"y": 2})
    assert (file.data["a"]["a"]["ours"], file.data["b"][-1]) == ({"x": [1]}, {"y": 2})
    places = [("a", "a", "ours"), ("b", len(file.data["b"]) - 1)]
    for index in order:
        file.remove(places[index])
    assert draft.text == original


@pytest.mark.parametrize(
    "original",
    [
        "",
        'model = "o"',
        '# mine\r\n[mcp_servers.other]  # why\r\ncommand = "x"\r\n\r\n\r\n',
        "[mcp_servers]\n\n[tui]\nx = 1\n# the end",
        '[mcp_servers.a]\ncommand = "x"\n[tui]\n[mcp_servers.b]\ncommand = "y"\n',
        'mcp_servers.other.command = "x"\n',
        'mcp_servers = { other = { command = "x" } }\n',
    ],
)
def test_toml_comes_back_exactly(home, original):
    file = home.write(".codex/config.toml", original)
    home.kin("setup-codex-mcp")
    assert tomllib.loads(file.read_text())["mcp_servers"]["kindex"]["command"].endswith("/kin-mcp")
    home.kin("setup-codex-mcp", "--uninstall")
    assert file.read_bytes().decode() == original


@pytest.mark.parametrize(
    "ours",
    [
        '[mcp_servers.kindex]\ncommand = "kin-mcp"\n[mcp_servers.kindex.env]\nA = "1"\n',
        'mcp_servers.kindex.command = "kin-mcp"\nmcp_servers.kindex.env = { A = "1" }\n',
    ],
)
def test_an_entry_written_by_hand_is_updated_and_leaves_the_comments_below_it(home, ours):
    file = home.write(".codex/config.toml", f"a = 1\n{ours}\n# About the screen\n[tui]\n")
    home.kin("setup-codex-mcp", "--data-dir", home.root / "data")
    entry = tomllib.loads(file.read_text())["mcp_servers"]["kindex"]
    assert (entry["args"], entry["env"]) == (["--data-dir", str(home.root / "data")], {"A": "1"})
    home.kin("setup-codex-mcp", "--uninstall")
    assert file.read_text() == "a = 1\n\n# About the screen\n[tui]\n"


def test_a_linked_file_keeps_its_link_mode_mark_line_ends_and_indent(home):
    original = b'\xef\xbb\xbf{\r\n\t// mine\r\n\t"theme": "dark", // why\r\n}\r\n'
    real = home.write("dotfiles/gemini.json", original)
    real.chmod(0o640)
    (link := home.root / ".gemini/settings.json").parent.mkdir()
    link.symlink_to(real)
    home.kin("setup-gemini-mcp")
    home.kin("setup-gemini-hooks")
    assert real.read_bytes().startswith(original[:-3] + b'\t"mcpServers": {\r\n\t\t"kindex": {\r\n\t\t\t"command"')
    assert real.read_bytes().count(b"\n") == real.read_bytes().count(b"\r\n")
    home.kin("setup-gemini-mcp", "--uninstall")
    home.kin("setup-gemini-hooks", "--uninstall")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, original, 0o640)


@pytest.mark.parametrize(
    ("host", "name", "content", "line"),
    [
        ("cursor", ".cursor/mcp.json", '{\n// fine\n"a": 1\n"b": 2}', 4),
        ("cursor", ".cursor/mcp.json", "{\n'a': 1}", 2),
        ("cursor", ".cursor/mcp.json", "[]", 1),
        ("cursor", ".cursor/hooks.json", '{"hooks": {\n"stop": {}}}', 2),
        ("antigravity", ".gemini/config/hooks.json", '{"a": {},\n// It would ignore the whole file.\n"b": {}}', 2),
        ("codex", ".codex/config.toml", "a = 1\nb = \n", 2),
        ("codex", ".codex/AGENTS.md", b"fine\ncaf\xe9\n", 2),
        ("codex", ".codex/AGENTS.md", "Mine.\n<!-- kindex:begin for codex. -->\nAlso mine.\n", 2),
    ],
)
def test_an_unreadable_file_is_refused_and_the_other_hosts_get_done(home, host, name, content, line):
    before = (file := home.write(name, content)).read_bytes()
    outcome = home.kin("setup", host, "claude", "--only", "server,hooks,instructions", status=1)
    assert f"{file}:{line}: " in outcome.err
    assert file.read_bytes() == before
    assert "kindex" in json.loads((home.root / ".claude.json").read_text())["mcpServers"]


def test_later_edits_survive_an_uninstall(home):
    home.kin("setup", "cursor", "claude")
    replace_in(home.root / ".cursor/hooks.json", '"stop": [', '"stop": [{"command": "say done"},')
    notes = home.root / ".claude/CLAUDE.md"
    notes.write_text(f"Before.\n\n{notes.read_text()}After.\n")
    replace_in(skill := home.root / ".claude/skills/kindex-hand-over/SKILL.md", "## Leaving", "## My way")
    assert "has text of your own" in home.kin("setup", "claude").err
    home.kin("setup", "--uninstall")
    left = json.loads((home.root / ".cursor/hooks.json").read_text())
    assert left == {"version": 1, "hooks": {"stop": [{"command": "say done"}]}}
    assert notes.read_text() == "Before.\nAfter.\n"
    assert list(skill.parent.parent.glob("*/*")) == [skill]


def test_a_dry_run_writes_nothing_and_shows_no_secret(home):
    servers = {"kindex": {"command": "kin-mcp", "env": {"MINE": "hunter2"}}, "other": {"env": {"A": "swordfish"}}}
    home.write(".cursor/mcp.json", json.dumps({"mcpServers": servers}))
    before = sorted(home.root.rglob("*")), home.snapshot()
    for flags in ([], ["--uninstall"], ["--uninstall", "--json"]):
        shown = home.kin("setup", "cursor", "--dry-run", *flags).out
        assert "-mcpServers.kindex.command = " in shown
        assert "hunter2" not in shown and "swordfish" not in shown
    assert (sorted(home.root.rglob("*")), home.snapshot()) == before


def test_a_projects_link_is_not_followed_out_of_it(home, repo):
    outside = home.write(".profile", "mine\n")
    (repo.root / "AGENTS.md").symlink_to(outside)
    assert "leads out of the project" in repo.kin("setup-agents-md", "--install", status=1).err
    assert outside.read_text() == "mine\n"
