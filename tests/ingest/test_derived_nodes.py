import json
import shutil

import pytest

from support import Place, replace_in

FEES = 'class Calculator:\n    def late_fee(self, days):\n        """What a late loan costs."""\n'
API = "from fees import Calculator\n\ndef checkout():\n    return Calculator().late_fee(1)\n"
LATE_FEE = "src/fees.py::Calculator.late_fee"


@pytest.fixture
def shop(repo):
    repo.write("src/fees.py", FEES)
    repo.write("src/api.py", API)
    repo.commit("Charge for late loans")
    repo.kin("ingest", "code")
    return repo


def counts(place, *arguments):
    [result] = place.json("ingest", *arguments)
    return {key: result[key] for key in ("added", "updated", "renamed", "removed", "unchanged") if result[key]}


def neighbours(place, name):
    node = place.json("show", name)
    return {it["to_title"] for it in node["edges_out"]} | {it["from_title"] for it in node["edges_in"]}


def test_code_is_found_and_shown_but_is_no_file_and_no_knowledge(shop):
    assert shop.git("status", "--porcelain") == ""
    assert shop.titles("search", "late fee")[0] == "Calculator.late_fee"
    ids = {shop.json("show", name)["id"] for name in ("late_fee", "Calculator.late_fee", LATE_FEE, f"code:{LATE_FEE}")}
    assert len(ids) == 1 and shop.json("show", *ids)["file"] == str(shop.root / "src/fees.py")
    assert neighbours(shop, "late_fee") == {"Calculator", "checkout"}
    assert shop.titles("list") == [] and shop.json("status")["nodes"] == 0
    assert "is no node file" in shop.kin("edit", "late_fee", "--append", "More.", status=1).err


def test_a_repeat_counts_what_changed(shop):
    assert counts(shop, "code") == {"unchanged": 2}
    shop.git("mv", "src/api.py", "src/desk.py")
    shop.write("src/fees.py", FEES + "def cap(): ...\n")
    shop.write("src/new.py", "")
    assert counts(shop, "code", "--dry-run") == {"added": 2, "updated": 1, "removed": 1}
    assert counts(shop, "code") == {"added": 1, "updated": 1, "renamed": 1}
    (shop.root / "src/new.py").unlink()
    assert counts(shop, "code") == {"removed": 1, "unchanged": 2}


def test_reads_see_the_code_as_it_is_now_even_without_the_cache(shop, home):
    replace_in(shop.root / "src/fees.py", "late_fee", "lost_fee")
    assert shop.json("show", "lost_fee")["title"] == "Calculator.lost_fee"
    shop.kin("show", "late_fee", status=1)
    shutil.rmtree(home.root / ".kindex/cache")
    assert shop.json("show", "lost_fee")
    next((home.root / ".kindex/cache").glob("*.code")).write_bytes(b"garbage" * 1000)
    assert shop.json("show", "lost_fee")
    shop.kin("ingest", "code", "--forget")
    shop.kin("show", "lost_fee", status=1)


def test_ids_are_the_same_in_every_checkout_and_a_worktree_has_its_own_code(shop):
    clone, worktree = shop.clone("elsewhere"), shop.worktree("branch")
    clone.kin("ingest", "code", "src")
    worktree.write("src/more.py", "def renew(): ...\n")
    assert len({place.json("show", "late_fee")["id"] for place in (shop, clone, worktree)}) == 1
    assert worktree.json("show", "renew")["file"] == str(worktree.root / "src/more.py")
    shop.kin("show", "renew", status=1)


def test_a_folder_outside_any_repository_is_searched_from_where_it_was_ingested(home, tmp_path):
    tree = Place(tmp_path / "tree")
    tree.write("fees.py", FEES)
    tree.write("node_modules/a.js", "function a() {}")
    assert "kin ingest code ." in home.kin("ingest", "code", status=1).err
    assert counts(home, "code", "--directory", tree.root) == {"added": 1}
    assert home.titles("search", "late loan")[0] == "Calculator.late_fee"


def test_code_never_takes_the_place_of_knowledge(shop):
    shop.write("src/many.py", "".join(f"def late_fee_{number}(): ...\n" for number in range(40)))
    titles = [f"Case {number}: members who are late pay a fee" for number in range(3)]
    for title in titles:
        shop.add(title)
    assert sorted(shop.titles("search", "late fee", "--top-k", "3")) == titles
    found = shop.titles("search", "late fee", "--top-k", "5")
    assert sorted(found[:3]) == titles and len(found) == 5
    assert [it["tags"][0] for it in shop.json("search", "late fee tag:code", "--top-k", "3")] == ["code"] * 3
    assert "late_fee" not in shop.kin("context", "--topic", "late fee").out


