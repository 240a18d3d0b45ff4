"""The hooks fire wherever and however git is used, and spare whatever was there."""

import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from git_hooks.shim import HOOKS
from support import KIN, Repository, Team

PROJECT = Path(__file__).parent.parent.parent
TOOLS = str(Path(sys.executable).parent)
RECORDER = '#!/bin/sh\necho "$(basename "$0") $*" >> ../calls\n{}\n'


def script(place, path, text):
    place.write(path, text).chmod(0o755)


def in_both_directions(team, **options):
    """A forbidden line stops a commit and a push, and without it both go through."""
    team.stage()
    assert "src/app.py:2: No printing" in team.refused(**options)
    team.allowed("commit", "-qm", "Sneak", "--no-verify", **options)
    assert "No printing" in team.refused("push", "origin", "HEAD:refs/heads/topic", **options)
    team.stage("log(1)\n")
    team.allowed(**options)
    team.allowed("push", "origin", "HEAD:refs/heads/topic", **options)


def plain(team):
    pass


def hooks_path_in_the_work_tree(team):
    script(team.repo, "tools/hooks/pre-commit", "#!/bin/sh\n! git status --porcelain | grep -F tools/hooks.\n")
    team.repo.git("config", "core.hooksPath", "tools/hooks")


def hooks_path_of_the_user(team):
    team.repo.git("config", "--global", "core.hooksPath", "~/my hooks")


def hooks_that_end_in_exit_0(team):
    for hook in HOOKS:
        script(team.repo, f".git/hooks/{hook}", "#!/bin/sh\ncat >/dev/null\nexit 0\n")


def split_index(team):
    team.repo.git("config", "core.splitIndex", "true")


def sparse_index_without_kin(team):
    team.repo.commit()
    team.after = lambda: team.repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "src")


def hidden_by_an_attribute(team):
    team.repo.write(".gitattributes", "*.py -diff\n")


def husky(team):
    """As `npx husky` lays it out since version 9."""
    for hook in HOOKS:
        wrapper = 's="$(dirname "$(dirname "$0")")/$(basename "$0")"; [ -f "$s" ] || exit 0; exec sh -e "$s" "$@"'
        script(team.repo, f".husky/_/{hook}", f"#!/bin/sh\n{wrapper}\n")
    team.repo.write(".husky/_/.gitignore", "*")
    team.repo.write(".husky/pre-commit", "exit 0")
    team.repo.write(".husky/pre-push", "grep -q refs/heads/\n")
    team.repo.git("config", "core.hooksPath", ".husky/_")


def husky_8_with_a_python_hook(team):
    script(team.repo, ".husky/pre-commit", '#!/bin/sh\n. "$(dirname "$0")/_/husky.sh"\nexit 0\n')
    script(team.repo, ".husky/commit-msg", f"#!{sys.executable}\nimport sys\n")
    team.repo.write(".husky/_/husky.sh", "")
    team.repo.git("config", "core.hooksPath", ".husky")


def lefthook(team):
    script(team.repo, ".git/hooks/pre-push", "#!/bin/sh\ncat >/dev/null\n")
    team.repo.write("lefthook.yml", "pre-commit:\n  commands:\n    own:\n      run: 'true'\n")
    team.repo.write("lefthook-local.yml", "# Mine.\ncolors: false\n")
    team.after = lambda: team.repo.process("lefthook", "install")


def pre_commit_framework(team):
    own = {"id": "own", "name": "own", "entry": "true", "language": "system"}
    team.repo.write(".pre-commit-config.yaml", yaml.dump({"repos": [{"repo": "local", "hooks": [own]}]}))
    team.after = lambda: team.repo.process("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push")


@pytest.fixture(autouse=True)
def tools_on_path(monkeypatch):
    monkeypatch.setenv("PATH", TOOLS + os.pathsep + os.environ["PATH"])


def everything(team, home):
    hooks = (file for file in (team.repo.root / ".git/hooks").iterdir() if b"lefthook" not in file.read_bytes())
    own = {path: data for path, data in home.snapshot().items() if "hooks" in path}
    return team.repo.snapshot(), own, {file.name: (file.read_bytes(), file.stat().st_mode) for file in hooks}


