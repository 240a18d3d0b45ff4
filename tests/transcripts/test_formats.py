"""Of each host's transcript, only what the person and the agent said is kept."""

import json
import re
from compression import zstd

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kindex.transcripts.lines import clipped
from transcript_files import (
    ID,
    TOKEN,
    Claude,
    codex_event,
    codex_file,
    codex_meta,
    codex_response,
    lines,
    opencode_database,
    opencode_message,
    said,
    spoken,
    stamp,
    text,
)

ASKED = ["Which port?", "7001."]


def ingested(home, source="sessions"):
    home.kin("ingest", source)
    [content] = said(home)
    return spoken(content)


def project_of(home):
    [node] = home.json("list", "--type", "session")
    return re.search(r"(?m)^project: (.*)", home.file_of(node["id"]).read_text())[1].strip("\"'")


def test_claude_code(home, repo):
    repo.add("Never deploy on Fridays.", "--type", "constraint")
    briefing = repo.hook("prime", "claude")["hookSpecificOutput"]["additionalContext"]
    session = Claude(home, repo.root)
    session.record("user", "<command-name>/clear</command-name>\n<command-args></command-args>")
    session.record("user", "<local-command-stdout>cleared</local-command-stdout>")
    session.record("user", "A skill's text.", isMeta=True)
    session.record("user", [text(briefing), text("<system-reminder>Be brief.</system-reminder>Which port?")])
    session.record("assistant", [{"type": "thinking", "thinking": "Hmm."}, {"type": "tool_use", "input": text("ls")}])
    session.record("user", [{"type": "tool_result", "content": [text("a.py")]}])
    session.record("user", "Look around.", isSidechain=True)
    queued = {"type": "queued_command", "prompt": "And say why.", "commandMode": "prompt"}
    session.record("attachment", None, attachment=queued)
    session.record("assistant", [text("API Error: 529")], isApiErrorMessage=True)
    session.record("assistant", [text("7001.")])
    session.record("user", "[Request interrupted by user]")
    session.record("user", "All that was said.", isCompactSummary=True)
    session.record("user", "What is a <system-reminder> for?")
    session.write(lines({"type": "custom-title", "customTitle": "Ports"}, {"type": "ai-title", "aiTitle": "A chat"}))
    home.write(f".claude/projects/-some-folder/{ID}/subagents/agent-1.jsonl", session.file.read_text())

    assert ingested(home) == ["Which port?", "And say why.", "7001.", "What is a <system-reminder> for?"]
    assert home.titles("list", "--type", "session") == ["Claude Code session: Ports"]


def test_what_was_rewound_in_claude_code_is_dropped_and_what_was_written_twice_is_kept_once(home, repo):
    session = Claude(home, repo.root).talk("A false start.", "Oh.")
    session.last = None
    fork = session.talk(*ASKED).last
    again = session.file.read_text().split("\n", 2)[2]
    session.talk("Use MySQL.", "Done.").last = fork
    session.talk("Use Postgres.", "Right.").write(again)
    assert ingested(home) == [*ASKED, "Use Postgres.", "Right."]


def codex_item(kind, block):
    return codex_event("item_completed", item={"type": kind, "content": [block]})


LEGACY = [codex_event("user_message", message=ASKED[0]), codex_event("agent_message", message=ASKED[1])]
PAGINATED = [codex_item("UserMessage", text(ASKED[0])), codex_item("AgentMessage", text(ASKED[1], "Text"))]


@pytest.mark.parametrize("events", [LEGACY, PAGINATED, [], [LEGACY[0], PAGINATED[0], LEGACY[1], PAGINATED[1]]])
def test_codex_tells_each_message_once_in_any_history_mode(home, repo, events):
    injected = ["<environment_context>zsh</environment_context>", "# AGENTS.md instructions for /x\n\nBe kind."]
    before = [codex_response("developer", "Rules."), *(codex_response("user", it) for it in injected)]
    told = [codex_response("user", ASKED[0]), *events, codex_response("assistant", ASKED[1])]
    codex_file(home, lines(codex_meta(repo.root), *before, *told))
    assert ingested(home, "codex-sessions") == ASKED


def test_a_codex_session_keeps_its_node_when_it_is_rolled_back_archived_and_compressed(home, repo):
    in_an_editor = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nAnd the host?"
    undone = [codex_event("user_message", message="Delete it."), codex_event("thread_rolled_back", num_turns=1)]
    content = lines(codex_meta(repo.root), *LEGACY, *undone, codex_event("user_message", message=in_an_editor))
    plain = codex_file(home, content)
    assert ingested(home, "codex-sessions") == [*ASKED, "And the host?"]

    plain.unlink()
    packed = codex_file(home, zstd.compress(content.encode()), ".jsonl.zst", "archived_sessions")
    assert home.json("ingest", "codex-sessions")[0]["unchanged"] == 1
    packed.write_bytes(packed.read_bytes()[:-9])
    assert "cut short" in home.kin("ingest", "codex-sessions").out
    assert "cut short" in home.kin("ingest", "codex-sessions", packed, status=1).err
    assert spoken(said(home)[0]) == [*ASKED, "And the host?"]


