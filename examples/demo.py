"""Two people and an agent share a decision through git. Everything here really runs, in a temporary folder."""

import asyncio
import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from mcp import Client, StdioServerParameters


class Person:
    """Someone with a home folder of their own, and a checkout in it."""

    def __init__(self, name: str, town: Path) -> None:
        self.name = name
        self.home = town / name
        self.checkout = self.home / "shop"
        self.checkout.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {name}@example.com\n")
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("KIN_", "XDG_", "GIT_"))}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = inherited | {"HOME": str(self.home), "PATH": path, "GIT_CONFIG_NOSYSTEM": "1"}

    def run(self, command: str) -> str:
        print(f"{self.name}$ {command}", flush=True)
        done = subprocess.run(
            shlex.split(command), cwd=self.checkout, env=self.environment, capture_output=True, text=True, check=False
        )
        print(textwrap.indent(done.stdout + done.stderr, "    "), end="", flush=True)
        if done.returncode:
            raise SystemExit(f"That failed, with status {done.returncode}.")
        return done.stdout

    def edit_by_hand(self, old: str, new: str) -> None:
        (file,) = (self.checkout / ".kin/nodes").glob("use-postgres-*.md")
        print(f"({self.name} opens {file.name} in an editor and saves it)")
        file.write_text(file.read_text().replace(old, new))


def scene(text: str) -> None:
    print(f"\n== {text}\n")


def expect(output: str, *pieces: str) -> None:
    if missing := [piece for piece in pieces if piece not in output]:
        raise SystemExit(f"The demo expected to see {missing}.")


async def be_an_agent(person: Person) -> None:
    server = StdioServerParameters(command="kin-mcp", cwd=person.checkout, env=person.environment)
    async with Client(server) as client:

        async def call(tool: str, **arguments: str) -> str:
            text = (await client.call_tool(tool, arguments)).content[0].text
            print(f"agent> {tool} {arguments}\n{textwrap.indent(text, '    ')}")
            return text

        expect(await call("context", topic="order storage"), "Replicas", "Billing")
        person.edit_by_hand("Replicas are read-only.", "Replicas are read-only, and lag by two seconds.")
        expect(await call("search", query="how far do replicas lag?"), "two seconds")


def main() -> None:
    with tempfile.TemporaryDirectory() as town:
        alice, bob = Person("alice", Path(town)), Person("bob", Path(town))

        scene("Alice records a decision and commits it")
        alice.run("git init -q -b main")
        alice.run("kin init")
        alice.run("kin add 'Use Postgres for orders. They need transactions across three tables.' --type decision")
        alice.run("git add .kin")
        alice.run("git commit -qm 'Choose the order store'")

        scene("Bob clones, and finds it with no set-up")
        bob.run("git clone -q ../../alice/shop .")
        expect(bob.run("kin search why did we pick postgres?"), "Use Postgres for orders")

        scene("Both change that node, on their own branches and on the same lines")
        alice.run("git switch -qc replicas")
        alice.edit_by_hand("author: alice\n", "author: alice\ntags: [storage]\n")
        alice.edit_by_hand("three tables.\n", "three tables.\n\nReplicas are read-only.\n")
        alice.run("git commit -qam 'Note the replicas'")
        bob.run("git switch -qc billing")
        bob.run("kin edit 'Use Postgres for orders' --append 'Billing uses it too.' --expires 2099-12-31")
        bob.run("git commit -qam 'Extend it to billing'")

        scene("git merge calls kin merge-kin, and both changes survive")
        bob.run("git fetch -q")
        bob.run("git merge --no-edit --no-stat origin/replicas")
        expect(bob.run("kin show 'Use Postgres for orders'"), "storage", "2099-12-31", "Replicas", "Billing")

        scene("An agent on kin-mcp sees the result, and a hand edit on its very next call")
        asyncio.run(be_an_agent(bob))
    print("\nThat was all real, and the folder is gone again.")


if __name__ == "__main__":
    main()
