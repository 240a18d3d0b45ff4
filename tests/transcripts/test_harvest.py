"""Candidates from transcripts: by harvest, at a compaction, and by `kin learn`."""

import json

import pytest

from services import Chat, Response
from support import Repository
from transcript_files import (
    DAY,
    ID,
    TOKEN,
    Claude,
    age,
    codex_event,
    codex_file,
    codex_meta,
    id_of,
    lines,
    opencode_database,
    opencode_message,
    text,
)

HOUR = 3600
FILLER = "Then the tests ran again, and all of them passed. " * 90
POSTGRES = "We decided to store orders in Postgres, because they need transactions."
QUEUE = "We decided to send invoices through RabbitMQ, because the mailer is slow."
TOPICS = ("Kafka", "Redis", "Nginx", "Vault", "Consul", "Sentry", "Grafana", "Ansible", "Bazel", "Envoy", "Loki", "Nix")
MANY = [f"We decided to adopt {it} for the {it}Bridge service, because {it}Kit needs it." for it in TOPICS]


def finished(home, folder, *turns, name=ID, seconds_ago=HOUR, **common):
    return Claude(home, folder, name, seconds_ago, **common).talk("Go on.", FILLER).talk(*turns)


def waiting(place):
    return [it["title"] for it in place.json("candidate", "list") if it["status"] in ("pending", "conflicted")]


def decisions(place):
    return [title for title in waiting(place) if not title.startswith("State of")]


def accept(place, candidate):
    token = place.json("candidate", "show", candidate)["review_token"]
    place.kin("candidate", "accept", candidate, "--review-token", token, "--by", "dana", "--method", "read")


def test_it_stages_for_the_sessions_own_project_and_writes_no_node(home, repo, notes):
    finished(home, repo.root, "Where do orders go?", POSTGRES)
    before = repo.snapshot(), notes.snapshot()
    assert "Would read 1 session" in home.kin("harvest", "--dry-run").out and waiting(repo) == []
    [session] = home.json("harvest")["sessions"]
    [candidate] = session["staged"]
    assert "Postgres" in candidate["title"] and repo.json("list") == []
    assert waiting(Repository.create(repo.root.parent / "other")) == []

    accept(repo, candidate["id"])
    [node] = repo.json("list")
    assert node["file"].startswith(f"{home.root}/.kindex/vault/") and (repo.snapshot(), notes.snapshot()) == before


def test_only_a_persons_finished_sessions_are_read(home, repo):
    home.kin("profile", "create", "work", "--roots", home.root / "work")
    finished(home, home.root / "work", "So?", POSTGRES)
    finished(home, repo.root, "So?", POSTGRES, name=id_of(1), seconds_ago=29 * 60)
    finished(home, repo.root, "So?", POSTGRES, name=id_of(2), entrypoint="sdk-cli")
    finished(home, repo.root, "So?", POSTGRES, name=id_of(3), isSidechain=True)
    Claude(home, repo.root, id_of(4), HOUR).talk("So?", POSTGRES)
    script = lines(codex_meta(repo.root, source="exec"), codex_event("agent_message", message=FILLER + POSTGRES))
    age(codex_file(home, script), HOUR)
    reasons = {"not of this profile": 1, "still active": 1, "without a person": 3, "too short": 1}
    assert repo.json("harvest")["passed_over"] == reasons and waiting(repo) == []


def test_nothing_is_read_twice(home, repo):
    session = finished(home, repo.root, "So?", POSTGRES)
    repo.kin("harvest")
    assert repo.json("harvest")["passed_over"] == {"harvested before": 1}
    session.record("user", [{"type": "tool_result", "content": "ok"}])
    assert repo.json("harvest")["passed_over"] == {"harvested before": 1}
    session.record("assistant", QUEUE)
    assert repo.json("harvest")["sessions"][0]["characters"] == len(QUEUE) and len(decisions(repo)) == 2


