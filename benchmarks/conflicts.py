"""How often two people's random kin edits of one node conflict, with git's line merge and with the driver."""

import argparse
import os
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from kindex.operations.add import add
from kindex.operations.attributes import alias, register, set_state
from kindex.operations.edit import edit
from kindex.operations.init import init
from kindex.operations.linking import link, unlink
from kindex.workspace import Workspace
from merge_driver.node import merge_node
from merge_driver.text import merge_text
from vault.errors import KinError

WORDS = ("amber", "basil", "cedar", "delta", "ember", "fjord")
SENTENCES = ("Orders are kept in one table.", "Payments retry three times.", "Reports run at night.", "Ask the owner.")
# What an edit says the truth is, by subject. Two edits contradict if they say different things of one subject.
Claims = dict[str, str]


class Bench:
    def __init__(self, root: Path, seed: int) -> None:
        subprocess.run(["git", "init", "-q", root], check=True)
        self.chance = random.Random(seed)
        self.workspace = Workspace(project_path=str(root))
        init(self.workspace)
        for word in WORDS:
            (root / word).touch()
            add(self.workspace, f"Target {word}", title=f"to-{word}")
        added = add(self.workspace, "{} {}\n\n{}\n\n{}".format(*SENTENCES), title="Subject", tags=WORDS[:2])
        self.id, self.file = added["id"], Path(added["file"])
        self.start = self.file.read_text()

    def edited(self, text: str, count: int) -> tuple[str, Claims]:
        self.file.write_text(text)
        claims: Claims = {}
        for _ in range(count):
            try:
                claims |= self.edit_once()
            except KinError:
                continue  # There was no such alias or link to remove.
        return self.file.read_text(), claims

    def edit_once(self) -> Claims:
        workspace, node = self.workspace, self.id
        word, other = self.chance.choice(WORDS), self.chance.choice(WORDS)
        date = f"2030-01-0{WORDS.index(word) + 1}"
        body = self.file.read_text().split("---\n", 2)[2]
        sentence = self.chance.choice([sentence[:-1] for sentence in SENTENCES])
        before, _, after = body.partition(sentence)
        reworded = f"{before}{sentence} ({word}){after[after.index('.') :]}"
        edits: list[tuple[Callable[[], object], Claims]] = [
            (lambda: edit(workspace, node, add_tags=[word]), {}),
            (lambda: edit(workspace, node, remove_tags=[word]), {}),
            (lambda: edit(workspace, node, append=f"Then {word} met {other}."), {}),
            (lambda: edit(workspace, node, content=reworded), {sentence: word}),
            (lambda: edit(workspace, node, title=f"About {word}"), {"title": word}),
            (lambda: edit(workspace, node, intent=word), {"intent": word}),
            (lambda: edit(workspace, node, expires=date), {"expires": word}),
            (lambda: alias(workspace, node, "add", f"also {word}"), {}),
            (lambda: alias(workspace, node, "remove", f"also {word}"), {}),
            (lambda: link(workspace, node, f"to-{word}", "depends_on"), {}),
            (lambda: link(workspace, node, f"to-{word}", reason=other), {f"link {word}": other}),
            (lambda: unlink(workspace, node, f"to-{word}"), {}),
            (lambda: register(workspace, node, word), {}),
            (lambda: set_state(workspace, node, word, other), {f"state {word}": other}),
        ]
        run, claims = self.chance.choice(edits)
        old = self.file.read_text()
        run()
        return claims if self.file.read_text() != old else {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    counts: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder
        for name in [name for name in os.environ if name.startswith(("XDG_", "KIN_"))]:
            del os.environ[name]
        bench = Bench(Path(folder) / "project", options.seed)
        for _ in range(options.pairs):
            base, _ = bench.edited(bench.start, bench.chance.randint(0, 4))
            (ours, said), (theirs, also_said) = (bench.edited(base, bench.chance.randint(1, 3)) for _ in range(2))
            contradict = any(said[subject] != also_said[subject] for subject in said.keys() & also_said.keys())
            merges = {"git": merge_text(base, ours, theirs), "kin": merge_node(base, ours, theirs)}
            counts[contradict].update(["pairs", *(name for name, merge in merges.items() if merge.conflicts)])
            if merges["kin"].conflicts and not contradict:
                print(f"A needless conflict:\n{base}\n{merges['kin'].text}")
    print("| Edits | Pairs | git conflicts | `kin merge-kin` conflicts |\n|---|---:|---:|---:|")
    for label, row in (
        ("Do not contradict", counts[False]),
        ("Contradict", counts[True]),
        ("All", sum(counts.values(), Counter())),
    ):
        cells = [f"{row[name]:,} ({row[name] / max(1, row['pairs']):.1%})" for name in ("git", "kin")]
        print(f"| {label} | {row['pairs']:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
