"""Time `policy check` in turn with kindex 0.49.0's, in repositories of two sizes. Prints a Markdown table."""

import random
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import corpus
from tools import Tool, install_both, option_parser
from vault.editor import canonical_text

CONFIG = "format: 1\nname: shop\naudience: team\nwork_policy:\n  require_active_tag: true\n"
CONSTRAINTS = 200
FOLDERS = 50


def main() -> None:
    parser = option_parser(__doc__)
    options = parser.parse_args()
    work = options.work
    environments = install_both(work)
    source = corpus.all_notes(options.data, work, max(options.sizes))
    print("| Nodes | `policy check` | Kindex | kindex 0.49 | Ratio |\n|---:|---|---:|---:|---:|")
    for size in options.sizes:
        shutil.rmtree(work / "policy", ignore_errors=True)
        ours, peer = (Tool(environment, work / "policy" / environment.name) for environment in environments)
        for tool in (ours, peer):
            set_up(tool, source, size if tool is ours else 0)
        measure(ours, peer, size, options.rounds)


def git(tool: Tool, *arguments: str) -> None:
    identity = ("-c", "user.name=ana", "-c", "user.email=ana@example.com", "-c", "gc.auto=0")
    subprocess.run(["git", *identity, *arguments], cwd=tool.home, env=tool.variables, check=True, capture_output=True)


def set_up(tool: Tool, source: Path, size: int) -> None:
    """The peer gets no nodes, which can only make it quicker: its check reads none."""
    nodes = tool.home / ".kin" / "nodes"
    nodes.mkdir(parents=True)
    (nodes.parent / "config").write_text(CONFIG)
    for number, note in enumerate(random.Random(size).sample(corpus.notes_in(source), size)):
        text = canonical_text({"id": f"{number:012x}", "title": note.stem}, [], note.read_text())
        (nodes / f"note-{number:012x}.md").write_text(text)
    for number in range(CONSTRAINTS if size else 0):
        # One in ten holds everywhere, and the rest in a folder or for a kind of file.
        paths = [[], [f"src/part{number % FOLDERS}/**"], ["*.py", "!tests/"]][
            0 if number % 10 == 0 else 1 + (number % 10 == 1)
        ]
        fields = {"id": f"rule-{number}", "type": "constraint", "title": f"Rule {number}", "action": "block"}
        rule = {"paths": paths, "forbid": [rf"\bbanned_{number}\s*\("]}
        (nodes / f"rule-{number}.md").write_text(canonical_text(fields | rule, [], "It broke once."))
    git(tool, "init", "-q", "-b", "main")
    (tool.home / ".git/info/exclude").write_text("/.kindex\n/.cache\n/.kin/local\n")
    git(tool, "add", "-A")
    git(tool, "commit", "-qm", "Start")
    tool.run("tag", "start", "work")


def stage(tool: Tool, files: int, turn: int) -> None:
    for number in range(files):
        file = tool.home / f"src/part{(turn + number) % FOLDERS}/file{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"value_{line} = compute({turn}, {line})\n" for line in range(100)))
    git(tool, "add", "src")


def measure(ours: Tool, peer: Tool, size: int, rounds: int) -> None:
    def report(label: str, pairs: list[tuple[float, float]]) -> None:
        own, other = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
        print(f"| {size:,} | {label} | {own:,.0f} ms | {other:,.0f} ms | {own / other:.2f} |", flush=True)

    def in_turn(*flags: str, peer_flags: tuple[str, ...] = ()) -> tuple[float, float]:
        return ours.run("policy", "check", *flags).seconds, peer.run("policy", "check", *(peer_flags or flags)).seconds

    commit = ("--event", "pre-commit")
    stage(ours, 3, 0)
    report("pre-commit, the first in a clone", [in_turn(*commit)])
    for label, files, with_node in (("3 files", 3, False), ("3 files and a node", 3, True), ("300 files", 300, False)):
        pairs = []
        for turn in range(1, rounds + 1):
            stage(ours, files, turn + 100 * with_node)
            if with_node:
                git(
                    ours,
                    "add",
                    ours.run("add", f"Decision number {turn}", "--json").output.split('"file": "')[1].split('"')[0],
                )
            pairs.append(in_turn(*commit))
            git(ours, "commit", "-qm", "Work\n\nKin-Tag: 0")
        report(f"pre-commit, {label}", pairs)
    ours.run("list")
    report("agent-start", [in_turn("--event", "agent-start") for _ in range(rounds)])
    span = ("--range", f"HEAD~{rounds + 5}..HEAD~{rounds}")
    report(
        "`--range` of 5 commits, against pre-push",
        [in_turn(*span, peer_flags=("--event", "pre-push")) for _ in range(rounds)],
    )

    def committed(tool: Tool, turn: int) -> float:
        stage(tool, 3, 1000 + turn)
        started = time.perf_counter()
        git(tool, "commit", "-qm", "Work")
        return time.perf_counter() - started

    for tool in (ours, peer):
        tool.run("git-hook", "install")
    report("All hooks of a `git commit`", [(committed(ours, turn), committed(peer, turn)) for turn in range(rounds)])


if __name__ == "__main__":
    main()
