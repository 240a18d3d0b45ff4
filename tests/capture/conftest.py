import time

import pytest


@pytest.fixture
def later(monkeypatch):
    def move_the_clock(days):
        now, gmtime = time.time() + days * 86_400, time.gmtime
        monkeypatch.setattr(time, "time", lambda: now)
        monkeypatch.setattr(time, "gmtime", lambda seconds=None: gmtime(seconds or now))

    return move_the_clock
