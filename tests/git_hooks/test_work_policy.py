"""Tags and issues, at real commits and pushes."""

import os

import pytest

from git_hooks.work_policy import WorkPolicy
from support import Team, replace_in

PUSH = ("push", "origin", "HEAD")


def start_a_tag(team):
    team.repo.kin("tag", "start", "secret-project")


def name_the_branch(team):
    team.repo.git("switch", "-qc", "dana/eng-42-retries")


def set_the_variable(team):
    os.environ["LINEAR_ISSUE"] = "ENG-42"


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setenv("LINEAR_ISSUE", "")


@pytest.mark.parametrize(
    ("settings", "remedy", "trailer"),
    [
        (["require_active_tag"], start_a_tag, "Kin-Tag: "),
        (["git.block_commit_without_tag"], start_a_tag, "Kin-Tag: "),
        (["linear.enabled", "linear.require_issue"], name_the_branch, "Kin-Issue: ENG-42"),
        (["git.block_commit_without_linear", "linear.team=ENG"], set_the_variable, "Kin-Issue: ENG-42"),
    ],
)
def test_a_commit_needs_it_and_records_it_for_ci(team, settings, remedy, trailer):
    team.agree(*settings)
    team.stage()
    assert "The work policy asks for" in team.refused()
    remedy(team)
    team.allowed()
    team.allowed("commit", "--amend", "--no-edit")
    assert team.message().count(trailer) == 1 and "secret" not in team.message()
    team.repo.kin("policy", "check", "--range", "origin/main..HEAD")
    team.allowed(*PUSH)
    team.sneak("more()\n")
    assert "'Sneak'" in team.repo.kin("policy", "check", "--range", "HEAD~..HEAD", status=1).err
    assert "'Sneak'" in team.refused(*PUSH)


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [("git.block_push_without_tag", start_a_tag), ("git.block_push_without_linear", name_the_branch)],
)
def test_only_a_push_needs_it(team, setting, remedy):
    team.agree(setting)
    team.stage()
    team.allowed()
    assert "The work policy asks for" in team.refused(*PUSH)
    remedy(team)
    team.allowed(*PUSH)


def test_no_policy_means_pass_and_no_trailer(team):
    team.agree("linear.require_issue")
    start_a_tag(team)
    team.stage()
    assert "kin:" not in team.allowed()
    assert team.message() == "Work"
    team.allowed(*PUSH)


def test_a_paused_tag_and_another_projects_do_not_count(team, home):
    team.agree("require_active_tag")
    home.kin("tag", "start", "elsewhere")
    start_a_tag(team)
    team.repo.kin("tag", "pause")
    team.stage()
    team.refused()


def test_the_issue_may_stand_in_the_message_but_must_be_the_teams(team, monkeypatch):
    team.agree("git.block_commit_without_linear", "linear.team=ENG")
    team.stage()
    monkeypatch.setenv("KIN_LINEAR_ID", "yes")
    assert "KIN_LINEAR_ID is 'yes'" in team.refused("commit", "-m", "Fix OPS-12")
    team.allowed("commit", "-m", "#eng-12 is fixed")
    assert team.message().endswith("Kin-Issue: ENG-12")


@pytest.mark.parametrize(
    ("team_key", "name", "prose", "issue"),
    [
        ("ENG", "refs/heads/dana/eng-12-fix", "", "ENG-12"),
        ("ENG", "fix_ENG-12", "", "ENG-12"),
        ("ENG", "", "See https://linear.app/acme/issue/ENG-12/title.", "ENG-12"),
        ("ENG", "reng-12", "ENG-0, ENG-12a, ENG-", ""),
        ("", "dana/ops-7-fix", "", "OPS-7"),
        ("", "", "Fixes OPS-7.", "OPS-7"),
        ("", "release-2024", "", ""),
        ("", "fix/python-3-upgrade", "", ""),
        ("", "release-1.2", "Use UTF-8, SHA-256 and utf-16 in step-2", ""),
    ],
)
def test_what_looks_like_an_issue(team_key, name, prose, issue):
    assert WorkPolicy(frozenset(), frozenset(), team_key).issue_in([name], [prose]) == issue


@pytest.mark.parametrize("template", ["", "Fill this in\n"])
def test_an_aborted_message_gets_no_trailer(team, home, template):
    team.agree("require_active_tag")
    start_a_tag(team)
    team.stage()
    flags = ["-c", f"commit.template={home.write('template', template)}"] * bool(template)
    assert "Aborting" in team.refused(*flags, "commit", "--verbose", env=os.environ | {"GIT_EDITOR": "true"})


