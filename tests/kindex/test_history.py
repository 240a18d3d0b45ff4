"""trail, blame, log and changelog."""

import os
import shutil

import pytest

from support import KIN, Repository, as_another_user, look_alike, replace_in


def trail(place, node):
    """The oldest first."""
    return place.json("trail", node)["activity_log"][::-1]


def story(events):
    return [(event["action"], event["actor"].partition("@")[0], event["subject"]) for event in events]


def blamed(place, node):
    result = place.json("blame", node)
    return {row["text"]: row["actor"].partition("@")[0] for row in result["fields"] + result["paragraphs"]}


@pytest.fixture
def node(repo):
    node = repo.add("Retries back off. They stop after five.", "--tags", "net")
    repo.commit("Add retries", on="2026-01-10")
    repo.kin("edit", node, "--add-tags", "ops", "--append", "Jitter is small.")
    repo.commit("Add jitter", by="lee", on="2026-02-10")
    return node


def test_a_trail_has_each_commit_with_its_author_and_fields(repo, node):
    added, edited = trail(repo, node)
    assert story([added, edited]) == [("added", "dana", "Add retries"), ("edited", "lee", "Add jitter")]
    assert (edited["commit"], edited["timestamp"]) == (repo.git("rev-parse", "HEAD"), "2026-02-10T12:00:00Z")
    assert edited["details"]["diffs"].keys() == {"tags", "content"}
    assert edited["details"]["diffs"]["tags"] == {"old": ["net"], "new": ["net", "ops"]}
    assert "tags: +ops\n    content:\n      + Jitter is small." in repo.kin("trail", node).out


def test_it_follows_the_id_through_a_rename_that_git_cannot(repo, node):
    file = repo.file_of(node)
    file.rename(file.with_name("Something else.md")).write_text(f"---\nid: {node}\n---\nWholly rewritten.\n")
    assert story(trail(repo, node))[2:] == [("edited", "dana", "")]
    repo.commit("Rewrite")
    repo.kin("mv", node, "deep/er")
    repo.commit("Move")
    assert [event["action"] for event in trail(repo, node)] == ["added", "edited", "edited", "moved"]
    assert trail(repo, node)[-1]["moved_from"].endswith("Something else.md")


def test_it_follows_a_note_without_an_id(repo):
    text = "Some words that stay the same, and then a few more that also do.\n"
    file = repo.node("First.md", text)
    repo.commit("One")
    file.unlink()
    file = repo.node("Second.md", text + "More.\n")
    repo.commit("Two")
    file.rename(file.with_name("Third.md"))
    assert [event["subject"] for event in trail(repo, "Third")] == ["One", "Two", ""]
    repo.kin("edit", "Third", "--add-tags", "pinned")
    repo.commit("Three")
    assert [event["subject"] for event in trail(repo, "Third")] == ["One", "Two", "Three"]


def test_it_does_not_join_look_alikes_as_git_does(repo):
    old = repo.node("old.md", look_alike("aaaa", "Old"))
    repo.commit("Add old")
    old.unlink()
    repo.node("new.md", look_alike("bbbb", "New"))
    repo.commit("Swap")
    assert "Add old" in repo.git("log", "--follow", ".kin/nodes/new.md")
    assert story(trail(repo, "bbbb")) == [("added", "dana", "Swap")]
    assert story(trail(repo, "Old")) == [("added", "dana", "Add old"), ("deleted", "dana", "Swap")]
    repo.node("new.md", look_alike("cccc", "In its place"))
    repo.commit("Replace")
    assert story(trail(repo, "cccc")) == [("added", "dana", "Replace")]


def test_it_covers_the_supersession_chain_from_any_member(repo, node):
    second = repo.json("supersede", node, "Never retry.")["id"]
    repo.commit("Second", on="2026-03-10")
    third = repo.json("supersede", second, "Retry once.")["id"]
    for member in (node, second, third):
        assert [entry["id"] for entry in repo.json("trail", member)["chain"]] == [node, second, third]
    assert [event["action"] for event in trail(repo, third)] == ["added", "edited", *["superseded", "added"] * 2]
    repo.kin("rm", node)
    assert repo.json("trail", third)["chain"][0]["status"] == "deleted"


def test_uncommitted_edits_name_their_agent_until_they_are_committed_or_thrown_away(repo, node, monkeypatch):
    monkeypatch.setenv("KIN_AGENT_ID", "robot")
    repo.kin("edit", node, "--append", "By an agent.")
    replace_in(repo.file_of(node), "five", "six")
    assert story(trail(repo, node))[2:] == [("edited", "robot", "kin edit"), ("edited", "dana", "")]
    assert story(repo.json("log", "--actor", "robot")) == [("edited", "robot", "kin edit")]
    assert blamed(repo, node)["By an agent."] == "robot"
    repo.git("stash", "-q")
    assert len(trail(repo, node)) == len(repo.json("log")) == 2
    repo.git("stash", "pop", "-q")
    repo.commit("Both")
    assert story(trail(repo, node))[2:] == story(repo.json("log"))[:1] == [("edited", "dana", "Both")]


