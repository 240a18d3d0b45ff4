import re
import shlex
import sys
from pathlib import Path

import pytest

from kindex.work import due_dates, tasks
from kindex.workspace import Workspace
from support import Repository, replace_in
from vault.errors import UsageError


def add(place, title, *flags):
    return place.json("task", "add", title, *flags)["id"]


def by_hand(header):
    return "---\ntype: task\n" + header.replace("; ", "\n") + "\n---\n"


def test_a_task_from_add_to_done(repo):
    design = repo.add("Billing design")
    flags = ("--priority", 2, "--due", "2999-03-01", "--effort", "small", "--link", design, "--domain", "auth")
    task = repo.json("task", "add", "Fix", "the", "login", *flags, "--content", "Soon.", "--session-id", "s1")
    assert (task["title"], task["content"], task["audience"], task["tags"]) == (
        "Fix the login",
        "Soon.",
        "team",
        ["auth"],
    )
    assert (
        task["extra"].items() >= {"task_status": "open", "priority": 2, "due": "2999-03-01", "effort": "small"}.items()
    )
    assert "priority: 2\ndue: 2999-03-01\neffort: small\n" in Path(task["file"]).read_text()
    assert [edge["to_id"] for edge in repo.json("show", task["id"])["edges_out"]] == [design]
    assert repo.json("task", "add", "Fix the login", *flags, "--content", "Soon.")["id"] == task["id"]
    assert f"kin task update {task['id']}" in repo.kin("edit", task["id"], "--title", "X", status=1).err
    assert "not a task" in repo.kin("task", "done", design, status=1).err

    repo.kin("task", "done", "--task-id", task["id"])
    assert repo.titles("task") == []
    assert repo.titles("task", "--status", "done") == ["Fix the login"]
    assert repo.json("task", "done", "fix the login")["changed"] == []
    repo.kin("task", "update", task["id"], "--status", "open", "--due", "none", "--owner", "lee")
    assert [(it["status"], it["due"], it["owner"]) for it in repo.json("task")] == [("open", None, "lee")]
    assert repo.json("lint") == []


def test_long_text_is_kept_and_bad_input_is_refused(repo):
    task = repo.json("task", "add", stdin=b"Move the queue. It is slow.\n\nSee the graphs.")
    assert task["title"] == "Move the queue" and task["content"].endswith("See the graphs.")
    before = repo.snapshot()
    for line in (["add", " "], ["add", "X", "--priority", 9], ["add", "X", "--due", "soon"], ["update", task["id"]]):
        repo.kin("task", *line, status=2)
    repo.kin("task", "add", "X", "--depends-on", "nothing of that name", status=1)
    assert "--audience private" in repo.kin("task", "add", f"Clean {Path.home()}/tmp", status=1).err
    assert repo.snapshot() == before


def test_files_written_by_hand_list_and_sort_rightly(notes, home):
    for name, header in {
        "later": "priority: High; due: 2999-10-1",
        "sooner": "Priority: P2; due: 2999-3-1",
        "undated": "priority: 2",
        "first": "priority: [Urgent]; status: In Progress",
        "odd": "priority: asap; due: whenever",
        "stuck": "priority: someday; status: Blocked",
        "over": "status: Done",
        "over too": 'status: "[[Completed]]"',
        "lapsed": "expires: 2001-01-01",
    }.items():
        notes.write(f"{name}.md", by_hand(header))
    before = notes.snapshot()
    assert home.titles("task") == ["first", "sooner", "later", "undated", "odd", "stuck"]
    assert home.titles("task", "--priority", 1) == ["first"]
    assert sorted(home.titles("task", "--status", "done")) == ["over", "over too"]
    listed = home.kin("task", "ready")
    assert "sooner (due 2999-03-01" in listed.out and "first" not in listed.out
    assert all(words in listed.err for words in ("'asap'", "'whenever'", "1 in progress, 1 on hold"))
    home.kin("task", "done", "over")
    home.kin("task", "update", "later", "--priority", 2, "--due", "2999-10-01")
    assert notes.snapshot() == before


