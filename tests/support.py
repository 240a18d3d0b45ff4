"""Real git repositories and real kin runs, in temporary folders."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from kindex.cli.runner import run

KIN = str(Path(sys.executable).with_name("kin"))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Place:
    """A folder to run commands in."""

    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def kin(self, *arguments, status=0, stdin=b""):
        """In this process, through the same code as the command but without its start-up."""
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        ):
            outcome = Outcome(run([str(argument) for argument in arguments]), out.getvalue(), err.getvalue())
        assert status is None or outcome.status == status, outcome
        return outcome

    def process(self, *command, status=0, **options):
        options.setdefault("input", "")
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False, **options)
        assert status is None or done.returncode == status, done
        return Outcome(done.returncode, done.stdout, done.stderr)

    def json(self, *arguments, **options):
        return json.loads(self.kin(*arguments, "--json", **options).out)

    def tool(self, name, /, **arguments):
        """What an agent's call gives, without the protocol around it."""
        from mcp_server import tools

        return tools.call(name, arguments, tools.Lasting({}), str(self.root))

    def hook(self, command, adapter, event="", is_sound=True, **payload):
        """As a host runs it, in a session called 1 unless the payload says otherwise."""
        flags = ["--for", "hook"] * (command == "prime") + ["--event", event] * bool(event)
        given = json.dumps({"session_id": "1", "cwd": str(self.root)} | payload).encode()
        outcome = self.kin(command, *flags, "--adapter", adapter, "--deadline-ms", "60000", stdin=given)
        assert len(outcome.out) < 8000 and not (is_sound and outcome.err), outcome
        return json.loads(outcome.out)

    def add(self, text, *flags):
        return self.json("add", text, *flags)["id"]

    def titles(self, *arguments):
        return [node["title"] for node in self.json(*arguments)]

    def file_of(self, node):
        return Path(self.json("show", node)["file"])

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def snapshot(self):
        files = (file for file in self.root.rglob("*") if file.is_file() and ".git" not in file.parts)
        return {str(file.relative_to(self.root)): file.read_bytes() for file in files}


class Repository(Place):
    @classmethod
    def create(cls, root, *init_flags):
        repository = cls(root)
        repository.git("init", "-q", "-b", "main", *init_flags)
        return repository

    def git(self, *arguments, status=0, **options):
        return self.process("git", *map(str, arguments), status=status, **options).out.strip()

    def commit(self, message="Change", by="dana", on=None):
        self.git("add", "-A")
        dates = {f"GIT_{role}_DATE": f"{on} 12:00 +0000" for role in ("AUTHOR", "COMMITTER") if on}
        author = f"--author={by} <{by}@example.com>"
        self.git("commit", "-q", "--allow-empty", author, "-m", message, env=os.environ | dates)
        return self.git("rev-parse", "HEAD")

    def diverge(self, ours, theirs):
        """Commits what each function does: theirs by lee on `other`, then ours on `main`, which stays checked out."""
        self.commit("Base")
        for branch, change, person in ((["-c", "other"], theirs, "lee"), (["main"], ours, "dana")):
            self.git("switch", "-q", *branch)
            change()
            self.commit(f"Work of {person}", by=person)

    def merge_as_a_host(self, status=0):
        """Hosts run no merge driver."""
        self.git("-c", "merge.kindex.driver=git merge-file %A %O %B", "merge", "--no-edit", "other", status=status)

    def clone(self, name, *flags):
        target = self.root.parent / name
        self.git("clone", "-q", *flags, self.root.as_uri(), target)
        return Repository(target)

    def worktree(self, name):
        self.commit()
        self.git("worktree", "add", "-q", self.root.parent / name)
        return Repository(self.root.parent / name)

    def node(self, name, content):
        return self.write(f".kin/nodes/{name}", content)


def look_alike(node_id, title):
    """So much like the others that git takes one's deletion and another's addition for a rename."""
    shared = "created: 2027-01-02T16:00:00Z\nauthor: dana\nintent: To be much like every other node of this test"
    return f"---\nid: {node_id}\ntype: concept\ntitle: {title}\n{shared}\n---\nStart.\n"


def replace_in(file, old, new):
    text = file.read_bytes().decode()
    assert old in text, text
    file.write_bytes(text.replace(old, new, 1).encode())


def as_another_user(command):
    """Root ignores permissions, so tests of them give up the capabilities that let it."""
    if os.geteuid():
        return command
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner", "--inh-caps=-all", *command]


class Team:
    """A repository with a remote, whose policy is set up before its hooks are."""

    NO_PRINT = ("--type", "constraint", "--action", "block", "--paths", "src/**", "--forbid", r"\bprint\(")

    def __init__(self, repo):
        self.repo = repo
        repo.write("src/app.py", "start()\n")
        repo.git("init", "-q", "--bare", "-b", "main", repo.root.parent / "remote.git")
        repo.git("remote", "add", "origin", repo.root.parent / "remote.git")

    def agree(self, *settings, rule=None, install=True):
        """Each setting is `KEY=VALUE` under work_policy, or just a key to turn on. Returns the rule's id."""
        for key, _, value in (setting.partition("=") for setting in settings):
            self.repo.kin("config", "set", f"work_policy.{key}", value or "true")
        rule_id = rule and self.repo.add("No printing. Logs go to the collector.", *rule)
        self.repo.git("add", "-A")
        self.repo.git("commit", "-qm", "Agree", "--no-verify", "--allow-empty")
        self.repo.git("push", "-qu", "--no-verify", "origin", "main")
        if install:
            self.repo.kin("git-hook", "install")
        return rule_id

    def stage(self, text="print(1)\n", path="src/app.py"):
        self.repo.write(path, "start()\n" + text)
        self.repo.git("add", path)

    def refused(self, *command, **options):
        """Returns what git printed, once it is sure that no branch moved, here or on the remote."""
        before = self.repo.git("show-ref")
        outcome = self.repo.process("git", *(command or ("commit", "-m", "Work")), status=None, **options)
        assert outcome.status and self.repo.git("show-ref") == before, outcome
        return outcome.out + outcome.err

    def allowed(self, *command, **options):
        outcome = self.repo.process("git", *(command or ("commit", "-m", "Work")), **options)
        assert "NOT CHECKED" not in outcome.err
        return outcome.out + outcome.err

    def sneak(self, text="print(1)\n", path="src/app.py", message="Sneak"):
        self.stage(text, path)
        self.repo.git("commit", "-qm", message, "--no-verify")

    def message(self):
        return self.repo.git("log", "-1", "--format=%B")