@pytest.mark.parametrize(
    "set_up",
    [
        plain, hooks_path_in_the_work_tree, hooks_path_of_the_user, hooks_that_end_in_exit_0, split_index,
        sparse_index_without_kin, hidden_by_an_attribute, husky, husky_8_with_a_python_hook,
        lefthook, pre_commit_framework,
    ],
)  # fmt: skip
def test_the_hooks_fire_and_uninstalling_restores_every_byte(team, home, set_up):
    set_up(team)
    team.agree(rule=Team.NO_PRINT, install=False)
    getattr(team, "after", list)()
    before = everything(team, home)
    team.repo.kin("git-hook", "status", status=1)
    for _ in range(2):
        assert team.repo.json("git-hook", "install")["installed"]
    assert not any(KIN.encode() in data for data in team.repo.snapshot().values())
    in_both_directions(team)
    team.stage("")
    team.repo.kin("git-hook", "uninstall")
    assert everything(team, home) == before
    team.stage()
    team.allowed()


def test_in_a_linked_worktree(team):
    team.agree(rule=Team.NO_PRINT, install=False)
    team.repo.git("worktree", "add", "-q", "../linked")
    team.repo = Repository(team.repo.root.parent / "linked")
    team.repo.kin("git-hook", "install")
    in_both_directions(team)


def test_in_a_submodule(team):
    team.agree(rule=Team.NO_PRINT, install=False)
    outer = Repository.create(team.repo.root.parent / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", outer.root.parent / "remote.git", "inner")
    assert "submodule" in outer.kin("git-hook", "install").err
    outer.kin("git-hook", "install", "--repo-path", "inner")
    team.repo = Repository(outer.root / "inner")
    in_both_directions(team)


@pytest.mark.parametrize("set_up", [plain, hooks_path_in_the_work_tree])
def test_with_the_bare_path_of_a_gui(team, set_up):
    set_up(team)
    team.agree(rule=Team.NO_PRINT)
    in_both_directions(team, env=os.environ | {"PATH": f"{os.path.dirname(shutil.which('git'))}:/usr/bin:/bin"})


def test_the_shipped_pre_commit_hooks(team):
    """With this kin in place of the one that the framework would install."""
    team.repo.process("pre-commit", "validate-manifest", PROJECT / ".pre-commit-hooks.yaml")
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())]
    config = {
        "default_install_hook_types": [hook["stages"][0] for hook in hooks],
        "repos": [{"repo": "local", "hooks": hooks}],
    }
    team.repo.write(".pre-commit-config.yaml", yaml.dump(config))
    team.agree("git.block_commit_without_linear", "linear.team=ENG", rule=Team.NO_PRINT, install=False)
    team.repo.process("pre-commit", "install")
    team.repo.kin("git-hook", "status")
    team.stage("log(0)\n")
    assert "ENG-123" in team.refused()
    team.allowed("commit", "-m", "Work on ENG-7")
    assert team.message().endswith("Kin-Issue: ENG-7")
    team.stage()
    assert "No printing" in team.refused("commit", "-m", "ENG-7")
    team.sneak(message="ENG-7")
    assert "No printing" in team.refused("push")
    team.stage("log(1)\n")
    team.allowed("commit", "-m", "ENG-7")
    team.allowed("push")


def test_the_framework_can_be_installed_after_kin(team):
    script(team.repo, ".git/hooks/pre-commit", RECORDER.format(""))
    pre_commit_framework(team)
    team.agree(rule=Team.NO_PRINT)
    team.after()
    assert team.repo.json("git-hook", "status")["manager"] == "pre-commit"
    in_both_directions(team)
    team.repo.kin("git-hook", "uninstall")
    assert (team.repo.root / ".git/hooks/pre-commit.legacy").read_text() == RECORDER.format("")


