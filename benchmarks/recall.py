"""Score search on labelled questions, with the default settings. Prints Markdown tables."""

import argparse
import contextlib
import json
import math
import os
import random
import re
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import corpus
from kindex.operations.embed import embed_run
from kindex.operations.search import search
from kindex.workspace import Workspace
from tools import PEER, Tool, install
from vault.reader import read_node
from vault.store import Store

# The files that a question finds, and whether it is ungrounded.
Ask = Callable[[str], tuple[list[str], bool]]


@dataclass
class Collection:
    set_name: str
    vault: Path
    # Each with the names of the files that answer it.
    questions: list[tuple[str, set[str]]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with retrieval/*.json and notes.tar.xz")
    parser.add_argument("--work", type=Path, default=f"{tempfile.gettempdir()}/kindex-eval")
    parser.add_argument("--modes", nargs="+", choices=["keywords", "vectors", "peer"], default=["keywords", "vectors"])
    parser.add_argument("--notes", type=int, default=2000, help="how many notes for half-remembered sentences")
    parser.add_argument("--config", help="settings to use in place of the defaults")
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(work / "models")
    settings = Path(options.config).read_text() if options.config else ""

    sets = sorted(options.data.glob("retrieval/*.json")) if options.data else []
    labelled = [collection for file in sets for collection in written_out(file, work)]
    collections = labelled + [half_remembered(options.data, work, options.notes)] * bool(options.notes)
    for mode in options.modes:
        print(f"\n| Set, with {mode} | Questions | Recall@5 | MRR | nDCG@10 | Own ungrounded | Others' ungrounded |")
        print("|---|---:|---:|---:|---:|---:|---:|")
        for name in dict.fromkeys(collection.set_name for collection in collections):
            own = [collection for collection in collections if collection.set_name == name]
            foreign = [text for other in labelled if other.set_name != name for text, _ in other.questions]
            print(f"| {name} | {' | '.join(figures(own, foreign, mode, settings))} |", flush=True)


def figures(collections: list[Collection], foreign: list[str], mode: str, settings: str) -> list[str]:
    scores, own, others = [], [], []
    for collection in collections:
        with peers(collection) if mode == "peer" else ours(collection, mode, settings) as ask:
            for text, relevant in collection.questions:
                files, is_ungrounded = ask(text)
                scores.append(scored([file in relevant for file in files], len(relevant)))
                own += [is_ungrounded] * (mode != "peer")
            others += [ask(text)[1] for text in foreign if mode != "peer"]
    means = [f"{statistics.mean(column):.3f}" for column in zip(*scores, strict=True)]
    return [f"{len(scores):,}", *means, *(f"{statistics.mean(it):.1%}" if it else "" for it in (own, others))]


@contextlib.contextmanager
def ours(collection: Collection, mode: str, settings: str) -> Iterator[Ask]:
    vault = collection.vault
    vault.with_suffix(".yaml").write_text(f"vault: {vault}\n{settings}")
    workspace = Workspace(str(vault), str(vault.with_name("data")), str(vault.with_suffix(".yaml")))

    def ask(text: str) -> tuple[list[str], bool]:
        hits = search(workspace, text, keywords_only=mode == "keywords")
        return [os.path.relpath(hit["file"], vault) for hit in hits], not hits or hits[0]["grounding"] == "ungrounded"

    with workspace.session():
        if mode == "vectors":
            embed_run(workspace)
        yield ask


@contextlib.contextmanager
def peers(collection: Collection) -> Iterator[Ask]:
    vault = collection.vault
    peer = Tool(install(vault.parent.with_name("peer"), PEER), vault.with_name("peer-home"))
    shutil.rmtree(peer.home, ignore_errors=True)
    peer.run("init")
    # Its id is the file's name, and it gets the title and the body that we read.
    store = Store("vault", str(vault))
    records = [
        (str(it.relative_to(vault)), read_node(it.read_bytes(), store, it.name)) for it in corpus.notes_in(vault)
    ]
    lines = (
        json.dumps({"id": name, "title": it.title, "content": it.body, "type": "document"}) for name, it in records
    )
    vault.with_suffix(".jsonl").write_text("\n".join(lines))
    peer.run("import", str(vault.with_suffix(".jsonl")))
    yield lambda text: (
        [hit["id"] for hit in json.loads(peer.run("search", "--json", "--", text).output or "[]")],
        False,
    )


def scored(found: list[bool], relevant: int) -> tuple[float, float, float]:
    ranks = [rank for rank, is_relevant in enumerate(found, 1) if is_relevant]
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(10, relevant) + 1))
    return sum(found[:5]) / relevant, 1 / ranks[0] if ranks else 0, sum(1 / math.log2(it + 1) for it in ranks) / ideal


def written_out(file: Path, work: Path) -> Iterator[Collection]:
    """Each collection in a vault of its own, one file for each note."""
    for number, collection in enumerate(json.loads(file.read_text())):
        vault = work / f"{file.stem}-{number}" / "vault"
        shutil.rmtree(vault, ignore_errors=True)
        vault.mkdir(parents=True)
        for note in collection["notes"]:
            (vault / f"{note['key']}.md").write_text(f"---\ntitle: {json.dumps(note['title'])}\n---\n{note['body']}\n")
        questions = [(it["text"], {f"{key}.md" for key in it["relevant"]}) for it in collection["questions"]]
        yield Collection(file.stem, vault, questions)


def half_remembered(data: Path | None, work: Path, count: int) -> Collection:
    """Half the words of a sentence that only one note has. It shows whether a signal buries the one right note."""
    source = corpus.all_notes(data, work, count)
    vault = work / f"{source.name}-{count}-sample" / "vault"
    shutil.rmtree(vault, ignore_errors=True)
    holders: dict[str, set[str]] = {}
    sentences = {}
    for note in corpus.copy_sample(source, vault, count):
        name = str(note.relative_to(vault))
        sentences[name] = re.findall(r"(?:[^\W\d_]+,? ){8,24}[^\W\d_]+\.", note.read_text())
        for sentence in sentences[name]:
            holders.setdefault(sentence, set()).add(name)
    chance = random.Random(1)
    questions = []
    for name, own in sentences.items():
        if unique := [sentence for sentence in own if len(holders[sentence]) == 1]:
            words = re.findall(r"\w+", chance.choice(unique))
            kept = sorted(chance.sample(range(len(words)), len(words) // 2))
            questions.append((" ".join(words[place] for place in kept), {name}))
    return Collection("half-remembered", vault, chance.sample(questions, min(400, len(questions))))


if __name__ == "__main__":
    main()
