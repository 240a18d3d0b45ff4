import json

import pytest

from support import Place, Repository

NO_PRINT = ("--type", "constraint", "--action", "block", "--paths", "src/**", "--forbid", r"\bprint\(")


@pytest.fixture
def shop(repo):
    repo.write("src/orders/db.py", "print('old')\n")
    repo.add("No printing. Logs go to the collector.", *NO_PRINT)
    repo.add("Use Postgres for orders", "--type", "decision", "--paths", "src/orders/**")
    repo.add("Never force-push", "--type", "constraint", "--action", "block", "--attention-trigger", "git push --force")
    return repo


def edit(path, new="x = 1"):
    return {"tool_name": "Edit", "tool_input": {"file_path": str(path), "old_string": "", "new_string": new}}


def run(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def heard(place, call, **more):
    return place.hook("attention-hook", "claude", **call, **more).get("hookSpecificOutput", {})


def test_each_rule_is_heard_once_and_again_after_compaction_or_by_a_subagent(shop):
    assert heard(shop, edit("README.md")) == {}
    first = heard(shop, edit(shop.root / "src/orders/db.py"))
    assert first.keys() == {"hookEventName", "additionalContext"}
    assert all(text in first["additionalContext"] for text in ("No printing", "the collector", "Use Postgres"))
    assert heard(shop, edit("src/orders/new.py")) == {}
    assert heard(shop, edit("src/orders/new.py"), agent_id="helper") == heard(
        shop, edit("src/orders/db.py"), session_id="2"
    )
    breach = heard(shop, edit("src/app.py", "print(1)"))["additionalContext"]
    assert "which the new text of src/app.py matches" in breach
    assert shop.hook("compact-hook", "claude") == {}
    assert heard(shop, edit("src/orders/db.py")) == first


def test_a_blocked_command_is_held_once_but_never_where_that_cannot_be_remembered(shop, home):
    assert heard(shop, run("git push origin main")) == {}
    assert "permissionDecision" not in heard(shop, run("git push -f"), session_id="")
    held = heard(shop, run("git push -f"))
    assert held["permissionDecision"] == "deny" and "Never force-push" in held["permissionDecisionReason"]
    assert heard(shop, run("git push -f")) == {}
    home.kin("agent-config", "set", "hooks.hold_calls", "false", "--client", "claude")
    assert heard(shop, run("git push -f"), session_id="2").keys() == {"hookEventName", "additionalContext"}


PATCH = "*** Begin Patch\n*** Update File: src/orders/db.py\n@@\n-a\n+print(2)\n*** End Patch"
CHUNKS = json.dumps([{"TargetContent": "a", "ReplacementContent": "print(2)"}])


@pytest.mark.parametrize(
    ("adapter", "call", "key"),
    [
        ("codex", {"tool_name": "apply_patch", "tool_input": {"command": PATCH}}, "hookSpecificOutput"),
        ("opencode", {"tool_name": "write", "tool_input": {"filePath": "src/a.py", "content": "print(2)"}}, "hold"),
        ("gemini", {"tool_name": "replace", "tool_input": {"file_path": "src/a.py", "new_string": "print(2)"}}, "decision"),  # noqa: E501
        ("cursor", {"tool_name": "Write", "tool_input": '{"file_path": "src/a.py", "content": "print(2)"}'}, "permission"),  # noqa: E501
        ("antigravity", {"toolCall": {"name": "multi_replace_file_content", "args": {"TargetFile": "src/a.py", "ReplacementChunks": CHUNKS}}}, "reason"),  # noqa: E501
    ],
)  # fmt: skip
def test_each_hosts_edit_is_understood(shop, adapter, call, key):
    answer = shop.hook("attention-hook", adapter, **call)
    assert key in answer and "which the new text of src/" in json.dumps(answer)
    assert '"deny"' in json.dumps(answer) or key == "hold"
    assert shop.hook("attention-hook", adapter, **call) in ({}, {"decision": "allow"})


def test_a_host_that_does_not_listen_before_a_call_is_told_after_it(repo):
    repo.add("Use Postgres for orders", "--type", "decision", "--paths", "src/**")
    assert repo.hook("attention-hook", "gemini", "BeforeTool", **edit("src/a.py")) == {}
    after = [repo.hook("attention-hook", "gemini", "AfterTool", **edit("src/a.py")) for _ in range(2)]
    assert "Use Postgres" in after[0]["hookSpecificOutput"]["additionalContext"] and after[1] == {}
    # Gemini CLI sends this on every turn, whether or not it compresses.
    repo.hook("compact-hook", "gemini", "PreCompress", trigger="auto")
    assert repo.hook("attention-hook", "gemini", "AfterTool", **edit("src/a.py")) == {}


def test_a_file_is_governed_by_its_own_worktree_but_not_from_another_profile(shop, tmp_path, home, monkeypatch):
    shop.commit()
    shop.git("worktree", "add", "-q", tmp_path / "fix")
    Place(tmp_path / "fix").add("Docs are in German", "--type", "constraint", "--paths", "docs/**")
    assert "German" in heard(shop, edit(tmp_path / "fix/docs/a.md"))["additionalContext"]
    client = Repository.create(tmp_path / "client")
    home.kin("profile", "create", "client", "--roots", client.root)
    client.add("The client's secret rule", "--type", "constraint", "--paths", "*.md")
    assert heard(shop, edit(client.root / "a.md")) == {}
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root))
    assert "secret" not in str(client.hook("prime", "claude")) + str(heard(client, edit("a.md")))


