"""--at, and restore."""

import os
import shutil
import time

import pytest

from support import Repository, look_alike, replace_in


@pytest.fixture
def old(repo):
    old = repo.add("Use MySQL for orders", "--type", "decision")
    repo.add("No deploys in January", "--type", "constraint", "--expires", "2026-01-31")
    repo.commit("First", on="2026-01-10")
    repo.git("tag", "-a", "v1", "-m", "One")
    repo.kin("supersede", old, "Use Postgres for orders")
    repo.commit("Second", on="2026-03-10")
    return old


@pytest.mark.parametrize("at", ["v1", "HEAD~", ":/First", "2026-01-10", "10 Jan 2026", "2026-01-20T08:00+02:00"])
def test_each_reader_answers_as_of_then_and_touches_nothing(repo, old, at):
    repo.add("Orders are sharded")
    before = repo.snapshot(), repo.git("status", "--porcelain")
    assert repo.titles("search", "orders", "--at", at) == ["Use MySQL for orders"]
    assert sorted(repo.titles("list", "--at", at)) == ["No deploys in January", "Use MySQL for orders"]
    shown = repo.json("show", old, "--at", at)
    assert (shown["status"], shown["edges_in"], shown["updated_at"]) == ("active", [], "2026-01-10T12:00:00Z")
    assert "No deploys in January" in repo.kin("context", "--at", at).out
    assert (repo.snapshot(), repo.git("status", "--porcelain")) == before
    assert sorted(repo.titles("search", "orders")) == ["Orders are sharded", "Use Postgres for orders"]


def test_going_to_and_fro(repo, old):
    for at, title in (("v1", "MySQL"), ("HEAD", "Postgres"), ("v1", "MySQL"), ("2 days ago", "Postgres")):
        assert repo.titles("search", "orders", "--at", at) == [f"Use {title} for orders"]
    assert repo.titles("list", "--at", "2026-02-15") == ["Use MySQL for orders"]


def test_a_date_is_the_users_and_leaves_out_what_was_merged_later(repo, old, monkeypatch):
    repo.git("switch", "-qc", "side", "v1")
    repo.add("Made early")
    repo.commit(on="2026-01-15")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-edit", "side")
    assert "Made early" not in repo.titles("list", "--at", "2026-04-01")
    monkeypatch.setenv("TZ", "XXX-13")
    time.tzset()
    assert repo.titles("search", "orders", "--at", "2026-03-10") == ["Use MySQL for orders"]


def test_the_ignore_rules_are_those_of_the_commit_and_links_are_not_followed(repo):
    repo.node("draft.md", "# Draft\n")
    repo.node("kept.md", "# Kept\n")
    os.symlink("kept.md", repo.root / ".kin/nodes/link.md")
    rules = repo.write(".kinignore", "draft.md\n")
    repo.commit()
    rules.write_text("kept.md\n")
    assert (repo.titles("list"), repo.titles("list", "--at", "HEAD")) == (["Draft"], ["Kept"])


def test_a_vault_counts_only_if_git_holds_it(repo, old, notes):
    notes.write("Orders.md", "My orders, then.\n")
    assert "left out" in repo.kin("search", "orders", "--at", "v1").err
    vault = Repository.create(notes.root)
    vault.commit(on="2026-01-05")
    notes.write("Orders.md", "My orders, now.\n")
    vault.commit(on="2026-02-05")
    assert repo.json("show", "Orders", "--at", "v1")["content"] == "My orders, then."


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ("nonsense", "neither a commit nor a date"),
        ("--output=x", "neither"),
        ("v1..HEAD", "neither"),
        ("HEAD:.kin", "neither"),
        ("03/04/2026", "ambiguous"),
        ("2020-01-01", "no commit as old"),
    ],
)
def test_a_time_that_names_nothing(repo, old, at, message):
    assert message in repo.kin("list", f"--at={at}", status=1).err


def forget_local_state(home):
    shutil.rmtree(home.root / ".kindex")


