import hashlib
import os
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kindex.trust import digests
from kindex.trust.checkout import MAX_REFERENT_BYTES
from support import KIN, Place, Repository, replace_in

CODE = """import re

LIMIT = 10


class Parser:
    def escape(self, text):
        text = text.strip()
        return re.escape(text)

    def other(self):
        return LIMIT
"""
PLACES = ["src/parse.py", "src/parse.py:7-9", "src/parse.py#L7-L9", "src/parse.py::Parser.escape"]


@pytest.fixture
def code(repo):
    file = repo.write("src/parse.py", CODE)
    repo.commit()
    return file


def bound(repo, place, *flags):
    return repo.add("The parser handles escapes", "--referent", place, *flags)


def marks(place, node, *flags):
    return place.json("show", node, *flags)["marks"]


def now(place, node):
    referent = place.json("show", node)["referent"]
    return referent["state"], referent["now"]


def by_hand(repo, path, digest="sha256-lf:" + "0" * 64):
    repo.node("claim.md", f"---\nid: abc1\nreferent:\n  path: {path}\n  digest: {digest}\n---\nA claim.\n")


@pytest.mark.parametrize("place", PLACES)
def test_a_change_shows_everywhere_with_no_command_and_no_write(repo, code, place):
    node = bound(repo, place)
    code.write_bytes(CODE.replace("\n", "\r\n").encode())
    assert marks(repo, node) == []
    replace_in(code, "strip", "lower")
    before = repo.snapshot()
    for command in (("search", "escapes"), ("context",), ("show", node), ("list",), ("why", code)):
        assert "[stale-referent]" in repo.kin(*command).out, command
    assert [found["id"] for found in repo.json("stale")["stale"]] == [node]
    assert repo.snapshot() == before


@pytest.mark.parametrize("place", PLACES[1::2])
def test_edits_elsewhere_do_not_count_even_in_a_shallow_clone(repo, code, place):
    node = bound(repo, place)
    repo.commit()
    code.write_text("\ufeff# One\n# Two\n" + CODE.replace("return LIMIT", "return 0"))
    repo.commit()
    clone = repo.clone("shallow", "--depth=1")
    assert now(clone, node)[0] == "fresh"
    assert clone.json("why", "src/parse.py:11")[0]["reasons"][0].startswith("its referent is")
    assert repo.json("why", "src/parse.py:7") == []
    assert len(repo.json("why", "src/parse.py::escape")) == 1


def test_a_line_added_to_a_symbols_end_counts(repo, code):
    node = bound(repo, "src/parse.py::escape")
    replace_in(code, "escape(text)\n", "escape(text)\n        more()\n")
    assert now(repo, node) == ("stale", "src/parse.py::Parser.escape")
    replace_in(code, "def escape", "def quote")
    assert now(repo, node)[0] == "missing"


def test_a_twin_does_not_stand_in_for_edited_lines(repo):
    file = repo.write("a.txt", "a\nreturn\nb\nreturn\n")
    node = bound(repo, "a.txt:4")
    file.write_text("new\na\nreturn\nb\nreturn\n")
    assert now(repo, node) == ("fresh", "a.txt:5")
    file.write_text("a\nreturn\nb\nraise\n")
    assert now(repo, node)[0] == "stale"


LINES = st.lists(st.sampled_from([b"a", b"b", b""]), max_size=8)


@given(LINES, LINES.filter(bool), LINES, LINES)
def test_lines_are_found_wherever_they_move(before, own, after, added):
    part = digests.of_span(before + own + after, (len(before) + 1, len(before) + len(own)))
    moved = added + before + own + after
    first, last = digests.find_span(moved, part.digest, len(before) + 1)
    assert moved[first - 1 : last] == own


def test_a_long_range_among_identical_lines_is_found():
    """Comparing at each line would take hours."""
    lines = [b"x"] * 100_000 + [b"end"]
    part = digests.of_span(lines, (50_000, 100_001))
    assert digests.find_span([b"x"] * 7 + lines, part.digest, 50_000) == (50_007, 100_008)


