import subprocess

import pytest

from support import KIN, replace_in


def edges(place, node, direction="edges_out"):
    other = "to_title" if direction == "edges_out" else "from_title"
    return sorted((edge["type"], edge[other]) for edge in place.json("show", node)[direction])


def test_an_editable_node_changes_in_place_and_keeps_its_file(repo):
    node = repo.add("Old text", "--tags", "a,b")
    file = repo.file_of(node)
    repo.kin(
        "edit",
        node[:6],
        "--title",
        "New",
        "--content",
        "Body",
        "--append",
        "More",
        "--add-tags",
        "c",
        "--remove-tags",
        "a",
    )
    shown = repo.json("show", "new")
    assert (shown["content"], shown["tags"], shown["file"]) == ("Body\n\nMore", ["b", "c"], str(file))
    assert repo.json("edit", node, "--title", "New", "--add-tags", "B")["changed"] == []


def test_a_retitle_keeps_the_links_that_go_by_title(repo):
    repo.add("Old name")
    repo.node("b.md", "See [[Old name]].")
    repo.kin("edit", "Old name", "--title", "New name")
    assert edges(repo, "b") == [("relates_to", "New name")]


def test_edit_classes_and_edit_policy(repo):
    node = repo.add("Use Postgres", "--type", "decision")
    for flags in (["--title", "X"], ["--content", "X"], ["--add-tags", "x"], ["--intent", "x"]):
        assert "supersede" in repo.kin("edit", node, *flags, status=1).err
    repo.kin("edit", node, "--append", "Also for billing.", "--expires", "2999-01-01")
    assert repo.json("show", node)["content"].endswith(": Also for billing.")
    repo.node("t.md", "---\ntype: task\n---\n")
    assert "managed" in repo.kin("edit", "t", "--append", "x", status=1).err
    repo.kin("config", "set", "edit_policy.decision", "editable")
    repo.kin("edit", node, "--title", "X")


def test_edit_without_flags_opens_the_editor(repo, monkeypatch):
    node, decision = repo.add("Draft text"), repo.add("Draft rule", "--type", "decision")
    monkeypatch.setenv("EDITOR", "sed -i.old -e s/Draft/Final/")
    repo.kin("edit", node)
    assert repo.json("show", node)["title"] == "Final text"
    refusal = repo.kin("edit", decision, status=1).err
    assert repo.json("show", decision)["title"] == "Draft rule"
    with open(refusal.split("kept in ")[1].strip()) as draft:
        assert "Final rule" in draft.read()


def test_the_first_edit_writes_down_a_derived_id(repo):
    file = repo.node("plain.md", "# Plain\n")
    node = repo.json("show", "Plain")["id"]
    assert repo.json("edit", node, "--title", "Plain")["changed"] == []
    repo.kin("edit", node, "--add-tags", "a")
    file.rename(file.with_name("moved.md"))
    assert repo.json("show", "Plain")["id"] == node


def test_a_write_needs_an_exact_match(repo):
    repo.add("Deploy step 1")
    repo.add("Deploy step 2")
    assert "Deploy step 2" in repo.kin("edit", "Deploy step 9", "--append", "x", status=1).err
    for name in ("a.md", "b.md"):
        repo.node(name, "---\nid: twin\n---\n")
    assert "in 2 files" in repo.kin("edit", "twin", "--append", "x", status=1).err
    assert "a.md" in repo.kin("show", "twin").err
    repo.kin("rm", ".kin/nodes/b.md")
    repo.kin("edit", "twin", "--append", "x")


def test_supersede_keeps_history_and_retires_the_old_node(repo):
    old = repo.add("Use MySQL", "--type", "constraint", "--action", "block", "--tags", "db")
    new = repo.json("supersede", old, "Use", "Postgres", "--reason", "transactions")["id"]
    assert repo.titles("search", "use") == repo.titles("list") == ["Use Postgres"]
    assert len(repo.json("search", "use", "--include-archived")) == 2
    assert repo.json("show", old)["extra"]["superseded_by"] == new
    shown = repo.json("show", new)
    assert (shown["type"], shown["tags"], shown["extra"]["action"]) == ("constraint", ["db"], "block")
    assert new in repo.kin("supersede", old, "Again", status=1).err


def test_links_are_directed_updated_in_place_and_removed(repo):
    a, b = repo.add("Alpha"), repo.add("Beta")
    before = repo.snapshot()
    repo.kin("link", a, b, "depends_on", "--why", "needs it")
    assert f'depends_on:\n  - "[[beta-{b}|needs it]]"' in repo.file_of(a).read_text()
    assert repo.json("link", a, b, "depends_on")["changed"] == []
    repo.kin("link", a, b, "depends_on", "--weight", "0.9")
    repo.kin("link", a, b, "inspired", "--why", "a|b]]")
    assert [(edge["type"], edge["weight"], edge["provenance"]) for edge in repo.json("show", b)["edges_in"]] == [
        ("depends_on", 0.9, "needs it"),
        ("inspired", 0.5, "a|b]]"),
    ]
    assert edges(repo, b) == []
    assert "that order" in repo.kin("unlink", b, a, status=1).err
    repo.kin("unlink", a, b)
    assert repo.snapshot() == before


