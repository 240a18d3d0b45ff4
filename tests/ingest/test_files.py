import os
import shutil
import sys

import pytest

from support import KIN, Place, Repository, as_another_user
from trackers import counts

LONG = "".join(f"Line {number} of the loan rules.\n" for number in range(2000))


@pytest.fixture
def folder(home):
    return Place(home.root / "papers")


def links_of(place, node):
    return sorted(edge["to_title"] for edge in place.json("show", node)["edges_out"])


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_file_arrives_whole_with_its_header(home, folder, start, newline):
    header = "---\ntitle: Loans\ntags: desk, money\naliases: [Lending]\nreview_by: {who: sam}\n---\n"
    folder.write("loans.md", (start + header + LONG).replace("\n", newline))
    folder.write("opening hours.txt", "Nine to five.\n")
    assert counts(home, "files", folder.root) == {"added": 2}
    node = home.json("show", "Lending")
    assert (node["title"], node["tags"], node["content"].strip()) == ("Loans", ["desk", "money"], LONG.strip())
    assert "review_by:\n  who: sam" in home.file_of("Loans").read_text()
    assert home.json("show", "opening hours")["audience"] == "private"


def test_a_broken_header_loses_no_text(home, folder):
    folder.write("a.md", '---\ntitle: Cache: when to flush\nnote: "unclosed walrus\n---\nHourly.\n')
    counts(home, "files", folder.root)
    assert home.titles("search", "walrus") == ["Cache: when to flush"]
    assert home.json("show", "Cache: when to flush")["content"] == (folder.root / "a.md").read_text().strip()


def test_a_header_grants_nothing(repo):
    taken = repo.add("Orders use Postgres.")
    claims = f"id: {taken}\nType: constraint\naction: block\nforbid: [x]\nverified: {{by: dana}}\naudience: public\n"
    repo.write("docs/a.md", f"---\ntitle: Sly\n{claims}supersedes: '[[{taken}]]'\nstate: {{item: b}}\n---\nText.\n")
    counts(repo, "files", "docs")
    node, text = repo.json("show", "Sly"), repo.file_of("Sly").read_text()
    assert (node["type"], node["audience"], node["verified_by"]) == ("document", "team", None)
    assert node["id"] != taken and "original_action: block" in text
    assert [edge["type"] for edge in node["edges_out"]] == ["relates_to"]
    assert "0 errors, 0 warnings" in repo.kin("lint").out


def test_links_lead_where_they_did(repo):
    repo.write("docs/a/index.md", "# Start\n[b](../b/index.md#top), [[plan]], [c](/docs/c%20d.md) and [[Later]].\n")
    repo.write("docs/a/plan.md", "# Near plan\n")
    repo.write("docs/b/plan.md", "# Far plan\n")
    repo.write("docs/b/index.md", "# Other start\n")
    repo.write("docs/c d.md", "# Spaced\n")
    counts(repo, "files", "docs")
    repo.write("docs/Later.md", "# Added later\n")
    assert counts(repo, "files", "docs") == {"added": 1, "unchanged": 5}
    assert links_of(repo, "Start") == ["Added later", "Near plan", "Other start", "Spaced"]


def test_edits_renames_and_deletions_are_followed(home, folder):
    for name in ("fees", "loans", "rota", "gone"):
        folder.write(f"{name}.md", f"# {name}\n\nAll about the {name}, in a few more words than one.\n")
    counts(home, "files", folder.root)
    ids = [home.json("show", name)["id"] for name in ("loans", "rota")]
    folder.write("fees.md", "# fees\n\nSixty cents.\n")
    folder.write("old/lending.md", (folder.root / "loans.md").read_text())
    folder.write("shifts.md", (folder.root / "rota.md").read_text() + "And Sundays.\n")
    for name in ("loans", "rota", "gone"):
        (folder.root / f"{name}.md").unlink()
    assert counts(home, "files", folder.root) == {"updated": 1, "renamed": 2, "removed": 1}
    assert [home.json("show", name)["id"] for name in ("loans", "rota")] == ids
    assert str(home.file_of("loans")).endswith("papers/old/lending.md")

    folder.write("loans.md", "# New loans\n")
    assert counts(home, "files", folder.root) == {"added": 1, "unchanged": 3}
    assert sorted(home.titles("list")) == ["New loans", "fees", "loans", "rota"]


def test_what_cannot_be_seen_is_not_deleted(home, folder):
    for path in ("a.md", "locked/b.md", "drive/c.md", "d.md"):
        folder.write(path, f"Text of {path}\n")
    counts(home, "files", folder.root)
    (folder.root / "drive/c.md").unlink()
    folder.write("d.md", b"caf\xe9")
    for name in ("a.md", "locked"):
        (folder.root / name).chmod(0)
    out = home.process(*as_another_user([KIN, "ingest", "files", folder.root])).out
    assert "4 skipped" in out and all(why in out for why in ("not mounted", "not UTF-8", "Permission denied"))

    folder.root.rename(home.root / "elsewhere")
    assert "not mounted" in counts(home, "files", folder.root)["skipped"]["~/papers"]
    assert len(home.titles("list")) == 4
    assert counts(home, "files", folder.root, "--force") == {"removed": 4}
    assert "does not exist" in home.kin("ingest", "files", folder.root, status=1).err


