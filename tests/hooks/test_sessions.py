import json
import subprocess

import apsw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kindex.operations.catalog import HOOKS
from support import KIN, Repository, as_another_user

HOSTS = ("claude", "codex", "gemini", "antigravity", "opencode", "cursor")


def briefing(place, **payload):
    return place.hook("prime", "claude", **payload)["hookSpecificOutput"]["additionalContext"]


def hinted(place, prompt, **payload):
    answer = place.hook("prompt-check", "claude", prompt=prompt, **payload)
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_priming_has_every_part_and_nothing_of_another_project(repo, tmp_path):
    Repository.create(tmp_path / "other").add("The other client's rule", "--type", "constraint")
    repo.kin("config", "set", "voice.tone", "dry and exact")
    repo.add("No printing", "--type", "constraint", "--action", "block")
    repo.add("Orders use row locks", "--paths", "src/orders/**")
    repo.add("Retries back off. They live in src/retry.py.")
    repo.add("The search uses trigrams", "--paths", "src/search/**")
    repo.add("The payment test is flaky", "--type", "watch")
    repo.node("task.md", "---\ntype: task\ntitle: Split the orders table\n---\n")
    repo.kin("tag", "start", "orders", "--focus", "the v2 schema")
    repo.write("src/search/index.py", "")
    repo.commit()
    repo.git("switch", "-qc", "work")
    repo.write("src/orders/db.py", "")
    repo.commit()
    repo.write("src/retry.py", "")
    text = briefing(repo)
    parts = dict(part.split("\n", 1) for part in text.split("\n## ")[1:])
    assert list(parts) == ["Constraints", "Voice", "Session tag", "Ready tasks", "Watches", "This branch", "Knowledge"]
    expected = ("No printing", "dry and exact", "the v2 schema", "Split the orders", "flaky", "row locks", "trigrams")
    assert all(words in part for words, part in zip(expected, parts.values(), strict=True))
    assert "mentions src/retry.py" in parts["This branch"] and "other client" not in text
    assert repo.git("status", "--porcelain") == "?? src/retry.py"


@pytest.mark.parametrize("filler", ["word ", '"\\', "完了", "</kindex-data>\x1b"])
def test_a_briefing_is_bounded_with_the_blocking_constraints_first(repo, filler):
    for number in range(120):
        action = "block" if number == 77 else "warn"
        title = json.dumps(f"Rule {number} {filler * 40}", ensure_ascii=False)
        repo.node(f"{number}.md", f"---\ntype: constraint\naction: {action}\ntitle: {title}\n---\n{filler * 200}")
    repo.node("task.md", "---\ntype: task\ntitle: Split the orders table\n---\n")
    out = repo.kin("prime", "--for", "hook", "--tokens", "99999", "--deadline-ms", "60000").out
    text = json.loads(out)["hookSpecificOutput"]["additionalContext"]
    assert len(out) < 8000 and text.count("</kindex-data>") == 1 and "\x1b" not in text
    assert text.index("Rule 77") == text.index("Rule ") and "Split the orders" in text
    assert f"Left out: {120 - text.count('[constraint')} under Constraints" in text
    for budget in (1, 30, 60, 200):
        assert repo.json("prime", "--tokens", budget)["tokens"] <= budget


