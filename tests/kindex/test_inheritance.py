"""inherits, trust and profiles."""

import shutil
from pathlib import Path

import pytest

from support import Place, Repository, Team

VOICES = Path(__file__).parent.parent.parent / "examples/voices"


@pytest.fixture
def platform(repo, home):
    """The manual's example: a voice, a sibling repository that inherits it, and `repo`, which inherits that."""
    home.write(".kindex/voices/acme.kin", "name: acme\naudience: public\nvoice: {tone: warm, principles: [Be brief]}\n")
    platform = Repository.create(repo.root.parent / "platform")
    platform.kin("init")
    platform.add("Services log as JSON", *Team.NO_PRINT)
    append(platform, "inherits: [~/.kindex/voices/acme.kin]\ndomains: [platform]\nstandards: {tests: [Real databases]}")
    append(repo, "inherits:\n  - ../platform/.kin/config\ndomains: [payments, platform]\nvoice: {tone: dry}")
    return platform


def append(repo, text):
    config = repo.root / ".kin/config"
    config.write_text(config.read_text() + text + "\n")


def test_values_merge_and_say_where_they_came_from(repo, platform):
    settings = repo.json("config", "show")
    assert (settings["name"], settings["audience"], settings["domains"]) == ("shop", "team", ["platform", "payments"])
    assert settings["voice"] == {"tone": "dry", "principles": ["Be brief"]}
    assert settings["standards"] == {"tests": ["Real databases"]}
    text = repo.kin("config", "show").out
    assert '["Be brief"]    # ~/.kindex/voices/acme.kin' in text
    assert f'"payments"]    # {platform.root}/.kin/config, .kin/config' in text


@pytest.mark.parametrize("spelling", ["../../platform/.kin/config", "../platform", "../platform/.kin"])
def test_each_spelling_of_a_sibling(repo, platform, spelling):
    repo.kin("config", "set", "inherits", spelling)
    assert repo.json("config", "get", "standards.tests") == ["Real databases"]


def test_inherited_policy_and_constraints_apply_at_once(team, platform):
    append(platform, "work_policy: {require_active_tag: true}")
    team.agree()
    team.stage()
    assert [text in team.refused() for text in ("session tag", "Services log as JSON")] == [True, True]
    team.repo.kin("tag", "start", "work")
    team.stage("log()\n")
    team.allowed()


def test_inherited_nodes_are_searched_only_after_trust_and_are_read_only(repo, platform):
    outcome = repo.kin("search", "json")
    assert "Nothing matches" in outcome.out and "kin trust" in outcome.err
    assert "apply too" in repo.kin("why", "src/app.py").err
    assert str(platform.root) in repo.kin("trust").out
    assert repo.titles("search", "json") == ["Services log as JSON"]
    assert "from platform)" in repo.kin("search", "json").out
    assert "inherited from" in repo.kin("edit", "Services log as JSON", "--append", "x", status=1).err
    platform.node("broken.md", "---\ntype: nonsense\n---\n")
    assert repo.json("lint") == []

    other = Repository.create(repo.root.parent / "other")
    other.kin("init")
    other.add("Another team's JSON")
    repo.kin("config", "set", "inherits", "../platform,../other")
    assert "Another team's JSON" not in repo.titles("search", "json")
    repo.kin("trust", "--revoke")
    assert (repo.titles("search", "json"), repo.kin("search", "json").err) == ([], "")


def test_a_parent_in_the_same_repository_needs_no_trust_and_is_read_as_committed(team):
    repo = team.repo
    parent = repo.write("shared/.kin/config", "work_policy: {require_active_tag: true}\n")
    repo.write("shared/.kin/nodes/Common.md", "Common ground.\n")
    append(repo, "inherits: [shared]")
    team.agree()
    assert repo.titles("search", "ground") == ["Common"]
    parent.write_text("name: shared\n")
    team.stage()
    assert "session tag" in team.refused()


def test_folders_above_are_walked_only_without_inherits(repo, platform, tmp_path):
    Place(tmp_path).write(".kin/config", "format: 1\ndomains: [above]\n")
    loose = Repository.create(tmp_path / "deep/loose")
    assert loose.json("config", "get", "domains") == ["above"]
    assert loose.json("add", "Still private")["audience"] == "private"
    assert "above" not in repo.json("config", "get", "domains")


@pytest.mark.parametrize(
    ("parent", "cause"),
    [
        ("../gone", "no .kin/config"),
        ("../shop", "cycle"),
        ("~/.gitconfig", "no .kin/config"),
        ("link.kin", "no .kin/config"),
    ],
)
def test_a_missing_parent_a_cycle_and_a_file_that_is_no_config_are_reported(repo, platform, home, parent, cause):
    (platform.root / "link.kin").symlink_to(home.write("secrets.yaml", "domains: [secret]\n"))
    platform.kin("config", "set", "inherits", parent)
    outcome = repo.kin("config", "show")
    assert cause in outcome.err and "secret]" not in outcome.out
    assert cause in repo.kin("lint", status=1).out
    assert cause in repo.kin("policy", "check", status=1).err
    repo.add("Work goes on")


def test_a_chain_that_is_too_long(repo):
    for level in range(7):
        repo.write(f".kin/{level}.kin", f"inherits: [{level + 1}.kin]\n")
    append(repo, "inherits: [0.kin]")
    assert "more than 5 levels" in repo.kin("list").err


def test_a_parent_cannot_choose_what_a_project_cannot(repo, platform):
    append(platform, "data_dir: /tmp/theirs")
    assert "cannot set 'data_dir'" in repo.kin("list").err


