"""A generated repository with a long history of code and of nodes."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from vault.editor import canonical_text
from vault.names import file_name

_PEOPLE = ("ana", "ben", "cho", "dev")
_WORDS = [first + second + third for first in "bdgklmprst" for second in ("an", "el", "ito", "ur") for third in "adkms"]
_START = 1_700_000_000


def build(root: Path, commits: int, node_share: float, seed: int) -> None:
    """Each commit changes code, and `node_share` of them also add, edit, rename or delete a node."""
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    stream = b"".join(_commits(commits, node_share, random.Random(seed)))
    subprocess.run(["git", "-C", root, "fast-import", "--quiet"], input=stream, check=True)
    # As a clone would have it: well packed, and with a commit graph for git's own walks.
    for command in ("repack -adfq", "commit-graph write --reachable --no-progress", "reset -q --hard"):
        subprocess.run(["git", "-C", root, *command.split()], check=True)


def _commits(count: int, node_share: float, chance: random.Random) -> Iterator[bytes]:
    def phrase(length: int) -> str:
        return " ".join(chance.choices(_WORDS, k=length))

    code = {f"src/part{number % 25}/file{number}.py": [f"# {phrase(6)}\n"] for number in range(500)}
    nodes: dict[str, str] = {}
    for number in range(count):
        person = chance.choice(_PEOPLE)
        changed: dict[str, str | None] = {} if number else {".kin/config": "format: 1\nname: long\naudience: team\n"}
        for path in chance.sample(sorted(code), chance.randint(1, 3)):
            code[path].insert(chance.randint(0, len(code[path])), f"value = '{phrase(5)}'\n")
            changed[path] = "".join(code[path])
        roll = chance.random() / node_share
        if roll < 0.5 or not nodes:
            title, node_id = phrase(4), f"{chance.getrandbits(48):012x}"
            kind = chance.choice(("concept", "concept", "decision", "constraint"))
            paths = [chance.choice(sorted(code))] * (chance.random() < 0.3)
            fields = {"id": node_id, "type": kind, "title": title, "author": person, "paths": paths}
            path = f".kin/nodes/{file_name(title, node_id)}"
            changed[path] = nodes[path] = canonical_text(fields, [], f"{phrase(60)}.")
        elif roll < 1:
            path = chance.choice(list(nodes))
            changed[path] = nodes[path] = f"{nodes[path]}\n{phrase(20)}.\n"
            if roll > 0.95:
                changed[path], text = None, nodes.pop(path)
                if roll > 0.975:
                    changed[f".kin/nodes/renamed-{number}.md"] = nodes[f".kin/nodes/renamed-{number}.md"] = text
        who = f"{person} <{person}@example.com> {_START + number * 3600} +0000"
        yield f"commit refs/heads/main\nauthor {who}\ncommitter {who}\n".encode() + _data(f"Change {phrase(3)}")
        for path, content in changed.items():
            yield f"D {path}\n".encode() if content is None else f"M 644 inline {path}\n".encode() + _data(content)


def _data(text: str) -> bytes:
    return b"data %d\n%b\n" % (len(text.encode()), text.encode())