def test_what_is_over_a_cap_waits_for_the_next_run(home, repo):
    finished(home, repo.root, "So?", POSTGRES, name=id_of(1), seconds_ago=DAY)
    long = finished(home, repo.root)
    for decision in MANY:
        long.talk("Next?", f"{decision}\n\n{FILLER * 2}")
    first = repo.json("harvest", "--limit", "1")
    assert [(len(it["staged"]), it["finished"]) for it in first["sessions"]] == [(10, False)]
    assert first["passed_over"] == {"left for the next run": 1}
    assert [(len(it["staged"]), it["finished"]) for it in repo.json("harvest")["sessions"]] == [(2, True), (1, True)]


@pytest.fixture
def model(home, monkeypatch):
    with Chat() as server:
        server.connect(home, monkeypatch, provider="openai", model="gpt-4o-mini", max_retries=0)
        server.says = "[]"
        yield server


def test_a_model_is_used_only_when_chosen_and_a_failed_chunk_is_tried_again(home, repo, model):
    finished(home, repo.root, "So?", POSTGRES, name=id_of(1))
    repo.kin("harvest")
    repo.kin("config", "set", "capture.engine", "llm", "--global")
    finished(home, repo.root, f"The first part has {TOKEN}", FILLER, "Go on.", f"The second part. {FILLER}")
    repo.kin("harvest", "--dry-run")
    repo.kin("compact-hook", "--text", QUEUE)
    assert model.requests == []

    model.planned = [Response(200, model.answer("/v1/chat/completions", {"model": "", "messages": []})), Response(500)]
    assert "failed:" in repo.kin("harvest", status=1).out
    model.says = json.dumps([{"type": "concept", "title": "Parts", "content": "Two.", "quote": "The second part."}])
    assert [it["title"] for it in repo.json("harvest")["sessions"][0]["staged"]] == ["Parts"]
    sent = [str(request.body) for request in model.requests]
    assert [("first part" in it, "second part" in it) for it in sent] == [(True, False), (False, True), (False, True)]
    assert TOKEN not in str(sent)


def report(words):
    return f"{words} The tests pass on this branch, and nothing else in the project had to change for that to work."


def test_a_workstream_has_one_state_note(home, repo):
    def session(number, words, branch="refunds"):
        turns = ("Where are we?", report(words), "Thanks.", "You are welcome.")
        finished(home, repo.root, *turns, name=id_of(number), seconds_ago=(9 - number) * DAY, gitBranch=branch)
        return repo.json("harvest")["state_notes"]

    [first] = session(2, "Partial refunds work.")
    assert [it["id"] for it in session(1, "The schema is drafted.")] == [first["id"]]
    session(3, "The logo is new.", "logo")
    assert sorted(waiting(repo)) == ["State of shop: logo", "State of shop: refunds"]
    accept(repo, first["id"])

    [later] = session(4, "Refunds are ready to ship.")
    assert "ready to ship" not in repo.json("show", "State of shop: refunds")["content"]
    accept(repo, later["id"])
    [note] = repo.json("list")
    content = repo.json("show", note["id"])["content"]
    assert content.index("ready to ship") < content.index("Partial refunds") < content.index("schema is drafted")
    assert "logo" not in content and "welcome" not in content


def test_on_the_main_branch_the_tag_names_the_workstream(home, repo):
    tag = home.root / repo.json("tag", "start", "auth")["file"]
    tag.write_text(tag.read_text().replace("created: 20", "created: 19"))
    finished(home, repo.root, "So?", report("Logins work."), gitBranch="main")
    assert [it["title"] for it in repo.json("harvest")["state_notes"]] == ["State of shop: auth"]


def test_a_compaction_stages_a_few_of_the_latest_and_reads_none_twice(home, repo):
    session = Claude(home, repo.root).talk("So?", "\n\n".join(MANY))
    assert repo.hook("compact-hook", "claude", transcript_path=str(session.file)) == {}
    assert len(waiting(repo)) == 5 and "Nix" in str(waiting(repo)) and repo.json("list") == []
    session.talk("And orders?", POSTGRES)
    # As kindex 0.49 set the hook up, without naming the host.
    repo.kin("compact-hook", stdin=json.dumps({"transcript_path": str(session.file)}).encode())
    assert len(waiting(repo)) == 6


