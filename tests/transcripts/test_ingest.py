"""A session's node: where it goes, how it follows its transcript, and what it stays out of."""

import builtins
import signal
import subprocess
import time

import pytest

from support import KIN, Repository
from transcript_files import DAY, ID, Claude, age, id_of, lines, said, spoken, text


def ingest(place, *flags, source="sessions"):
    [result] = place.json("ingest", source, *flags)
    return {key: result[key] for key in ("added", "updated", "removed", "unchanged", "skipped") if result[key]}


@pytest.fixture
def opened(monkeypatch):
    """The transcripts that were opened."""
    paths, real = [], builtins.open

    def noting(path, *arguments, **options):
        paths.extend([path] * str(path).endswith(".jsonl"))
        return real(path, *arguments, **options)

    monkeypatch.setattr(builtins, "open", noting)
    return paths


def test_it_is_private_and_stays_in_the_data_folder(home, repo, notes):
    Claude(home, repo.root).talk("See [[Fees]] and #billing.", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs")
    repo.add("Fifty cents.", "--title", "Fees")
    before = repo.snapshot(), notes.snapshot()
    assert ingest(repo) == {"added": 1}

    [node] = repo.json("list", "--type", "session")
    assert node["file"].startswith(f"{home.root}/.kindex/vault/") and not node["conflicted"]
    assert (repo.snapshot(), notes.snapshot()) == before
    assert repo.json("show", node["id"])["tags"] == ["transcript"]
    assert repo.titles("orphans") == ["Fees"] and repo.json("lint") == []
    assert "always private" in repo.kin("ingest", "sessions", "--audience", "team", status=1).err
    assert "never shared" in repo.kin("set-audience", node["id"], "team", status=1).err


def test_only_what_changed_is_opened_again(home, repo, opened):
    growing = Claude(home, repo.root).talk("Which port?", "7001.")
    Claude(home, repo.root, id_of(1)).record("user", "<command-name>/clear</command-name>")
    ingest(repo)
    [node] = repo.json("list", "--type", "session")
    opened.clear()
    assert ingest(repo)["unchanged"] == 1 and opened == []

    growing.talk("And the host?", "db1.")
    assert ingest(repo)["updated"] == 1 and opened == [str(growing.file)]
    assert spoken(repo.json("show", node["id"])["content"])[-1] == "db1."


def test_a_dry_run_a_limit_and_a_date(home, repo):
    for days in (1, 2, 9):
        Claude(home, repo.root, id_of(days), days * DAY).talk(f"Day {days}?", "Yes.")
    assert ingest(repo, "--dry-run") == {"added": 3} and said(repo) == []
    assert ingest(repo, "--limit", "1") == {"added": 1} and "Day 1?" in said(repo)[0]
    assert ingest(repo, "--since", "1 week") == {"added": 1, "unchanged": 1}


@pytest.mark.parametrize(("days", "settings", "is_kept"), [(3, "", False), (31, "", True), (8, 7, True)])
def test_a_deletion_is_followed_and_an_expiry_is_not(home, repo, days, settings, is_kept):
    home.write(".claude/settings.json", lines({"cleanupPeriodDays": settings} if settings else {}))
    file = Claude(home, repo.root, seconds_ago=days * DAY).talk("Which port?", "7001.").file
    ingest(repo)
    file.unlink()
    ingest(repo)
    assert (len(said(repo)), repo.json("analytics")["total_sessions"]) == (is_kept, is_kept)


def test_another_folder_of_the_host_deletes_nothing(home, repo, monkeypatch):
    file = Claude(home, repo.root).talk("Which port?", "7001.").file
    ingest(repo)
    home.write(f"other/projects/x/{id_of(1)}.jsonl", file.read_text())
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.root / "other"))
    assert ingest(repo) == {"added": 1}


