"""Constraints and staged nodes, at real commits and pushes."""

import os

import pytest

from support import Repository, Team, look_alike, replace_in

NO_PRINT = Team.NO_PRINT
PUSH = ("push", "origin", "HEAD")


def with_action(action):
    return tuple(action if flag == "block" else flag for flag in NO_PRINT)


def test_a_refusal_names_the_node_its_reason_the_file_and_the_line(team):
    rule = team.agree(rule=NO_PRINT)
    team.stage("fine()\r\nprint(1)\r\n")
    expected = rf"src/app.py:3: No printing ({rule}): This line matches /\bprint\(/. Logs go to the collector."
    assert team.refused("commit", "-m", f"Kin-Ack: {rule}").count(expected) == 1


def test_warn_prints_once_and_verify_needs_a_trailer(team):
    team.agree(rule=with_action("warn"))
    team.stage()
    assert team.allowed().count("warning: src/app.py:2") == 1
    rule = team.agree(rule=with_action("verify"))
    team.stage("print(2)\n")
    assert f"Kin-Ack: {rule}" in team.refused()
    commented = os.environ | {"GIT_EDITOR": f"printf 'Work\\n# Kin-Ack: {rule}\\n' >"}
    team.refused("commit", env=commented)
    team.allowed("commit", "-m", f"Work\n\nKin-Ack: {rule}")
    team.allowed(*PUSH)


@pytest.mark.parametrize("command", [("-a",), ("src/app.py",), ("-a", "--amend")])
def test_it_judges_what_is_about_to_be_committed(team, command):
    team.agree(rule=NO_PRINT)
    team.stage("fine()\n")
    team.repo.write("src/app.py", "print(1)\n")
    team.refused("commit", "-m", "Work", *command)
    team.stage()
    team.repo.write("src/app.py", "fine()\n")
    team.refused()
    team.allowed("commit", "-m", "Work", *command)


@pytest.mark.parametrize("hash_function", ["sha1", "sha256"])
def test_the_first_commit_and_the_first_push(tmp_path, hash_function):
    repo = Repository.create(tmp_path / "new", f"--object-format={hash_function}")
    repo.git("init", "-q", "--bare", f"--object-format={hash_function}", "../remote.git")
    repo.kin("init")
    team = Team(repo)
    repo.add("No printing", *NO_PRINT[:4], "--forbid", "print")
    repo.kin("git-hook", "install")
    team.stage()
    repo.git("add", "-A")
    outcome = repo.process("git", "commit", "-m", "First", status=1)
    assert "src/app.py:2" in outcome.err and ".kin/nodes" not in outcome.err
    team.stage("")
    team.allowed()
    team.sneak()
    assert "No printing" in team.refused(*PUSH)
    team.stage("")
    team.allowed()
    team.allowed(*PUSH)


def test_old_lines_and_other_paths_are_not_its_business_but_a_file_that_moves_in_is(team):
    team.repo.write("src/old.py", "a()\nprint(1)\n")
    team.agree(rule=NO_PRINT)
    team.stage(path="scripts/tool.py")
    team.repo.git("mv", "src/old.py", "src/renamed.py")
    team.allowed()
    team.repo.write("src/renamed.py", "print(1)\na()\nb()\n")
    team.allowed("commit", "-am", "Reorder")
    team.repo.git("mv", "scripts/tool.py", "src/tool.py")
    assert "src/tool.py:2" in team.refused()


def test_a_commit_cannot_remove_or_outrun_its_constraint(team):
    file = team.repo.file_of(team.agree(rule=NO_PRINT))
    team.stage()
    file.unlink()
    team.refused()
    team.refused("commit", "-am", "Both")
    team.allowed("commit", "-m", "Drop the rule", file)
    team.allowed()
    assert "No printing" in team.refused(*PUSH)


def test_a_private_constraint_binds_only_its_owner(team):
    team.agree(rule=(*NO_PRINT, "--audience", "private"))
    team.stage()
    team.refused()
    team.sneak()
    team.repo.kin("policy", "check", "--range", "origin/main..HEAD")


def test_what_is_no_longer_in_force_does_not_bite(team):
    team.agree(rule=(*NO_PRINT, "--expires", "2020-01-01"))
    team.stage()
    assert "kin:" not in team.allowed()


def test_a_required_change_is_judged_at_the_push_since_an_amend_shows_only_a_part(team):
    team.agree(rule=(*NO_PRINT[:6], "--require-change", "docs/**,CHANGELOG.md"))
    team.repo.git("switch", "-qc", "topic")
    team.stage()
    assert "The push will check" in team.allowed()
    assert "docs/** and CHANGELOG.md must change" in team.refused(*PUSH)
    team.stage(path="docs/app.md")
    team.stage(path="CHANGELOG.md")
    team.allowed("commit", "--amend", "--no-edit")
    team.allowed(*PUSH)
    team.stage("later()\n")
    team.allowed()
    team.allowed(*PUSH)