def test_knowledge_links_to_code_in_words_that_a_teammate_can_read(shop):
    decision = shop.add("Cap what is owed.", "--type", "decision")
    shop.kin("link", decision, "late_fee", "context_of", "--why", "the cap")
    shop.kin("link", "checkout", decision, "implements")
    assert f'"[[code:{LATE_FEE}|the cap]]"' in shop.file_of(decision).read_text()
    assert neighbours(shop, decision) == {"Calculator.late_fee", "checkout"}
    assert "Cap what is owed" in neighbours(shop, "late_fee") & neighbours(shop, "checkout")
    assert not shop.json("link", decision, "late_fee", "context_of")["changed"]
    assert shop.titles("why", "src/fees.py") == ["Cap what is owed"]

    shop.commit()
    teammate = shop.clone("teammate")
    assert teammate.json("lint") == []
    assert "not among what is ingested" in teammate.kin("show", decision).out
    shop.kin("unlink", decision, "late_fee")
    shop.kin("unlink", "checkout", decision)
    assert neighbours(shop, decision) == set()
    assert "no file could hold" in shop.kin("link", "checkout", "late_fee", status=1).err


def test_a_link_follows_a_rename_and_lint_names_what_is_gone(shop):
    node = shop.add(f"See [[code:{LATE_FEE}]] and [[code:src/api.py::checkout]].")
    shop.git("mv", "src/fees.py", "src/money.py")
    shop.write("src/api.py", "")
    assert neighbours(shop, node) == {"Calculator.late_fee"}
    assert any(title.startswith("See") for title in neighbours(shop, "late_fee"))
    moved, gone = sorted((it["message"] for it in shop.json("lint")), reverse=True)
    assert "Write [[code:src/money.py::Calculator.late_fee]]" in moved and "names no class or function" in gone


def test_a_path_with_brackets_can_be_linked_and_code_holds_up_no_task(shop):
    shop.write("pages/[id].tsx", "export function Page() {}\n")
    task = shop.json("task", "add", "Redo the page")["id"]
    shop.kin("link", task, "pages/[id].tsx::Page", "depends_on")
    assert neighbours(shop, task) == {"Page"}
    assert "Redo the page" in shop.kin("task", "ready").out


def test_what_is_left_out_is_reported(shop, home):
    shop.write(".kin/config", "format: 1\ncode_ingest:\n  exclude: [generated/]\n")
    shop.write(".gitignore", "ignored.py\n")
    for path in ("ignored.py", "generated/a.py", "vendor/b.go"):
        shop.write(path, "def hidden(): ...\n")
    shop.write("app.min.js", "function hidden(){};" * 1000)
    (shop.root / "outside.py").symlink_to(home.write("secret.py", "def hidden(): ...\n"))
    skipped = {it["what"] for it in shop.json("ingest", "code")[0]["skipped"]}
    assert skipped == {"generated/a.py", "vendor/b.go", "app.min.js", "outside.py"}
    shop.kin("show", "hidden", status=1)


def test_commits_follow_the_branch_and_join_the_code(shop):
    assert counts(shop, "commits") == {"added": 1}
    shop.write("src/fees.py", FEES + "# Capped.\n")
    capped = shop.commit("Cap the penalty\n\nBorrowers complained.", by="lee")
    assert shop.titles("search", "borrowers complained") == ["Cap the penalty"]
    assert shop.json("show", capped[:8])["prov_who"] == ["lee"]
    assert {"Cap the penalty", "Charge for late loans"} <= neighbours(shop, "src/fees.py")
    shop.kin("link", node := shop.add("Be lenient."), capped)
    assert f"[[commit:{capped[:12]}]]" in shop.file_of(node).read_text()
    assert neighbours(shop, capped) == {"Be lenient", "src/fees.py"}

    shop.commit("An empty one")
    shop.commit("Another")
    assert counts(shop, "commits", "--limit", "2") == {"added": 2, "removed": 2}
    shop.git("reset", "--hard", "HEAD~3")
    assert shop.titles("search", "tag:commit") == ["Charge for late loans"]


