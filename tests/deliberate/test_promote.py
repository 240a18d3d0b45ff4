from pathlib import Path

import pytest

NOTE = """---
tags: [grievances]
---
# Monday with the board

Salaries were discussed.

## Decision

Invoices go through
the queue. %% Lee was wrong %% Print `%%` as it is.

### Why

Retries.

## Keep carts for one hour

As in [[Diary|my notes]].

## Empty
"""
SHARE = ("--type", "decision", "--audience", "team")


@pytest.fixture
def note(notes):
    notes.write("Diary.md", "Dear diary.\n")
    return notes.write("monday.md", NOTE.replace("\n", "\r\n"))


def test_a_note_becomes_a_private_node_once_even_in_a_repository(repo, note):
    before = note.read_bytes()
    node = repo.json("promote", "Monday with the board", "--type", "decision")
    text = Path(node["file"]).read_text()
    assert node["audience"] == "private" and 'spawned_from:\n  - "[[monday|promoted]]"' in text and "grievances" in text
    assert "a document already" in repo.kin("promote", "Diary", "--type", "document", status=1).err
    assert note.read_bytes() == before
    note.write_text(NOTE + "More.\n")
    again = repo.json("promote", "Monday with the board", "--type", "decision")
    assert (again["id"], again["changed"]) == (node["id"], [])


def test_a_shared_section_tells_nothing_of_its_note_which_stays_as_it_is(repo, notes, note):
    before = note.read_bytes()
    node = repo.json("promote", "monday", "--section", "## decision", *SHARE)
    text = Path(node["file"]).read_text()
    assert node["title"] == "Invoices go through the queue" and "Retries." in text and "Print `%%` as" in text
    assert not any(word in text.lower() for word in ("monday", "salaries", "grievances", "lee was", "carts"))
    assert "Origin: Monday with the board" in repo.kin("show", node["id"]).out
    assert repo.json("promote", "monday", "--section", "Decision", *SHARE)["id"] == node["id"]

    carts = ("promote", "monday", "--section", "Keep carts for one hour", *SHARE)
    assert "--plain-links" in repo.kin(*carts, status=1).err
    assert Path(repo.json(*carts, "--plain-links")["file"]).read_text().endswith("As in my notes.\n")
    assert note.read_bytes() == before and len(list(notes.root.glob("kin/*"))) == 1
    assert "Origin" not in repo.kin("search", "board").out
    repo.kin("lint")


def test_a_shared_note_is_named_by_its_offspring(repo):
    repo.node("minutes.md", "Text.\n\nOpen point\n----------\nDo refunds expire?\n")
    node = repo.json("promote", "minutes", "--type", "question", "--section", "Open point")
    text = Path(node["file"]).read_text()
    assert node["audience"] == "team" and "[[minutes|" in text and text.endswith("---\nDo refunds expire?\n")


def test_a_node_that_kin_made_holds_the_edge_itself(repo):
    source = repo.add("# Musings\n\n## Carts expire every hour\n\nThey hold stock.", "--audience", "private")
    node = repo.json("promote", source, "--section", "Carts expire every hour", *SHARE)
    assert f'from: "[[{Path(node["file"]).stem}]]"' in repo.file_of(source).read_text()
    assert repo.json("promote", source, "--section", "Carts expire every hour", *SHARE)["id"] == node["id"]


def test_in_place_patches_the_header(repo, note):
    line = ("promote", "monday", "--type", "decision", "--in-place")
    assert repo.json(*line, "--dry-run")["changed"] == [] and note.read_text() == NOTE
    assert repo.json(*line)["changed"] == [str(note)] and repo.json(*line)["changed"] == []
    assert repo.titles("list", "--type", "decision") == ["Monday with the board"]
    assert note.read_text().endswith(NOTE.removeprefix("---\n"))
    assert "type of its own" in repo.kin(*line, "--type", "question", status=1).err


@pytest.mark.parametrize(("section", "complaint"), [("Decison", "Decision"), ("Empty", "has no text")])
def test_a_bad_section_writes_nothing(repo, notes, note, section, complaint):
    before = notes.snapshot(), repo.snapshot()
    assert complaint in repo.kin("promote", "monday", "--section", section, *SHARE, status=1).err
    assert (notes.snapshot(), repo.snapshot()) == before