@pytest.mark.parametrize("place", ["src/parse.py", *PLACES[1::2]])
def test_renames_are_followed(repo, code, place):
    node = bound(repo, place)
    repo.commit()
    repo.git("switch", "-qc", "side")
    repo.git("mv", "src", "lib")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.commit()
    repo.git("merge", "--no-edit", "side")
    for old, new in (("lib/parse.py", "lib/zwei ü.py"), ("lib/zwei ü.py", "third.py")):
        repo.commit()
        repo.git("mv", old, new)
        time.sleep(0.04)  # Or the index is too young for git's answer to be kept.
        assert now(repo, node) == now(repo, node) == ("fresh", place.replace("src/parse.py", new))
    assert repo.json("why", "third.py")[0]["reasons"][0].startswith("its referent is third.py")
    assert [found["id"] for found in repo.json("stale")["moved"]] == [node]
    replace_in(repo.root / "third.py", "strip", "lower")
    assert now(repo, node)[0] == "stale"
    assert marks(repo, node, "--at", "HEAD") == []
    repo.git("rm", "-qf", "third.py")
    assert now(repo, node)[0] == "missing"


def test_the_past_is_judged_by_its_own_files(repo, code):
    node = bound(repo, PLACES[1])
    repo.commit()
    replace_in(code, "strip", "lower")
    repo.commit()
    code.write_text(CODE)
    assert [marks(repo, node, "--at", at) for at in ("HEAD^", "HEAD", "")] == [[], ["stale-referent"], []]


def test_rebinding_moves_true_of_and_takes_over_the_verification(repo, code):
    node = bound(repo, PLACES[1], "--asserted-at", "2020-01-01", "--true-of", "2020-01-02")
    verify = ("verify", node, "--by", "lee", "--method", "review")
    repo.kin(*verify)
    repo.git("mv", "src", "lib")
    repo.kin("stale", "--rebind", node)
    old = repo.json("show", node)
    assert (old["trusted"], old["verified_by"], old["referent"]["path"]) == (True, "lee", "lib/parse.py")
    repo.commit()
    repo.write("lib/parse.py", "# One\n# Two\n" + CODE.replace("strip()", "lower()\n        text += '!'"))
    assert repo.json("list", "--trusted-only") == []
    assert "--rebind" in repo.kin(*verify, status=1).err
    repo.kin("stale", "--rebind", node)
    new = repo.json("show", node)
    assert (new["trusted"], new["verified_by"], new["prov_method"]) == (True, "dana", "rebind")
    assert new["referent"]["now"] == "lib/parse.py:9-12"
    assert new["true_of"] > "2020-01-03" and new["asserted_at"] == "2020-01-01T00:00:00Z"
    assert new["created_at"] == old["created_at"]


def test_rebinding_verifies_no_node_that_was_not(repo, code):
    node = bound(repo, "src/parse.py")
    repo.kin("verify", node, "--by", "lee", "--method", "review")
    repo.kin("edit", node, "--append", "And more.")
    code.unlink()
    assert "--referent" in repo.kin("stale", "--rebind", node, status=1).err
    repo.write("README.md", "# Use\n\nRun it.\n")
    repo.kin("stale", "--rebind", node, "--referent", "README.md::use")
    assert now(repo, node) == ("fresh", "README.md::Use")
    assert [reason["code"] for reason in repo.json("show", node)["untrusted_because"]] == ["edited-since"]


def test_digests_that_are_stored_already_keep_their_meaning(repo, code):
    code.write_bytes(CODE.replace("\n", "\r\n").encode())
    for scheme in ("sha256-lf", "sha256"):
        by_hand(repo, "src/parse.py\n  lines: 1-2", f"{scheme}:{hashlib.sha256(CODE.encode()).hexdigest()}")
        assert now(repo, "abc1")[0] == "fresh"
    replace_in(code, "other", "last")
    assert now(repo, "abc1")[0] == "stale"
    by_hand(repo, "src/parse.py", "future9:00")
    assert marks(repo, "abc1") == ["unchecked-referent"]


def test_a_shared_referent_never_leaves_the_repository(repo, home):
    outside = home.write("outside.txt", "mine\n")
    digest = "sha256-lf:" + hashlib.sha256(b"mine\n").hexdigest()
    (repo.root / "link").symlink_to(outside)
    (repo.root / "folder").symlink_to(home.root)
    for path in (outside, "../home/outside.txt", "~/outside.txt", "link", "folder/outside.txt", ".git/HEAD", '"a\\0"'):
        by_hand(repo, path, digest)
        [found] = repo.json("stale")["unreadable"]
        assert found["actual_digest"] is None and marks(repo, "abc1") == ["unchecked-referent"]
        repo.kin("stale", "--rebind", "abc1", status=1)
    assert now(repo, bound(repo, outside, "--audience", "private")) == ("fresh", "~/outside.txt")