def test_an_edge_to_a_private_node_is_kept_on_the_private_side(repo):
    shared, private = repo.add("Alpha"), repo.add("Secret", "--audience", "private")
    before = repo.snapshot()
    repo.kin("link", shared, private, "blocks")
    assert repo.snapshot() == before
    assert edges(repo, shared) == [("blocks", "Secret")]
    repo.kin("unlink", shared, private)
    assert edges(repo, shared) == []


def test_links_match_whole_names_and_follow_targets_that_come_and_go(repo):
    repo.node("a.md", "[[plan]] and [[CAFÉ]]")
    repo.node("old-plan.md", "")
    assert repo.json("show", "a")["unresolved_links"] == ["plan", "CAFÉ"]
    repo.node("sub/plan.md", "")
    repo.node("c.md", "---\naka: cafe\u0301\n---\n")
    assert edges(repo, "a") == [("relates_to", "c"), ("relates_to", "plan")]
    assert edges(repo, "c", "edges_in") == [("relates_to", "a")]


def test_alias_register_and_set_state(repo):
    node = repo.add("Review weekly", "--type", "directive")
    repo.write("src/a.py", "")
    repo.kin("alias", node, "add", "the", "ritual")
    repo.kin("register", "the ritual", repo.root / "src/a.py")
    repo.kin("set-state", node, "count", "-3")
    shown = repo.json("show", node)
    assert (shown["aka"], shown["extra"]) == (
        ["the ritual"],
        {"file_paths": ["src/a.py"], "current_state": {"count": "-3"}},
    )
    assert "outside the repository" in repo.kin("register", node, "~/.gitconfig", status=1).err
    repo.kin("alias", node, "remove", "The Ritual")
    assert repo.json("alias", node, "list")["aka"] == []


def test_going_private_moves_unstages_and_reports_what_remains(repo):
    secret, other = repo.add("Layoff plan"), repo.add("Roadmap")
    repo.kin("link", other, secret, "depends_on", "--why", "timing")
    repo.node("prose.md", "First\nSee [[Layoff plan]].\n")
    repo.commit("Add plans")
    result = repo.json("set-audience", secret, "private")
    assert [place.rpartition("/")[2] for place in result["mentions"]] == ["prose.md:2"]
    assert result["commits"][0].endswith("Add plans")
    assert secret not in repo.git("ls-files")
    assert not any(secret.encode() in data for data in repo.snapshot().values())
    assert edges(repo, other) == [("depends_on", "Layoff plan")]

    repo.kin("set-audience", secret, "team")
    repo.git("add", "-A")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("edited_since", [False, True])
def test_after_going_private_the_next_commit_holds_no_trace(repo, edited_since):
    secret, other = repo.add("Layoff plan"), repo.add("Roadmap")
    repo.kin("link", other, secret)
    repo.git("add", "-A")
    if edited_since:
        repo.kin("edit", other, "--append", "Not for this commit")
    repo.kin("set-audience", secret, "private")
    repo.git("grep", "--cached", "-e", secret, "-e", "Not for", status=1)


def test_a_yaml_node_goes_private_with_its_comments(repo):
    repo.node("a.yaml", "# why\nid: abcd\ncontent: |\n  Text\n")
    repo.kin("set-audience", "abcd", "private")
    text = repo.file_of("abcd").read_text()
    assert (text[:19], text[-9:]) == ("---\n# why\nid: abcd\n", "---\nText\n")


def test_no_other_route_shares_a_private_name(repo, notes):
    notes.write("hr/Bob.md", "---\nid: 0123456789ab\n---\n")
    notes.write("ideas/idea.md", "[it](../hr/Bob.md)")
    a, b = repo.add("Alpha"), repo.add("Beta")
    before = repo.snapshot()
    for command in (
        ["link", a, b, "--why", "see [[Bob]]"],
        ["set-audience", "idea", "team"],
        ["mv", a, "x-0123456789ab"],
    ):
        assert "private node 'Bob'" in repo.kin(*command, status=1).err
    assert repo.snapshot() == before


def test_edge_changes_keep_what_a_person_wrote_around_them(repo):
    for name in "bc":
        repo.node(f"{name}.md", "")
    header = '---\nid: a\nanswers: "[[b]], and [[c#Top|why]] too"\n'
    header += 'links:\n  - {type: blocks, to: "[[b#Part]]", note: keep}\n---\n'
    file = repo.node("a.md", header)
    repo.kin("unlink", "a", "b", "answers")
    repo.kin("link", "a", "c", "answers", "--why", "new")
    repo.kin("link", "a", "b", "blocks", "--why", "so")
    assert "and [[c#Top|new]] too" in file.read_text()
    assert '{type: blocks, to: "[[b#Part]]", note: keep, why: so}' in file.read_text()


