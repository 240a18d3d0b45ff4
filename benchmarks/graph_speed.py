"""Time the graph commands in turn with kindex 0.49.0, on the same notes and links. Prints Markdown tables."""

import argparse
import json
import shutil
import statistics
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

import corpus
from tools import Tool, install_both, option_parser

SAMPLED = ("graph centrality", "graph centrality --method closeness", "graph bridges", "graph trailheads")
IN_BOTH = ("status", "graph stats", "graph centrality --method degree", *SAMPLED, "graph communities")
EXPORT = "graph export --audience private --format"
# A file younger than the file system's clock can resolve is not trusted, and nothing is remembered of it.
SETTLING_SECONDS = 0.1


def main() -> None:
    parser = option_parser(__doc__)
    parser.set_defaults(rounds=5)
    parser.add_argument("--timeout", type=float, default=120, help="seconds that one command of the peer may take")
    parser.add_argument("--reuse-peer", action="store_true", help="keep the peer's last import")
    options = parser.parse_args()

    environments = install_both(options.work)
    source = corpus.all_notes(options.data, options.work, max(options.sizes))
    agreements = []
    print("| Notes | Links | Command | After a change | Repeated | kindex 0.49 | Ratio, after a change |")
    print("|---:|---:|---|---:|---:|---:|---:|")
    for size in options.sizes:
        folder = options.work / f"graph-{source.name}-{size}"
        ours, peer = (Tool(environment, folder / environment.name) for environment in environments)
        measure(ours, peer, source, size, options)
        agreements += [f"| {size:,} | `{command}` | {agreement(ours, command)} |" for command in SAMPLED]
    print("\n| Notes | Command | Sample | Of the exact top 20 | With `--exact` |\n|---:|---|---:|---:|---:|")
    print("\n".join(agreements))


def measure(ours: Tool, peer: Tool, source: Path, size: int, options: argparse.Namespace) -> None:
    vault = ours.home.parent / "vault"
    for folder in (vault, ours.home):
        shutil.rmtree(folder, ignore_errors=True)
    notes = corpus.copy_sample(source, vault, size)
    ours.run("init", "--vault", str(vault))
    links, commonest_tag = load_peer(ours, peer, options.reuse_peer)

    def after_a_change(command: str) -> float:
        with notes[0].open("a") as note:
            note.write("\nChanged.\n")
        time.sleep(SETTLING_SECONDS)
        return ours.run(*command.split()).seconds

    # The peer's `suggest` only prints a queue, and its `skills` needs person nodes.
    only_ours = ("suggest", "skills", f"tunnels {commonest_tag}", f"{EXPORT} mermaid", f"{EXPORT} graphml")
    for command in (*IN_BOTH, *only_ours):
        changed, repeated, theirs = [], [], []
        for _ in range(options.rounds):
            changed.append(after_a_change(command))
            repeated.append(ours.run(*command.split()).seconds)
            if command in IN_BOTH and options.timeout not in theirs:
                theirs.append(within(options.timeout, peer, command))
        first, again = statistics.median(changed), statistics.median(repeated)
        comparison = " | "
        if options.timeout in theirs:
            comparison = f"over {options.timeout:.0f} s | under {first / options.timeout:.3f}"
        elif theirs:
            comparison = f"{statistics.median(theirs) * 1000:,.0f} ms | {first / statistics.median(theirs):.3f}"
        times = f"{first * 1000:,.0f} ms | {again * 1000:,.0f} ms"
        print(f"| {size:,} | {links:,} | `{command}` | {times} | {comparison} |", flush=True)


def within(seconds: float, tool: Tool, command: str) -> float:
    """How long it took, or `seconds` if it had to be stopped."""
    started = time.perf_counter()
    with tool.start(*command.split()) as process:
        try:
            _, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            return seconds
    assert not process.returncode, errors
    return time.perf_counter() - started


def load_peer(ours: Tool, peer: Tool, reuse: bool) -> tuple[int, str]:
    """Give it the nodes and links of our export. Returns how many links there are, and the commonest tag."""
    graph = ElementTree.fromstring(ours.run(*EXPORT.split(), "graphml").output)
    edges = defaultdict(list)
    for edge in graph.iterfind(".//{*}edge"):
        edges[edge.get("source")].append({"to": edge.get("target"), "type": "relates_to", "weight": 0.5})
    nodes = {node.get("id"): {data.get("key"): data.text for data in node} for node in graph.iterfind(".//{*}node")}
    loaded = peer.home / "loaded"
    if not (reuse and loaded.exists()):
        shutil.rmtree(peer.home, ignore_errors=True)
        peer.run("init")
        # Without bodies, which play no part in its measures.
        records = (
            {"id": key, "title": node["label"], "content": "", "type": "document", "edges": edges[key]}
            for key, node in nodes.items()
        )
        file = peer.home / "nodes.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        peer.run("import", str(file))
        loaded.touch()
    assert json.loads(peer.run("status", "--json").output)["nodes"] == len(nodes), "the peer must hold every node"
    tags = Counter(tag for node in nodes.values() for tag in node.get("tags", "").split(", ") if tag and " " not in tag)
    return sum(map(len, edges.values())), tags.most_common(1)[0][0]


def agreement(ours: Tool, command: str) -> str:
    """How many of the sampled top 20 belong there. A tie with the exact twentieth counts."""
    sampled = json.loads(ours.run(*command.split(), "--json").output)
    run = ours.run(*command.split(), "--json", "--exact", "--top-k", "500")
    exact = json.loads(run.output)

    def key(row: dict[str, str]) -> tuple[str | None, ...]:
        return row.get("id"), row.get("from_id"), row.get("to_id")

    scores = {key(row): row.get("score", row.get("betweenness")) for row in exact}
    least = min(list(scores.values())[:20], default=0)
    found = sum(scores.get(key(row), -1) >= least for row in sampled)
    return f"{(sampled and sampled[0]['sample']) or 'all'} | {found} of {len(sampled)} | {run.seconds:.1f} s"


if __name__ == "__main__":
    main()