def test_the_code_map_is_the_same_everywhere_and_committing_it_changes_nothing(shop):
    printed = shop.kin("export", "code-map").out
    shop.kin("export", "code-map", "--output", ".kin/code-map.json")
    assert (shop.root / ".kin/code-map.json").read_text() == printed
    shop.commit()
    assert shop.clone("other-name").kin("export", "code-map").out == printed
    assert not shop.json("export", "code-map", "--output", ".kin/code-map.json")["changed"]

    found = json.loads(printed)
    names = {node["id"]: node["name"] for node in found["nodes"]}
    assert {(names[it["source"]], it["type"], names[it["target"]]) for it in found["edges"]} == {
        ("src/api.py", "imports", "src/fees.py"),
        ("checkout", "calls", "Calculator"),
        ("checkout", "contains", "src/api.py"),
        ("Calculator", "contains", "src/fees.py"),
    }
    assert str(shop.root.parent) not in printed and [layer["id"] for layer in found["layers"]] == ["api", "core"]


def test_a_link_to_another_trees_code_never_means_this_ones(shop, tmp_path):
    other = Place(tmp_path / "other")
    other.write("src/fees.py", FEES)
    other.write("src/only.py", "")
    shop.kin("ingest", "code", other.root)
    mine = shop.add("Theirs is simpler.", "--audience", "private")
    shop.kin("link", mine, "../other/src/fees.py::late_fee")
    assert "Theirs is simpler" in neighbours(shop, f"{other.root}/{LATE_FEE}") - neighbours(shop, LATE_FEE)
    assert shop.titles("why", "src/fees.py") == []
    assert neighbours(shop, shop.add("See [[code:src/only.py]].")) == set()

    shop.kin("link", ours := shop.add("Ours is fair."), "late_fee")
    assert f"[[code:{LATE_FEE}]]" in shop.file_of(ours).read_text()
    assert "only its own repository's code" in shop.kin("link", ours, "src/only.py", status=1).err


def test_a_symbols_name_minds_case(shop):
    shop.write("src/git.py", "def head(): ...\n")
    assert "No node is called" in shop.kin("link", shop.add("Be lenient."), "HEAD", status=1).err


def test_code_that_is_gone_is_unlinked_by_the_words_that_linked_it(shop):
    shop.kin("link", node := shop.add("Be lenient."), LATE_FEE)
    (shop.root / "src/fees.py").unlink()
    shop.kin("unlink", node, LATE_FEE)
    assert "code:" not in shop.file_of(node).read_text()


def test_a_link_to_code_before_any_ingest_names_the_next_step(repo):
    repo.write("src/fees.py", FEES)
    assert "kin ingest code" in repo.kin("link", repo.add("Be lenient."), LATE_FEE, status=1).err


@pytest.mark.parametrize("folder", ["vendor/lib", "ignored"])
def test_a_folder_that_is_named_is_read_but_stays_out_of_the_map(shop, folder):
    shop.write(".gitignore", "ignored\n")
    shop.write(f"{folder}/a.py", "def borrowed(): ...\n")
    before = shop.kin("export", "code-map").out
    assert counts(shop, "code", folder)["added"] == 1
    assert shop.kin("export", "code-map").out == before
    assert counts(shop, "code") == {"unchanged": 3}
    assert shop.json("show", "borrowed")["file"] == str(shop.root / folder / "a.py")


def test_a_submodule_is_reported_and_once_named_is_linked_from_the_top(shop):
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(shop.root), "libs/old.js")
    assert [it["what"] for it in shop.json("ingest", "code")[0]["skipped"]] == ["libs/old.js"]
    shop.kin("ingest", "code", "libs/old.js")
    shop.kin("link", node := shop.add("Be lenient."), inner := f"libs/old.js/{LATE_FEE}")
    assert f"[[code:{inner}]]" in shop.file_of(node).read_text()
    assert "Be lenient" in neighbours(shop, inner) - neighbours(shop, LATE_FEE)
    assert shop.json("lint") == []


def test_the_code_map_is_the_same_with_windows_line_ends(shop):
    long = "def cap(\n" + "".join(f"    fee_{number},\n" for number in range(40)) + "): ...\n"
    shop.write("src/long.py", long)
    before = shop.kin("export", "code-map").out
    shop.write("src/long.py", long.replace("\n", "\r\n").encode())
    assert shop.kin("export", "code-map").out == before
    assert "is a folder" in shop.kin("export", "code-map", "--output", "src", status=1).err


def test_a_search_of_code_alone_does_not_say_that_nothing_fits(shop):
    shop.add("Be lenient.")
    found = shop.kin("search", "late fee tag:code")
    assert "Calculator.late_fee" in found.out and found.err == ""
    assert "No node here has tag:cod" in shop.kin("search", "late fee tag:cod").err


def test_lint_reads_a_file_as_ingest_does(shop):
    shop.write("Form.cs", "class Form {}".encode("utf-16"))
    shop.kin("link", shop.add("Keep it plain."), "Form.cs::Form")
    assert shop.json("lint") == []
