import os
import sys

import pytest

from vault import transaction
from vault.errors import KinError
from vault.transaction import Change

# Dies, with no clean-up, before the Nth call that changes the disk.
CRASH = """
import os, sys
from vault.transaction import Change, apply
remaining = int(sys.argv[1])
def dying(function):
    def call(*arguments):
        global remaining
        remaining -= 1
        if remaining < 0:
            os._exit(9)
        return function(*arguments)
    return call
for name in ("replace", "unlink", "fsync"):
    setattr(os, name, dying(getattr(os, name)))
place = lambda name: os.path.abspath("notes/" + name)
changes = [("gone", b"g", None), ("kept", b"old", b"new"), ("made", None, b"m")]
apply([Change(place(name), before, after) for name, before, after in changes], "journal")
"""


def test_a_crash_at_any_step_leaves_all_of_a_change_or_none(home):
    before, after = {"notes/gone": b"g", "notes/kept": b"old"}, {"notes/kept": b"new", "notes/made": b"m"}
    (home.root / ".gitconfig").unlink()
    outcomes = []
    for step in range(100):
        (home.root / "notes/made").unlink(missing_ok=True)
        for path, data in before.items():
            home.write(path, data)
        status = home.process(sys.executable, "-c", CRASH, str(step), status=None).status
        transaction.recover("journal")
        outcomes.append({path: data for path, data in home.snapshot().items() if path.startswith("notes")})
        assert outcomes[-1] in (before, after), step
        if status == 0:
            break
    assert outcomes[0] == before
    assert outcomes[-2:] == [after, after]
    assert not transaction.is_interrupted("journal")


@pytest.mark.parametrize("has_copy", [True, False])
def test_a_move_survives_a_crash_that_git_clean_follows(home, monkeypatch, has_copy):
    old, copy = home.write("notes/old", "text"), home.write("copy", "text")
    move = [
        Change(str(old), b"text", None),
        Change(str(old.with_name("new")), None, b"text", copy=str(copy) * has_copy),
    ]
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(transaction, "_finish", lambda _: 1 / 0)
        transaction.apply(move, "journal")
    next(old.parent.glob("*.kin-tmp")).unlink()
    assert bool(transaction.recover("journal")) != has_copy
    assert os.listdir(old.parent) == ["new" if has_copy else "old"]


def test_a_file_edited_meanwhile_stops_the_whole_change(home):
    first, second = home.write("notes/a", "a"), home.write("notes/b", "edited by hand")
    with pytest.raises(KinError, match="changed by someone else"):
        transaction.apply([Change(str(first), b"a", b"1"), Change(str(second), b"b", b"2")], "journal")
    assert sorted(os.listdir(first.parent)) == ["a", "b"]
    assert (first.read_text(), second.read_text()) == ("a", "edited by hand")


def test_a_replaced_file_keeps_its_mode(home):
    file = home.write("a", "a")
    file.chmod(0o640)
    transaction.apply([Change(str(file), b"a", b"b")], "journal")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("b", 0o640)