@pytest.mark.parametrize("voice", sorted(file.name for file in VOICES.iterdir()))
def test_the_example_voices_are_sound(repo, home, voice):
    shutil.copytree(VOICES, home.root / ".kindex/voices")
    append(repo, f"inherits: [~/.kindex/voices/{voice}]")
    assert repo.json("lint") == []
    assert "Say the outcome first, then the reason." in repo.json("config", "get", "voice.principles")


@pytest.fixture
def profiles(home, repo):
    home.kin("profile", "create", "personal", "--data-dir", "~/.kindex", "--default")
    home.kin("profile", "create", "work", "--roots", repo.root.parent)
    for name in ("client", "flagged", "variable"):
        home.kin("profile", "create", name)


def which(place, *flags):
    chosen = place.json("profile", "which", *flags)
    return chosen["profile"], chosen["source"]


def test_the_order_in_which_a_profile_is_chosen(repo, profiles, monkeypatch, tmp_path_factory):
    outside = Place(tmp_path_factory.mktemp("outside"))
    assert (which(outside), which(repo)) == (("personal", "default"), ("work", "roots"))
    repo.commit()
    repo.git("worktree", "add", "-q", outside.root / "linked")
    assert which(Place(outside.root / "linked")) == ("work", "roots")
    append(repo, "profile: client")
    assert which(repo) == ("work", "roots") and "profile 'client'" in repo.kin("list").err
    repo.kin("trust")
    assert which(repo) == ("client", "project")
    monkeypatch.setenv("KIN_PROFILE", "variable")
    assert (which(repo), which(repo, "--profile", "flagged")) == (("variable", "env"), ("flagged", "flag"))
    monkeypatch.delenv("KIN_PROFILE")
    repo.kin("config", "set", "profile", "personal")
    assert which(repo) == ("client", "project") and "profile 'personal'" in repo.kin("list").err
    append(repo, "broken: [")
    assert which(repo) == ("client", "project")
    repo.kin("trust", status=1)
    repo.kin("trust", "--revoke")
    assert which(repo) == ("work", "roots")


def test_nothing_crosses_between_profiles(repo, home, profiles, monkeypatch):
    shared = repo.add("Shared with all")
    repo.add("A work secret", "--audience", "private")
    repo.kin("tag", "start", "work-tag")
    repo.kin("lock", shared)
    monkeypatch.setenv("KIN_AGENT_ID", "someone else")
    other = ("--profile", "client")
    assert repo.titles("list", *other) == ["Shared with all"]
    assert repo.json("tag", "list", *other) == []
    repo.kin("edit", shared, "--append", "Not locked here.", *other)
    assert "secret" not in repo.kin("log", *other).out
    assert not any(b"work secret" in data for data in Place(home.root / ".kindex-client").snapshot().values())


def test_the_stamp_guard(repo, home, profiles):
    repo.kin("list")
    assert (
        "belongs to the profile 'work'"
        in repo.kin("list", "--profile", "client", "--data-dir", "~/.kindex-work", status=2).err
    )
    for name in ("work", "client"):
        repo.kin("list", "--profile", name, "--data-dir", "~/scratch")
    assert "belongs to" in home.kin("profile", "create", "again", "--data-dir", "~/.kindex-work", status=2).err
    for command in (("list", "--data-dir", "~/.kindex-flagged"), ("init", "--vault", "~/.kindex-flagged/vault")):
        assert "profile 'flagged'" in repo.kin(*command, status=None).err
    assert "other things" in home.kin("profile", "create", "again", "--data-dir", repo.root, status=1).err
    assert "already" in home.kin("profile", "create", "work", status=1).err
    assert [profile["name"] for profile in home.json("profile") if profile["default"]] == ["personal"]


def test_a_default_profile_that_would_strand_the_old_data_is_warned_of(home):
    home.add("From before profiles")
    assert "No command reaches ~/.kindex" in home.kin("profile", "create", "work", "--default").err


def test_a_worktree_finds_the_sibling_and_does_not_inherit_from_its_own_repository(repo, platform):
    repo.add("Our own")
    repo.kin("trust")
    repo.commit()
    repo.git("worktree", "add", "-q", ".worktrees/topic")
    linked = Place(repo.root / ".worktrees/topic")
    assert sorted(linked.titles("list")) == ["Our own", "Services log as JSON"]
    linked.write(".kin/config", "format: 1\ninherits: ~\n")
    assert (linked.titles("list"), linked.kin("list").err) == (["Our own"], "")


def test_each_project_of_a_monorepo_keeps_its_trust(repo, platform, profiles):
    repo.write("a/.kin/config", "profile: client\n")
    repo.write("b/.kin/config", "profile: flagged\n")
    places = [Place(repo.root / name) for name in "ab"]
    for place in places:
        place.kin("trust")
    assert [which(place)[0] for place in (*places, repo)] == ["client", "flagged", "work"]


def test_inherited_nodes_can_be_linked_and_locked(repo, platform, monkeypatch):
    repo.kin("trust")
    platform.node("mine.md", "---\naudience: private\n---\n")
    assert "private node" in repo.kin("link", repo.add("Ours"), "mine", status=1).err
    idea = repo.add("An idea", "--audience", "private")
    repo.kin("link", "Services log as JSON", idea)
    repo.kin("set-audience", idea, "team")
    assert len(repo.json("show", idea)["edges_in"]) == 1
    repo.kin("lock", "Services log as JSON")
    monkeypatch.setenv("KIN_AGENT_ID", "someone else")
    assert "locked" in platform.kin("edit", "Services log as JSON", "--append", "x", status=1).err
