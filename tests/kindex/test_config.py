import pytest

from support import Place


def test_layers(home, repo):
    home.kin("config", "set", "--global", "defaults.hops", "3")
    home.kin("config", "set", "capture.candidate_ttl_days", "9", "--global")
    repo.write("kin.yaml", "defaults: {hops: 4}\nname: root\ndomains: [a]\n")
    repo.kin("config", "set", "domains", "b,a")
    settings = repo.json("config")
    assert (settings["defaults"]["hops"], settings["capture"]["candidate_ttl_days"], settings["name"]) == (
        4,
        9,
        "shop",
    )
    assert settings["domains"] == ["a", "b"]
    assert settings["sources"]["defaults.hops"].endswith("kin.yaml")
    assert home.kin("config", "get", "defaults.hops").out == "3\n"


def test_set_keeps_the_rest_of_the_file(repo):
    config = repo.write(".kin/config", "format: 1 # why\r\nwork_policy:\r\n    git: {}\r\n")
    repo.kin("config", "set", "work_policy.linear.enabled", "yes")
    assert (
        config.read_bytes()
        == b"format: 1 # why\r\nwork_policy:\r\n    git: {}\r\n    linear:\r\n      enabled: true\r\n"
    )


def test_a_misspelt_key_is_named_with_the_nearest(repo):
    assert "Did you mean 'llm.model'" in repo.kin("config", "get", "llm.modle", status=1).err
    assert "true or false" in repo.kin("config", "set", "grounding.enforce", "maybe", status=1).err
    repo.write(".kin/config", "format: 1\nwork_policy:\n  require_activ_tag: true\n")
    assert (
        "config:3: There is no setting 'work_policy.require_activ_tag'. Did you mean 'work_policy.require_active_tag'?"
        in repo.kin("list").err
    )


def test_a_repository_cannot_choose_paths_or_endpoints(repo, tmp_path):
    elsewhere = Place(tmp_path / "elsewhere")
    elsewhere.write("secret.md", "text")
    repo.write(
        ".kin/config", f"format: 1\nvault: {elsewhere.root}\ndata_dir: {elsewhere.root}\nllm: {{api_key_env: X}}\n"
    )
    outcome = repo.kin("list", "--json")
    assert (outcome.out, outcome.err.count("A project cannot set")) == ("[]\n", 3)
    assert list(elsewhere.snapshot()) == ["secret.md"]
    assert "--global" in repo.kin("config", "set", "vault", "x", status=1).err


@pytest.mark.parametrize("link", [".kin/nodes", ".kin/config"])
def test_a_repositorys_links_are_not_followed(home, repo, link):
    secret = home.write("outside/secret.md", "name: x")
    (repo.root / link).unlink(missing_ok=True)
    (repo.root / link).symlink_to(secret.parent if link.endswith("nodes") else secret)
    assert "symbolic link" in repo.kin("list", status=1).err


@pytest.mark.parametrize(
    "config", ["format: 1\naudience: privat\n", "format: 1\naudience: [\n", "format: 1\naudiance: private\n"]
)
def test_a_faulty_config_stops_writes_but_not_reads(repo, config):
    repo.add("Earlier")
    repo.write(".kin/config", config)
    assert repo.titles("list") == ["Earlier"]
    assert ".kin/config:2" in repo.kin("add", "Meant to be private", status=1).err
    repo.kin("lint", status=1)


def test_a_newer_format_is_refused(repo):
    repo.write(".kin/config", "format: 2\n")
    assert "Upgrade kin" in repo.kin("list", status=1).err


def test_profiles_share_nothing(home, notes, tmp_path):
    notes.write("personal.md", "text")
    work = Place(tmp_path / "work")
    home.kin("config", "set", "profiles.work.roots", work.root)
    work.add("Work note")
    assert (work.titles("list"), home.titles("list")) == (["Work note"], ["personal"])
    assert home.titles("list", "--profile", "work") == ["Work note"]
    assert "Did you mean 'work'" in home.kin("list", "--profile", "wrok", status=2).err


def test_whoami(home, monkeypatch):
    assert home.json("whoami")["agent"].startswith("dana@")
    home.kin("config", "set", "user", "Dee")
    monkeypatch.setenv("KIN_AGENT_ID", "bot")
    assert home.json("whoami") == {"user": "Dee", "agent": "bot"}