def test_history_follows_the_branch(repo, node):
    assert len(trail(repo, node)) == 2
    repo.git("switch", "-qc", "side", "HEAD~")
    repo.kin("edit", node, "--title", "On the side")
    repo.commit("Side")
    assert [event["subject"] for event in trail(repo, node)] == ["Add retries", "Side"]
    repo.git("commit", "-q", "--amend", "-m", "Amended")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert [event["subject"] for event in trail(repo, node)] == ["Add retries", "Amended"]


def test_a_merge_is_not_blamed_for_what_it_combined(repo, node):
    file = repo.file_of(node)
    repo.diverge(
        lambda: [replace_in(file, "back off", "wait"), repo.kin("edit", node, "--add-tags", "ours")],
        lambda: [
            replace_in(file, "five", "six"),
            repo.kin("edit", node, "--add-tags", "theirs"),
            repo.kin("mv", node, "x"),
        ],
    )
    repo.git("merge", "--no-commit", "other")
    repo.commit("Merge", by="merger")
    assert "merger" not in {event["actor"] for event in trail(repo, node) + repo.json("log")}
    assert not any(event["overruled"] for event in trail(repo, node))
    who = blamed(repo, node)
    assert [who[text] for text in (node, "net", "ops", "ours", "theirs", "Jitter is small.")] == [
        "dana", "dana", "lee", "dana", "lee", "lee",
    ]  # fmt: skip
    assert "merger" not in who.values()


def test_what_a_merge_set_aside_or_added_is_shown(repo, node):
    repo.diverge(*(lambda title=title: repo.kin("edit", node, "--title", title) for title in ("Ours", "Theirs")))
    repo.git("merge", "other", status=1)
    repo.kin("resolve", "--ours")
    repo.kin("edit", node, "--add-tags", "sneaked")
    repo.commit("Merge", by="merger")
    events = {event["subject"]: event for event in trail(repo, node)}
    assert (events["Work of lee"]["overruled"], events["Work of dana"]["overruled"]) == (["title"], [])
    assert events["Work of lee"] in repo.json("log")
    assert list(events["Merge"]["details"]["diffs"]) == ["tags"]
    assert (blamed(repo, node)["Ours"], blamed(repo, node)["sneaked"]) == ("dana", "merger")


def test_a_wrong_clock_does_not_reorder_a_trail(repo, node):
    repo.kin("edit", node, "--title", "Latest")
    repo.commit("From the past", on="2001-01-01")
    assert trail(repo, node)[-1]["subject"] == "From the past"


def test_blame_keeps_a_code_block_whole_and_sees_through_rewrapping(repo, node):
    repo.kin("edit", node, "--append", "```\na()\n\nb()\n```")
    repo.commit(by="coder")
    replace_in(repo.file_of(node), "Jitter is", "Jitter\nis")
    repo.commit(by="formatter")
    assert [row["actor"] for row in repo.json("blame", node)["paragraphs"]] == ["dana", "lee", "coder"]


def test_log_and_changelog_select_by_date_and_actor(repo, node):
    repo.kin("rm", repo.add("Short-lived"))
    assert [event["action"] for event in repo.json("log")] == ["deleted", "added", "edited", "added"]
    assert len(repo.json("log", "--n", "3")) == 3
    assert repo.json("changelog")["groups"].keys() == {"Added", "Deleted"}
    assert repo.json("changelog", "--since", "2026-02-10", "--actor", "LEE")["groups"].keys() == {"Edited"}
    assert repo.json("changelog", "--since", "11 Feb 2026", "--actor", "lee@example.com")["groups"] == {}
    assert "latest 1" in repo.kin("changelog", "--limit", "1").err
    assert "nor a date" in repo.kin("changelog", "--since", "whenever", status=1).err
    assert [event["actor"] for event in repo.json("log", "--since", "HEAD~")][2:] == ["lee"]


def test_a_move_is_one_entry_wherever_the_limit_cuts(repo):
    for number in range(6):
        repo.node(f"a/{number}.md", f"Note number {number}.\n")
    repo.commit()
    repo.git("mv", ".kin/nodes/a", ".kin/nodes/b")
    repo.commit()
    assert [event["action"] for event in repo.json("log", "--n", "7")] == ["moved"] * 6 + ["added"]
    assert [event["action"] for event in repo.json("log", "--n", "2")] == ["moved"] * 2


@pytest.mark.parametrize("has_copies", [True, False])
def test_a_vault_that_is_not_in_git_has_the_activity_log(notes, home, has_copies):
    notes.write("Old note.md", "---\ncreated: 2020-05-01\n---\nFrom before.\n")
    notes.kin("edit", "Old note", "--add-tags", "x")
    notes.kin("edit", "Old note", "--append", "More.")
    if not has_copies:
        shutil.rmtree(home.root / ".kindex/recovery")
    events = trail(notes, "Old note")
    assert [event["action"] for event in events] == ["present", "edited", "edited"]
    assert [list(event["details"]["diffs"]) for event in events[1:]] == [["tags"], ["content"]]
    assert notes.json("log") == events[:0:-1]
    assert (blamed(notes, "Old note")["From before."], blamed(notes, "Old note")["More."]) == ("", "dana")


