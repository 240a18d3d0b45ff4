"""What a clean text merge can break. Hosts run no driver, so lint must catch it."""

import pytest

from support import look_alike, replace_in


def codes(repo, status=1):
    return sorted(finding["code"] for finding in repo.json("lint", status=status))


def merged(repo, ours, theirs):
    repo.diverge(ours, theirs)
    assert repo.json("lint") == []
    repo.merge_as_a_host()


def test_a_doubled_key(repo):
    file = repo.node("n.md", look_alike("aaaa", "A"))
    merged(
        repo,
        lambda: replace_in(file, "type:", "owner: a\ntype:"),
        lambda: replace_in(file, "---\nS", "owner: b\n---\nS"),
    )
    assert codes(repo) == ["doubled-key"]


def test_a_duplicate_id(repo):
    merged(repo, *(lambda name=name: repo.node(f"{name}.md", look_alike("adr-7", name)) for name in "ab"))
    assert codes(repo) == ["duplicate-id"] * 2


@pytest.mark.parametrize("both_hold", [True, False])
def test_a_decision_superseded_differently_on_two_branches(repo, both_hold):
    old = repo.add("Use MySQL", "--type", "decision")
    merged(
        repo,
        lambda: [repo.kin("supersede", old, "Use Oracle"), repo.kin("supersede", "Use Oracle", "Use Postgres")],
        lambda: repo.kin("supersede", old, "Use SQLite"),
    )
    assert codes(repo) == ["superseded-twice"] * 2
    repo.kin("link", "Use Postgres", "Use SQLite", "relates_to" if both_hold else "supersedes")
    if not both_hold:
        assert codes(repo, status=0) == ["not-superseded"]
        replace_in(repo.file_of("Use SQLite"), "type:", "status: superseded\ntype:")
    assert repo.json("lint") == []


def test_a_dependency_cycle(repo):
    first, second, third = (repo.add(name) for name in ("Alpha", "Beta", "Gamma"))
    repo.kin("link", second, third, "depends_on")
    merged(
        repo,
        lambda: repo.kin("link", first, second, "depends_on"),
        lambda: repo.kin("link", third, first, "depends_on"),
    )
    [finding] = repo.json("lint", status=1)
    assert finding["code"] == "dependency-cycle"
    assert all(node in finding["message"] for node in (first, second, third))
    repo.kin("unlink", third, first)
    repo.kin("link", third, first, "blocks")
    assert repo.json("lint") == []
    repo.kin("link", first, third, "blocks")
    assert codes(repo) == ["dependency-cycle"]


def test_a_link_to_a_deleted_node(repo):
    source, target = repo.add("Source"), repo.add("Target")
    by_hand = repo.node("Plan.md", "A plan.\n")

    def link():
        repo.kin("link", source, target)
        repo.node("Notes.md", "See [[Plan]].\n")

    merged(repo, link, lambda: [repo.kin("rm", target), by_hand.unlink()])
    repo.node("More.md", "See [[Not written yet]] and [[elsewhere-0123456789ab]].\n")
    assert codes(repo) == ["deleted-link", "deleted-link", "unresolved-link", "unresolved-link"]
    assert "deleted-link" in codes(repo.clone("ci", "--depth=1"))
    repo.kin("restore", target)
    repo.kin("restore", "Plan")
    assert codes(repo, status=0) == ["unresolved-link"] * 2


def test_an_edit_that_git_gave_to_a_look_alike(repo):
    old = repo.node("old.md", look_alike("aaaa", "Old"))
    merged(
        repo,
        lambda: repo.kin("edit", "aaaa", "--append", "Only of the old."),
        lambda: [old.unlink(), repo.node("new.md", look_alike("bbbb", "New"))],
    )
    assert "Only of the old." in repo.json("show", "bbbb")["content"]
    [finding] = repo.json("lint", status=1)
    assert finding["code"] == "misplaced-edit"
    repo.kin(*finding["message"].split("`")[1].split()[1:])
    assert repo.file_of("bbbb").read_text() == look_alike("bbbb", "New")
    assert repo.json("lint") == []


def test_a_deletion_that_a_rename_undid(repo):
    node = repo.add("Short")
    merged(
        repo,
        lambda: repo.kin("rm", node),
        lambda: [repo.kin("edit", node, "--append", "Much more to say. " * 30), repo.kin("mv", node, "long")],
    )
    assert codes(repo, status=0) == ["deletion-undone"]


def test_a_node_that_both_branches_have_and_the_merge_lacks(repo):
    file = repo.file_of(repo.add("Wanted by all"))
    repo.diverge(lambda: repo.write("a", "a"), lambda: repo.write("b", "b"))
    repo.git("merge", "--no-commit", "other")
    file.unlink()
    repo.commit()
    assert codes(repo) == ["dropped-node"]