def test_a_codex_subagent_gets_no_node(home, repo):
    codex_file(home, lines(codex_meta(repo.root, source={"subagent": "review"}), *LEGACY))
    assert home.json("ingest", "codex-sessions")[0]["added"] == 0


def gemini(name, kind, content):
    return {"id": name, "timestamp": stamp(), "type": kind, "content": content}


def test_geminis_log_is_replayed(home, repo):
    home.write(".gemini/tmp/shop/.project_root", f"{repo.root}\n")
    prompt = [{"text": "<hook_context>&lt;kindex-data&gt;</hook_context>"}, {"text": "Which port?"}]
    prompt += [{"text": "\n--- Content from referenced files ---"}, {"text": "A whole file."}]
    log = lines(
        {"sessionId": ID, "kind": "main"},
        gemini("m0", "user", "Replaced."),
        {"$set": {"messages": [gemini("m1", "user", prompt)]}},
        gemini("m2", "gemini", ""),
        gemini("m3", "info", "An update is out."),
        gemini("m4", "user", "Taken back."),
        gemini("m2", "gemini", [{"text": "Hmm.", "thought": True}, {"text": "7001."}]),
        {"$rewindTo": "m3"},
        {"$rewindTo": "unknown"},
    )
    home.write(".gemini/tmp/shop/chats/session-2027-01-02T09-00-0b9c1d2e.jsonl", log)
    assert ingested(home, "gemini-sessions") == ASKED
    assert project_of(home) == str(repo.root)


def test_geminis_older_file(home):
    messages = [gemini("m1", "user", ASKED[0]), gemini("m2", "gemini", ASKED[1]) | {"toolCalls": ["x\n" * 2**20]}]
    home.write(".gemini/tmp/9f2c/chats/session-1.json", json.dumps({"messages": messages}, indent=2))
    assert ingested(home, "gemini-sessions") == ASKED


def test_antigravitys_project_comes_from_its_hook(home, repo):
    def steps(answer):
        request = "<USER_REQUEST>\nWhich port?\n</USER_REQUEST>\n<OTHER>The time is nine.</OTHER>"
        return lines(
            {"source": "USER_EXPLICIT", "type": "USER_INPUT", "content": request},
            {"source": "SYSTEM", "type": "EPHEMERAL_MESSAGE", "content": "USER_INPUT"},
            {"source": "MODEL", "type": "PLANNER_RESPONSE", "content": answer},
        )

    logs = f".gemini/antigravity-cli/brain/{ID}/.system_generated/logs"
    home.write(f"{logs}/transcript.jsonl", steps("70…"))
    home.write(f"{logs}/transcript_full.jsonl", steps("7001."))
    assert (ingested(home, "antigravity-sessions"), project_of(home)) == (ASKED, "~")
    repo.hook("stop-guard", "antigravity", conversationId=ID)
    assert (ingested(home, "antigravity-sessions"), project_of(home)) == (ASKED, str(repo.root))


def test_cursors_project_comes_from_its_folders_name(home, repo):
    slug = re.sub("[^A-Za-z0-9]+", "-", str(repo.root)).strip("-")
    log = lines(
        {"role": "user", "message": {"content": [text("<rules>x</rules><user_query>Which port?</user_query>")]}},
        {"role": "assistant", "message": {"content": [text("7001.\n\n[REDACTED]"), {"type": "tool_use"}]}},
        {"type": "turn_ended"},
    )
    home.write(f".cursor/projects/{slug}/agent-transcripts/{ID}/{ID}.jsonl", log)
    assert (ingested(home, "cursor-sessions"), project_of(home)) == (ASKED, str(repo.root))


def test_opencodes_database_is_read_in_place_in_both_versions(home, repo):
    database = opencode_database(home)
    sessions = [("one", None, str(repo.root), "Ports", '{"messageID":"m4"}'), ("child", "one", "/", "A task", None)]
    database.executemany("INSERT INTO session VALUES(?, ?, ?, ?, ?)", sessions)
    opencode_message(database, "one", "m1", "user", text(ASKED[0]), text("A file.") | {"synthetic": True})
    opencode_message(database, "one", "m2", "assistant", text("Hmm.", "reasoning"), {"x": "y" * 2**21}, text(ASKED[1]))
    opencode_message(database, "one", "m3", "assistant", text("All that was said."), summary=True)
    opencode_message(database, "one", "m4", "user", text("Undone."))
    opencode_message(database, "child", "m5", "user", text("Look around."))
    files = [home.root / f".local/share/opencode/opencode.db{ending}" for ending in ("", "-wal")]
    before = [file.read_bytes() for file in files]
    assert ingested(home, "opencode-sessions") == ASKED
    assert [file.read_bytes() for file in files] == before

    database.execute("INSERT INTO session_v2 VALUES('one', NULL, ?, 'Ports')", (str(repo.root),))
    rows = [("user", 1, {"text": "Which host?"}), ("assistant", 2, {"content": [text("db1.")]}), ("shell", 3, {})]
    for kind, place, data in rows:
        database.execute(
            "INSERT INTO session_message VALUES(?, 'one', ?, ?, ?)", (place, kind, place, json.dumps(data))
        )
    assert ingested(home, "opencode-sessions") == ["Which host?", "db1."]
    database.execute("DELETE FROM session; DELETE FROM session_v2")
    assert home.json("ingest", "opencode-sessions")[0]["removed"] == 1


