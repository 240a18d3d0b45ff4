"""Fit the weights in kindex/search/hints_evidence.py, and score the hints by cross-validation. Needs SciPy.

The model is a logistic regression in which a prompt's candidates compete with each other and with no hint at all.
"""

import argparse
import math
import random
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

import corpus
from hints import PROMPTS, TEAMS, TUNING, Outcome, Prompt, opened, plain_path, prompts_in, row, run, team_repository
from kindex.graph.graph import Graph
from kindex.graph.selection import Selection
from kindex.search import hints_evidence
from kindex.search.hints_evidence import Signals, Weighing
from kindex.search.hints_prompt import own_text, sentences_in
from kindex.search.hints_words import Wording

FOLDS = 5
# What a prompt counts for: as written, about a small repository, and made up from the others.
WRITTEN, OF_A_TEAM, DERIVED = 1.5, 2.0, 0.3


class Trial(NamedTuple):
    name: str
    project: Path
    vault: Path | None
    prompts: list[Prompt]
    weight: float


class Example(NamedTuple):
    """A prompt's candidates."""

    signals: list[Signals]
    are_right: list[bool]
    weight: float
    fold: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with notes.tar.xz")
    parser.add_argument("--work", type=Path, default=f"{tempfile.gettempdir()}/kindex-eval")
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    trials = list(trials_of(work, corpus.all_notes(options.data, work, 0) / "notes"))
    examples = [example for trial in trials for example in examples_of(work, trial)]
    prior, weights = fitted(examples)
    print(f"_WEIGHTS = {weights}\n_PRIOR = {prior}")

    models = [fitted([it for it in examples if it.fold != fold]) for fold in range(FOLDS)]
    outcomes: dict[str, list[Outcome]] = {}
    for trial in trials:
        with (workspace := opened(work, trial.project, trial.vault)).session():
            for fold, (prior, weights) in enumerate(models):
                held_out = [prompt for prompt in trial.prompts if fold_of(prompt) == fold]
                with patch.multiple(hints_evidence, _PRIOR=prior, _WEIGHTS=weights):
                    outcomes.setdefault(trial.name, []).extend(run(workspace.graph, held_out))
    print("\n| Cross-validated | Prompts | Precision | Recall | No note, and no hint | Median CPU ms |")
    print("|---|---:|---:|---:|---:|---:|", *(row(*it) for it in outcomes.items()), sep="\n")


def trials_of(work: Path, notes: Path) -> Iterator[Trial]:
    chance = random.Random(1)
    for file in TUNING:
        yield Trial(file.stem, work, notes, prompts_in(file), WRITTEN)
    prompts = [prompt for file in TUNING for prompt in prompts_in(file)]
    unrelated = [prompt for prompt in prompts if not prompt.relevant]
    chores = [prompt.text for prompt in unrelated if prompt.kind in ("coding", "filler")]
    long = [Prompt(". ".join(chance.sample(chores, chance.randint(3, 12))), "long", frozenset()) for _ in range(120)]
    amid = [it._replace(text=f". {it.text}. ".join(chance.sample(chores, 2))) for it in prompts if it.relevant]
    yield Trial("long", work, notes, long + amid, DERIVED)
    for team in TEAMS:
        repository = team_repository(work, team)
        yield Trial(team, repository, None, prompts_in(PROMPTS / f"{team}.jsonl"), OF_A_TEAM)
        yield Trial("teams, no note", repository, None, unrelated + long, DERIVED)
    for top in sorted(folder.name for folder in notes.iterdir() if folder.is_dir()):
        about = [prompt for prompt in prompts if prompt.relevant and min(prompt.relevant).startswith(f"{top}/")]
        paths = {plain_path(str(note.relative_to(notes))): note for note in sorted(corpus.notes_in(notes / top))}
        for size in (25, 200) if about else ():
            asked = chance.sample(about, min(len(about), size // 2))
            wanted = [min(prompt.relevant) for prompt in asked]
            sample = work / f"hints-{top}-{size}"
            shutil.rmtree(sample, ignore_errors=True)
            for path in list(dict.fromkeys(wanted + chance.sample(list(paths), len(paths))))[:size]:
                (sample / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(paths[path], sample / path)
            yield Trial(f"samples of {size}", work, sample, asked + chance.sample(unrelated, 100), DERIVED)


def examples_of(work: Path, trial: Trial) -> Iterator[Example]:
    workspace = opened(work, trial.project, trial.vault)
    with workspace.session(), patch.object(hints_evidence, "_HOPELESS", -math.inf):
        for prompt in trial.prompts:
            graph = Graph(workspace.graph.caches)
            wording = Wording(graph, sentences_in(own_text(prompt.text)))
            if matches := [it for cache in graph.totals for it in Weighing(cache, wording).matches(Selection())]:
                are_right = [plain_path(it.record.path) in prompt.relevant for it in matches]
                yield Example([it.signals for it in matches], are_right, trial.weight, fold_of(prompt))


def fold_of(prompt: Prompt) -> int:
    """By its text, so that a prompt is held out of every store at once."""
    return zlib.crc32(prompt.text.encode()) % FOLDS


def fitted(examples: list[Example]) -> tuple[float, Signals]:
    """The prior and the weights, rounded."""
    signals = np.array([signals for it in examples for signals in it.signals], float)
    is_right = np.concatenate([it.are_right for it in examples])
    owner = np.repeat(range(len(examples)), [len(it.signals) for it in examples])
    importance = np.array([it.weight for it in examples])
    wants_none = np.array([not any(it.are_right) for it in examples])
    mean, spread = signals.mean(0), signals.std(0)
    scaled = (signals - mean) / spread

    def loss(model: np.ndarray) -> float:
        odds = np.exp(np.clip(model[0] + scaled @ model[1:], -50, 50))
        right = np.bincount(owner, odds * is_right) + wants_none
        return float(importance @ np.log((1 + np.bincount(owner, odds)) / right) + model[1:] @ model[1:] / 2)

    model = minimize(loss, np.zeros(1 + len(mean)), method="L-BFGS-B").x
    weights = model[1:] / spread
    return round(float(model[0] - weights @ mean), 2), Signals(*weights.round(2).tolist())


if __name__ == "__main__":
    main()
