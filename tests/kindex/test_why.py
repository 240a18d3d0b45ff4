import time

import pytest

from support import Repository, replace_in


def node(repo, title, header):
    repo.node(f"{title}.md", f"---\nid: {title.replace(' ', '-')}\n{header}\n---\n")


@pytest.fixture
def code(repo):
    file = repo.write("src/orders/store.py", "one\ntwo\nthree\n")
    repo.commit()
    return file


def test_constraints_and_decisions_come_first_and_only_what_is_in_force(repo, code):
    for title, header in {
        "A note": "files: [src/orders/store.py]",
        "A folder note": "files: [src]",
        "A claim": "referent: {path: src/orders/store.py, lines: 1-2}",
        "Decision": "type: decision\npaths: ['*.py']",
        "Gentle rule": "type: constraint\npaths: [src/]",
        "Hard rule": "type: constraint\naction: block\npaths: ['src/**/st[a-z]re.*']",
        "Elsewhere": "type: constraint\npaths: [docs/**, /orders]",
        "Near miss": "files: [src/order]",
        "Exempt": "type: constraint\npaths: ['src/**', '!**/store.py']",
        "Expired": "expires: 2020-01-01\npaths: [src/**]",
        "Deprecated": "status: deprecated\npaths: [src/**]",
        "Invalidated": "invalidated: {at: 2020-01-01}\npaths: [src/**]",
        "Not yet": "valid_at: 2099-01-01\npaths: [src/**]",
        "Replaced by hand": "status: superseded\npaths: [src/**]",
        "Narrower": "paths: [lib/**]\nsupersedes: ['[[Replaced by hand]]']",
    }.items():
        node(repo, title, header)
    expected = ["Hard rule", "Gentle rule", "Decision", "A claim", "A folder note", "A note"]
    assert repo.titles("why", "src/orders/store.py") == repo.titles("why", f"{code}:2:7") == expected
    assert "A claim" not in Repository(code.parent).titles("why", "store.py:3")
    assert repo.titles("why", "src/new.py") == ["Exempt", "Gentle rule", "Decision", "A folder note"]
    assert "A note" in repo.titles("why", "src/orders")


def test_nodes_committed_with_a_line(repo, code):
    replace_in(code, "two", "second")
    old = repo.add("Keep orders in Postgres", "--type", "decision")
    commit = repo.commit("Store them")
    repo.add("Committed alone")
    repo.commit()
    repo.git("mv", code, "src/moved.py")
    repo.commit()
    repo.write("src/moved.py", "new first line\none\n    second\nthree\n")
    [found] = repo.json("why", "src/moved.py:3")
    assert (found["id"], found["reasons"]) == (old, [f"committed with line 3 in {commit[:8]}: Store them"])
    assert repo.json("why", "src/moved.py:1-2") == []
    time.sleep(0.05)  # A file this young is not trusted to stay as it is.
    assert repo.json("why", "src/moved.py:3") == repo.json("why", "src/moved.py:3") == [found]
    repo.write("src/moved.py", "new first line\nextra\none\nsecond\nthree\n")
    assert repo.json("why", "src/moved.py:3") == []
    repo.kin("supersede", old, "Keep them in SQLite")
    assert repo.titles("why", "src/moved.py") == ["Keep them in SQLite"]


def test_an_import_of_many_nodes_says_nothing_of_its_code(repo, code):
    for number in range(11):
        repo.node(f"{number}.md", f"Note {number}.\n")
    replace_in(code, "one", "first")
    repo.commit()
    assert repo.json("why", "src/orders/store.py") == []


def test_private_nodes_count_only_in_their_own_project(repo, code):
    repo.add("My own remark", "--audience", "private", "--referent", "src/orders/store.py")
    assert repo.titles("why", code) == ["My own remark"]
    other = Repository.create(repo.root.parent / "other")
    other.write("src/orders/store.py", "")
    assert other.json("why", "src/orders/store.py") == []


def test_mistakes(repo, code):
    assert "has 3 lines" in repo.kin("why", "src/orders/store.py:4", status=2).err
    assert "not in this project" in repo.kin("why", "../elsewhere.py", status=1).err
    assert "There is no src/typo.py" in repo.kin("why", "src/typo.py").err


def test_the_kin_folder_nearest_to_the_file_answers(repo, code):
    repo.write("src/.kin/nodes/Near.md", "---\npaths: [src/orders/**]\n---\n")
    node(repo, "Top", "paths: ['*.py']")
    node(repo, "Everywhere", "type: constraint")
    assert repo.titles("why", "src/orders/store.py") == ["Near", "Top"]
    assert repo.titles("why", ".") == ["Top"]
    assert "1 that name no paths" in repo.kin("why", code).err


def test_if_git_cannot_blame_the_other_sources_still_answer(repo, code):
    node(repo, "Top", "paths: ['*.py']")
    repo.git("config", "blame.ignoreRevsFile", "missing")
    outcome = repo.kin("why", code)
    assert "Top" in outcome.out and "left out" in outcome.err