def test_what_does_not_fit_is_told_at_the_next_call(repo):
    for number in range(30):
        repo.node(
            f"{number}.md", f"---\ntype: constraint\ntitle: Rule {number}\npaths: [src/**]\n---\n{'Because. ' * 50}"
        )
    told = []
    while text := heard(repo, edit("src/a.py")).get("additionalContext"):
        told.append(text)
    assert "Left out" in told[0] and "".join(told).count("[constraint warn] Rule") == 30


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git -C . push origin main --force", {"Never force-push"}),
        ("cd src && sudo A=1 bash -lc 'make; git push -fu'", {"Never force-push"}),
        ("git commit -m 'Explain why git push --force is bad'", set()),
        ("git commit -F- <<'EOF'\nDon't git push --force\nEOF", set()),
        ("grep -rn 'git push --force' src/orders | head", set()),
        ("cat src/orders/db.py 2>/dev/null; echo it's", set()),
        ("cd src; sed -i s/a/b/ orders/db.py", {"No printing", "Use Postgres for orders"}),
        ("cat > src/new.py <<EOF\nprint(3)\nEOF", {"No printing"}),
        ("npm install left-pad", {"Use pnpm, not npm"}),
        ("./scripts/deploy.sh prod", {"Back up first"}),
        ("psql -c 'DROP TABLE orders'", {"Keep all tables"}),
        ("terraform destroy -auto-approve", {"Never run `terraform destroy`"}),
        ("pytest -q && ls -la", set()),
        ("git push origin main # no --force", set()),
        (
            "git stash push -f; terraform destroy --help; kubectl get deploy; python deploy_report.py",
            {"Never force-push"},
        ),
        ("kin search 'drop table'; sed -i '/drop table/d' notes.txt", set()),
        ("(cd docs && ls); git -C src rm orders/db.py", {"No printing", "Use Postgres for orders"}),
    ],
)
def test_which_commands_a_rule_bears_on(shop, command, expected):
    shop.node("a.md", "---\ntype: decision\ntitle: Use pnpm, not npm\n---\n")
    shop.node("b.md", "---\ntype: checkpoint\ntitle: Back up first\ntrigger: pre-deploy\n---\n")
    shop.node("c.md", "---\ntype: constraint\ntitle: Keep all tables\nforbid: ['(?i)drop table']\n---\n")
    shop.node("d.md", "---\ntype: constraint\ntitle: Never run `terraform destroy`\n---\n")
    shop.node("e.md", "---\ntype: decision\ntitle: Use npm\nstatus: superseded\n---\n")
    assert {node["title"] for node in shop.json("check", "--command", command, status=None)["nodes"]} == expected


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("npm install", 1),
        ("pnpm install && make test && git stash push -f && python src/orders/db.py", 0),
        ("echo 'print(1)' | tee src/new.py", 1),
        ("cat > /tmp/a.py <<A\nprint(1)\nA\ncat > src/b.py <<B\nx = 1\nB", 0),
        ("cd api && echo 'eval(x)' >> h.py", 1),
        ("echo 'eval(x)' >> h.py", 0),
        ("cd ../other && git push --force", 0),
        ("cd ../other; git -C ../shop push --force", 1),
    ],
)
def test_a_command_is_blocked_only_by_what_forbids_it_where_it_runs(shop, tmp_path, command, status):
    Repository.create(tmp_path / "other")
    rule = "---\ntype: constraint\naction: block\n{}---\n{}"
    shop.node("a.md", rule.format("", "Run `make test` first. Use `pnpm install`, and never run `npm install`."))
    shop.write("api/.kin/nodes/b.md", rule.format("forbid: [eval]\n", "No evaluation"))
    shop.kin("check", "--command", command, status=status)


def test_many_blocking_rules_hold_a_call_only_once(repo):
    for number in range(20):
        repo.node(f"{number}.md", f"---\ntype: constraint\naction: block\npaths: [src/**]\n---\n{'Because. ' * 50}")
    assert [repo.hook("attention-hook", "gemini", **edit("src/a.py")).get("decision") for _ in "12"] == ["deny", None]


def test_check_fails_only_for_what_a_blocking_rule_forbids(shop):
    assert "no added line may match" in shop.kin("check", "src/a.py").out
    assert "1 blocking rule" in shop.kin("check", "src/a.py", "--text", "print(1)", status=1).out
    shop.kin("check", "--text", "-", stdin=b"print(1)", status=1)
    shop.kin("check", "docs/a.md", "--text", "print(1)")
    shop.kin("check", "src/orders/db.py", "--text", "print('old')\nmore()")
    assert len(shop.json("check", "docs/a.md", "src/orders/db.py")["nodes"]) == 2
    assert "in no project" in shop.kin("check", "/etc/hosts", status=1).err
    shop.kin("check", status=2)


@pytest.mark.parametrize(
    ("call", "decision"),
    [
        ({"CommandLine": "kin config set --global llm.enabled true"}, "force_ask"),
        ({"CommandLine": "ls && uv run '/opt/my bin/kin' agent-config --client claude set a 1"}, "force_ask"),
        ({"CommandLine": "sh -c \"python -m kindex con''fig set a b\""}, "force_ask"),
        ({"CommandLine": "echo 'vault: x' >> ~/.config/kindex/kin.yaml"}, "force_ask"),
        ({"TargetFile": ".kin/config", "CodeContent": "audience: public"}, "force_ask"),
        ({"CommandLine": "kin config get llm.enabled; cat .kin/config; kin search 'kin config set'"}, "allow"),
    ],
)
def test_antigravity_asks_before_a_config_write_even_if_the_config_is_broken(repo, home, call, decision):
    home.write(".config/kindex/kin.yaml", "a: [")
    tool = {"name": "write_to_file" if "TargetFile" in call else "run_command", "args": call}
    assert (
        repo.hook("attention-hook", "antigravity", "PreToolUse", toolCall=tool, is_sound=False)["decision"] == decision
    )
