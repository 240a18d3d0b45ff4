"""Score prompt hints on labelled prompts. Prints Markdown tables.

A prompt file has one JSON object a line: `prompt`, `kind`, and `relevant`, a list of paths from the notes' top folder.
Those in prompts/ are model-labelled, and the hints were tuned on all but held-out.jsonl. team.jsonl and app.jsonl are
about the invented repositories in team-nodes.jsonl and app-nodes.jsonl.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import corpus
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search.hints import hints
from kindex.workspace import Workspace

PROMPTS = Path(__file__).with_name("prompts")
TUNING = sorted(PROMPTS.glob("tuning*.jsonl"))
TEAMS = "team", "app"


class Prompt(NamedTuple):
    text: str
    kind: str
    relevant: frozenset[str]


class Outcome(NamedTuple):
    prompt: Prompt
    shown: list[str]
    seconds: float

    @property
    def right(self) -> int:
        return len(self.prompt.relevant.intersection(self.shown))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with notes.tar.xz")
    parser.add_argument("--work", type=Path, default=f"{tempfile.gettempdir()}/kindex-eval")
    parser.add_argument("--prompts", type=Path, nargs="+", default=TUNING)
    parser.add_argument("--bodies", type=int, default=300, help="how many notes to prompt with their own body")
    parser.add_argument("--team", action="store_true", help="also the invented repositories, alone and with notes")
    parser.add_argument("--misses", action="store_true", help="list the errors")
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    notes = corpus.all_notes(options.data, work, 0) / "notes"

    prompts = [prompt for file in options.prompts for prompt in prompts_in(file)]
    known = {plain_path(str(note.relative_to(notes))) for note in corpus.notes_in(notes)}
    if unknown := sorted({path for prompt in prompts for path in prompt.relevant} - known):
        parser.error(f"{len(unknown)} relevant paths are not among the notes, such as {unknown[0]}")
    with (workspace := opened(work, work, notes)).session():
        report("Notes", run(workspace.graph, prompts), options.misses)
        if bodies := run(workspace.graph, own_bodies(workspace.graph, options.bodies)):
            print(f"\nRecall with a note's own body as the prompt: {share(it.right > 0 for it in bodies)}")
    for team in TEAMS if options.team else ():
        repository, prompts = team_repository(work, team), prompts_in(PROMPTS / f"{team}.jsonl")
        for name, vault in ((team.title(), None), (f"{team.title()} beside the notes", notes)):
            with (workspace := opened(work, repository, vault)).session():
                report(name, run(workspace.graph, prompts), options.misses)


def lines_of(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text().split("\n") if line.strip()]


def prompts_in(file: Path) -> list[Prompt]:
    return [Prompt(it["prompt"], it["kind"], frozenset(map(plain_path, it["relevant"]))) for it in lines_of(file)]


def plain_path(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def opened(work: Path, project: Path, vault: Path | None) -> Workspace:
    (work / "hints.yaml").write_text(f"vault: {vault}\n" if vault else "{}\n")
    return Workspace(str(project), str(work / "hints-data"), str(work / "hints.yaml"))


def team_repository(work: Path, team: str) -> Path:
    root = work / f"hints-{team}"
    shutil.rmtree(root, ignore_errors=True)
    (root / ".kin/nodes").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / ".kin/config").write_text("format: 1\n")
    for node in lines_of(PROMPTS / f"{team}-nodes.jsonl"):
        header = f"type: {node['type']}\ntitle: {json.dumps(node['title'])}"
        (root / f".kin/nodes/{node['name']}.md").write_text(f"---\n{header}\n---\n{node['body']}\n")
    return root


def own_bodies(graph: Graph, count: int) -> list[Prompt]:
    """kb-graph's gate."""
    records = sorted(graph.select(Selection()), key=lambda record: record.path)
    chosen = random.Random(1).sample(records, min(count, len(records)))
    return [Prompt(body, "body", frozenset([plain_path(it.path)])) for it in chosen if (body := it.node().body.strip())]


def run(graph: Graph, prompts: list[Prompt]) -> list[Outcome]:
    outcomes = []
    for prompt in prompts:
        start = time.process_time()
        records = hints(Graph(graph.caches), prompt.text, Selection())
        outcomes.append(Outcome(prompt, [plain_path(it.path) for it in records], time.process_time() - start))
    return outcomes


def report(name: str, outcomes: list[Outcome], with_misses: bool) -> None:
    print(f"\n| {name} | Prompts | Precision | Recall | No note, and no hint | Median CPU ms |")
    print("|---|---:|---:|---:|---:|---:|")
    for kind in dict.fromkeys(outcome.prompt.kind for outcome in outcomes):
        print(row(kind, [outcome for outcome in outcomes if outcome.prompt.kind == kind]))
    print(row("**all**", outcomes))
    for prompt, shown, _ in outcomes if with_misses else []:
        if wrong := [path for path in shown if path not in prompt.relevant]:
            print(f"WRONG  {prompt.text[:150]!r}: {', '.join(wrong)}")
        if prompt.relevant and prompt.relevant.isdisjoint(shown):
            print(f"MISSED {prompt.text[:150]!r}: {min(prompt.relevant)}")


def row(kind: str, outcomes: list[Outcome]) -> str:
    precision = share(path in it.prompt.relevant for it in outcomes for path in it.shown)
    recall = share(it.right > 0 for it in outcomes if it.prompt.relevant)
    silence = share(not it.shown for it in outcomes if not it.prompt.relevant)
    milliseconds = 1000 * statistics.median(it.seconds for it in outcomes)
    return f"| {kind} | {len(outcomes)} | {precision} | {recall} | {silence} | {milliseconds:.1f} |"


def share(results: Iterable[bool]) -> str:
    found = list(results)
    return f"{sum(found) / len(found):.3f} ({sum(found)}/{len(found)})" if found else ""


if __name__ == "__main__":
    main()
