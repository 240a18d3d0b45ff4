import os
import sys

import pytest

from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from vault import transaction
from vault.errors import KinError


def make_many(place, last_body, audience="team"):
    workspace = Workspace(str(place.root))
    with workspace.session(), workspace.locked():
        changes = Changeset(workspace, "add")
        for number, body in enumerate([*["Plain."] * transaction.MANY, last_body]):
            changes.create(workspace.home_for(audience), f"n{number}.md", f"---\ntitle: Note {number}\n---\n{body}\n")
        return changes.commit()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("First line.\nUse ghs_" + "a1" * 18, "GitHub token"),
        ("İİİ\nSee /Users/dana/x.txt", "local path"),
        ("About the SALARY  talks, café.", "private node"),
        ("See [[Diary]].", "private node"),
        ("See {private}.", "private node"),
        ("<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs", "conflict"),
    ],
)
def test_the_guards_hold_for_one_file_among_many(repo, body, cause):
    private = repo.add("Salary talks cafe", "--audience", "private")
    repo.add("Diary", "--audience", "private")
    with pytest.raises(KinError, match=cause):
        make_many(repo, body.format(private=private))
    assert not list(repo.root.glob(".kin/nodes/*.md"))
    assert len(make_many(repo, "Talks about a salary.")) == transaction.MANY + 1


def test_a_node_of_a_large_change_comes_back_after_git_clean(repo):
    repo.commit()
    make_many(repo, "The only copy.")
    file = repo.file_of(f"Note {transaction.MANY}")
    text = file.read_text()
    repo.git("clean", "-fdq")
    repo.kin("restore", f"Note {transaction.MANY}")
    assert file.read_text() == text


CRASH = """
import os, sys
from vault import files, transaction
module, name, calls = {"os": os, "files": files}[sys.argv[1]], sys.argv[2], iter(range(int(sys.argv[3])))
real = getattr(module, name)
setattr(module, name, lambda *given: os._exit(9) if next(calls, None) is None else real(*given))
transaction.apply([transaction.Change(os.path.abspath(f"notes/{n}"), None, b"x") for n in range(60)], "journal")
"""


@pytest.mark.parametrize(("moment", "left"), [("files sync_all 0", 0), ("os replace 1", 0), ("os replace 30", 60)])
def test_a_crash_in_a_large_change_leaves_all_of_it_or_none(home, moment, left):
    home.process(sys.executable, "-c", CRASH, *moment.split(), status=9)
    assert transaction.recover("journal") == []
    assert len(os.listdir("notes")) == left