def test_what_is_left_out_is_reported(repo, home):
    repo.add("A node of the store.")
    repo.write(".gitignore", "build/\n")
    repo.write(".kinignore", "drafts\n")
    for path in ("a.md", "build/b.md", "docs/drafts/c.md", "app.py", "requirements.txt", ".github/d.md"):
        repo.write(path, "Text.\n")
    (repo.root / "out.md").symlink_to(home.write("secret.md", "Mine."))
    os.mkfifo(repo.root / "pipe.md")
    Repository.create(repo.root / "other").write("e.md", "Theirs.")
    result = counts(repo, "files", ".")
    left_out = {"build", "docs/drafts", "app.py", "requirements.txt", ".github", "out.md", "pipe.md", "other"}
    assert result["added"] == 1 and left_out <= set(result["skipped"])
    assert list(counts(repo, "files", "docs")["skipped"]) == ["drafts"]
    assert "own nodes" in repo.kin("ingest", "files", ".kin/nodes", status=1).err

    repo.write(".kinignore", "drafts\n/a.md\n")
    assert counts(repo, "files", ".")["removed"] == 1


def test_only_what_git_would_commit_is_shared_unasked(repo, folder, home):
    repo.write(".gitignore", "mine/\n")
    repo.write("docs/ours.md", "Ours.\n")
    repo.write("mine/diary.md", "Mine.\n")
    folder.write("outside.md", "Outside.\n")
    for place in ("docs", "mine", folder.root, "."):
        counts(repo, "files", place)
    audiences = {node["title"]: node["audience"] for node in repo.json("list")}
    assert audiences == {"ours": "team", "diary": "private", "outside": "private"}

    counts(repo, "files", folder.root, "--audience", "team")
    assert counts(repo, "files", folder.root) == {"unchanged": 1}
    assert [node["audience"] for node in repo.json("list") if node["title"] == "outside"] == ["team"]
    shared = str({path: text for path, text in repo.snapshot().items() if path.startswith(".kin")})
    assert "Outside." in shared and "~" not in shared and str(home.root.parent) not in shared


def test_places_may_overlap_and_a_private_node_stays_private(repo):
    repo.write("docs/a.md", "A.\n")
    repo.write("docs/inner/b.md", "B.\n")
    counts(repo, "files", "docs/inner/b.md", "--audience", "private")
    assert counts(repo, "files", "docs") == {"added": 1, "unchanged": 1}
    assert counts(repo, "files", "docs/inner") == {"unchanged": 1}
    assert repo.json("show", "b")["audience"] == "private"


def test_a_clone_finds_nothing_to_do(repo):
    repo.write("docs/a.md", "A.\n")
    counts(repo, "files", "docs")
    repo.commit()
    shutil.rmtree(os.path.expanduser("~/.kindex"))
    clone = repo.clone("copy")
    assert counts(clone, "files", "docs") == {"unchanged": 1}
    assert clone.git("status", "--porcelain") == ""


def test_another_worktree_repeats_it_with_its_own_files(repo):
    repo.write("docs/a.md", "A.\n")
    counts(repo, "files", "docs")
    other = repo.worktree("fix")
    other.write("docs/a.md", "Changed.\n")
    other.kin("ingest", "all", status=None)
    assert [other.json("show", it)["content"].strip() for it in other.titles("list", "--type", "document")] == [
        "Changed."
    ]


def test_a_private_files_title_does_not_keep_those_words_out_of_the_repository(repo, folder):
    folder.write("a.md", "# Release checklist\n")
    counts(repo, "files", folder.root)
    assert repo.json("add", "Follow the release checklist.")["audience"] == "team"


def test_a_shared_node_that_is_still_linked_is_archived(repo):
    repo.write("docs/a.md", "See [b](b.md).\n")
    repo.write("docs/b.md", "B.\n")
    counts(repo, "files", "docs")
    repo.commit()
    (repo.root / "docs/b.md").unlink()
    assert counts(repo, "files", "docs") == {"unchanged": 1, "removed": 1}
    assert repo.json("show", "b")["status"] == "archived" and repo.kin("lint").status == 0