def test_a_foreign_file_is_refused(home):
    file = home.write("notes.jsonl", lines({"name": "x"}, "Dear diary"))
    assert "holds no messages" in home.kin("ingest", "sessions", file, status=1).err
    assert "OpenCode's database" in home.kin("ingest", "opencode-sessions", file, status=1).err
    assert home.json("list", "--type", "session") == []


def test_broken_lines_are_counted_and_one_that_is_being_written_is_not(home, repo):
    session = Claude(home, repo.root).talk(*ASKED)
    session.write(lines('{"type":"user","mess', "[" * 5000, "", '{"type":"tool_use", "cut')).write('{"type":"us')
    [result] = home.json("ingest", "sessions")
    assert [it["what"] for it in result["skipped"]] == [f"3 lines of {ID}"]
    assert spoken(said(home)[0]) == ASKED and "broken lines (3)" in said(home)[0]


def test_a_byte_order_mark_and_crlf_change_nothing(home, repo):
    file = Claude(home, repo.root).talk(*ASKED).file
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert ingested(home) == ASKED


def test_the_words_beside_a_huge_image_are_kept(home, repo):
    image = {"type": "image", "source": {"data": "QUJD" * 2**20}}
    Claude(home, repo.root).record("user", [image, text("Why is this red?")]).record("assistant", "It failed.")
    assert ingested(home) == ["Why is this red?", "It failed."]


def test_secrets_reach_no_file(home, repo):
    key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKC\n-----END RSA PRIVATE KEY-----"
    Claude(home, repo.root).talk(f"Use {TOKEN} in /home/pat/app", f"{key}\n\x1b[31mDone\x1b[0m \ud83d")
    assert ingested(home) == ["Use [secret] in /home/pat/app", "[secret]", "Done ?"]
    kept = b"".join(data for name, data in home.snapshot().items() if name.startswith(".kindex"))
    assert b"a1B2" not in kept and b"MIIEow" not in kept


@settings(max_examples=60)
@given(st.text('"\\n é😀', min_size=1, max_size=9), st.integers(0, 12), st.integers(999, 70_000), st.booleans())
def test_clipping_leaves_json_wherever_the_cuts_fall(pattern, shift, size, is_ascii):
    long = "x" * shift + pattern * (70_000 // len(pattern))
    data = json.dumps({"a": pattern, "b": long, "c": [pattern, 1]}, ensure_ascii=is_ascii).encode()
    record = json.loads(clipped(data[at : at + size] for at in range(0, len(data), size)).decode(errors="replace"))
    assert (record["a"], record["c"]) == (pattern, [pattern, 1])
    assert long.startswith(record["b"][:-4]) and 5000 < len(record["b"]) < len(long)


def mangled(value):
    """With each of its parts in turn replaced by a value of every other type."""
    yield from (None, 10**30, "\ud83d", [[]], {"type": {}})
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for other in mangled(value[key]):
            changed = value.copy()
            changed[key] = other
            yield changed


def test_a_value_of_the_wrong_type_spoils_no_more_than_its_line(home):
    common = {"uuid": "u", "parentUuid": "p", "cwd": "/x", "timestamp": "9999-12-31T23:59:59-23:00"}
    records = [
        {"type": "user", "role": "user", "message": {"content": [text("Hi")]}} | common,
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Hi"}},
        *(codex_meta("/x"), codex_event("thread_rolled_back", num_turns=1), codex_response("user", "Hi")),
        *(*LEGACY, *PAGINATED, {"$set": {"messages": [gemini("m", "user", "Hi")]}}, {"$rewindTo": "m"}),
        {"type": "USER_INPUT", "content": "Hi", "created_at": stamp()},
    ]
    last = gemini("z", "gemini", "Bye"), {"type": "PLANNER_RESPONSE", "content": "Bye"}, LEGACY[0]
    last += ({"type": "assistant", "role": "assistant", "message": {"content": "Bye"}},)
    file = home.write(
        f"{ID}.jsonl", lines(*(json.dumps(other) for record in records for other in mangled(record)), *last)
    )
    for host in ("", "codex-", "gemini-", "antigravity-", "cursor-"):
        assert home.json("ingest", f"{host}sessions", file)[0]["added"] == 1
