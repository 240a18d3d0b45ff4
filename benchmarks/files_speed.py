"""Time `ingest files` in turn with kindex 0.49.0's, which keeps 4,000 characters of a file. Prints a Markdown table."""

import resource
import shutil
from pathlib import Path

import corpus
from tools import Tool, install_both, option_parser


def main() -> None:
    options = option_parser(__doc__).parse_args()
    environments = install_both(options.work)
    source = corpus.all_notes(options.data, options.work, max(options.sizes))
    print("| Files | Run | Kindex | Its CPU | kindex 0.49 | Its CPU |\n|---:|---|---:|---:|---:|---:|")
    for size in options.sizes:
        compare(environments, source, options.work / f"files-{size}", size)


def compare(environments: tuple[Path, Path], source: Path, folder: Path, size: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    tools = [Tool(environment, folder / environment.name) for environment in environments]
    notes = corpus.copy_sample(source, folder / "notes", size)
    for name, added in (("First", ""), ("Repeat", ""), ("One file changed", "\nOne more line.\n")):
        with notes[0].open("a") as note:
            note.write(added)
        times = (f"{seconds:,.2f} s" for tool in tools for seconds in timed(tool, folder / "notes"))
        print(f"| {size:,} | {name} | {' | '.join(times)} |", flush=True)


def timed(tool: Tool, notes: Path) -> tuple[float, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run = tool.run("ingest", "files", "--directory", str(notes))
    return run.seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    main()
