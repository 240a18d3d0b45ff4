"""The driver as git calls it."""

import os

import pytest

from support import KIN, Repository, look_alike, replace_in

NODE = "---\nid: abcd\ntitle: Old title\ntags:\n  - a\n---\nOne here.\n"


def diverge(repo, ours, theirs):
    """Leaves `main` checked out with our change, and `other` with theirs. Each is a pair of old and new text."""
    file = repo.node("it's a note.md", NODE)
    repo.diverge(lambda: replace_in(file, *ours), lambda: replace_in(file, *theirs))
    return file


def tagging(tag):
    return "  - a\n", f"  - a\n  - {tag}\n"


@pytest.mark.parametrize("command", ["merge --no-edit", "rebase", "cherry-pick"])
def test_two_people_tag_one_node(repo, command):
    diverge(repo, tagging("ours"), tagging("theirs"))
    repo.git(*command.split(), "other")
    assert repo.json("show", "abcd")["tags"] == ["a", "ours", "theirs"]
    assert repo.git("status", "--porcelain", "--ignored") == ""


def tags(repo):
    return repo.json("show", "abcd")["tags"]


def test_stash_pop(repo):
    file = diverge(repo, ("One", "Two"), tagging("theirs"))
    replace_in(file, *tagging("stashed"))
    repo.git("stash", "-q")
    repo.git("merge", "--no-edit", "other")
    repo.git("stash", "pop")
    assert tags(repo) == ["a", "stashed", "theirs"]


def test_both_add_the_file_with_no_base(repo):
    repo.diverge(*(lambda tag=tag: repo.node("n.md", NODE.replace(*tagging(tag))) for tag in ("ours", "theirs")))
    repo.git("merge", "--no-edit", "other")
    assert tags(repo) == ["a", "ours", "theirs"]


@pytest.mark.parametrize("command", ["merge --no-edit", "rebase"])
def test_one_side_renames_the_file(repo, command):
    repo.node("n.md", NODE)

    def rename():
        repo.kin("edit", "abcd", "--add-tags", "theirs")
        repo.kin("mv", "abcd", "deep/new name")

    repo.diverge(lambda: repo.kin("edit", "abcd", "--add-tags", "ours"), rename)
    repo.git(*command.split(), "other")
    assert tags(repo) == ["a", "ours", "theirs"]
    assert repo.file_of("abcd").name == "new name.md"


def cross(repo, settle=lambda: None, status=0):
    """Each branch merges the other's tip, so that their next merge has two bases."""
    main = repo.git("rev-parse", "main")
    for branch, source in (("main", "other"), ("other", main)):
        repo.git("switch", "-q", branch)
        repo.git("merge", "--no-commit", source, status=status)
        settle()
        repo.commit("Merge")
    assert len(repo.git("merge-base", "--all", "main", "other").split()) == 2


def test_a_criss_cross_keeps_additions_and_removals(repo):
    diverge(repo, tagging("ours"), tagging("theirs"))
    cross(repo)
    for branch, flags in (("other", ("--remove-tags", "ours")), ("main", ("--add-tags", "later"))):
        repo.git("switch", "-q", branch)
        repo.kin("edit", "abcd", *flags)
        repo.commit()
    repo.git("merge", "--no-edit", "other")
    assert tags(repo) == ["a", "theirs", "later"]


def test_a_criss_cross_that_was_settled_in_two_ways_clashes_again(repo):
    file = diverge(repo, ("Old title", "Our title"), ("Old title", "Their title"))
    cross(repo, lambda: repo.kin("resolve", "--ours"), status=1)
    repo.git("merge", "main", status=1)
    assert file.read_text().count("<<<<<<<") == 1
    assert repo.json("resolve")["conflicts"][0]["fields"] == [
        {"field": "title", "ours": "Their title", "theirs": "Our title"}
    ]


def test_a_criss_cross_whose_base_is_a_clash_of_two_nodes(repo):
    old = repo.node("old.md", look_alike("aaaa", "Old"))
    repo.diverge(lambda: repo.kin("edit", "aaaa", "--add-tags", "x"), lambda: swap(repo, old))
    cross(repo, lambda: repo.kin("resolve", "aaaa", "--delete"), status=1)
    for branch in ("other", "main"):
        repo.git("switch", "-q", branch)
        repo.kin("edit", "bbbb", "--append", f"On {branch}.")
        repo.commit()
    repo.git("merge", "--no-edit", "other")
    assert repo.json("show", "bbbb")["content"] == "Start.\n\nOn main.\n\nOn other."


