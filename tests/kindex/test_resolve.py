import pytest

from support import Repository, look_alike, replace_in
from vault.text import newline_of

NODE = "---\nid: abcd\ntitle: Old title\nintent: old\ntags:\n  - a\n---\nFirst one.\n\nMiddle.\n\nLast one.\n"


def rewrite(file, side):
    """Clashes with the other side in two fields and two passages, and adds a tag that does not."""
    text = file.read_bytes().decode().replace("Old", side).replace("old", side).replace("one", f"of {side}")
    file.write_bytes(text.replace("  - a", f"  - a{newline_of(text)}  - {side}").encode())


@pytest.fixture
def file(repo):
    file = repo.node("n.md", NODE)
    repo.diverge(lambda: rewrite(file, "ours"), lambda: rewrite(file, "theirs"))
    return file


def clashes(repo, *flags):
    conflicts = repo.json("resolve", *flags)["conflicts"]
    return [(it["field"].partition(":")[0], it["ours"], it["theirs"]) for one in conflicts for it in one["fields"]]


def is_settled(repo):
    return repo.git("ls-files", "--unmerged") == repo.git("diff", "--name-only") == "" and clashes(repo) == []


ALL_CLASHES = [
    ("title", "ours title", "theirs title"),
    ("intent", "ours", "theirs"),
    ("content", "First of ours.", "First of theirs."),
    ("content", "Last of ours.", "Last of theirs."),
]


@pytest.mark.parametrize("with_driver", [True, False])
@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_each_field_is_decided_alone(repo, file, with_driver, style):
    repo.git("config", "merge.conflictStyle", style)
    if not with_driver:
        repo.kin("setup-merge", "--uninstall")
    repo.git("merge", "other", status=1)
    assert clashes(repo) == ALL_CLASHES
    last = repo.json("resolve")["conflicts"][0]["fields"][-1]["field"]
    assert clashes(repo, "abcd", "--theirs", "--field", f"intent,{last}") == [ALL_CLASHES[0], ALL_CLASHES[2]]
    assert repo.git("ls-files", "--unmerged")
    assert repo.json("resolve", "--ours")["settled"] == [str(file)]
    node = repo.json("show", "abcd")
    assert (node["title"], node["intent"], node["tags"]) == ("ours title", "theirs", ["a", "ours", "theirs"])
    assert node["content"] == "First of ours.\n\nMiddle.\n\nLast of theirs."
    assert is_settled(repo)
    assert repo.git("config", "merge.kindex.driver")


def test_a_merge_that_ran_without_the_driver_is_redone(repo):
    repo.node("n.md", NODE)
    repo.diverge(*(lambda tag=tag: repo.kin("edit", "abcd", "--add-tags", tag) for tag in ("ours", "theirs")))
    repo.merge_as_a_host(status=1)
    before = repo.snapshot()
    assert clashes(repo, "--dry-run") == [("tags", ["a", "ours"], ["a", "theirs"])]
    assert repo.snapshot() == before
    repo.kin("resolve")
    assert repo.json("show", "abcd")["tags"] == ["a", "ours", "theirs"]
    assert is_settled(repo)


def test_a_driver_that_left_only_our_side_is_made_up_for(repo, file):
    repo.git("-c", "merge.kindex.driver=false", "merge", "other", status=1)
    assert "theirs" not in file.read_text()
    assert repo.json("show", "abcd")["conflicted"]
    assert clashes(repo) == ALL_CLASHES


def test_edits_by_hand_are_redone_only_when_asked(repo, file):
    repo.merge_as_a_host(status=1)
    file.write_text(NODE.replace("Middle", "By hand"))
    assert "--keep" in repo.kin("resolve").out
    assert "no markers" in repo.kin("resolve", "--ours", status=1).err
    assert "By hand" in file.read_text()
    assert clashes(repo, "abcd", "--redo") == ALL_CLASHES
    assert "still has two sides" in repo.kin("resolve", "--keep", status=1).err
    file.write_text(NODE)
    repo.kin("resolve", "--keep")
    assert is_settled(repo)


def test_markers_that_were_committed(repo, file):
    repo.merge_as_a_host(status=1)
    repo.commit()
    assert "One pair of markers holds title,intent" in repo.kin("resolve", "--ours", "--field", "title", status=1).err
    repo.kin("resolve", "abcd", "--theirs")
    assert file.read_text() == repo.git("show", "other:.kin/nodes/n.md") + "\n"


