"""How many of an engine's candidates are worth a review, on notes that it was not developed on.

The engines were developed on the half of the notes whose path has an even hash. This draws from the other half, and
scores by the model-labelled verdicts in labels/extraction.tsv. With --speed, it times `kin learn` instead.
"""

import csv
import hashlib
import random
import resource
import shutil
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from corpus import all_notes
from kindex.capture.engines import extract
from kindex.capture.proposal import Proposal, digest_of
from kindex.workspace import Workspace
from tools import Tool, install_both, option_parser

LABELS = Path(__file__).parent / "labels" / "extraction.tsv"
SEED = 1
# Notes are drawn until there are this many candidates, or no notes are left.
WANTED = {"deterministic": 120, "keyword": 50}


def held_out(notes: Path) -> list[str]:
    paths = sorted(str(file.relative_to(notes)) for file in notes.rglob("*.md") if file.is_file())
    paths = [path for path in paths if hashlib.sha256(path.encode()).digest()[0] % 2]
    random.Random(SEED).shuffle(paths)
    return paths


def drawn(workspace: Workspace, notes: Path, engine: str) -> tuple[dict[tuple[str, str], Proposal], list[str]]:
    """The candidates by their note and the hash of their quote, and the notes that were read."""
    found, read = {}, []
    for path in held_out(notes):
        read.append(path)
        for proposal in extract(workspace, (notes / path).read_text(), engine=engine):
            found[path, digest_of(proposal.quote)[:12]] = proposal
        if len(found) >= WANTED[engine]:
            break
    return found, read


def wilson(good: int, total: int, z: float = 1.96) -> str:
    centre, spread = good + z * z / 2, z * (good * (total - good) / total + z * z / 4) ** 0.5
    return f"{(centre - spread) / (total + z * z):.2f} to {(centre + spread) / (total + z * z):.2f}"


def report_precision(notes: Path) -> None:
    with LABELS.open() as file:
        labels = {(row["note"], row["quote"]): row["verdict"] for row in csv.DictReader(file, delimiter="\t")}
    with tempfile.TemporaryDirectory() as folder, (workspace := Workspace(folder, folder)).session():
        draws = {engine: drawn(workspace, notes, engine) for engine in WANTED}
    if missing := {key: it for found, _ in draws.values() for key, it in found.items() if key not in labels}:
        for (path, quote), proposal in missing.items():
            print(path, quote, proposal.type, proposal.content, sep="\t")
        raise SystemExit(f"These {len(missing)} candidates have no label. The rubric is beside {LABELS.name}.")
    for engine, (found, read) in draws.items():
        verdicts = Counter(labels[key] for key in found)
        good = verdicts.pop("good", 0)
        print(f"{engine}: precision {good}/{len(found)} = {good / len(found):.2f} (95%: {wilson(good, len(found))})")
        print(f"  faults: {dict(verdicts)}")
        for kind, count in Counter(it.type for it in found.values()).most_common():
            print(f"  {kind}: {sum(labels[key] == 'good' for key, it in found.items() if it.type == kind)}/{count}")
        print(f"  {len(found) / len(read):.3f} candidates a note, over {len(read):,} notes")
        yields = Counter(path.split("/")[0] for path, _ in found)
        for collection, count in sorted(Counter(path.split("/")[0] for path in read).items()):
            print(f"    {collection}: {yields[collection] / count:.3f}, over {count:,}")


def cpu_seconds(tool: Tool, inbox: list[Path]) -> float:
    """From the inbox, which is the one thing that both programs' command can learn from."""
    shutil.rmtree(tool.home, ignore_errors=True)
    tool.run("add", "A first node, so that the databases exist.")
    (tool.home / ".kindex/inbox").mkdir(exist_ok=True)
    for number, note in enumerate(inbox):
        shutil.copy(note, tool.home / f".kindex/inbox/{number}.md")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    tool.run("learn", "--from-inbox")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def report_speed(notes: Path, tools: list[Tool], rounds: int) -> None:
    paths = [notes / path for path in held_out(notes) if (notes / path).stat().st_size > 2000]
    for count in (1, 100):
        times = [[cpu_seconds(tool, paths[turn * count :][:count]) for tool in tools] for turn in range(rounds)]
        ours, peer = map(statistics.median, zip(*times, strict=True))
        print(f"learn from {count} notes: {ours:.3f} s of CPU, against {peer:.3f} s: {peer / ours:.1f} times as fast")


def main() -> None:
    parser = option_parser(__doc__, with_notes=False)
    parser.add_argument("--data", type=Path, required=True, help="a folder with notes.tar.xz")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    notes = all_notes(options.data, options.work, 0)
    notes = notes / "notes" if (notes / "notes").is_dir() else notes
    if options.speed:
        tools = [Tool(it, options.work / f"learn-{it.name}") for it in install_both(options.work)]
        report_speed(notes, tools, options.rounds)
    else:
        report_precision(notes)


if __name__ == "__main__":
    main()