def test_copies_with_one_name_are_two_sessions(home, repo):
    content = Claude(home, repo.root).talk("Which port?", "7001.").file.read_text()
    first = home.write("saved/a/chat.jsonl", content)
    home.write("saved/b/chat.jsonl", content.replace("port", "host"))
    assert ingest(repo, first) == {"added": 1}
    assert ingest(repo, home.root / "saved") == {"added": 1, "unchanged": 1}


def test_a_node_that_was_removed_stays_away(home, repo):
    session = Claude(home, repo.root).talk("Which port?", "7001.")
    ingest(repo)
    repo.kin("rm", repo.json("list", "--type", "session")[0]["id"])
    session.talk("More?", "No.")
    assert list(ingest(repo)) == ["skipped"] and ingest(repo, "--force") == {"added": 1}


def test_a_host_without_transcripts_is_not_here(home):
    assert "Codex has no transcripts in ~/.codex" in home.kin("ingest", "codex-sessions", status=1).err


def test_a_long_session_keeps_its_start_and_its_end_and_says_what_it_left_out(home, repo):
    session = Claude(home, repo.root).talk("The aim is ports. " + "pasted " * 9000 + "So which?", "Looking.")
    for number in range(150):
        session.talk(f"Step {number}?", "Let me look.").record("assistant", [text(f"Did {number}. " + "word " * 300)])
    ingest(repo)
    [content] = said(repo)
    assert len(content) < 72_000 and "Let me look" not in content
    assert all(words in content for words in ("The aim is ports.", "So which?", "Did 0.", "Did 149."))
    assert "Left out: 292 of 452 messages" in content


def test_it_is_no_tag_and_is_never_told_unasked(home, repo):
    Claude(home, repo.root).talk("Why does the zeppelin exporter stall?", "The zeppelin exporter stalls on DNS.")
    ingest(repo)
    assert repo.json("tag", "list") == repo.json("list") == repo.json("recent") == repo.json("log") == []
    told = [
        repo.hook("prime", "claude"),
        repo.kin("prime", "--topic", "zeppelin exporter").out,
        repo.kin("context", "--topic", "zeppelin exporter").out.partition("\n")[2],
        repo.hook("prompt-check", "claude", prompt="Claude Code session: Why does the zeppelin exporter stall?"),
        Repository.create(repo.root.parent / "other").json("ask", "why does the zeppelin exporter stall")["sources"],
    ]
    assert "stall" not in str(told)
    assert "DNS" in repo.kin("search", "zeppelin").out and "DNS" in repo.kin("ask", "why does zeppelin stall").out
    assert "similar" not in repo.kin("add", "The zeppelin exporter stalls on DNS.").out.lower()


def test_old_chat_does_not_crowd_out_knowledge(home, repo):
    for number in range(40):
        Claude(home, repo.root, id_of(number)).talk("Retry limit?", f"The retry limit, the retry limit is {number}.")
    for number in range(90):
        repo.node(f"{number}.md", f"# Note {number}\n" + "Other words. " * 40 + "Each retry is logged." * (number < 12))
    repo.add("Other words. " * 40 + "The limit for a retry is five.", "--title", "Payments")
    ingest(repo)
    hits = repo.json("search", "retry limit")
    assert hits[0]["title"] == "Payments" and [hit["type"] for hit in hits].count("session") == 3
    assert len(repo.json("search", "retry limit", "--type", "session")) == 10


@pytest.fixture
def profiles(home, repo):
    """The shop is work. Three sessions: there, in a worktree of it that lies elsewhere, and at home."""
    home.kin("profile", "create", "personal", "--default")
    home.kin("profile", "create", "work", "--roots", repo.root)
    worktree = repo.worktree("fix")
    for number, folder in enumerate((repo.root / "gone/by/now", worktree.root, home.root)):
        Claude(home, folder, id_of(number)).talk(f"Question {number}?", "Yes.")
    return worktree


def questions(home, *flags):
    return sorted(spoken(content)[0] for content in said(home, *flags))