def test_quoted_markers_are_left_alone(repo):
    quoted = "\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n```\n"
    file = repo.node("n.md", NODE + quoted)
    repo.diverge(lambda: replace_in(file, "Old", "Our"), lambda: replace_in(file, "Old", "Their"))
    repo.git("merge", "other", status=1)
    repo.kin("resolve", "--theirs")
    assert file.read_text() == NODE.replace("Old", "Their") + quoted


def test_a_crlf_checkout_keeps_its_line_ends(repo):
    repo.git("config", "core.autocrlf", "true")
    file = repo.node("n.md", NODE.replace("\n", "\r\n"))
    repo.diverge(lambda: rewrite(file, "ours"), lambda: rewrite(file, "theirs"))
    repo.merge_as_a_host(status=1)
    assert clashes(repo) == ALL_CLASHES
    repo.kin("resolve", "--ours")
    assert file.read_bytes().count(b"\n") == file.read_bytes().count(b"\r\n") > 0
    assert repo.json("show", "abcd")["tags"] == ["a", "ours", "theirs"]


@pytest.mark.parametrize(
    ("flag", "is_kept"), [("--keep", True), ("--ours", True), ("--delete", False), ("--theirs", False)]
)
def test_an_edit_against_a_deletion_leaves_no_markers_and_is_a_conflict_all_the_same(repo, flag, is_kept):
    file = repo.node("n.md", NODE)
    repo.diverge(lambda: replace_in(file, "Middle", "Changed"), file.unlink)
    repo.git("merge", "other", status=1)
    assert repo.json("search", "changed")[0]["conflicted"]
    assert "CONFLICTED" in repo.kin("context", "--topic", "changed").out
    assert [finding["code"] for finding in repo.json("lint", status=1)] == ["conflict"]
    assert "kin resolve" in repo.kin("edit", "abcd", "--append", "x", status=1).err
    assert clashes(repo) == [("node", "kept", "deleted")]
    repo.kin("resolve", "abcd", flag)
    assert file.exists() == is_kept
    assert is_settled(repo)
    assert not any(node["conflicted"] for node in repo.json("list"))


@pytest.mark.parametrize("text", [NODE, NODE.replace("id: abcd\n", "")], ids=["with an id", "without"])
def test_two_renames_leave_two_files_and_one_is_chosen(repo, text):
    old = repo.node("n.md", text)

    def rename(name, *change):
        replace_in(old, *change)
        old.rename(old.with_name(name))

    repo.diverge(lambda: rename("ours.md", "Middle", "Centre"), lambda: rename("theirs.md", "old", "new"))
    repo.git("merge", "other", status=1)
    assert [node["conflicted"] for node in repo.json("list")] == [True, True]
    assert clashes(repo) == [("file", "ours.md", "theirs.md")]
    repo.kin("resolve", "--theirs")
    assert [file.name for file in old.parent.iterdir()] == ["theirs.md"]
    assert old.with_name("theirs.md").read_text() == text.replace("Middle", "Centre").replace("old", "new")
    assert is_settled(repo)


def test_a_rename_that_git_missed_is_merged_by_id(repo):
    old = repo.node("n.md", NODE)

    def rewrite_and_rename():
        repo.kin("edit", "abcd", "--append", "Much more to say. " * 30)
        repo.kin("mv", "abcd", "new")

    repo.diverge(lambda: replace_in(old, "Middle", "Centre"), rewrite_and_rename)
    assert "modify/delete" in repo.process("git", "merge", "other", status=1).out
    repo.kin("resolve")
    assert [file.name for file in old.parent.iterdir()] == ["new.md"]
    assert "Centre" in (content := repo.json("show", "abcd")["content"]) and "Much more" in content
    assert is_settled(repo)


