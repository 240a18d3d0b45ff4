"""History and merging in every kind of repository, with pygit2 loaded and without."""

import json
import os
import shutil
import subprocess

import pytest

from support import KIN, Repository, replace_in
from vault.git import find_repository
from vault.objects import GitObjects, LibraryObjects, open_objects

# Reftable needs git 2.45. `.ci/run` installs one where the system's is older, and names its folder here.
NEWER_GIT = os.environ.get("NEWER_GIT")
INIT_FLAGS = {"sha256": ["--object-format=sha256"], "reftable": ["--ref-format=reftable"]}
CLONE_FLAGS = {
    "blobless": ["--filter=blob:none"],
    "treeless": ["--filter=tree:0"],
    "shallow": ["--depth=4", "--no-single-branch"],
}


def build(root, kind):
    repo = Repository.create(root, *INIT_FLAGS.get(kind, []))
    repo.kin("init")
    repo.write("docs/far.txt", "Outside a sparse checkout.\n")
    repo.commit("Start")
    file = repo.node("n.md", "---\nid: abcd\ntitle: First\ntags:\n  - a\n---\nText.\n")
    gone = repo.node("gone.md", "---\nid: gone\n---\nSoon deleted.\n")
    repo.commit("Add")
    gone.unlink()
    replace_in(file, "First", "Second")
    repo.write("src/code.py", "line\n")
    repo.commit("Retitle", by="lee")
    repo.diverge(*(lambda tag=tag: replace_in(file, "  - a\n", f"  - a\n  - {tag}\n") for tag in ("ours", "theirs")))
    if kind in CLONE_FLAGS:
        repo.git("config", "uploadpack.allowFilter", "true")
        repo = repo.clone("clone", *CLONE_FLAGS[kind])
        repo.git("branch", "other", "origin/other")
    if kind == "sparse":
        repo.git("sparse-checkout", "set", "--cone", "--sparse-index", ".kin", "src")
    if kind == "split":
        repo.git("update-index", "--split-index")
    return repo


@pytest.mark.parametrize("in_a_process", [True, False], ids=["git", "pygit2"])
@pytest.mark.parametrize("kind", ["plain", *INIT_FLAGS, *CLONE_FLAGS, "sparse", "split"])
def test_all_of_it_works(tmp_path, monkeypatch, kind, in_a_process):
    if kind == "reftable":
        monkeypatch.setenv("PATH", os.pathsep.join(filter(None, [NEWER_GIT, os.environ["PATH"]])))
        if b"ref-format" not in subprocess.run(["git", "init", "-h"], capture_output=True, check=False).stdout:
            pytest.skip("this git cannot make a reftable repository")
    repo = build(tmp_path / "origin", kind)
    # This process has pygit2 loaded from here on, and so uses it wherever it can.
    objects = open_objects(find_repository(str(repo.root)))
    assert isinstance(objects, LibraryObjects) or kind in INIT_FLAGS

    def ask(*command):
        return json.loads(repo.process(KIN, *command, "--json").out) if in_a_process else repo.json(*command)

    assert [hit["title"] for hit in ask("search", "text", "--at", "HEAD~3")] == ["First"]
    assert [event["subject"] for event in ask("trail", "abcd")["activity_log"]] == ["Work of dana", "Retitle", "Add"]
    assert [row["actor"] for row in ask("blame", "abcd")["fields"] if row["field"] == "title"] == ["lee"]
    assert [event["action"] for event in ask("log", "--actor", "lee")] == ["edited", "deleted"]
    assert ask("diff", "main..other")["changed"][0]["diffs"]["tags"]["new"] == ["a", "theirs"]
    assert [node["id"] for node in ask("why", "src/code.py:1")] == ["abcd"]
    repo.merge_as_a_host(status=1)
    assert ask("resolve")["conflicts"] == []
    assert ask("show", "abcd")["tags"] == ["a", "ours", "theirs"]
    assert ask("restore", "gone")["changed"]
    repo.commit()
    assert ask("lint") == []


def test_both_readers_list_and_read_alike(repo):
    repo.node("naïve [1].md", "a")
    repo.node("deep/er/run.md", "").chmod(0o755)
    os.symlink("deep", repo.root / ".kin/nodes/link.md")
    repository, commit = find_repository(str(repo.root)), repo.commit()
    readers = open_objects(repository), GitObjects(repository)
    for paths in ([""], [".kin/nodes", "absent", ".kin/config/below"], [".kin/nodes/naïve [1].md"]):
        library, program = (reader.files(commit, paths) for reader in readers)
        assert library == program != {}
        assert ".kin/nodes/link.md" not in library
        assert readers[0].blobs(list(library.values())) == readers[1].blobs(list(library.values()))


def test_a_shallow_clone_says_where_its_history_ends_until_it_is_deepened(tmp_path):
    clone = build(tmp_path / "origin", "plain").clone("shallow", "--depth=1", "--no-single-branch")
    assert [(event["action"], event["actor"]) for event in clone.json("trail", "abcd")["activity_log"]] == [
        ("present", "")
    ]
    assert clone.json("why", "src/code.py") == clone.json("log") == []
    for command, status in (
        ("trail abcd", 0), ("blame abcd", 0), ("log", 0), ("list --at HEAD~3", 1), ("list --at 2020-01-01", 1),
        ("diff origin/other", 1), ("restore gone", 1),
    ):  # fmt: skip
        assert "--unshallow" in clone.kin(*command.split(), status=status).err
    clone.git("fetch", "-q", "--unshallow")
    assert len(clone.json("trail", "abcd")["activity_log"]) == 3


def test_a_partial_clone_that_cannot_reach_its_remote_says_so(tmp_path):
    clone = build(tmp_path / "origin", "blobless")
    shutil.rmtree(tmp_path / "origin")
    assert "partial clone must reach its remote" in clone.kin("trail", "abcd", status=1).err
    assert clone.titles("search", "text") == ["Second"]
