"""Time code ingest of the Python standard library, in turn with kindex 0.49.0. Prints a Markdown table."""

import random
import shutil
import statistics
import subprocess
import sysconfig
from pathlib import Path

from tools import Tool, install_both, option_parser


def main() -> None:
    parser = option_parser(__doc__, with_notes=False)
    parser.add_argument("--tree", type=Path, default=sysconfig.get_path("stdlib"), help="a tree of Python code")
    parser.add_argument("--seed", type=int, default=1, help="chooses the files to change and the names to look for")
    parser.add_argument("--peer-rounds", type=int, default=3)
    options = parser.parse_args()
    environments = install_both(options.work)
    shutil.rmtree(folder := options.work / "code", ignore_errors=True)
    tree = shutil.copytree(options.tree, folder / "tree", ignore=shutil.ignore_patterns("site-packages", "__pycache__"))
    subprocess.run("git init -q && git add -A", shell=True, cwd=tree, check=True)
    ours, peer = (Tool(environment, folder / environment.name) for environment in environments)
    ingest = ("ingest", "code", "--directory", str(tree))
    # kindex 0.49 leaves out the folder `test`.
    files = [file for file in sorted(tree.rglob("*.py")) if "test" not in file.relative_to(tree).parts]
    chosen = random.Random(options.seed).sample(files, options.rounds)

    def after_a_change(tool: Tool, file: Path) -> float:
        with file.open("a") as opened:
            opened.write(f"\n\ndef added_{file.stat().st_size}():\n    return 1\n")
        return tool.run(*ingest).seconds

    print("| Command | Kindex | kindex 0.49 | Ratio | Of our first run |\n|---|---:|---:|---:|---:|")
    first = ours.run(*ingest).seconds

    def row(name: str, own: list[float], other: list[float]) -> None:
        own_time, other_time = statistics.median(own), statistics.median(other)
        ratios = f"{own_time / other_time:.3f} | {own_time / first:.3f}"
        print(f"| {name} | {own_time * 1000:,.0f} ms | {other_time * 1000:,.0f} ms | {ratios} |", flush=True)

    row("`ingest code`", [first], [peer.run(*ingest).seconds])
    repeats = [after_a_change(ours, file) for file in chosen]
    peer.run(*ingest)
    peer_repeats = [after_a_change(peer, file) for file in chosen[: options.peer_rounds]]
    row("after a function was added to one file", repeats, peer_repeats)
    row("the slowest of those", [max(repeats)], [max(peer_repeats)])
    ours.run(*ingest)
    searches = [[tool.run("search", file.stem.replace("_", " ")).seconds for tool in (ours, peer)] for file in chosen]
    row("`search`", *map(list, zip(*searches, strict=True)))


if __name__ == "__main__":
    main()