PYTHON_HOOK = f"""#!{sys.executable}
import os, sys
here, name = os.path.split(sys.argv[0])
assert os.path.exists(here + "/helper") and os.path.exists(here + "/../config")
open(here + "/made", "w").write(" ".join([name, sys.argv[1], sys.stdin.read()]))
sys.exit(os.path.exists("stop"))
"""


def test_an_earlier_hook_in_any_language_keeps_its_name_helpers_arguments_input_and_veto(team):
    script(team.repo, "tools/check", PYTHON_HOOK)
    team.repo.write(".git/hooks/helper", "")
    os.symlink("../../tools/check", team.repo.root / ".git/hooks/pre-push")
    team.agree()
    team.sneak("more()\n")
    stop = team.repo.write("stop", "")
    team.refused("push")
    stop.unlink()
    old, new = team.repo.git("rev-parse", "origin/main", "HEAD").split()
    team.allowed("push")
    assert (
        team.repo.root / ".git/hooks/made"
    ).read_text() == f"pre-push origin refs/heads/main {new} refs/heads/main {old}\n"
    assert list((team.repo.root / ".git").glob("hooks.*")) == []
    team.repo.kin("git-hook", "uninstall")
    assert os.readlink(team.repo.root / ".git/hooks/pre-push") == "../../tools/check"


def test_a_failing_linter_still_blocks_and_a_disabled_one_stays_off(team):
    script(team.repo, ".git/hooks/pre-commit", "#!/bin/sh\n! grep -q bad src/app.py\n")
    team.repo.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n")
    team.agree()
    team.stage("bad\n")
    team.refused()
    team.stage("good\n")
    team.allowed()


@pytest.mark.parametrize("stand_in", [None, "echo ImportError >&2; exit 1"], ids=["gone", "broken"])
def test_without_a_working_kin_a_commit_goes_through_with_a_warning(team, home, stand_in):
    hooks_path_in_the_work_tree(team)
    team.agree(rule=Team.NO_PRINT)
    if stand_in:
        script(home, "kin", f"#!/bin/sh\n{stand_in}\n")
    team.repo.git("config", "kindex.program", home.root / "kin")
    team.stage()
    bare = os.environ | {"PATH": f"{os.path.dirname(shutil.which('git'))}:/usr/bin:/bin"}
    assert "NOT CHECKED" in team.repo.process("git", "commit", "-m", "Work", env=bare).err
    assert stand_in or "is gone" in team.repo.kin("git-hook", "status", status=1).out


def test_success_is_never_reported_for_a_hook_that_will_not_fire(team, monkeypatch):
    repo = team.repo
    team.agree()
    (repo.root / ".git/hooks/pre-push").chmod(0o644)
    assert repo.json("doctor")["warnings"] == []
    repo.kin("config", "set", "work_policy.require_active_tag", "true")
    assert "git-hook status" in repo.kin("doctor").out
    assert "not executable" in repo.kin("git-hook", "status", status=1).out
    repo.git("config", "core.hooksPath", "elsewhere")
    repo.kin("git-hook", "status", status=1)
    repo.git("config", "core.hooksPath", "/dev/null")
    assert "runs no hooks" in repo.kin("git-hook", "install", status=1).err
    repo.git("config", "core.hooksPath", ".husky/_")
    assert "npx husky" in repo.kin("git-hook", "install", status=1).out
    repo.git("config", "core.hooksPath", "by-lefthook")
    repo.write("lefthook.yml", "pre-commit: {skip: true}\n")
    script(repo, "by-lefthook/pre-commit", "#!/bin/sh\ncall_lefthook run pre-commit\n")
    monkeypatch.setenv("PATH", f"{os.path.dirname(shutil.which('git'))}:/usr/bin:/bin")
    report = repo.kin("git-hook", "install", status=1).out
    assert "lefthook install" in report and "`skip`" in report


def test_lines_that_were_appended_to_a_hook_survive(team):
    team.agree()
    hook = team.repo.root / ".git/hooks/pre-commit"
    hook.write_text(hook.read_text() + "echo mine\n")
    for command in ("install", "uninstall"):
        team.repo.kin("git-hook", command)
        assert "mine" in team.allowed("commit", "--allow-empty", "-m", "Work")
