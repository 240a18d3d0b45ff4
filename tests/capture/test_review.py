import os
import pty
import select
import subprocess

from support import KIN


class Terminal:
    def __init__(self, place, **variables):
        self.fd, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen([KIN, "review"], cwd=place.root, env=os.environ | variables, **streams)
        os.close(theirs)

    def read_until(self, ending="[q]uit? "):
        screen = b""
        while not screen.endswith(ending.encode()):
            assert select.select([self.fd], [], [], 120)[0], screen
            screen += os.read(self.fd, 4096)
        return screen.decode()

    def type(self, keys, *ending):
        os.write(self.fd, keys.encode())
        return self.read_until(*ending)

    def finish(self, keys):
        screen = self.type(keys, "later.\r\n")
        assert self.process.wait() == 0
        os.close(self.fd)
        return screen


def test_accept_edit_reject_skip_and_quit(repo):
    rules = ["Never deploy on Fridays", "Never push to main", "Never log card numbers", "Never share staging data"]
    repo.kin("learn", ". ".join([*rules, "Never mock the clock", "Never pin old wheels."]))
    terminal = Terminal(repo, EDITOR="sed -i -e '$s/main/trunk/' -e s/constraint/directive/")
    first = terminal.read_until()
    assert "1 of 6" in first and rules[0] in first and "shared (team)" in first
    assert "Type a letter" in terminal.type("\n")
    assert "Created constraint" in terminal.type("a\n")
    assert "[directive] Never push to trunk" in terminal.type("e\n")
    for keys in ("accept\n", "r\n", "p\n", "s\n"):
        terminal.type(keys)
    assert "Accepted 3, rejected 1, and 2 left" in terminal.finish("q\n")
    nodes = {it["title"]: (it["type"], it["audience"]) for it in repo.json("list")}
    assert nodes == {
        rules[0]: ("constraint", "team"),
        "Never push to trunk": ("directive", "team"),
        rules[3]: ("constraint", "private"),
    }
    assert "by: dana, method: manual-review" in repo.file_of(rules[0]).read_text()


def test_what_changes_while_the_person_thinks_is_shown_before_anything_is_written(repo):
    _, second, _ = repo.json("learn", "Logs must stay for 90 days. Never push to main. Never mock the clock.")["staged"]
    terminal = Terminal(repo, EDITOR="sed -i s/constraint/nonsense/")
    terminal.read_until()
    old = repo.add("Logs must stay for 30 days.")
    repo.kin("candidate", "reject", second["id"], "--by", "lee", "--code", "no")
    assert "May contradict" in terminal.type("a\n") and len(repo.json("list")) == 1
    assert "was rejected already, by lee" in terminal.type("u\n")
    assert "Your text is kept in" in terminal.type("e\n")
    assert "Accepted 1, rejected 0, and 1 left" in terminal.finish("\x04")
    assert repo.json("show", old)["status"] == "superseded"


def test_without_a_terminal_it_names_the_commands_to_use(repo):
    assert "kin candidate list" in repo.process(KIN, "review", status=2).err