@pytest.mark.parametrize("edit", ["false", "[broken", "true\nformat2: 1"])
@pytest.mark.parametrize("is_staged", [False, True])
def test_no_edit_of_the_config_excuses_a_commit(team, edit, is_staged):
    team.agree("require_active_tag")
    replace_in(team.repo.root / ".kin/config", "tag: true", f"tag: {edit}")
    if is_staged:
        team.repo.git("add", ".kin/config")
    team.stage()
    team.refused()
    team.repo.git("restore", "--staged", ".kin/config")
    start_a_tag(team)
    team.allowed()


def test_a_staged_policy_applies_at_once_and_an_unstaged_one_does_not(team):
    team.agree()
    team.repo.kin("config", "set", "work_policy.require_active_tag", "true")
    team.stage()
    team.allowed()
    team.refused("commit", "-am", "Ask for tags")


def test_deleting_the_config_is_judged_by_it(team):
    team.agree("require_active_tag")
    team.repo.git("rm", "-rq", ".kin")
    team.refused()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("work_policy:\n  require_activ_tag: true\n", "Did you mean 'work_policy.require_active_tag'"),
        ("work_polcy:\n  require_active_tag: true\n", "Did you mean 'work_policy'"),
        ("require_active_tag: true\n", "Did you mean 'work_policy.require_active_tag'"),
        ("work_policy:\n  require_active_tag: maybe\n", "true or false"),
        ("work_policy: [\n", "cannot be read"),
        ("inherits: [../nowhere]\n", "there is no .kin/config"),
    ],
)
def test_an_unreadable_policy_fails_until_a_commit_only_repairs_it(team, text, cause):
    config = team.repo.root / ".kin/config"
    sound = config.read_text()
    config.write_text(sound + text)
    team.agree()
    for event in ("manual", "pre-commit"):
        assert cause in team.repo.kin("policy", "check", "--event", event, status=1).err
    team.repo.kin("lint", status=1)
    config.write_text(sound + "work_policy:\n  require_active_tag: true\n")
    team.stage()
    assert cause in team.refused()
    assert "changes nothing else" in team.refused("commit", "-am", "Repair, and more")
    team.allowed("commit", "-m", "Repair", ".kin/config")
    team.repo.kin("policy", "check", "--range", "origin/main..HEAD")
    team.allowed(*PUSH)
    team.refused()


def test_a_clean_merge_a_cherry_pick_and_a_revert_need_it_too(team):
    team.agree("require_active_tag", install=False)
    team.repo.diverge(lambda: team.repo.write("a", "a"), lambda: team.repo.write("b", "b"))
    team.repo.kin("git-hook", "install")
    for command in (("merge", "--no-edit", "other"), ("cherry-pick", "other"), ("revert", "--no-edit", "HEAD")):
        assert "session tag" in team.refused(*command)
        team.repo.git("reset", "-q", "--hard")
    start_a_tag(team)
    for command in (("cherry-pick", "other"), ("revert", "--no-edit", "HEAD"), ("merge", "--no-edit", "other")):
        team.allowed(*command)
        assert "Kin-Tag: " in team.message()


def test_at_the_start_of_work_it_is_advice_unless_strict(team):
    team.agree("require_active_tag", install=False)
    assert "warning: The work policy" in team.repo.kin("policy", "check", "--event", "agent-start").err
    for flags in (["--strict"], ["--event", "pre-deploy"], ["--event", "pre-push"]):
        team.repo.kin("policy", "check", *flags, status=1)
    start_a_tag(team)
    assert team.repo.json("policy", "check", "--strict")["violations"] == []
    assert "work_policy.require_active_tag: true    # .kin/config" in team.repo.kin("policy").out


def test_each_project_of_a_monorepo_is_held_to_its_own_policy(team):
    team.repo.write("api/.kin/config", "work_policy:\n  require_active_tag: true\n")
    team.repo.write("api/.kin/nodes/rule.md", "---\ntype: constraint\naction: block\nforbid: [print]\n---\n")
    team.agree(rule=(*Team.NO_PRINT[:4], "--forbid", "eval"))
    team.stage()
    team.allowed()
    team.stage("print(eval())\n", "api/main.py")
    assert [text in team.refused() for text in ("session tag", "/print/", "/eval/")] == [True] * 3
    team.sneak("fine()\n", "api/main.py")
    refusal = team.refused(*PUSH)
    assert "'Sneak'" in refusal and "'Work'" not in refusal
    start_a_tag(team)
    team.allowed("commit", "--amend", "--no-edit")
    team.allowed(*PUSH)


def test_a_pull_needs_neither(team):
    team.agree("git.block_commit_without_linear")
    other = team.repo.clone("other")
    other.write("theirs", "")
    other.commit("ENG-1")
    other.git("push", "-q", team.repo.root.parent / "remote.git", "main")
    team.stage()
    team.allowed("commit", "-m", "ENG-2")
    team.allowed("pull", "--no-rebase", "--no-edit")
    team.allowed(*PUSH)