def test_dependencies_hold_a_task_back(repo):
    schema = add(repo, "Schema", "--priority", 4)
    migrate = add(repo, "Migrate", "--depends-on", schema, "--priority", 1)
    repo.node("review.md", by_hand('blocks: "[[Migrate]]"; depends_on: "[[Design]]"'))
    repo.node("design.md", "A note is never unfinished.")
    repo.node("lost.md", by_hand('depends_on: "[[elsewhere-0123456789ab]]"'))
    assert repo.titles("task", "ready") == repo.titles("task", "--status", "ready") == ["review", "Schema"]
    assert "1 waiting for another task, 1 depending on a node that is missing" in repo.kin("task", "ready").err
    assert [it["title"] for it in repo.json("task", "show", migrate)["depends_on"]] == ["review", "Schema"]
    assert "Now ready" not in repo.kin("task", "cancel", "review").err
    assert f"Now ready: {migrate}" in repo.kin("task", "done", schema).err

    assert repo.json("task", "update", migrate, "--depends-on", "lost")["waiting_for"] != []
    assert "blocks" not in repo.file_of("review").read_text() and "schema" not in repo.file_of(migrate).read_text()
    assert repo.json("task", "update", "lost", "--depends-on", "none")["ready"]


def test_a_cycle_is_refused_or_named(repo):
    a = add(repo, "A")
    c = add(repo, "C", "--depends-on", b := add(repo, "B", "--depends-on", a))
    assert f"{a} → {c} → {b} → {a}" in repo.kin("task", "update", a, "--depends-on", c, status=1).err
    for line in (["task", "update", a, "--depends-on", a], ["link", a, c, "depends_on"], ["link", c, a, "blocks"]):
        assert "cycle" in repo.kin(*line, status=1).err
    replace_in(repo.file_of(a), "type: task", "type: task\ndepends_on: C")
    assert "wait for each other" in repo.kin("task", "ready").err


def test_a_version_detects_any_change_to_the_file(repo):
    task = repo.json("task", "add", "Ship")
    repo.kin("task", "claim", "Ship")
    newer = repo.json("task", "update", "Ship", "--priority", 1, "--expected-version", task["version"])
    assert "has changed" in repo.kin("task", "cancel", "Ship", "--expected-version", task["version"], status=1).err
    replace_in(Path(task["file"]), "priority: 1", "priority: 5")
    repo.kin("task", "done", "Ship", "--expected-version", newer["version"], status=1)
    repo.kin("task", "done", "Ship", "--expected-version", repo.json("task", "show", "Ship")["version"])


def test_private_tasks_keep_to_their_project_and_out_of_shared_files(repo, home, tmp_path):
    secret = add(repo, "Ask for a raise", "--audience", "private")
    add(repo, "Renew passport", "--audience", "private", "--scope", "global")
    shared = repo.json("task", "add", "Launch", "--depends-on", secret)
    assert shared["waiting_for"] == [secret] and secret not in Path(shared["file"]).read_text()
    repo.kin("task", "claim", secret)

    other = Repository.create(tmp_path / "other")
    workspace = Workspace(str(other.root))
    with workspace.session():
        assert [task.title for task in tasks.ready(workspace)] == ["Renew passport"]
        assert tasks.claimed_by_me(workspace) == []
    assert "--all-projects" in home.kin("task").err and len(home.json("task", "--all-projects")) == 2
    repo.kin("task", "update", secret, "--scope", "global")
    assert len(other.json("task", "--scope", "global")) == 2