def test_a_blocking_rule_that_only_names_paths_needs_a_person(team):
    rule = team.agree(rule=NO_PRINT[:6])
    team.stage(path="README")
    team.allowed()
    team.stage()
    assert "It governs this file" in team.refused()
    team.allowed("commit", "-m", f"Work\n\nKin-Ack: {rule}")


def test_merges_are_judged_by_what_is_new_in_them(team):
    repo = team.repo
    team.agree(rule=NO_PRINT, install=False)
    repo.diverge(lambda: team.stage(path="src/of_main.py"), lambda: team.stage(path="src/of_other.py"))
    repo.git("push", "-q")
    repo.kin("git-hook", "install")
    for command in (("merge", "--no-edit", "other"), ("cherry-pick", "other")):
        assert "src/of_other.py:2" in team.refused(*command)
        repo.git("reset", "-q", "--hard")
    repo.git("switch", "-q", "other")
    team.stage("", "src/of_other.py")
    team.allowed()
    team.allowed("merge", "--no-edit", "main")
    repo.kin("policy", "check", "--range", "main..other")
    team.allowed(*PUSH)


def test_a_line_that_only_a_merge_commit_adds_is_found(team):
    repo = team.repo
    team.agree(rule=NO_PRINT)
    repo.diverge(lambda: repo.write("a", "a"), lambda: repo.write("b", "b"))
    repo.git("merge", "--no-commit", "other")
    team.stage()
    team.refused()
    team.sneak()
    assert "src/app.py:2" in repo.kin("policy", "check", "--range", "origin/main..HEAD", status=1).err
    team.refused(*PUSH)


def test_an_acknowledgement_survives_a_squash(team):
    repo = team.repo
    rule = team.agree(rule=with_action("verify"))
    repo.git("switch", "-qc", "topic")
    team.stage()
    team.allowed("commit", "-m", f"Work\n\nKin-Ack: {rule}")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--squash", "topic")
    team.allowed("commit", "--no-edit")
    assert f"    Kin-Ack: {rule}" in team.message()
    repo.kin("policy", "check", "--range", "origin/main..HEAD")


def test_the_range_check_as_json_and_as_annotations(team):
    rule = team.agree(rule=NO_PRINT, install=False)
    team.sneak(path="src/a,b.py")
    team.repo.file_of(rule).unlink()
    team.repo.commit()
    check = ("policy", "check", "--range", "origin/main..HEAD")
    [found] = team.repo.json(*check, status=1)["violations"]
    assert (found["severity"], found["file"], found["line"], found["node"]) == ("error", "src/a,b.py", 2, rule)
    printed = team.repo.kin(*check, "--format", "github", status=1).out
    assert printed.startswith("::error file=src/a%2Cb.py,line=2,title=kin%3A rule-block::No printing")
    shallow = team.repo.clone("ci", "--depth=1")
    assert "--unshallow" in shallow.kin("policy", "check", "--range", "HEAD~2..HEAD", status=1).err


def test_the_range_check_compares_merges_by_id(team):
    repo = team.repo
    old = repo.node("old.md", look_alike("aaaa", "Old"))
    team.agree(install=False)
    repo.diverge(
        lambda: repo.kin("edit", "aaaa", "--append", "Only of the old."),
        lambda: [old.unlink(), repo.node("new.md", look_alike("bbbb", "New"))],
    )
    repo.merge_as_a_host()
    repo.commit("Later")
    found = repo.json("policy", "check", "--range", "origin/main..HEAD", status=1)["violations"]
    assert [violation["code"] for violation in found] == ["misplaced-edit"]


def test_a_deploy_is_gated(repo):
    repo.write("app.cfg", "debug = true\n")
    checkpoint = repo.add("Back up first", "--type", "checkpoint", "--trigger", "pre-deploy")
    blocking = repo.add("Not on Fridays", "--type", "constraint", "--action", "block", "--trigger", "pre-deploy")
    checkable = repo.add("No debug", *NO_PRINT[:4], "--trigger", "pre-deploy", "--forbid", "^debug = t.{1,3}$")
    repo.add("Tell support", "--type", "constraint", "--trigger", "pre-deploy")
    assert f"--ack {checkable}" in repo.kin("policy", "check", "--event", "pre-deploy", status=1).err
    repo.commit()

    def failing(*flags):
        found = repo.json("policy", "check", "--event", "pre-deploy", *flags, status=None)
        return found["passed"], {it["node"] for it in found["violations"] if it["severity"] == "error"}

    assert failing() == (False, {checkpoint, blocking, checkable})
    assert failing("--ack", f"{checkpoint},{blocking},{checkable}") == (False, {checkable})
    repo.write("app.cfg", "debug = false\n")
    repo.commit()
    assert failing("--ack", checkpoint, "--ack", blocking) == (True, set())
    assert len(repo.json("status", "--trigger", "pre-deploy")["constraints"]) == 3
    repo.write("other.cfg", "debug = true\n")
    repo.git("add", "-A")
    assert repo.json("policy", "check", "--event", "pre-commit")["violations"] == []
    assert "Did you mean 'pre-deploy'" in repo.kin("policy", "check", "--event", "pre-deplyo", status=2).err