def test_a_session_lands_only_in_its_own_profile(home, repo, profiles, monkeypatch):
    assert "2 of claude's sessions belong to the profile 'work'" in home.kin("ingest", "sessions").err
    monkeypatch.setenv("KIN_PROFILE", "work")
    ingest(home)
    assert questions(home) == ["Question 0?", "Question 1?"]
    assert questions(home, "--profile", "personal") == ["Question 2?"]
    assert home.json("analytics")["total_sessions"] == 2
    assert not any(b"Question 0" in data for name, data in home.snapshot().items() if "kindex-personal" in name)

    repo.git("worktree", "remove", "--force", profiles.root)
    ingest(home, "--force")
    ingest(home, "--force", "--profile", "personal")
    assert questions(home) == ["Question 0?", "Question 1?"]
    assert questions(home, "--profile", "personal") == ["Question 2?"]


def test_a_new_profile_takes_its_sessions_away_and_a_bare_data_folder_takes_all(home, repo):
    Claude(home, repo.root).talk("Which port?", "7001.")
    ingest(home)
    home.kin("profile", "create", "work", "--roots", repo.root)
    assert ingest(home) == {"removed": 1} and ingest(repo) == {"added": 1}
    assert ingest(home, "--data-dir", home.root / "all") == {"added": 1}


def test_a_session_of_no_known_place_goes_to_no_profile(home, profiles):
    home.write(
        f".cursor/projects/x/agent-transcripts/{ID}.jsonl", lines({"role": "user", "message": {"content": "Hi"}})
    )
    assert "profile is not known" in ingest(home, source="cursor-sessions")["skipped"][0]["why"]


def test_watch_follows_sessions_until_it_is_stopped(home, repo):
    home.write(".local/share/opencode/opencode.db", "Not a database. " * 99)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([KIN, "watch", "--interval", "1", "-v"], cwd=repo.root, **streams) as watch:
        heard = []

        def wait_for(words):
            for line in watch.stderr:
                heard.append(line)
                if words in line or len(heard) > 30:
                    break

        wait_for("nothing new")
        session = Claude(home, repo.root).talk("Which port?", "7001.")
        wait_for("sessions: 1 added")
        age(session.talk("And the host?", "db1.").file, 60)
        wait_for("sessions: 1 updated")
        watch.send_signal(signal.SIGINT)
        assert watch.stdout.read() == "Stopped. Sessions: 1 added, 1 updated, 0 removed.\n"
    assert sum("opencode-sessions failed" in line for line in heard) == 1


def test_analytics_counts_messages_in_the_users_time_zone(home, repo, monkeypatch, opened):
    assert "No agent's session" in repo.kin("analytics", "--heatmap").out
    monkeypatch.setenv("TZ", "IST-5:30")
    time.tzset()
    day, after = (time.gmtime(time.time() - days * DAY) for days in (5, 4))
    Claude(home, repo.root, timestamp=time.strftime("%Y-%m-%dT18:40:00Z", day)).talk("Which port?", "7001.", "Thanks.")
    Claude(home, home.root, id_of(1), 50 * DAY).talk("Long ago?", "Yes.")

    result = repo.json("analytics", "--heatmap", "--sessions", "--days", "30")
    assert (result["by_project"], result["total_messages"]) == ({str(repo.root): 1}, 3)
    assert {day: n for day, n in result["heatmap"]["by_day"].items() if n} == {time.strftime("%Y-%m-%d", after): 3}
    assert result["heatmap"]["by_hour"][time.strftime("%a", after)][0] == 3
    assert [it["title"] for it in result["sessions"]] == ["Which port?"]
    drawn = repo.kin("analytics", "--heatmap").out
    assert "2 sessions with 5 messages, on 2 of the last 90 days." in drawn and "▓" in drawn
    assert len(opened) == len(set(opened)) and said(repo) == []