def test_a_fifo_and_a_huge_file_are_not_read(repo):
    os.mkfifo(repo.root / "pipe")
    os.truncate(repo.write("huge", ""), MAX_REFERENT_BYTES + 1)
    for path, state in (("pipe", "missing"), ("huge", "unreadable")):
        by_hand(repo, path)
        assert now(repo, "abc1")[0] == state
        repo.kin("add", "Words", "--referent", path, status=1)


def test_a_sparse_checkout_makes_nothing_stale(repo, code):
    node = bound(repo, "src/parse.py")
    repo.commit()
    repo.git("sparse-checkout", "set", ".kin")
    assert marks(repo, node) == ["unchecked-referent"]


def test_urls_and_repository_states_are_only_listed(repo):
    node = bound(repo, "http://127.0.0.1:9/spec", "--referent-digest", "a" * 64)
    repo.add("As released", "--referent", ".", "--referent-scope", "repo", "--referent-digest", "b" * 40)
    sweep = repo.json("stale")
    assert (sweep["checked"], sweep["unhashable"], marks(repo, node)) == (2, 2, [])
    assert repo.json("stale", "--rebind", node, "--referent-digest", "c" * 64)["content_digest"] == "c" * 64


def test_a_private_referent_is_sought_in_its_own_project_and_worktree(repo, code, home):
    node = bound(repo, "src/parse.py", "--audience", "private")
    everywhere = repo.add("For all", "--referent", "src/parse.py", "--audience", "private", "--scope", "global")
    other = Repository.create(repo.root.parent / "other")
    other.write("src/parse.py", "something else\n")
    assert [now(place, it)[0] for place in (other, home) for it in (node, everywhere)] == ["fresh"] * 4
    assert len(repo.json("why", code)) == 2
    repo.git("worktree", "add", "-q", "../second")
    second = Place(repo.root.parent / "second")
    second.write("src/parse.py", "changed\n")
    assert (marks(second, node), marks(repo, node)) == (["stale-referent"], [])
    assert len(repo.json("stale", "--base-dir", "../second")["stale"]) == 1


def test_checking_loads_nothing_that_it_does_not_need(repo, code):
    def imports():
        time.sleep(0.04)  # A file this young is read again.
        repo.kin("list")
        return repo.process(sys.executable, "-X", "importtime", KIN, "search", "escapes").err

    repo.add("Escapes in general")
    assert "freshness" not in imports()
    bound(repo, PLACES[1])
    loaded = imports()
    assert "freshness" in loaded and "subprocess" not in loaded and "tree_sitter" not in loaded


def test_mistakes(repo, code):
    repo.write("a.txt", "words\n")
    for place, message in (
        ("src/parse.py:40-50", "has 12 lines"),
        ("src/parse.py:9-7", "names none"),
        ("src/parse.py::escap", "Did you mean 'escape'"),
        ("a.txt::words", "no parser"),
        ("src/nothing.py:1", "no file src/nothing.py"),
    ):
        assert message in repo.kin("add", "Words", "--referent", place, status=None).err
    assert repo.json("list") == []
    assert "no folder" in repo.kin("stale", "--base-dir", "nowhere", status=2).err


def test_sharing_a_node_puts_no_path_of_this_machine_in_the_repository(repo, home):
    file = repo.write("src/parse.py", CODE)
    inside = home.add("The limit is ten", "--referent", f"{file}:3")
    home.kin("verify", inside, "--by", "dana", "--method", "read")
    repo.kin("set-audience", inside, "team")
    assert "path: src/parse.py\n" in repo.file_of(inside).read_text()
    assert repo.titles("list", "--trusted-only") == ["The limit is ten"]

    other = Repository.create(repo.root.parent / "other")
    other.write("src/parse.py", CODE)
    before = repo.snapshot()
    for place, path in ((repo, home.write("salaries.txt", "1")), (other, "src/parse.py")):
        node = place.add(f"About {place.root.name}", "--referent", path, "--audience", "private")
        assert "outside the repository" in repo.kin("set-audience", node, "team", status=1).err
    assert repo.snapshot() == before