def swap(repo, new_id):
    (repo.root / ".kin/nodes/old.md").unlink()
    repo.node(f"{new_id}.md", look_alike(new_id, new_id))


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_two_nodes_that_git_took_for_one_are_parted(repo, command):
    old = repo.node("old.md", look_alike("aaaa", "Old"))
    repo.diverge(lambda: repo.kin("edit", "aaaa", "--append", "Edited."), lambda: swap(repo, "bbbb"))
    edited = old.read_text()
    repo.git(command, "other", status=1)
    [conflict] = repo.json("resolve")["conflicts"]
    assert (conflict["id"], conflict["fields"][0]["field"]) == ("aaaa", "node")
    repo.kin("resolve", "--keep")
    assert (old.read_text(), repo.file_of("bbbb").read_text()) == (edited, look_alike("bbbb", "bbbb"))
    assert is_settled(repo)


def test_two_new_nodes_that_git_took_for_renames_of_one_need_no_decision(repo):
    repo.node("old.md", look_alike("aaaa", "Old"))
    repo.diverge(lambda: swap(repo, "bbbb"), lambda: swap(repo, "cccc"))
    assert "rename/rename" in repo.process("git", "merge", "other", status=1).out
    repo.kin("resolve")
    nodes = {path: data.decode() for path, data in repo.snapshot().items() if "nodes" in path}
    assert nodes == {f".kin/nodes/{name}.md": look_alike(name, name) for name in ("bbbb", "cccc")}
    assert is_settled(repo)


def test_two_nodes_added_under_one_name_are_both_kept(repo):
    repo.diverge(*(lambda name=name: repo.node("n.md", look_alike(name, name)) for name in ("bbbb", "cccc")))
    repo.git("merge", "other", status=1)
    repo.kin("resolve")
    assert sorted(repo.titles("list")) == ["bbbb", "cccc"]
    assert is_settled(repo)


def test_in_a_rebase_the_sides_are_explained(repo, file):
    repo.git("rebase", "other", status=1)
    assert "theirs is your own commit" in repo.kin("resolve").err
    repo.kin("resolve", "--theirs")
    repo.git("-c", "core.editor=true", "rebase", "--continue")
    assert repo.titles("list") == ["ours title"]


def test_after_a_stash_pop(repo, file):
    repo.git("switch", "-q", "--detach", "main~")
    rewrite(file, "stashed")
    repo.git("stash", "-q")
    repo.git("switch", "-q", "main")
    repo.git("stash", "pop", status=1)
    repo.kin("resolve", "--theirs")
    assert repo.titles("list") == ["stashed title"]


def test_in_a_vault_that_is_in_git(notes):
    vault = Repository.create(notes.root)
    file = vault.write("note.md", NODE)
    vault.diverge(lambda: rewrite(file, "ours"), lambda: rewrite(file, "theirs"))
    vault.git("merge", "other", status=1)
    assert clashes(vault) == ALL_CLASHES
    vault.kin("resolve", "--ours")
    assert is_settled(vault)


def test_conflicts_of_another_kin_folder_are_pointed_out(repo):
    file = repo.write("api/.kin/nodes/n.md", NODE)
    repo.diverge(lambda: rewrite(file, "ours"), lambda: rewrite(file, "theirs"))
    repo.git("merge", "other", status=1)
    assert "kin resolve --project-path api\n\n1 conflict left" in repo.kin("resolve").out
    assert clashes(repo, "--project-path", "api") == ALL_CLASHES


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--ours", "--theirs"], 2, "only one"),
        (["--field", "title"], 2, "needs --ours"),
        (["--ours", "--field", "tags"], 1, "These do: title, intent, content:"),
        (["nothing", "--ours"], 1, "No node is called"),
    ],
)
def test_mistakes_change_nothing(repo, file, flags, status, message):
    repo.git("merge", "other", status=1)
    before = repo.snapshot()
    assert message in repo.kin("resolve", *flags, status=status).err
    assert repo.snapshot() == before


def one_clash(repo, ours, base="One.\n", theirs="Three.\n"):
    file = repo.node("a.md", base)
    repo.diverge(lambda: file.write_text(ours), lambda: file.write_text(theirs))
    return file


QUOTE = "\n```\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n```\n"