def swap(repo, old):
    old.unlink()
    repo.node("new.md", look_alike("bbbb", "New"))


def test_an_edit_is_never_given_to_a_node_that_git_took_for_the_deleted_one(repo):
    old = repo.node("old.md", look_alike("aaaa", "Old"))
    repo.diverge(lambda: repo.kin("edit", "aaaa", "--append", "Only of the old."), lambda: swap(repo, old))
    assert "R0" in repo.git("diff", "--name-status", "main~", "other")
    assert "both sides changed: id" in repo.process("git", "merge", "other", status=1).err


def test_in_a_linked_worktree(repo):
    diverge(repo, tagging("ours"), tagging("theirs"))
    repo.git("worktree", "add", "-q", "../linked", "other")
    linked = Repository(repo.root.parent / "linked")
    linked.git("merge", "--no-edit", "main")
    assert (tags(linked), tags(repo)) == (["a", "ours", "theirs"], ["a", "ours"])


@pytest.mark.parametrize("autocrlf", ["true", "false"], ids=["converted", "committed"])
def test_with_crlf_line_ends(repo, autocrlf):
    repo.git("config", "core.autocrlf", autocrlf)
    file = repo.node("n.md", NODE.replace("\n", "\r\n"))
    repo.diverge(*(lambda s=s: repo.kin("edit", "abcd", "--add-tags", s, "--append", s) for s in ("ours", "theirs")))
    repo.git("merge", "--no-edit", "other")
    expected = NODE.replace("  - a\n", "  - a\n  - ours\n  - theirs\n") + "\nours\n\ntheirs\n"
    assert file.read_bytes() == expected.replace("\n", "\r\n").encode()


def test_a_broken_header_merges_as_text(repo):
    file = diverge(repo, ("id: abcd", "id: [abcd"), ("One", "Two"))
    repo.git("merge", "--no-edit", "other")
    assert file.read_text() == NODE.replace("id: abcd", "id: [abcd").replace("One", "Two")


def test_a_true_clash_leaves_markers_and_the_node_searchable_but_not_editable(repo):
    file = diverge(repo, ("Old title", "Our title"), ("Old title", "Their title"))
    repo.git("merge", "other", status=1)
    markers = "<<<<<<< ours\ntitle: Our title\n=======\ntitle: Their title\n>>>>>>> theirs\n"
    assert file.read_text() == NODE.replace("title: Old title\n", markers)
    assert "CONFLICTED" in repo.kin("search", "one").out
    assert "conflict" in repo.kin("edit", "abcd", "--append", "x", status=1).err
    repo.kin("lint", status=1)


@pytest.mark.parametrize(
    "stand_in", [None, 'echo partial > "$6"; exit 1', "exit 0"], ids=["missing", "crashing", "silent"]
)
def test_without_a_working_kin_git_leaves_its_ordinary_markers(home, repo, stand_in):
    file = diverge(repo, tagging("ours"), tagging("theirs"))
    program = home.root / "kin"
    if stand_in:
        home.write("kin", f"#!/bin/sh\n{stand_in}\n").chmod(0o755)
    repo.git("config", "merge.kindex.driver", repo.git("config", "merge.kindex.driver").replace(KIN, str(program)))
    folders = [folder for folder in os.environ["PATH"].split(os.pathsep) if not os.path.exists(f"{folder}/kin")]
    repo.git("merge", "other", status=1, env=os.environ | {"PATH": os.pathsep.join(folders)})
    assert file.read_text() == NODE.replace(
        "---\nOne", "<<<<<<< ours\n  - ours\n=======\n  - theirs\n>>>>>>> theirs\n---\nOne"
    )
    assert repo.git("ls-files", "--others") == ""


def test_setup_merge(home, repo):
    repo.kin("setup-merge", "--uninstall")
    repo.kin("setup-merge", "--dry-run")
    repo.git("config", "merge.kindex.driver", status=1)
    home.kin("setup-merge", "--global")
    assert "merge-kin" in repo.git("config", "merge.kindex.driver")
    assert repo.kin("add", "No need to register").err == ""
    home.kin("setup-merge", "--global", "--uninstall")
    assert "kindex" not in (home.root / ".gitconfig").read_text()
