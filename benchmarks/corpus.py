"""The notes that a benchmark runs on: a folder of real ones, or generated ones."""

import hashlib
import json
import random
import re
import shutil
import tarfile
from itertools import accumulate
from pathlib import Path


def all_notes(data: Path | None, work: Path, count: int) -> Path:
    """A folder of Markdown notes: those of `data`/notes.tar.xz, or `count` generated ones."""
    folder = work / ("notes" if data else f"generated-{count}")
    if not folder.exists():
        staging = folder.with_suffix(".partial")
        if data:
            with tarfile.open(data / "notes.tar.xz") as archive:
                archive.extractall(staging, filter="data")
        else:
            _generate(staging, count)
        staging.rename(folder)
    return folder


def _generate(folder: Path, count: int) -> None:
    """Words follow Zipf's law, as in real text, and notes link to one another."""
    chance = random.Random(1)
    syllables = [first + second for first in "bcdfgklmnprstvz" for second in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(30_000)]
    frequency = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def phrase(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=frequency, k=length))

    for number in range(count):
        paragraphs = (
            " ".join(f"{phrase(chance.randint(6, 20)).capitalize()}." for _ in range(4))
            for _ in range(chance.randint(1, 16))
        )
        links = " ".join(f"[[note-{chance.randrange(count)}]]" for _ in range(3))
        path = folder / f"part-{number // 100}" / f"note-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"---\ntitle: {phrase(4)}\ntags: [{phrase(1)}]\n---\n" + "\n\n".join([*paragraphs, links]) + "\n"
        )


def notes_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.md") if path.is_file())


def copy_sample(source: Path, target: Path, count: int) -> list[Path]:
    notes = notes_in(source)
    for note in random.Random(count).sample(notes, min(count, len(notes))):
        copy = target / note.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(note, copy)
    return notes_in(target)


def peer_id(note: Path, folder: Path) -> str:
    return hashlib.sha256(str(note.relative_to(folder)).encode()).hexdigest()[:12]


def write_jsonl(folder: Path, target: Path) -> None:
    with target.open("w") as file:
        for note in notes_in(folder):
            record = {"id": peer_id(note, folder), "title": note.stem, "content": note.read_text(), "type": "document"}
            file.write(json.dumps(record) + "\n")


def queries(notes: list[Path], count: int, seed: int) -> list[str]:
    """Runs of two to eight words from random places in random notes, so none is chosen by hand."""
    chance = random.Random(seed)
    found: list[str] = []
    while len(found) < count:
        words = re.findall(r"[^\W\d_]{2,}", chance.choice(notes).read_text())
        if len(words) > 20:
            start = chance.randrange(len(words) - 8)
            found.append(" ".join(words[start : start + chance.randint(2, 8)]))
    return found
