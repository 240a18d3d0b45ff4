import json
import sqlite3
import time

import pytest

from old_kindex import FEES, library, node, write_database, write_jsonl
from support import KIN, Repository, as_another_user, replace_in

ELSEWHERE = "/home/dana/code/lantern"


@pytest.fixture
def database(tmp_path):
    write_database(tmp_path / "old/kindex.db", *library(ELSEWHERE)).close()
    return tmp_path / "old/kindex.db"


def links(place):
    records = place.json("export", "--audience", "private")
    return {(record["id"], edge["type"], edge["to"]) for record in records for edge in record["edges"]}


def node_files(*places):
    return {path: data for place in places for path, data in place.snapshot().items() if path.endswith(".md")}


def shared_text(repo):
    return "\n".join(f"{file.name}\n{file.read_text()}" for file in repo.root.glob(".kin/nodes/**/*.md"))


def test_what_was_imported_works_in_every_command(repo, database):
    repo.write("fees.py", FEES)
    result = repo.json("import", database)
    assert (result["created"], result["held_back"]) == (13, [])
    assert result["sources"][0]["left_behind"] == ["suggested links awaiting review: 1"]
    assert "test [P1] Test the cap (due 2099-03-01)" in repo.kin("task", "ready").out
    assert repo.titles("task", "list", "--status", "done") == ["Order labels"]
    assert repo.json("status", "--trigger", "pre-deploy")["constraints"][0]["action"] == "block"
    assert repo.json("watches", "list")[0]["expires"] == "2099-12-31"
    assert repo.json("mode", "show", "triage")["boundary"] == "Cite."
    tag = repo.json("tag", "show", "fee-rework")
    assert (tag["status"], tag["focus"]) == ("paused", "Tests")
    assert "2026-01-02T17:00:00Z Segment (Cap fees): Agreed" in tag["notes"]
    assert "reviews: 3" in repo.file_of("small").read_text()
    rule = repo.json("show", "fine")
    assert (rule["standing"], rule["content"].strip(), rule["updated_at"][:10]) == (
        "ratified",
        "See fees.py.",
        "2026-01-04",
    )
    assert "level: 3" in repo.file_of("rule").read_text()
    assert "\n---\nMore" in repo.json("show", "new")["content"]
    assert "Late fee rule" not in repo.kin("stale").out
    repo.write("fees.py", "changed")
    assert "Late fee rule" in repo.kin("stale", status=None).out
    assert "0 errors, 0 warnings" in repo.kin("lint").out
    # Neither an author's name nor a path in the code has become a secret.
    repo.add("Dana Reyes rewrote src/fees.py")


@pytest.mark.parametrize("form", ["database", "jsonl"])
def test_mirrors_go_and_private_things_stay_private(repo, database, tmp_path, form):
    repo.kin("import", database if form == "database" else write_jsonl(tmp_path / "e", *library(ELSEWHERE)[:2]))
    assert links(repo) == {
        ("rule", "blocks", "aaaaaaaaaaaa"), ("test", "context_of", "rule"), ("new", "supersedes", "old"),
        ("cards", "relates_to", "small"), ("small", "relates_to", "cards"), ("test", "depends_on", "labels"),
    }  # fmt: skip
    assert "Late fee rule" in shared_text(repo)
    for word in ("aaaaaaaaaaaa", "rota", "flaky", "triage", "fee-rework", "code-mod", "/home"):
        assert word not in shared_text(repo)


def test_a_dry_run_and_a_second_run_change_nothing(home, repo, database):
    assert repo.json("import", database, "--dry-run")["created"] == 13
    assert not node_files(home, repo) and repo.json("status")["reminders"] == 0
    repo.kin("import", database)
    before = node_files(home, repo)
    for mode in ("merge", "replace"):
        again = repo.json("import", database, "--mode", mode)
        assert (again["unchanged"], again["left_alone"], again["reminders"]) == (13, [], [])
    assert node_files(home, repo) == before


def test_only_trust_grants_verification_and_actions(repo, database):
    repo.write("fees.py", FEES)
    [reminder] = repo.json("import", database)["reminders"]
    assert (reminder["action"], reminder["action_allowed"]) == ("make renew", False)
    assert repo.titles("search", "fee", "--trusted-only") == []
    assert "imported_verification: {by: odile" in repo.file_of("rule").read_text()
    assert repo.json("import", database, "--trust")["reminders"][0]["action_allowed"]
    repo.kin("import", database, "--mode", "replace")
    assert repo.titles("search", "fee", "--trusted-only") == ["Late fee rule"]
    with sqlite3.connect(database) as opened:
        opened.execute("UPDATE reminders SET extra = replace(extra, 'renew', 'other')")
    assert not repo.json("import", database, "--mode", "replace")["reminders"][0]["action_allowed"]
    assert "Reminders: 1" in repo.kin("status").out


