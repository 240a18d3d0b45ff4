"""Time the merge driver in turn with kindex 0.49.0's, and history in turn with git's own. Prints Markdown tables."""

import json
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable

import long_history
from tools import Tool, install_both, option_parser
from vault.editor import canonical_text

Timed = Callable[[int], float]


def main() -> None:
    parser = option_parser(__doc__, with_notes=False)
    parser.add_argument("--commits", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1, help="makes the history, and chooses the questions")
    options = parser.parse_args()
    work = options.work
    shutil.rmtree(work / "git", ignore_errors=True)
    ours, peer = (Tool(environment, work / "git" / environment.name) for environment in install_both(work))

    def compare(label: str, *timed: Timed, first: int = 1) -> None:
        """The first of `timed` against the sum of the others. Round 0 warms all up."""
        rounds = [[function(turn) for function in timed] for turn in range(options.rounds + 1 if first else 1)]
        own, *others = (statistics.median(times) * 1000 for times in zip(*rounds[first:], strict=True))
        parts = " + ".join(f"{other:,.0f}" for other in others)
        print(f"| {label} | {own:,.0f} ms | {parts} ms | {own / sum(others):.2f} |", flush=True)

    print("| One driver call | Kindex | kindex 0.49 | Ratio |\n|---|---:|---:|---:|")
    drivers(ours, peer, compare)
    long_history.build(ours.home, options.commits, 0.35, options.seed)
    print("\n| Command | Kindex | Against | Ratio |\n|---|---:|---:|---:|")
    history(ours, random.Random(options.seed), options.rounds + 2, compare)


def drivers(ours: Tool, peer: Tool, compare: Callable[..., None]) -> None:
    """kindex 0.49 merges no node files, so a node's merge is set against that of an index with one record."""

    def node(side: str) -> str:
        body = "Orders need transactions. They span three tables.\n" + f"\nA note from {side}.\n" * bool(side)
        return canonical_text({"id": "7f3a9c21b0de", "title": "Orders", "tags": ["db", *side.split()]}, [], body)

    def index(size: int) -> Callable[[str], str]:
        def text(side: str) -> str:
            nodes = [{"id": f"{number:012x}", "title": f"Node {number}", "domains": ["db"]} for number in range(size)]
            nodes[0] |= {"domains": ["db", side]} if side else {}
            nodes += [{"id": side, "title": side, "domains": []}] * (bool(side) and size > 1)
            return json.dumps({"version": 2, "repo": "shop", "nodes": nodes}, indent=2, sort_keys=True)

        return text

    def call(tool: Tool, version: Callable[[str], str], path: str) -> Timed:
        def timed(_: int) -> float:
            tool.home.mkdir(parents=True, exist_ok=True)
            files = {side: tool.home.parent / f"version-{side}" for side in ("", "ours", "theirs")}
            for side, file in files.items():
                file.write_text(version(side))
            return tool.run("merge-kin", *map(str, files.values()), path).seconds

        return timed

    compare("A node: tags and appended text", call(ours, node, "n.md"), call(peer, index(1), ".kin/index.json"))
    for size in (200, 10_000):
        compare(f"An index of {size:,} nodes", *(call(tool, index(size), ".kin/index.json") for tool in (ours, peer)))


def history(ours: Tool, chance: random.Random, count: int, compare: Callable[..., None]) -> None:
    """Each round asks about another node or file."""
    root = ours.home
    (root / ".git/info/exclude").write_text("/.kindex\n/.cache\n")
    nodes = chance.sample(json.loads(ours.run("list", "--limit", "100000", "--json").output), count)
    code = chance.sample(sorted(str(file) for file in root.glob("src/*/*.py")), count)

    def kin(arguments: Callable[[int], list[str]]) -> Timed:
        return lambda turn: ours.run(*arguments(turn)).seconds

    def follow(files: list[str]) -> Timed:
        def timed(turn: int) -> float:
            started = time.perf_counter()
            subprocess.run(["git", "log", "--follow", "--", files[turn]], cwd=root, capture_output=True, check=True)
            return time.perf_counter() - started

        return timed

    def after_a_commit(turn: int) -> float:
        ours.run("edit", nodes[turn]["id"], "--append", "More.")
        identity = ("-c", "user.name=ana", "-c", "user.email=ana@example.com", "-c", "gc.auto=0")
        subprocess.run(["git", *identity, "commit", "-qam", "More"], cwd=root, check=True)
        return trail(turn)

    # Start-up is the least that any read costs: loading, and a look at every file.
    start_up = kin(lambda _: ["list", "--limit", "1"])
    trail, node_files = kin(lambda turn: ["trail", nodes[turn]["id"]]), [node["file"] for node in nodes]
    compare("`trail`, the first in a clone", trail, follow(node_files), start_up, first=0)
    compare("`trail`", trail, follow(node_files), start_up)
    compare("`trail`, after a new commit", after_a_commit, follow(node_files), start_up)
    compare("`blame`", kin(lambda turn: ["blame", nodes[turn]["id"]]), follow(node_files), start_up)
    compare("`why FILE`", kin(lambda turn: ["why", code[turn]]), follow(code), start_up)
    compare("`why FILE`, asked again", kin(lambda turn: ["why", code[turn]]), follow(code), start_up)
    compare("`why FILE:LINE`", kin(lambda turn: ["why", f"{code[turn]}:{turn % 10 + 1}"]), follow(code), start_up)
    search = kin(lambda turn: ["search", nodes[turn]["title"]])
    past = kin(lambda turn: ["search", nodes[turn]["title"], "--at", "HEAD~1000"])
    compare("`search --at`, the first, against `search`", past, search, first=0)
    compare("`search --at`, repeated, against `search`", past, search)
    for command in (["log"], ["changelog", "--since", "2024-12-28"], ["diff", "HEAD~100"], ["lint"]):
        compare(f"`{command[0]}`, against start-up", kin(lambda _, command=command: command), start_up)


if __name__ == "__main__":
    main()