def test_mv_keeps_bare_names_and_attachments_and_captures_no_links(repo):
    repo.node("cat.png", "")
    repo.node("old.md", "![](cat.png)")
    repo.node("a.md", "---\ntitle: Cache\ndepends_on: [old]\n---\n")
    repo.node("b.md", "[[Cache]]")
    assert "go by the name" in repo.kin("mv", "old", "Cache", status=1).err
    repo.kin("mv", "old", "sub/new")
    assert (edges(repo, "Cache"), repo.json("show", "new")["content"]) == ([("depends_on", "new")], "![](../cat.png)")


def test_rm_refuses_a_file_too_large_to_keep_a_copy_of(repo):
    file = repo.node("big.md", "x" * 17_000_000)
    assert "by hand" in repo.kin("rm", "big", status=1).err
    assert file.exists()


def test_sharing_a_node_leaves_its_private_edges_behind(repo):
    node, private = (repo.add(title, "--audience", "private") for title in ("Idea", "Diary"))
    repo.kin("link", node, private)
    repo.kin("set-audience", node, "public")
    text = repo.file_of(node).read_text()
    assert "audience: public" in text
    assert "diary" not in text.lower()
    assert "project" not in text
    assert edges(repo, node) == [("relates_to", "Diary")]


def test_mv_rewrites_links_in_both_directions(repo):
    repo.node("old name.md", "Up: [b](b.md)\n")
    b = repo.node(
        "b.md",
        "---\nparent: [[old name]]\n---\n[[Old Name#Top|label]] `[[old name]]` "
        "[x](old%20name.md#top) [y][r]\n\n[r]: <old name.md>\n",
    )
    node = repo.json("show", "old name")["id"]
    repo.kin("mv", node, "sub/new one")
    assert b.read_text().endswith(
        '\nparent: "[[new one]]"\n---\n[[new one#Top|label]] `[[old name]]` '
        "[x](sub/new%20one.md#top) [y][r]\n\n[r]: <sub/new one.md>\n"
    )
    assert repo.json("show", node)["content"] == "Up: [b](../b.md)"
    assert repo.json("lint") == []


@pytest.mark.parametrize("destination", ["../out", "b", "Con", "why?", ".hidden/x"])
def test_mv_refuses_a_bad_destination(repo, destination):
    repo.node("a.md", "A")
    repo.node("b.md", "B")
    before = repo.snapshot()
    repo.kin("mv", "a", destination, status=1)
    assert repo.snapshot() == before


def test_sync_links_follows_a_rename_by_hand_and_keeps_unresolved_links(repo):
    a, b = repo.add("Alpha [[Nowhere]]"), repo.add("Beta")
    repo.kin("link", a, b, "--why", "why")
    repo.file_of(b).rename(repo.root / ".kin/nodes/renamed.md")
    assert edges(repo, a) == [("relates_to", "Beta")]
    assert repo.json("sync-links", "--dry-run")["updated"] == repo.json("sync-links")["updated"] == 1
    assert "[[renamed|why]]" in repo.file_of(a).read_text()
    assert "[[Nowhere]]" in repo.file_of(a).read_text()
    assert repo.json("sync-links")["updated"] == 0


def test_rm_keeps_a_copy_and_names_what_still_links_to_it(home, repo):
    a, b = repo.add("Alpha"), repo.add("Beta")
    repo.kin("link", a, b)
    replace_in(repo.file_of(b), "\nBeta\n", "\nTyped by hand\n")
    assert repo.json("rm", b)["still_linked_from"] == [a]
    assert any("Typed by hand" in copy.read_text() for copy in (home.root / ".kindex/recovery").rglob("*deleted*"))
    repo.kin("unlink", a, b)
    assert repo.json("lint") == []


def test_another_agents_lock_stops_a_change(repo, monkeypatch):
    node = repo.add("Schema")
    repo.kin("lock", node, "--note", "migrating")
    repo.kin("edit", node, "--append", "Mine")
    monkeypatch.setenv("KIN_AGENT_ID", "other")
    assert "migrating" in repo.kin("edit", node, "--append", "x", status=1).err
    repo.kin("edit", node, "--append", "x", "--force")
    repo.kin("unlock", node, status=1)
    repo.kin("unlock", node, "--force")
    repo.kin("rm", node)


def test_writers_at_once_lose_nothing(repo):
    node = repo.add("Shared")
    commands = [[KIN, "edit", node, "--add-tags", f"t{number}"] for number in range(8)] + [
        [KIN, "add", "Once only"]
    ] * 4
    writers = [subprocess.Popen(command, cwd=repo.root, stdout=subprocess.DEVNULL) for command in commands]
    assert [writer.wait() for writer in writers] == [0] * 12
    assert len(repo.json("show", node)["tags"]) == 8
    assert sorted(repo.titles("list")) == ["Once only", "Shared"]
