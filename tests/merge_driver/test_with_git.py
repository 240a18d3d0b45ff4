"""The driver as git calls it."""

import os

import pytest

from support import KIN, replace_in

NODE = "---\nid: abcd\ntitle: Old title\ntags:\n  - a\n---\nOne here.\n"


def diverge(repo, ours, theirs):
    """Leaves `main` checked out with our change, and `other` with theirs. Each is a pair of old and new text."""
    file = repo.node("it's a note.md", NODE)
    repo.commit()
    for branch, change in ((["-c", "other"], theirs), (["main"], ours)):
        repo.git("switch", "-q", *branch)
        replace_in(file, *change)
        repo.commit()
    return file


def tagging(tag):
    return "  - a\n", f"  - a\n  - {tag}\n"


@pytest.mark.parametrize("command", ["merge --no-edit", "rebase", "cherry-pick"])
def test_two_people_tag_one_node(repo, command):
    diverge(repo, tagging("ours"), tagging("theirs"))
    repo.git(*command.split(), "other")
    assert repo.json("show", "abcd")["tags"] == ["a", "ours", "theirs"]
    assert repo.git("status", "--porcelain", "--ignored") == ""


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