@pytest.mark.parametrize("name", ["aaaa-1111", "aaaa", "Old title", "old.md"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_deleted_node_comes_back_from_git(repo, name, is_committed):
    file = repo.node("deep/old.md", look_alike("aaaa-1111", "First title"))
    repo.commit()
    replace_in(file, "First title", "Old title")
    repo.commit()
    file.unlink()
    if is_committed:
        repo.commit()
    assert repo.json("restore", name)["changed"] == [str(file)]
    assert file.read_text() == look_alike("aaaa-1111", "Old title")
    assert repo.json("trail", "aaaa")["activity_log"][0]["action"] == ("restored" if is_committed else "edited")


def test_an_earlier_version_comes_back_where_the_node_is_now(repo, old):
    first = repo.git("show", f"v1:.kin/nodes/{repo.file_of(old).name}") + "\n"
    repo.kin("mv", old, "moved")
    assert "--at " + repo.git("rev-parse", "v1^{commit}")[:12] in repo.kin("restore", old, status=1).err
    assert "still supersedes it" in repo.kin("restore", old, "--at", "2026-02-01").err
    assert (repo.root / ".kin/nodes/moved.md").read_text() == first
    assert repo.json("restore", old, "--at", "v1")["changed"] == []


def test_from_another_branch(repo, old, home):
    repo.git("switch", "-qc", "side")
    node = repo.add("Only on the side")
    repo.commit()
    repo.git("switch", "-q", "main")
    forget_local_state(home)
    assert repo.json("restore", "Only on the side", "--at", "side")["id"] == node
    assert "no version" in repo.kin("restore", node, "--at", "v1", status=1).err


def test_what_git_never_held_comes_back_after_git_clean_and_reset(repo, old):
    new = repo.add("Never committed")
    repo.kin("edit", new, "--append", "Nor was this.")
    repo.kin("edit", "Use Postgres for orders", "--append", "A late thought.")
    before = repo.snapshot()
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-fdxq")
    assert "Never committed" in repo.kin("restore", "forgot its name", status=1).err
    repo.kin("restore", "Never committed")
    repo.kin("restore", "Use Postgres for orders")
    assert repo.snapshot() == before


def test_a_deleted_node_comes_back_with_its_uncommitted_edits_and_with_a_teammates_later_ones(repo):
    node = repo.add("Note")
    repo.commit()
    replace_in(file := repo.file_of(node), "\nNote", "\nEdited by hand")
    repo.kin("rm", node)
    repo.kin("restore", node)
    assert repo.json("show", node)["content"] == "Edited by hand"
    replace_in(file, "by hand", "by lee")
    repo.commit(by="lee", on="2099-01-01")
    file.unlink()
    repo.kin("restore", node)
    assert repo.json("show", node)["content"] == "Edited by lee"


def test_from_a_worktree_that_was_removed(repo, old):
    repo.git("worktree", "add", "-q", "../linked")
    node = Repository(repo.root.parent / "linked").add("Found by an agent")
    repo.git("worktree", "remove", "--force", "../linked")
    assert repo.json("restore", node)["file"].startswith(str(repo.root))


def test_each_local_version_can_be_named_and_a_restore_can_be_undone(notes):
    file = notes.write("Note.md", "As I wrote it.\n")
    notes.kin("edit", "Note", "--content", "Overwritten.")
    version = notes.json("trail", "Note")["activity_log"][0]["version"]
    assert f"--at {version}^" in notes.kin("restore", "Note", status=1).err
    notes.kin("restore", "Note", "--at", f"{version}^")
    assert file.read_text() == "As I wrote it.\n"
    notes.kin("restore", "Note", "--at", version)
    assert notes.json("show", "Note")["content"] == "Overwritten."


def test_a_node_that_went_private_never_comes_back_shared(repo):
    node = repo.add("Was shared once")
    first = repo.commit()
    repo.kin("set-audience", node, "private")
    repo.commit()
    repo.kin("restore", node, "--at", first)
    repo.kin("rm", node)
    repo.kin("restore", node)
    assert repo.json("show", node)["audience"] == "private"
    assert repo.git("status", "--porcelain") == ""


def test_a_secret_that_was_taken_out_does_not_come_back(repo):
    file = repo.node("n.md", look_alike("aaaa", "A") + "AKIA" + "A1B2" * 4)
    first = repo.commit()
    file.write_text(look_alike("aaaa", "A"))
    assert "AWS" in repo.kin("restore", "aaaa", "--at", first, status=1).err


def test_a_pruned_copy_is_explained(notes, home):
    notes.kin("rm", node := notes.add("Gone for good"))
    shutil.rmtree(home.root / ".kindex/recovery")
    assert "No copy" in notes.kin("restore", node, status=1).err


def test_what_a_node_said_while_private_never_reaches_its_shared_file(repo, home):
    node = home.add("The vendor is a crook", "--title", "Vendor")
    repo.kin("edit", node, "--content", "Ships late")
    repo.kin("set-audience", node, "team")
    repo.kin("edit", node, "--append", "Often.")
    assert "local-1" not in repo.kin("restore", node, status=1).err
    for version in ("local-1", "local-2^", "local-3^"):
        repo.kin("restore", node, "--at", version, status=None)
        assert "crook" not in repo.file_of(node).read_text()


def test_a_private_node_that_was_in_the_repository_by_mistake_comes_back_in_the_vault(repo):
    file = repo.node("n.md", "---\nid: abcd\naudience: private\n---\nMine.\n")
    repo.commit()
    file.unlink()
    assert not repo.json("restore", "abcd")["file"].startswith(str(repo.root))


def test_another_branchs_edit_is_not_taken_for_lost_work(repo):
    node = repo.add("Agreed")
    repo.diverge(lambda: None, lambda: repo.kin("edit", node, "--append", "A rejected idea."))
    repo.kin("restore", node, status=1)
    repo.file_of(node).unlink()
    repo.kin("restore", node)
    assert repo.json("show", node)["content"] == "Agreed"


def test_the_past_of_a_branch_that_has_no_kin(repo, old):
    repo.git("rm", "-rq", ".kin")
    assert "Use MySQL for orders" in repo.titles("list", "--at", "v1")