def test_a_compaction_in_opencode_or_with_a_text(home, repo):
    database = opencode_database(home)
    database.execute("INSERT INTO session VALUES('1', NULL, ?, '', NULL)", (str(repo.root),))
    opencode_message(database, "1", "m1", "assistant", text(POSTGRES))
    repo.hook("compact-hook", "opencode")
    repo.kin("compact-hook", "--text", f"<system-reminder>{MANY[0]}</system-reminder>\n\n{QUEUE}")
    assert len(waiting(repo)) == 2


@pytest.mark.parametrize("path", ["/no/such/file.jsonl", ".", "cut.jsonl.zst", 7])
def test_a_compaction_without_a_usable_transcript_still_briefs(repo, path):
    repo.add("Never deploy on Fridays.", "--type", "constraint")
    repo.write("cut.jsonl.zst", "Not Zstandard.")
    payload = json.dumps({"transcript_path": path}).encode()
    assert "Fridays" in repo.kin("compact-hook", "--emit-context", "--deadline-ms", "60000", stdin=payload).out
    assert repo.hook("compact-hook", "codex", transcript_path=path) == {}


def test_learn_takes_a_sessions_id_or_its_file(home, repo):
    Claude(home, repo.root).talk("So?", POSTGRES).record("user", [{"type": "tool_result", "content": MANY[0]}])
    [candidate] = repo.json("learn", ID[:8])["staged"]
    accept(repo, candidate["id"])
    assert repo.json("list")[0]["file"].startswith(f"{home.root}/.kindex/vault/")

    file = codex_file(home, lines(codex_meta(repo.root), codex_event("agent_message", message=QUEUE)))
    assert len(repo.json("learn", file)["staged"]) == 1
    assert "2 sessions" in repo.kin("learn", ID, status=1).err
    assert "no session or file" in repo.kin("learn", id_of(5), status=1).err
    assert "no transcript" in repo.kin("learn", home.write("a.jsonl", lines({"a": 1})), status=1).err
    home.kin("profile", "create", "work", "--roots", repo.root)
    assert "--profile work" in home.kin("learn", file, status=1).err


@pytest.mark.parametrize("padding", [0, 17 * 2**20])
def test_a_compaction_keeps_to_the_profile_and_project_that_the_session_started_in(home, repo, padding):
    job, tools = (Repository.create(home.root / "work" / name) for name in ("job", "tools"))
    home.kin("profile", "create", "work", "--roots", home.root / "work")
    session = Claude(home, job.root).talk("So?").write(" " * padding + "\n")
    for place in (repo, tools):
        place.kin("init")
        session.record("assistant", POSTGRES, cwd=str(place.root))
        place.hook("compact-hook", "claude", transcript_path=str(session.file))
    assert [len(waiting(place)) for place in (repo, tools, job)] == [0, 0, 1]


def test_a_transcript_is_never_read_as_a_plain_text(home, repo):
    data = Claude(home, repo.root).record("user", [{"type": "tool_result", "content": f"So. {POSTGRES} Yes."}]).file
    assert "is JSON" in repo.kin("learn", "-", stdin=data.read_bytes(), status=1).err
    assert "is JSON" in repo.kin("learn", home.write(".kindex/inbox/chat.txt", data.read_text()), status=1).err
    assert "is JSON" in repo.kin("learn", "--from-inbox").err and waiting(repo) == []


def test_what_only_a_state_note_says_is_not_known_yet(home, repo):
    finished(home, repo.root, "So?", report(POSTGRES))
    repo.kin("harvest")
    for candidate in sorted(repo.json("candidate", "list"), key=lambda it: not it["title"].startswith("State of")):
        accept(repo, candidate["id"])
    assert len(repo.json("list")) == 2


@pytest.mark.parametrize("reply", ["## Plan\n\nFirst the schema.", "```python\ncut_short("])
def test_a_replys_heading_or_open_code_block_does_not_hide_the_next_message(home, repo, reply):
    finished(home, repo.root, "So?", reply, "never force push to main")
    repo.kin("harvest")
    assert decisions(repo) == ["Never force push to main"]


def test_a_chunks_three_places_go_to_the_latest_decisions(home, repo):
    lessons = "It turns out that Stripe delivers webhooks out of order under load."
    finished(home, repo.root, "So?", "\n\n".join([*MANY[:4], lessons]))
    repo.kin("harvest")
    assert sorted(decisions(repo)) == sorted(it.removesuffix(".") for it in MANY[1:4])