def test_the_briefing_gets_short_lines_from_light_imports(repo):
    task = add(repo, "Ship it", "--due", "2001-02-03", "--priority", 1)
    repo.kin("task", "claim", task)
    script = (
        "import sys; from kindex.workspace import Workspace; from kindex.work import tasks; workspace = Workspace()\n"
        "print(*map(tasks.task_line, tasks.ready(workspace) + tasks.claimed_by_me(workspace)), sep='\\n')\n"
        "print({'dateutil', 'yaml', 'pygit2', 'kindex.writing'} & set(sys.modules))"
    )
    assert repo.process(sys.executable, "-c", script).out == f"{task} [P1 overdue 2001-02-03] Ship it\n" * 2 + "set()\n"


def test_nearby_follows_links_from_a_node_a_path_or_words(repo):
    repo.write("src/billing/tax.py", "")
    design = repo.add("Invoices are immutable", "--paths", "src/billing/**")
    add(repo, "Second", "--depends-on", add(repo, "First", "--link", design, "--priority", 5))
    add(repo, "Far away", "--domain", "ui")
    add(repo, "Always", "--scope", "global")
    for topic in (design, "src/billing/tax.py", "src/billing", "immutable invoice"):
        found = [(task["title"], task["distance"]) for task in repo.json("task", "nearby", topic)]
        assert found == [("First", 1), ("Second", 2), ("Always", None)]
    assert repo.titles("task", "nearby", "--domain", "ui") == repo.titles("task", "--domain", "ui") == ["Far away"]


def test_due_dates_in_everyday_words(monkeypatch):
    monkeypatch.setattr("vault.dates.today", lambda: "2027-01-06")  # A Wednesday.
    understood = {
        "Tomorrow": "01-07", "wednesday": "01-06", "by Fri": "01-08", "next monday": "01-11", "next wed": "01-13",
        "in 3 days": "01-09", "two weeks": "01-20", "in a month": "02-06", "end of the month": "01-31",
        "March 15": "03-15", "15th of March": "03-15", "2027-3-1": "03-01", "1 March 2027": "03-01",
    }  # fmt: skip
    assert {words: due_dates.read_due(words).removeprefix("2027-") for words in understood} == understood
    assert due_dates.read_due("jan 2") == "2028-01-02"
    for unclear in ("next friday", "03/04/2027", "soon", "march", "feb 30", "2027-02-30", "3", "last friday"):
        with pytest.raises(UsageError):
            due_dates.read_due(unclear)


def test_watches(repo):
    design, private = repo.add("Login design"), repo.add("My own worries", "--audience", "private")
    flags = ("--owner", "lee", "--expires", "in 2 weeks", "--link", f"{design},{private}")
    watch = repo.json("watches", "add", "Flaky test", *flags)
    assert {edge["to_id"] for edge in repo.json("show", watch["id"])["edges_out"]} == {design, private}
    assert private not in Path(watch["file"]).read_text()
    repo.kin("watches", "add", "Unmade", "--link", "no such node", status=1)
    repo.node("lapsed.md", "---\ntype: watch\nexpires: 2001-01-01\n---\n")
    assert [(it["title"], it["owner"]) for it in repo.json("watches")] == [("Flaky test", "lee")]

    assert "not a watch" in repo.kin("watches", "resolve", design, status=1).err
    repo.kin("watches", "resolve", watch["id"], "--reason", "Froze the clock")
    assert repo.json("watches", "resolve", watch["id"], "--reason", "Froze the clock")["changed"] == []
    assert re.search(r"status: archived.*Resolved, [\d-]+: Froze the clock\n$", Path(watch["file"]).read_text(), re.S)
    assert repo.json("watches") == []
    assert repo.titles("watches", "--status", "archived") == ["lapsed", "Flaky test"]
    assert "Froze the clock" in repo.kin("watches", "--status", "all").out


def test_the_manuals_examples_run(repo):
    manual = (Path(__file__).parents[2] / "docs/tasks.md").read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", manual, re.S)).splitlines()
    said = "".join(repo.kin(*shlex.split(line, comments=True)[1:]).out for line in lines)
    assert repo.titles("task", "ready") == ["Migrate the orders"] and "The clock is frozen now" in said
