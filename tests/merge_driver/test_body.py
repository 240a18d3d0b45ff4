import pytest

from merge_driver.node import merge_node
from vault.conflicts import resolved

LINUX, MACOS = (f"\nOn {system} run:\n\n```\nmake\n```\n\n- Wait.\n" for system in ("Linux", "macOS"))
FENCED = "Intro.\n\n```\na = 1\nb = 2\n```\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("One here. Two here.\n", "First here. Two here.\n", "One here. Second here.\n", "First here. Second here.\n"),
        ("- one\n- two\n", "- first\n- two\n", "- one\n- second\n", "- first\n- second\n"),
        ("text\n", "text\nours\n", "text\nalso theirs\n", "text\nalso theirs\nours\n"),
        ("Text.", "Text.\n\nBy us.", "Text.\n\nAnd them.", "Text.\n\nAnd them.\n\nBy us."),
        ("Text.\n", "Text. By us.\n", "Text. And them.\n", "Text. And them. By us.\n"),
        ("Text.\n", "Changed.\n", "Text.\n\nMore.\n", "Changed.\n\nMore.\n"),
        ("- a\n\nEnd.\n", "- a\n- c\n- x\n\nEnd.\n", "- a\n- b\n- x\n\nEnd.\n", "- a\n- b\n- x\n- c\n\nEnd.\n"),
        ("Intro.\n", "Intro.\none\n", "Intro.\none\ntwo\n", "Intro.\none\ntwo\n"),
        ("Intro.\n", "Intro.\n" + LINUX, "Intro.\n" + MACOS, "Intro.\n" + LINUX + MACOS),
        ("- a\n", "- b\n- a\n", "- c\n- a\n", "- b\n- c\n- a\n"),
        ("Text.\n", "Text.\n\n## Log\n\nUs.\n", "Text.\n\n## Log\n\nThem.\n", "Text.\n\n## Log\n\nThem.\n\nUs.\n"),
        (FENCED, FENCED + "\nUs.\n", FENCED + "\n```\nc\n```\n", FENCED + "\nUs.\n\n```\nc\n```\n"),
        (
            "One here.\r\nTwo here.\r\n",
            "First here.\r\nTwo here.\r\n",
            "One here.\r\nSecond.\r\n",
            "First here.\r\nSecond.\r\n",
        ),
        ("One here.\nTwo here.\n", "One here.\r\nTwo here.\r\n", "One here.\nSecond.\n", "One here.\r\nSecond.\r\n"),
        ("第一句。第二句。\n", "第1句。第二句。\n", "第一句。第2句。\n", "第1句。第2句。\n"),
    ],
)
def test_what_git_cannot_merge_by_line(base, ours, theirs, expected):
    assert merge_node(base, ours, theirs) == merge_node(base, theirs, ours) == (expected, [])


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("Keep logs for 30 days.\n", "Keep traces for 30 days.\n", "Keep logs for 90 days.\n"),
        ("Keep logs\nfor 30 days.\n", "Keep traces\nfor 30 days.\n", "Keep logs\nfor 90 days.\n"),
        ("Use e.g. Redis here.\n", "Avoid e.g. Redis here.\n", "Use e.g. Kafka here.\n"),
        ("One here. Two here.\n", "One here.\n", "One here. Two there.\n"),
        ("One here.\n\nEnd.\n", "One here.\n\nUs.\n\nEnd.\n", "One here.\n\nThem.\n\nEnd.\n"),
        ("Text here.\n", "Text here\n", "Text here. More of it.\n"),
        (FENCED, FENCED.replace("a = 1", "a = 3"), FENCED.replace("b = 2", "b = 4")),
        ("```\n- a\n```\n", "```\n- a\n- b\n```\n", "```\n- a\n- c\n```\n"),
        ("Use Redis.\n\nNever use Mongo.\n", "Use Redis.\n", "Use Redis.\n\nNever use Mongo. It lost our data.\n"),
        ("- Allowed\n- Forbidden\n", "- Allowed\n", "- Allowed\n- Forbidden\n  - force push\n"),
        ("", "Ours.\n", "Theirs.\n"),
    ],
)
def test_no_sentence_is_invented(base, ours, theirs):
    merge = merge_node(base, ours, theirs)
    assert merge.conflicts == ["content"]
    assert (resolved(merge.text, lambda clash: clash.ours), resolved(merge.text, lambda clash: clash.theirs)) == (
        ours,
        theirs,
    )


def test_a_move_does_not_undo_a_removal():
    assert merge_node("- a\n- b\n- c\n", "- B\n- c\n- d\n", "- b\n- c\n- a\n").conflicts == ["content"]


def test_markers_enclose_just_the_passage_that_clashes():
    merge = merge_node("- a\n- b\n- c\n", "- A\n- x\n- c\n", "- a\n- y\n- C\n")
    assert merge.text == "- A\n<<<<<<< ours\n- x\n=======\n- y\n>>>>>>> theirs\n- C\n"


def test_a_paragraph_added_after_a_clash_is_no_part_of_it():
    merge = merge_node("Stop after five.\n", "Stop after six.\n", "Stop after seven.\n\nAdd jitter.\n")
    assert merge.text == "<<<<<<< ours\nStop after six.\n=======\nStop after seven.\n>>>>>>> theirs\n\nAdd jitter.\n"
