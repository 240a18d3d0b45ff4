import pyromark
import pytest

from support import look_alike, replace_in

RULE = """---
id: rule
type: constraint
title: No raw SQL
paths:
  - src/**
  - lib/**
action: block
forbid:
  - execute
expires: 2099-06-01
---
Use the query builder.
"""
KINDS = ("added", "changed", "superseded", "removed")


def listed(repo, *arguments):
    report = repo.json("diff", *arguments)
    return {kind: [node["title"] for node in report[kind]] for kind in KINDS if report[kind]}


@pytest.fixture
def rule(repo):
    file = repo.node("rule.md", RULE)
    repo.commit()
    repo.git("switch", "-qc", "feature")
    return file


def test_a_branch_is_compared_from_where_it_left_its_base(repo):
    edited, replaced, removed, moved = map(repo.add, ("Edited", "Replaced", "Removed", "Moved"))

    def feature():
        repo.kin("edit", edited, "--add-tags", "new")
        repo.kin("supersede", replaced, "Replacement")
        repo.kin("rm", removed)
        repo.kin("mv", moved, "elsewhere")

    repo.diverge(lambda: repo.add("Only on main"), feature)
    expected = {
        "added": ["Replacement"],
        "changed": ["Edited", "Moved"],
        "superseded": ["Replaced"],
        "removed": ["Removed"],
    }
    assert listed(repo, "main..other") == listed(repo, "main...other") == expected
    assert listed(repo) == {}
    repo.git("switch", "-q", "other")
    repo.add("Uncommitted")
    repo.add("Private", "--audience", "private")
    assert listed(repo, "main..") == expected
    assert listed(repo) == listed(repo, "main") == expected | {"added": ["Replacement", "Uncommitted"]}
    report = repo.json("diff")
    assert report["changed"][0]["diffs"] == {"tags": {"old": "", "new": ["new"]}}
    assert report["superseded"][0]["superseded_by"]["title"] == "Replacement"


def test_on_the_main_branch_it_is_what_is_not_pushed(repo):
    repo.add("Pushed")
    assert listed(repo) == {"added": ["Pushed"]}
    repo.commit()
    clone = repo.clone("clone")
    clone.add("Not pushed")
    clone.commit()
    assert listed(clone) == {"added": ["Not pushed"]}


def test_look_alikes_are_not_taken_for_one_node(repo):
    old = repo.node("old.md", look_alike("aaaa", "Old"))
    repo.commit()
    old.write_text(look_alike("bbbb", "New"))
    assert listed(repo) == {"added": ["New"], "removed": ["Old"]}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("block", "verify", "from block to verify"),
        ("action: block\n", "", "from block to warn"),
        ("  - lib/**\n", "", "no longer names lib/**"),
        ("  - lib/**\n", "  - lib/**\n  - '!src/old/**'\n", "exempts src/old/**"),
        ("execute", "execute_many", "no longer forbids execute"),
        ("2099-06", "2099-01", "ends on 2099-01-01"),
        ("type: constraint", "type: concept", "now a concept"),
        ("action:", "status: archived\naction:", "archived"),
        ("action:", "invalidated: {by: lee}\naction:", "invalidated"),
        ("action:", "trigger: pre-deploy\naction:", "only for pre-deploy"),
        ("builder.", "builder if you like.", "reworded"),
        ("Use the", "It is no longer true that:\n\nUse the", "reworded"),
        ("forbid:", "forbid: [", "can no longer be read"),
    ],
)
def test_a_loosened_constraint_stands_out(repo, rule, old, new, reason):
    replace_in(rule, old, new)
    [loosened] = repo.json("diff")["loosened"]
    assert any(reason in text for text in loosened["loosened"])
    assert repo.kin("diff").out.split("\n")[2] == "!! 1 constraint loosened or removed"
    assert "> [!WARNING]" in repo.kin("diff", "--format", "markdown").out


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  - lib/**\n", "  - lib/**\n  - app/**\n"),
        ("paths:\n  - src/**\n  - lib/**\n", ""),
        ("expires: 2099-06-01\n", ""),
        ("builder.\n", "builder.\n\nAlso in tests.\n"),
    ],
)
def test_a_tightened_one_does_not(repo, rule, old, new):
    replace_in(rule, old, new)
    assert (listed(repo), repo.json("diff")["loosened"]) == ({"changed": ["No raw SQL"]}, [])


def test_a_constraint_that_is_deleted_hidden_or_superseded_by_a_weaker_one(repo, rule):
    def reasons():
        repo.commit()
        found = [node["loosened"] for span in ("main", "main..HEAD") for node in repo.json("diff", span)["loosened"]]
        repo.git("reset", "-q", "--hard", "main")
        return found

    rule.unlink()
    assert reasons() == [["it is removed"]] * 2
    repo.write(".kinignore", "rule.md\n")
    assert reasons() == [["it is removed"]] * 2
    replace_in(repo.file_of(repo.json("supersede", "rule", "Prefer the builder.")["id"]), "block", "warn")
    assert reasons() == [["its action goes from block to warn", "it is reworded"]] * 2


def test_a_nodes_text_stays_text_in_markdown(repo, rule):
    text = "<img src=x> **bold** [link](https://example.com) @lee fixes #1"
    repo.add("```\n# Heading\n```\n\n<script>", "--title", text, "--tags", "<b>")
    page = pyromark.html(repo.kin("diff", "--format", "markdown").out)
    assert not any(markup in page for markup in ("<img", "<a ", "<script", "<b>", "<h1", "<strong>bold", "@lee", "#1"))
    assert "&lt;img src=x&gt; **bold**" in page


def test_markdown_fits_a_comment(repo, rule):
    for number in range(60):
        repo.node(f"{number}.md", "word " * 1000)
    text = repo.kin("diff", "--format", "markdown").out
    assert len(text) < 65_536
    assert "more nodes" in text


def test_a_range_that_names_nothing(repo, rule, home):
    assert "'mian' is no commit" in repo.kin("diff", "mian..HEAD", status=1).err
    assert "no shared nodes" in home.kin("diff", status=1).err


def test_a_clone_without_the_base_is_not_told_that_nothing_changed(repo, rule):
    rule.unlink()
    repo.commit()
    repo.git("switch", "-q", "main")
    assert "no main branch" in repo.clone("ci", "--single-branch", "-b", "feature").kin("diff", status=1).err


def test_every_kin_folder_counts_also_one_that_is_deleted(repo):
    nested = repo.write("api/.kin/nodes/rule.md", RULE)
    repo.commit()
    repo.git("switch", "-qc", "feature")
    replace_in(nested, "block", "warn")
    assert [node["path"] for node in repo.json("diff")["loosened"]] == ["api/.kin/nodes/rule.md"]
    repo.git("rm", "-rfq", "api", ".kin")
    repo.commit()
    assert listed(repo) == listed(repo, "main..feature") == {"removed": ["No raw SQL"]}


def test_a_private_node_in_the_repository_is_left_out(repo, rule):
    repo.node("mine.md", "---\naudience: private\n---\n# My secret\n")
    assert listed(repo) == {}


def test_the_order_of_lines_and_of_exemptions_counts(repo):
    file = repo.node("rule.md", RULE.replace("lib/**", "'!src/gen/**'") + "\nFirst.\n\nSecond.\n")
    repo.commit()
    replace_in(file, "  - src/**\n  - '!src/gen/**'", "  - '!src/gen/**'\n  - src/**")
    replace_in(file, "First.\n\nSecond.", "Second.\n\nFirst.")
    text = repo.kin("diff").out
    assert "exemptions are in another order" in text and "+ Second." in text
