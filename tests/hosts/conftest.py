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