def test_merge_adds_and_replace_overwrites_only_the_files_records(repo, tmp_path):
    file, other = tmp_path / "e", repo.add("Not in the file")
    repo.kin("import", write_jsonl(file, [node("a", "A", content="First.")]))
    replace_in(repo.file_of("a"), "First.", "Edited.")
    write_jsonl(file, [node("a", "A", content="Second.", domains=["new"], intent="Why")])
    assert "differs in content" in repo.json("import", file)["left_alone"][0]["reason"]
    merged = repo.json("show", "a")
    assert (merged["content"].strip(), merged["tags"], merged["intent"]) == ("Edited.", ["new"], "Why")
    repo.kin("import", file, "--mode", "replace")
    assert repo.json("show", "a")["content"].strip() == "Second." and repo.file_of(other).exists()
    for record in (node("a", "A", "private", content="Mine."), node("a", "A", content="Mine: /Users/dana/x.txt")):
        assert repo.json("import", write_jsonl(file, [record]), "--mode", "replace")["left_alone"]
        assert "Mine" not in shared_text(repo)


def test_what_cannot_be_shared_goes_to_the_vault_whole(repo, tmp_path):
    earlier = repo.add("Pay review notes", "--audience", "private")
    bodies = ["Key ghp_" + "a1" * 18, "In /Users/dana/x.txt", "After the rota swap talk", "See [[Diary]]",
              "See bbbbbbbbbbbb", f"See {earlier}", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs"]  # fmt: skip
    nodes = [node(f"n{number}", f"Held {number}", content=body) for number, body in enumerate(bodies)]
    nodes += [node("bbbbbbbbbbbb", "Rota swap talk", "private"), node("d", "Diary", "private"), node("ok", "Fine")]
    result = repo.json("import", write_jsonl(tmp_path / "e", nodes, [("ok", "n0", "depends_on", 0.5, "")]))
    assert [it["id"] for it in result["held_back"]] == [f"n{number}" for number in range(len(bodies))]
    assert [repo.json("show", f"n{number}")["content"].strip() for number in range(len(bodies))] == bodies
    assert "Fine" in shared_text(repo) and "held" not in shared_text(repo).lower()
    assert ("ok", "depends_on", "n0") in links(repo)


def test_odd_records_arrive_once(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()
    evidence = {"signed": "a\r\nb  ", "count": 1.5, "none": None}
    records = [
        {"title": "No id", "content": "One"},
        node("a/b c", "Odd id", "anyone", type="idea", status="parked"),
        node("X", "Upper"), node("x", "Lower"),
        node("long", "word " * 200, type="constraint"),
        node("bulky", "Bulky", extra={"messages": ["said " * 100] * 1000}),
        node("kb", "Evidence", content="x\r\ny", standing="enforced", extra={"kinbase": evidence}),
    ]  # fmt: skip
    file = home.write("e.json", b"\xef\xbb\xbf" + json.dumps(records, indent=1).replace("\n", "\r\n").encode())
    assert [home.json("import", file)["created"] for _ in range(2)] == [7, 0]
    by_title = {record["title"]: record for record in home.json("export", "--audience", "private")}
    assert (by_title["Odd id"]["audience"], by_title["Odd id"]["created_at"]) == ("private", "2026-01-02T07:00:00Z")
    assert all(word in by_title["Odd id"]["kin"]["header"] for word in ("a/b c", "idea", "parked"))
    assert home.json("show", "long")["content"].count("word") == 200
    assert by_title["Bulky"]["content"].count("said") == 100_000
    kept = by_title["Evidence"]
    assert (kept["content"], kept["standing"], kept["extra"]["kinbase"]) == ("x\r\ny", "enforced", evidence)


def test_it_says_why_team_nodes_went_to_the_vault(home, tmp_path):
    outcome = home.kin("import", write_jsonl(tmp_path / "e", [node("a", "A"), node("b", "B", "private")]))
    assert "takes 1 node meant for a team, as no repository here has opted in" in outcome.err


def test_a_date_with_two_readings_is_reported(home, tmp_path):
    nodes = [node("a", "A", extra={"expires": "03/04/2099"}), node("b", "B", created_at="2 March 2026")]
    [note] = home.json("import", write_jsonl(tmp_path / "e", nodes))["left_alone"]
    assert (note["id"], "expires is no clear date" in note["reason"]) == ("a", True)
    assert "created: 2026-03-02T00:00:00Z" in home.file_of("b").read_text()


def test_a_database_is_only_read_with_its_log_and_in_a_read_only_folder(home, tmp_path):
    folder = tmp_path / "old"
    writer = write_database(folder / "kindex.db", [node("a", "Only in the log")], is_old=True)
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    folder.chmod(0o500)
    home.process(*as_another_user([KIN, "import", str(folder / "kindex.db")]))
    folder.chmod(0o700)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before
    assert home.titles("list") == ["Only in the log"]
    writer.close()
    home.kin("import", folder / "kindex.db")
    assert [file.name for file in folder.iterdir()] == ["kindex.db"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"# Notes", "neither JSON nor"),
        (b"\x89PNG\xff", "not UTF-8"),
        (b'[{"title": "A"}, {"title": "B', "cut short"),
        (b'{"title": "A"}\n{"title": "B", "con', "cut short on line 2"),
        (b'{"id": "a", "title": "A", "edges": [{"to": "b"}]}\n', "seems cut short"),
        (b'{"name": "package"}', "no node's record"),
        (b'[{"id": "1", "title": "An issue", "state": "open"}]', "keys such as 'state'"),
        (b'{"$schema": "x", "title": "A schema", "type": "object"}', "no export of nodes"),
        (b'{"name": "x", "primer": "y"}', "kin mode import"),
        (b'[{"title": "A"}, {"title": 3}]', "Record 2"),
        (b'[{"id": "a", "title": "A"}, {"id": "a", "title": "B"}]', "repeats the id"),
        (b'{"title": "\\ud800"}', "half a character"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        (b"SQLite format 3\0" + b"x" * 99, "damaged"),
    ],
)
def test_a_bad_file_is_refused_and_changes_nothing(home, data, cause):
    assert cause in home.kin("import", home.write("given", data), status=1).err
    assert not node_files(home)


def test_a_truncated_or_foreign_database_is_refused(home, database, tmp_path):
    assert "cut short" in home.kin("import", home.write("half", database.read_bytes()[:-4096]), status=1).err
    write_database(tmp_path / "long", [node("a", "A", content="word " * 9000)], is_old=True).close()
    assert "cut short" in home.kin("import", home.write("most", (tmp_path / "long").read_bytes()[:-9]), status=1).err
    with sqlite3.connect(tmp_path / "other") as other:
        other.execute("CREATE TABLE nodes(name)")
    assert "not kindex's" in home.kin("import", tmp_path / "other", status=1).err


def test_a_failed_write_leaves_no_node_and_no_reminder(home, repo, database):
    (repo.root / ".kin/nodes").mkdir(exist_ok=True)
    (repo.root / ".kin/nodes").chmod(0o500)
    repo.process(*as_another_user([KIN, "import", str(database)]), status=1)
    status = repo.json("status")
    assert (status["stored_nodes"], status["reminders"]) == (0, 0)


def test_migrate_keeps_other_projects_out_of_this_repository(home, repo, tmp_path):
    other = Repository.create(tmp_path / "other")
    nodes = [
        node("ours", "Ours", prov_source=f"{repo.root}/a.py"),
        node("theirs", "Theirs", type="task", extra={"project_path": str(other.root)}),
        node("unknown", "Unknown"),
        node("alpha", "Alpha as edited", "private"),
    ]
    write_database(home.root / ".kindex/kindex.db", nodes).close()
    write_database(repo.root / ".kin/local/kindex/conv.db", [node("local", "Local")], is_old=True).close()
    home.write(".kindex/topics/alpha.md", "---\ntitle: Alpha\n---\nOld.")
    home.write(
        ".kindex/skills/py.md", "---\ntitle: Python\nconnects_to:\n  - {target: alpha, reason: uses}\n---\nText."
    )
    repo.write(".kin/knowledge.jsonl", '{"id": "k", "title": "K", "connections": []}\n' * 2)
    checked = repo.kin("migrate", "--check")
    assert "6 created" in checked.out and "kin import .kin/knowledge.jsonl" in checked.err
    assert "Run `kin migrate`" in repo.kin("status").out
    repo.kin("migrate")
    assert sorted(file.name for file in repo.root.glob(".kin/nodes/*.md")) == ["local-local.md", "ours-ours.md"]
    assert (other.titles("task", "ready"), repo.titles("task", "ready")) == (["Theirs"], [])
    assert repo.json("show", "alpha")["title"] == "Alpha as edited" and ("py", "relates_to", "alpha") in links(repo)
    assert "migrate" not in repo.kin("status").out and "Nothing to migrate" in repo.kin("migrate").out
    repo.kin("rm", "unknown")
    home.write(".kindex/topics/beta.md", "Later.")
    assert repo.json("migrate", "--trust")["created"] == 1
    assert repo.json("import", ".kin/knowledge.jsonl")["created"] == 1