def test_a_vault_in_git_has_its_commits(notes):
    vault = Repository.create(notes.root.parent)
    notes.write("Note.md", "Text.\n")
    vault.git("add", "notes")
    vault.git("commit", "-qm", "Back up")
    assert story(trail(notes, "Note")) == story(notes.json("log")) == [("added", "dana", "Back up")]


def test_a_trail_goes_with_a_node_into_the_vault(repo, node):
    repo.kin("set-audience", node, "private")
    assert [event["action"] for event in trail(repo, node)] == ["added", "edited", "moved"]
    assert blamed(repo, node)["ops"] == "lee"


def test_before_the_first_commit(repo):
    node = repo.add("New")
    assert story(trail(repo, node)) == story(repo.json("log")) == [("added", "dana", "kin add")]


def test_a_users_git_settings_change_nothing(repo, node, home):
    expected = trail(repo, node)
    shutil.rmtree(home.root / ".kindex/cache")
    for setting in (
        "color.ui=always",
        "log.showSignature=true",
        "diff.renames=copies",
        "i18n.logOutputEncoding=utf-16",
    ):
        repo.git("config", *setting.split("="))
    assert trail(repo, node) == expected


def test_a_corrupt_history_cache_is_rebuilt(repo, node, home):
    expected = trail(repo, node)
    [cache] = (home.root / ".kindex/cache").glob("*.history")
    cache.write_bytes(cache.read_bytes()[:4096] + os.urandom(30_000))
    assert trail(repo, node) == expected


def test_with_a_read_only_data_folder(repo, node, home):
    repo.kin("edit", node, "--title", "Uncommitted")
    home.process("chmod", "-R", "a-w", ".kindex")
    try:
        for command, text in ((["trail", node], "kin edit"), (["list", "--at", "HEAD"], "Retries"), (["log"], "lee")):
            assert text in repo.process(*as_another_user([KIN, *command])).out
    finally:
        home.process("chmod", "-R", "u+w", ".kindex")


def test_notes_without_ids_that_had_one_path_or_one_name_are_not_joined(repo):
    repo.node("a.md", "# Alpha\n")
    repo.node("x/README.md", "# Old readme\n")
    repo.commit("Add")
    repo.git("mv", ".kin/nodes/a.md", ".kin/nodes/b.md")
    repo.git("rm", "-q", ".kin/nodes/x/README.md")
    repo.node("y/README.md", "# Something else entirely\n")
    repo.commit("Move")
    repo.node("a.md", "# Other\n")
    repo.commit("Reuse")
    for title, subjects in (("Alpha", "Add Move"), ("Other", "Reuse"), ("Something else entirely", "Move")):
        assert [(event["subject"], event["overruled"]) for event in trail(repo, title)] == [
            (s, []) for s in subjects.split()
        ]
    assert repo.json("restore", "Alpha", "--at", "HEAD")["changed"] == []
    assert repo.json("restore", "Old readme")["title"] == "Old readme"


@pytest.mark.parametrize("order", ["delete first", "copy first"])
def test_a_rename_that_took_two_commits(repo, order):
    old = repo.node("seven.md", look_alike("adr-7", "Seven"))
    repo.commit(by="ann")
    halves = [old.unlink, lambda: repo.node("7.md", look_alike("adr-7", "Seven"))]
    for half in halves[:: 1 if order == "delete first" else -1]:
        half()
        repo.commit(by="cy")
    assert set(blamed(repo, "adr-7").values()) == {"ann"}
    assert trail(repo, "adr-7")[-1]["action"] in ("restored", "moved")


def test_during_a_merge_the_other_sides_work_is_theirs(repo, node):
    repo.diverge(
        lambda: repo.kin("edit", node, "--title", "Ours"),
        lambda: [repo.kin("edit", node, "--title", "Theirs", "--add-tags", "theirs"), repo.add("Incoming")],
    )
    repo.git("merge", "other", status=1)
    repo.kin("resolve", "--ours")
    assert set(blamed(repo, "Incoming").values()) == {blamed(repo, node)["theirs"]} == {"lee"}
    assert all(event["commit"] for event in repo.json("log"))
    repo.git("merge", "--abort")
    assert "Work of lee" not in repo.kin("log").out


def test_a_node_that_a_merge_left_out_can_be_found(repo, node, home):
    repo.diverge(lambda: None, lambda: repo.add("Left out"))
    repo.git("merge", "-s", "ours", "--no-edit", "other")
    shutil.rmtree(home.root / ".kindex")
    assert trail(repo, "Left out")[0]["overruled"] == repo.json("log")[0]["overruled"] == ["node"]
    assert repo.json("restore", "Left out")["changed"]


def test_a_stashed_edit_is_no_part_of_what_was_done_by_hand_since(repo, node):
    repo.kin("edit", node, "--append", "Stashed.")
    repo.git("stash", "-q")
    replace_in(repo.file_of(node), "five", "six")
    assert story(trail(repo, node))[2:] == [("edited", "dana", "")]