def test_shared_nodes_have_names_that_any_system_can_check_out(repo):
    deep = "/".join(["a long name for a folder"] * 9)
    odd = ["why?.md", "a:b/x|y.md", "CON/aux.md", "nul.txt", "end./a.md", "A.md", "a.md", "b.txt", "b.txt.md"]
    odd += ["caf\u00e9.md", "cafe\u0301.md", "\u00e9" * 125 + ".txt", f"{deep}/one.md", f"{deep}/two.md"]
    for number, name in enumerate(odd):
        repo.write(f"docs/{name}", f"# Note {number}\n")
    repo.write("docs/index.md", f"# Start\n[[why?]], [a](CON/aux.md#top) and [b](<{deep}/two.md>).\n")
    assert counts(repo, "files", "docs") == {"added": len(odd) + 1}
    assert counts(repo, "files", "docs") == {"unchanged": len(odd) + 1}
    assert "0 errors, 0 warnings" in repo.kin("lint").out
    assert max(len(path.encode()) for path in repo.snapshot() if path.startswith(".kin")) < 200
    assert links_of(repo, "Start") == ["Note 0", "Note 13", "Note 2"]


def test_a_private_node_keeps_its_name_unless_that_is_too_long(home, folder):
    folder.write("why?.md", "Because.\n")
    folder.write("x" * 251 + ".txt", "Long.\n")
    assert counts(home, "files", folder.root) == {"added": 2}
    assert home.file_of("why?").name == "why?.md"


@pytest.mark.parametrize("old", ["docs", "../papers"])
def test_a_renamed_place_keeps_its_nodes(repo, old):
    repo.write(f"{old}/a.md", "# Loans\n")
    counts(repo, "files", old)
    node_id = repo.json("show", "Loans")["id"]
    (repo.root / old).rename(repo.root / f"{old}-new")
    assert counts(repo, "files", f"{old}-new") == {"renamed": 1}
    repo.kin("ingest", "all")
    assert [node["id"] for node in repo.json("list")] == [node_id]


def test_worktrees_follow_and_forget_a_place_together(repo):
    repo.write("docs/a.md", "A.\n")
    repo.commit()
    other = repo.worktree("fix")
    for place in (repo, other):
        counts(place, "files", "docs")
    places = [it["place"] for it in other.json("ingest", "all") if it["source"] == "files"]
    assert places == [str(other.root / "docs")]
    other.kin("ingest", "files", "docs", "--forget")
    assert all(it["passed_over"] for it in repo.json("ingest", "all") if it["source"] == "files")


def test_files_from_elsewhere_do_not_keep_all_from_the_decision_records(repo, folder):
    folder.write("a.md", "A.\n")
    counts(repo, "files", folder.root)
    assert "files" not in repo.kin("ingest", "all").out.partition("Nothing to ingest")[2]
    repo.write("docs/adr/0001-queue.md", "# Use a queue\n\nStatus: accepted\n")
    repo.kin("ingest", "all")
    assert repo.titles("list", "--type", "decision") == ["Use a queue"]


def test_many_reasons_to_skip_take_few_lines(home, folder):
    for line in range(30):
        folder.write(f"{line}.md", b"\n" * line + b"caf\xe9")
    lines = home.kin("ingest", "files", folder.root).out.splitlines()
    assert len(lines) == 10 and "22 more for other reasons" in lines[-1]
    assert len(counts(home, "files", folder.root)["skipped"]) == 30


def test_a_repeat_that_finds_no_change_loads_no_parser(home, folder):
    folder.write("adr/0001-queue.md", "---\nstatus: accepted\n---\n# Use a queue\n")
    for _ in range(3):  # The first runs may find files too young to trust their times.
        loaded = home.process(sys.executable, "-X", "importtime", KIN, "ingest", "files", folder.root).err
    assert "kindex.ingest.files" in loaded and "yaml" not in loaded and "importlib.metadata" not in loaded


def test_among_many_files_only_those_that_cannot_be_shared_are_left_out(repo):
    plan = repo.json("add", "Sell the northern depot.", "--audience", "private")["id"]
    for number in range(60):
        repo.write(f"docs/{number}.md", f"Note {number}.\n")
    repo.write("docs/7.md", "Use AKIA" + "ABCDEFGHIJKLMNOP.\n")
    repo.write("docs/8.md", f"See [[{plan}]].\n")
    result = counts(repo, "files", "docs")
    assert (result["added"], sorted(result["skipped"])) == (58, ["docs/7.md", "docs/8.md"])


def test_an_old_record_learns_of_its_successor_also_under_since(repo):
    os.utime(repo.write("docs/adr/0001-a.md", "# Use MySQL\n\nStatus: accepted\n"), (10**9, 10**9))
    counts(repo, "files")
    repo.write("docs/adr/0002-b.md", "# Use Postgres\n\nStatus: accepted\n\nSupersedes: ADR-1\n")
    assert counts(repo, "files", "--since", "2020-01-01") == {"added": 1, "updated": 1}
    assert repo.json("show", "Use MySQL")["status"] == "superseded"