@pytest.mark.parametrize("with_driver", [True, False])
@pytest.mark.parametrize("side", ["ours", "theirs"])
@pytest.mark.parametrize(
    "texts",
    [
        ("One.\n", "Head\n=======\nTwo.\n", "Three.\n"),
        ("\ufeffOne.\n", "\ufeffTwo.\n", "\ufeffThree.\n"),
        ("One.\n", "Two" + QUOTE.replace("ours", "HEAD"), "Three.\n"),
        ("One.\n" + QUOTE, "Two.\n" + QUOTE, "Three.\n" + QUOTE),
    ],
    ids=["an underline", "a byte-order mark", "a quotation in one side", "a quotation in all"],
)
def test_text_that_looks_like_markers_or_hides_them(repo, texts, side, with_driver):
    base, ours, theirs = texts
    file = one_clash(repo, ours, base, theirs)
    if not with_driver:
        repo.kin("setup-merge", "--uninstall")
    repo.git("merge", "other", status=1)
    assert len(clashes(repo)) == 1
    repo.kin("resolve", f"--{side}")
    assert file.read_text() == {"ours": ours, "theirs": theirs}[side]


def test_committed_markers_whose_sides_are_unclear_are_not_guessed_at(repo):
    one_clash(repo, "Head\n=======\nTwo.\n")
    repo.merge_as_a_host(status=1)
    repo.commit()
    assert "unclear" in repo.kin("resolve", "--ours", status=1).err


def test_markers_that_were_staged_are_replaced_in_the_index(repo):
    one_clash(repo, "Two.\n")
    repo.git("merge", "other", status=1)
    repo.git("add", "-A")
    assert "git checkout --merge" in repo.kin("resolve", "--redo", status=1).err
    repo.kin("resolve", "--theirs")
    assert repo.git("show", ":.kin/nodes/a.md") == "Three."


def test_half_of_a_pair_of_markers_is_not_kept(repo):
    file = one_clash(repo, "Two.\n")
    repo.git("merge", "other", status=1)
    replace_in(file, "<<<<<<< ours\n", "")
    assert ">>>>>>> theirs" in repo.kin("resolve", "--keep", status=1).err


@pytest.mark.parametrize(("flag", "left"), [("--delete", 0), ("--redo", 1)])
def test_a_conflicted_file_that_was_deleted_by_hand(repo, file, flag, left):
    repo.git("merge", "other", status=1)
    file.unlink()
    assert "--delete accepts" in repo.kin("resolve").out
    assert repo.json("resolve", "abcd", flag)["left"] == left
    assert file.exists() == bool(repo.git("ls-files", "--unmerged")) == bool(left)


def test_a_patch_that_was_applied_without_the_driver_is_redone(repo):
    repo.node("n.md", NODE)
    repo.diverge(*(lambda tag=tag: repo.kin("edit", "abcd", "--add-tags", tag) for tag in ("ours", "theirs")))
    repo.kin("setup-merge", "--uninstall")
    repo.git("am", "-3", input=repo.git("format-patch", "--stdout", "-1", "other") + "\n", status=128)
    assert repo.json("resolve")["left"] == 0
    assert repo.json("show", "abcd")["tags"] == ["a", "ours", "theirs"]


def test_a_deletion_is_carried_out_though_merging_again_would_do(repo):
    file = one_clash(repo, "One.\n\nTwo.\n", theirs="One.\n\nThree.\n")
    repo.merge_as_a_host(status=1)
    repo.kin("resolve", "a", "--delete")
    assert not file.exists() and is_settled(repo)


def test_one_side_for_all_nodes(repo):
    files = [repo.node(f"{name}.md", NODE.replace("abcd", name)) for name in "ab"]
    repo.diverge(*(lambda side=side: [rewrite(file, side) for file in files] for side in ("ours", "theirs")))
    repo.git("merge", "other", status=1)
    assert "Name one" in repo.kin("resolve", "--theirs", status=2).err
    assert [conflict["id"] for conflict in repo.json("resolve", "a", "--ours", "--field", "title")["conflicts"]] == [
        "a"
    ]
    repo.kin("resolve", "--all", "--theirs")
    assert sorted(repo.titles("list")) == ["ours title", "theirs title"]
    assert is_settled(repo)


def test_a_file_that_is_not_text_is_still_counted(repo):
    file = repo.node("a.md", b"One \xe9.\n")
    repo.diverge(lambda: file.write_bytes(b"Two \xe9.\n"), lambda: file.write_bytes(b"Three \xe9.\n"))
    repo.git("merge", "other", status=1)
    assert "by hand, then `git add` it.\n\n1 conflict left" in repo.kin("resolve").out
