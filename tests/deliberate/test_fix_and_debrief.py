from pathlib import Path

import pytest

FIX = (
    "capture", "fix", "--symptom", "Checkout hangs under load. It began on Monday.", "--cause", "The pool leaks.",
    "--resolution", "Release connections in a finally block.",
)  # fmt: skip
DEBRIEF = ("capture", "debrief", "--goal", "Move invoices to the queue", "--lessons", "Retry, but only once")


def test_a_fix_is_found_by_its_error_and_told_at_an_edit(repo):
    file = repo.write("src/pool.py", "")
    repo.add("The queue has a limit of its own")
    fix = repo.json(*FIX, "--files", "src/pool.py", "--error", "TimeoutError: QueuePool limit of size 5 reached")
    assert (fix["title"], fix["audience"]) == ("Fix: Checkout hangs under load", "team")
    assert repo.titles("search", "TimeoutError: QueuePool limit of size 20 reached")[0] == fix["title"]
    told = repo.hook("attention-hook", "claude", tool_name="Edit", tool_input={"file_path": str(file)})
    assert "Release connections" in told["hookSpecificOutput"]["additionalContext"]


def test_a_commit_gives_its_files_and_a_repeat_does_not_double(repo):
    repo.write("old.py", "")
    repo.commit()
    repo.write("src/a [b].py", "")
    repo.git("rm", "-q", "old.py")
    repo.add("A node")
    commit = repo.commit()
    fix = repo.json(*FIX, "--commit", "HEAD")
    assert fix["files"] == ["src/a [b].py"] and commit in Path(fix["file"]).read_text()
    before = repo.snapshot()
    assert repo.json(*FIX, "--commit", commit[:8])["id"] == fix["id"] and repo.snapshot() == before
    assert "no commit" in repo.kin(*FIX, "--commit=--all", status=1).err


def test_a_pasted_traceback_stays_text_and_loses_what_is_local(repo, home):
    error = (
        f'\ufeff  File "{repo.root}/src/pool.py"\r\n  File "{home.root}/.venv/x.py"\r\n'
        "\x1b[31mKeyError\x1b[0m: [[rows]] #oops at postgres://app:hunter22@db/shop\r\n```\r\n"
    )
    fix = repo.json(*FIX, "--error", "-", stdin=error.encode())
    text = Path(fix["file"]).read_bytes().decode()
    assert '````text\n  File "src/pool.py"\n  File "[path]' in text and "\nKeyError: [[rows]]" in text
    assert "hunter22" not in text and repo.json("show", fix["id"])["tags"] == ["fix"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ((*FIX, "--cause", " "), "The cause is empty"),
        ((*FIX, "--cause", "It used AKIAABCDEFGHIJKLMNOP"), "AWS access key"),
        ((*FIX, "--files", "nowhere.py"), "no file nowhere.py"),
        ((*FIX, "--error", "x" * 70_000), "over 64 KB"),
        (DEBRIEF[:4], "only a goal"),
    ],
)
def test_bad_input_writes_nothing(repo, line, complaint):
    before = repo.snapshot()
    assert complaint in repo.kin(*line, status=None).err and repo.snapshot() == before


def test_a_shared_debrief_is_tied_to_the_tag_on_the_private_side(repo):
    tag = repo.json("tag", "start", "skunk-works", "--remaining", "Write docs")
    line = (*DEBRIEF, "--remaining", "write docs", "--remaining", "Drop the cron job", "--failed", "Batching\nTwice")
    debrief = repo.json(*line)
    text = Path(debrief["file"]).read_text()
    assert "- Retry, but only once" in text and "- Batching\n  Twice" in text and "What worked" not in text
    assert debrief["session_tag"] == "skunk-works" and "skunk" not in text and tag["id"] not in text
    assert "skunk-works" in repo.kin("show", debrief["id"]).out
    assert repo.json("tag", "show", "skunk-works")["remaining"] == ["Write docs", "Drop the cron job"]
    again = repo.json(*line)
    assert (again["id"], again["changed"]) == (debrief["id"], [])


def test_a_refused_debrief_leaves_the_tag_alone_and_a_paused_tag_is_not_tied(repo):
    repo.kin("tag", "start", "work")
    before = (file := repo.file_of("work")).read_bytes()
    repo.kin(*DEBRIEF, "--remaining", "Rotate AKIAABCDEFGHIJKLMNOP", status=1)
    repo.kin(*DEBRIEF, "--dry-run")
    assert file.read_bytes() == before
    repo.kin("tag", "pause")
    debrief = repo.json(*DEBRIEF, "--audience", "private")
    assert (debrief["session_tag"], debrief["audience"]) == ("", "private")