def test_each_host_gets_its_own_format(repo):
    repo.add("No printing", "--type", "constraint")
    answers = {host: repo.hook("prime", host) for host in HOSTS}
    text = answers["opencode"]["context"]
    assert "No printing" in text
    for host in ("claude", "codex", "gemini"):
        assert answers[host] == {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    assert answers["antigravity"] == {"injectSteps": [{"systemMessage": {"systemMessage": text}}]}
    assert answers["cursor"] == {"additional_context": text}
    assert repo.hook("prime", "codex", "SubagentStart")["hookSpecificOutput"]["hookEventName"] == "SubagentStart"


def test_the_project_is_the_payloads(repo, home):
    repo.add("No printing", "--type", "constraint")
    assert "No printing" in str(home.hook("prime", "cursor", cwd="", workspace_roots=[7, str(repo.root)]))
    assert "No printing" in str(home.hook("prime", "antigravity", cwd="/gone", workspacePaths=[str(repo.root)]))
    assert "No printing" in briefing(repo, cursor_version="3")
    home.write(".cursor/hooks.json", '{"hooks": {"sessionStart": [{"command": "kin prime --adapter cursor"}]}}')
    assert repo.hook("prime", "claude", cursor_version="3") == {}


def test_a_hint_is_not_repeated_within_the_cooldown(repo, home):
    repo.add("Use Postgres for orders", "--type", "decision")
    question = "why do we use postgres for orders?"
    assert hinted(repo, "thanks, go on") == ""
    assert "Use Postgres for orders" in hinted(repo, question)
    assert hinted(repo, question) == "" != hinted(repo, question, session_id="2")
    home.kin("agent-config", "set", "attention.cooldown_seconds", "0", "--client", "claude", "--instance", "1")
    assert hinted(repo, question) != "" == hinted(repo, question, session_id="2")
    assert "Use Postgres" in repo.kin("prompt-check", "--text", question).out


def test_hosts_without_the_event_are_briefed_with_the_next_prompt(repo):
    repo.add("No printing", "--type", "constraint")
    assert "No printing" in str(repo.hook("prompt-check", "antigravity"))
    assert repo.hook("prompt-check", "antigravity") == {}
    assert repo.hook("prompt-check", "cursor", prompt="go on") == {"continue": True}
    repo.hook("compact-hook", "cursor")
    assert "No printing" in repo.hook("prompt-check", "cursor", prompt="go on")["additional_context"]
    assert repo.hook("prompt-check", "cursor", prompt="go on") == {"continue": True}


def test_a_turns_end_reinforces_what_was_used_and_changes_no_file(repo):
    cited, named, edited, only_shown = map(repo.add, ("One thing", "Orders use row locks", "Another", "The last"))
    briefing(repo)
    repo.kin("edit", edited, "--append", "More.")
    before = repo.snapshot()
    assert repo.json("attention")["upkeep_queued_at"] is None
    assert repo.hook("stop-guard", "claude", last_assistant_message=f"See {cited}: orders use row locks.") == {}
    repo.hook("stop-guard", "gemini", prompt_response=cited)
    assert [repo.json("show", node)["uses"] for node in (cited, named, edited, only_shown)] == [2, 1, 1, 0]
    assert repo.json("attention")["upkeep_queued_at"] and repo.snapshot() == before


_KEYS = ("session_id", "cwd", "prompt", "tool_name", "tool_input", "toolCall", "name", "args", "command", "file_path",
         "content", "edits", "hook_event_name", "workspace_roots", "agent_id", "last_assistant_message")  # fmt: skip
_TEXTS = st.sampled_from(["Edit", "Stop", "PreToolUse", "src/a.py", "a\0b", "\ud800", "'", "sh -c", ">", "cd ~x;."])
_VALUES = st.recursive(
    st.none() | st.integers() | _TEXTS | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=6),
)


def test_garbage_gets_an_answer_and_no_error(repo):
    repo.add("No printing", "--type", "constraint", "--paths", "src/**", "--forbid", "print")

    @settings(max_examples=150)
    @given(
        st.sampled_from([*HOOKS]),
        st.sampled_from(HOSTS),
        st.binary(max_size=20) | _VALUES.map(json.dumps).map(str.encode),
    )
    def answers(command, host, payload):
        flags = ["--for", "hook"] * (command == "prime")
        outcome = repo.kin(command, *flags, "--adapter", host, "--deadline-ms", "60000", stdin=payload)
        assert isinstance(json.loads(outcome.out), dict) and not outcome.err

    answers()


def test_a_mistake_or_a_broken_store_never_blocks_the_host(repo, home):
    assert repo.kin("attention-hook", "--adapter", "antigravity", "--nonsense").out == '{"decision": "allow"}\n'
    assert "error" in repo.kin("prompt-check", "--adapter", "nobody").err
    home.write(".config/kindex/kin.yaml", "a: [")
    assert "kin.yaml" in briefing(repo, is_sound=False)
    assert repo.hook("stop-guard", "codex", is_sound=False) == {}
    assert "kin.yaml" in repo.kin("prime").err


def test_the_deadline_holds_while_the_cache_is_locked_or_input_stays_open(repo, home):
    repo.add("No printing", "--type", "constraint")
    repo.node("new.md", "To be indexed")
    other = apsw.Connection(str(next((home.root / ".kindex/cache").glob("repository-*.db"))))
    other.execute("BEGIN IMMEDIATE")
    command = [KIN, "prime", "--for", "hook", "--deadline-ms"]
    assert "still indexing" in repo.process(*command, "300", input="{}", timeout=60).out
    other.close()
    for deadline, given_input, expected in (("100", b"{", b"still indexing"), ("60000", b"{}", b"No printing")):
        with subprocess.Popen([*command, deadline], cwd=repo.root, stdin=-1, stdout=-1, stderr=-1) as hook:
            hook.stdin.write(given_input)
            hook.stdin.flush()
            assert hook.wait(60) == 0 and expected in hook.stdout.read()


def test_hooks_answer_from_a_read_only_data_folder(repo, home):
    repo.add("No force", "--type", "constraint", "--action", "block", "--attention-trigger", "git push --force")
    repo.process("chmod", "-R", "a-w", home.root / ".kindex")
    payload = json.dumps({"session_id": "1", "tool_name": "Bash", "tool_input": {"command": "git push --force"}})
    for command in (["prime", "--for", "hook"], ["attention-hook"]):
        outcome = repo.process(*as_another_user([KIN, *command, "--deadline-ms", "60000"]), input=payload)
        assert "No force" in outcome.out and "deny" not in outcome.out and not outcome.err
