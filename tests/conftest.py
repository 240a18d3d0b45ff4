import os
import time

import pytest
from hypothesis import HealthCheck, settings

from support import Place, Repository, Team

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_OF_HOSTS = ("CLAUDE_", "CODEX_", "GEMINI_CLI", "OPENCODE_", "CURSOR_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees this machine's home folder, git config or editor."""
    for name in list(os.environ):
        if name.startswith(
            ("KIN_", "XDG_", "GIT_", "GH_", "GITHUB_", "LINEAR_", "PRE_COMMIT", *_OF_HOSTS, "EDITOR", "VISUAL")
        ):
            monkeypatch.delenv(name)
    place = Place(tmp_path / "home")
    place.write(".gitconfig", "[user]\nname = dana\nemail = dana@example.com\n[gc]\nauto = 0\n")
    monkeypatch.setenv("HOME", str(place.root))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    monkeypatch.chdir(place.root)
    return place


@pytest.fixture
def repo(tmp_path):
    repository = Repository.create(tmp_path / "shop")
    repository.kin("init")
    return repository


@pytest.fixture
def team(repo):
    return Team(repo)


@pytest.fixture
def notes(tmp_path, home):
    """The user's own vault."""
    place = Place(tmp_path / "notes")
    home.kin("init", "--vault", place.root)
    return place


@pytest.fixture
def anyio_backend():
    return "asyncio"
