import subprocess
import time

import pytest

from support import KIN, Repository, replace_in


@pytest.fixture
def feature(repo):
    """A second worktree. Both have the task `schema`, and `migrate`, which depends on it."""
    repo.node("schema.md", "---\nid: schema\ntype: task\nstatus: open\n---\n")
    repo.node("migrate.md", "---\nid: migrate\ntype: task\ndepends_on: schema\n---\n")
    repo.commit()
    repo.git("worktree", "add", "-q", "../feature")
    return Repository(repo.root.parent / "feature")


def ready(place):
    return place.titles("task", "ready")


def test_a_claim_holds_in_every_worktree_and_changes_no_file(repo, feature):
    holder = feature.json("task", "claim", "schema", "--note", "Half way")["claim"]["agent"]
    assert repo.git("status", "--porcelain") == feature.git("status", "--porcelain") == ""
    assert (ready(repo), ready(feature)) == ([], ["schema"])
    assert f"claimed by {holder}" in repo.kin("task").out and "1 claimed by others" in repo.kin("task", "ready").err
    assert repo.titles("task", "--status", "in_progress") == ["schema"]
    for action in (["claim"], ["release"], ["done"], ["cancel"], ["update", "--priority", 1]):
        assert "Half way" in repo.kin("task", *action, "schema", status=1).err
    assert feature.json("task", "claim", "schema")["claim"]["note"] == "Half way"
    repo.kin("task", "release", "schema", "--agent", holder)
    repo.kin("task", "claim", "schema")
    assert feature.json("task", "claim", "schema", "--force")["claim"]["agent"] == holder
    repo.kin("task", "done", "schema", "--force")
    assert feature.json("task", "show", "schema")["claim"] is None
    assert "reopens" in repo.kin("task", "claim", "schema", status=1).err


def test_of_racing_claims_exactly_one_wins(repo, feature):
    racers = [
        subprocess.Popen([KIN, "task", "claim", "schema", "--agent", f"a{number}"], cwd=place.root)
        for number, place in enumerate([repo, feature] * 2)
    ]
    statuses = [racer.wait() for racer in racers]
    assert sorted(statuses) == [0, 1, 1, 1]
    assert repo.json("task", "show", "schema")["claim"]["agent"] == f"a{statuses.index(0)}"


def test_a_claim_expires(repo, feature, monkeypatch):
    feature.kin("task", "claim", "schema", "--ttl", 1)
    assert "still waits" in feature.kin("task", "claim", "migrate").err
    later = time.time() + 61
    monkeypatch.setattr("time.time", lambda: later)
    assert ready(repo) == ["schema"]
    assert repo.json("task", "cleanup") == {"expired_claims": 1}
    assert repo.titles("task", "--status", "in_progress") == ["migrate"]


def test_a_lock_is_respected(repo, feature):
    feature.kin("lock", "schema")
    for action in ("claim", "done"):
        assert "locked" in repo.kin("task", action, "schema", status=1).err


def test_a_task_finished_elsewhere_is_hidden_until_it_is_merged(repo, feature):
    feature.kin("task", "done", "schema")
    assert (ready(repo), ready(feature)) == ([], ["migrate"])
    assert "done on feature, not merged here" in repo.kin("task").out
    for action in (["claim"], ["cancel"], ["update", "--status", "in_progress"]):
        assert "marked done on feature" in repo.kin("task", *action, "schema", status=1).err
    feature.commit()
    repo.git("worktree", "remove", "../feature")
    repo.git("branch", "-m", "feature", "renamed")
    assert ready(repo) == []
    repo.git("merge", "-q", "renamed")
    assert ready(repo) == ["migrate"]


def test_nothing_waits_for_a_task_cancelled_elsewhere(repo, feature):
    feature.kin("task", "cancel", "schema")
    assert ready(repo) == ["migrate"]


def test_work_that_is_thrown_away_frees_its_task(repo, feature):
    feature.kin("task", "done", "schema")
    feature.git("restore", ".")
    assert ready(repo) == ready(feature) == ["schema"]
    feature.kin("task", "done", "schema")
    feature.commit()
    feature.git("switch", "-q", "--detach", "main")
    assert ready(repo) == ready(feature) == []
    repo.git("branch", "-D", "feature")
    assert ready(repo) == ["schema"]


def test_reopening_ends_the_memory(repo, feature):
    feature.kin("task", "done", "schema")
    assert repo.json("task", "update", "schema", "--status", "open")["message"] == "Reopened"
    assert ready(repo) == ["schema"] and repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("where", ["finished", "merged"])
def test_so_does_reopening_by_hand(repo, feature, where):
    feature.kin("task", "done", "schema")
    feature.commit()
    if where == "merged":
        repo.git("merge", "-q", "--squash", "feature")
        repo.commit("Squashed")
    replace_in((repo if where == "merged" else feature).file_of("schema"), "done", "open")
    assert ready(repo) == ["schema"]
