"""Time everyday commands in turn with kindex 0.49.0, on the same notes. Prints a Markdown table."""

import argparse
import json
import random
import shutil
import statistics
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import corpus
from tools import Tool, install_both, option_parser, time_tool

Arguments = Callable[[int], list[str]]


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--seed", type=int, default=1, help="chooses the queries")
    parser.add_argument("--reuse-peer", action="store_true", help="keep the peer's last import, and its time")
    parser.add_argument("--vectors", action="store_true", help="also search by meaning; embedding takes minutes, once")
    options = parser.parse_args()

    work = options.work
    environments = install_both(work)
    source = corpus.all_notes(options.data, work, max(options.sizes))
    print("| Notes | Command | Kindex | kindex 0.49 | Ratio |\n|---:|---|---:|---:|---:|")
    for size in options.sizes:
        folder = work / f"run-{source.name}-{size}"
        ours, peer = (Tool(environment, folder / environment.name) for environment in environments)
        measure(ours, peer, source, size, options)


def measure(ours: Tool, peer: Tool, source: Path, size: int, options: argparse.Namespace) -> None:
    def report(command: str, our_seconds: float, peer_seconds: float) -> None:
        times = " | ".join(f"{seconds * 1000:,.0f} ms" for seconds in (our_seconds, peer_seconds))
        print(f"| {size:,} | {command} | {times} | {our_seconds / peer_seconds:.3f} |", flush=True)

    def compare(
        command: str, our_arguments: Arguments, peer_arguments: Arguments | None = None, where: str = ""
    ) -> None:
        # Round 0 warms both up.
        pairs = [
            (ours.run(*our_arguments(turn)).seconds, peer.run(*(peer_arguments or our_arguments)(turn)).seconds)
            for turn in range(options.rounds + 1)
        ]
        report(f"`{command}`{where}", *(statistics.median(times) for times in zip(*pairs[1:], strict=True)))

    vault = ours.home.parent / "vault"
    for folder in (vault, ours.home):
        shutil.rmtree(folder, ignore_errors=True)
    notes = corpus.copy_sample(source, vault, size)
    import_seconds = load_peer(peer, vault, options.reuse_peer)
    ours.run("init", "--vault", str(vault))
    first = ours.run("search", "first")
    megabytes = ours.peak_megabytes("search", "first", "--data-dir", str(ours.home / "for-memory"))
    report(f"first index ({megabytes:.0f} MB), against `import`", first.seconds, import_seconds)

    # A call to a running server is short, and its time depends much on the query, so it gets more rounds.
    tool_rounds = 5 * options.rounds
    questions = corpus.queries(notes, tool_rounds + 1, options.seed)
    shown = random.Random(options.seed).choices(notes, k=options.rounds + 1)
    our_ids = {
        node["file"]: node["id"]
        for node in json.loads(ours.run("list", "--limit", str(size), "--status", "all", "--json").output)
    }
    assert len(our_ids) == len(notes), "every note must be indexed"
    compare("search", lambda turn: ["search", questions[turn]])
    compare("context", lambda turn: ["context", "--topic", questions[turn]])
    compare(
        "show",
        lambda turn: ["show", our_ids[str(shown[turn])]],
        lambda turn: ["show", corpus.peer_id(shown[turn], vault)],
    )
    compare(
        "search",
        lambda turn: ["search", f"{questions[turn]} type:document -draft"],
        lambda turn: ["search", questions[turn]],
        ", ours with operators",
    )
    compare("ask", lambda turn: ["ask", f"what is {questions[turn]}?"])
    for command in ("list", "recent", "status", "orphans"):
        compare(command, lambda _, command=command: [command])

    def new_text(turn: int) -> str:
        return f"Round {turn} found that {questions[turn]} matters for later work"

    compare("add", lambda turn: ["add", new_text(turn)])
    our_nodes = [node["id"] for node in json.loads(ours.run("list", "--type", "concept", "--json").output)]
    peer_nodes = [corpus.peer_id(note, vault) for note in notes]
    for command, arguments in (
        ("edit", lambda nodes, turn: ["edit", nodes[turn], "--append", f"Also {turn}."]),
        ("link", lambda nodes, turn: ["link", nodes[turn], nodes[turn - 1], "blocks"]),
    ):
        compare(command, partial(arguments, our_nodes), partial(arguments, peer_nodes))

    def compare_tool(tool: str, arguments: Callable[[list[str], int], dict[str, str]], how: str = "") -> None:
        sides = ((ours, our_nodes), (peer, peer_nodes))
        calls = [(side, [arguments(nodes, turn) for turn in range(tool_rounds + 1)]) for side, nodes in sides]
        report(f"MCP `{tool}`{how}", *(statistics.median(times[1:]) for times in time_tool(tool, calls)))

    compare_tool("search", lambda _, turn: {"query": questions[turn]})
    compare_tool("context", lambda _, turn: {"topic": questions[turn]})
    compare_tool("show", lambda nodes, turn: {"node_id": nodes[turn % len(nodes)]})
    if options.vectors:
        kept, used = ours.home.with_name("vectors"), ours.home / ".kindex" / "vectors"
        if kept.exists():
            kept.rename(used)
        ours.run("embed")
        compare_tool("search", lambda _, turn: {"query": questions[turn]}, ", ours with vectors")
        compare("search", lambda turn: ["search", questions[turn]], where=", ours with vectors")
        used.rename(kept)

    # The same again with the notes as a repository's shared nodes, all in one folder, where a write has more to check.
    subprocess.run(["git", "init", "-q", ours.home], check=True)
    ours.run("config", "set", "--global", "vault", "")
    ours.run("init")
    (ours.home / ".kin" / "nodes").mkdir()
    for number, note in enumerate(notes):
        note.rename(ours.home / ".kin" / "nodes" / f"{note.stem[:60]}-{number}.md")
    compare("search", lambda turn: ["search", questions[turn]], where=", in a repository")
    compare("add", lambda turn: ["add", "Later: " + new_text(turn)], where=", in a repository")


def load_peer(peer: Tool, vault: Path, reuse: bool) -> float:
    """Import the notes, or put back a copy of the last import. Returns how long the import took."""
    loaded = peer.home.with_name("peer-loaded")
    shutil.rmtree(peer.home, ignore_errors=True)
    if reuse and loaded.exists():
        shutil.copytree(loaded, peer.home)
        return float((loaded / "seconds").read_text())
    peer.run("init")
    corpus.write_jsonl(vault, vault.with_suffix(".jsonl"))
    seconds = peer.run("import", str(vault.with_suffix(".jsonl"))).seconds
    (peer.home / "seconds").write_text(str(seconds))
    shutil.rmtree(loaded, ignore_errors=True)
    shutil.copytree(peer.home, loaded)
    return seconds


if __name__ == "__main__":
    main()
