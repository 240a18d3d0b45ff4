import sys

import pytest

from support import Place


@pytest.fixture
def install_at(tmp_path, monkeypatch):
    """Makes set-up believe that kin is in another folder, where `kin` is the given shell script."""

    def install(folder, script):
        place = Place(tmp_path / folder)
        place.write("kin", f"#!/bin/sh\n{script}\n").chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(place.root / "python"))
        return place.root

    return install


@pytest.fixture
def shop(home, repo):
    """With a rule for every session, and a decision for one file. A busy machine misses no deadline."""
    home.kin("config", "set", "hooks.deadline_ms", "60000")
    repo.add("Never drop a column in the release that stops using it.", "--type", "constraint")
    repo.add("Orders are kept in Postgres.", "--type", "decision", "--paths", "src/orders.py")
    return repo