def test_a_pattern_that_cannot_run_is_refused_and_one_that_could_run_forever_does_not(team):
    assert "RE2" in team.repo.kin("add", "x", *NO_PRINT[:4], "--forbid", "(?<!a)b", status=1).err
    assert "--type constraint" in team.repo.kin("add", "x", "--forbid", "b", status=2).err
    file = team.repo.node("rule.md", "---\ntype: constraint\nforbid: ['(']\n---\n")
    team.agree()
    team.stage("a" * 100_000 + "!\n")
    assert "cannot be applied" in team.refused()
    replace_in(file, "(", "^(a+)+$")
    team.allowed("commit", "-m", "Repair", file)
    team.allowed()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ntype: decison\n---\n", "not a known type"),
        ("---\ntitle: a\ntitle: b\n---\n", "given twice"),
        ("---\nid: taken\n---\n", "also in"),
        ("---\naudience: private\n---\n", "A private node"),
        ("Use AKIA" + "A1B2" * 4 + "\n", "AWS access key"),
        ("It is in /Users/dana/notes.\n", "machine-local path"),
        ("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "merge conflict"),
        ("---\nid: new\nblocks: ['[[taken]]']\ndepends_on: ['[[taken]]']\n---\n", "A cycle"),
    ],
)
def test_a_staged_node_that_must_not_be_shared(team, text, cause):
    team.repo.node("first.md", "---\nid: taken\n---\n")
    team.agree()
    file = team.repo.node("new.md", text)
    team.repo.git("add", file)
    file.write_text("Sound.\n")
    assert cause in team.refused()
    team.allowed("commit", "-am", "Work")


def test_a_secret_that_a_later_commit_took_out_still_stops_the_push(team):
    team.agree()
    team.sneak("AKIA" + "A1B2" * 4, ".kin/nodes/n.md")
    team.sneak("Gone.\n", ".kin/nodes/n.md")
    assert "AWS access key" in team.refused(*PUSH)


def test_a_link_to_a_node_that_is_being_deleted(team):
    source, target = team.repo.add("Source"), team.repo.add("Target")
    team.repo.kin("link", source, target)
    team.agree()
    team.repo.kin("rm", target)
    assert "being deleted" in team.refused("commit", "-am", "Work")
    team.repo.kin("unlink", source, target)
    team.allowed("commit", "-am", "Work")


def test_commit_a_does_not_leave_a_replacement_or_a_linked_node_behind(team):
    repo = team.repo
    old, other = repo.add("Use MySQL", "--type", "decision"), repo.add("Other")
    team.agree()
    new = repo.json("supersede", old, "Use Postgres")["id"]
    assert "It is superseded by 'Use Postgres'" in team.refused("commit", "-am", "Work")
    repo.git("add", repo.file_of(new))
    assert "kin:" not in team.allowed("commit", "-am", "Work")
    repo.write(".git/info/exclude", "draft*\n")
    repo.kin("link", other, repo.add("Draft"))
    assert "It links to 'Draft'" in team.refused("commit", "-am", "Work")
    team.stage()
    assert "Untracked or ignored, so not shared: draft-" in team.allowed()


def test_rewriting_a_decision_is_warned_of_and_appending_is_not(team):
    decision = team.repo.add("Use MySQL. It is known.", "--type", "decision")
    team.agree()
    team.repo.kin("edit", decision, "--append", "And cheap.")
    assert "kin:" not in team.allowed("commit", "-am", "Append")
    replace_in(team.repo.file_of(decision), "It is known", "It is new")
    assert "This rewrites the content of the decision" in team.allowed("commit", "-am", "Rewrite")


@pytest.mark.parametrize("command", [("merge", "--no-edit", "--no-verify"), ("rebase",)])
def test_what_a_merge_or_rebase_left_inconsistent_is_reported(team, command):
    repo = team.repo
    old = repo.add("Use MySQL", "--type", "decision")
    repo.diverge(*(lambda name=name: repo.kin("supersede", old, f"Use {name}") for name in ("Postgres", "SQLite")))
    repo.kin("git-hook", "install")
    assert "is superseded both by" in team.allowed(*command, "other")


def test_what_was_pushed_as_work_in_progress_is_still_new_to_main(team):
    team.agree(rule=NO_PRINT)
    team.sneak()
    team.repo.git("push", "-q", "--no-verify", "origin", "HEAD:refs/heads/wip")
    assert "No printing" in team.refused(*PUSH)
    team.repo.kin("policy", "check", "--range", "origin/main..HEAD", "--event", "manual", status=2)


def test_an_empty_message_is_no_way_around(team):
    team.agree(rule=NO_PRINT)
    team.stage()
    assert "No printing" in team.refused("commit", "--allow-empty-message", "-m", "")
    assert "No printing" in team.refused("commit", env=os.environ | {"GIT_EDITOR": "false"})
