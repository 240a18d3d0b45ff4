"""How long it takes to import many records, against kindex 0.49. The first search after it pays for our index."""

import json
import shutil
import statistics
import subprocess
from pathlib import Path

import corpus
from tools import Tool, install_both, option_parser


def import_and_search(environment: Path, home: Path, file: Path, query: str, *, shared: bool) -> tuple[float, float]:
    shutil.rmtree(home, ignore_errors=True)
    tool = Tool(environment, home / "project" if shared else home)
    flags = ["--data-dir", str(home / "data")]
    if shared:
        subprocess.run(["git", "init", "-q", tool.home], check=True)
        tool.run("init", *flags)
    imported = tool.run("import", str(file), *flags)
    searched = tool.run("search", query, *flags)
    stored = json.loads(tool.run("status", "--json", *flags).output)["stored_nodes"]
    assert stored == file.read_bytes().count(b"\n"), f"only {stored} records arrived"
    return imported.seconds, searched.seconds


def main() -> None:
    parser = option_parser(__doc__)
    parser.set_defaults(rounds=3, sizes=[10_000])
    options = parser.parse_args()
    ours, peer = install_both(options.work)
    notes = corpus.all_notes(options.data, options.work, max(options.sizes))
    everything, file, home = (options.work / name for name in ("all.jsonl", "transfer.jsonl", "transfer-home"))
    corpus.write_jsonl(notes, everything)
    [query] = corpus.queries(corpus.notes_in(notes), 1, seed=1)
    for size in options.sizes:
        records = [json.loads(line) | {"audience": "team"} for line in everything.read_bytes().splitlines()[:size]]
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        print(f"\n| {len(records):,} records | Import | First search | Times as fast | With the search |")
        print("|---|---|---|---|---|")
        # The peer takes minutes, so it runs once.
        theirs = import_and_search(peer, home, file, query, shared=False)
        print(f"| kindex 0.49 | {theirs[0]:.1f} s | {theirs[1]:.1f} s | | |")
        for place, shared in (("Into the vault", False), ("Into a repository", True)):
            runs = [import_and_search(ours, home, file, query, shared=shared) for _ in range(options.rounds)]
            imported, searched = map(statistics.median, zip(*runs, strict=True))
            ratios = f"{theirs[0] / imported:.1f} | {sum(theirs) / (imported + searched):.1f}"
            print(f"| {place} | {imported:.1f} s | {searched:.1f} s | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
