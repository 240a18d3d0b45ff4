"""A video's captions, from a WebVTT or SubRip file."""

import html
import os
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from kindex.ingest import sourced
from kindex.ingest.document import Document
from kindex.ingest.run import NotHere, Run
from kindex.ingest.tree import read_text
from vault.errors import KinError, UsageError

_TIME = r"(?:(\d{1,3}):)?(\d\d?):(\d\d?)(?:[.,](\d{1,3}))?"
_TIMING = re.compile(rf"(?m)^[ \t]*+{_TIME}[ \t]*+--?>[ \t]*+{_TIME}.*+$")
_OPENING = re.compile(r"[\s\ufeff]*+(?:WEBVTT\b|(?:\d++\s*\n)?[\d:]++[.,]\d++ *+-->)")
_MARKUP = re.compile(r"</?(?:[cbiuv]|lang|font|ruby|rt)\b[^<>]*+>|<[\d:.]++>|\{\\[^{}]*+\}", re.IGNORECASE)
_VOICE = re.compile(r"<v[.\w-]*+ ([^<>]++)>")
# What downloaders add to a title: the video's id, and the language.
_ADDED_TO_NAMES = r"(?: \[[\w-]{11}\])?(?:\.[a-z]{2,3}(?:-\w{2,8}){0,2})?$"
# A paragraph ends with the first sentence after so many seconds, or without one after twice as many.
_PARAGRAPH_SECONDS = 45


class _Cue(NamedTuple):
    start: float
    end: float
    speaker: str
    lines: list[str]


def ingest(run: Run) -> None:
    if not run.request.place:
        raise NotHere("No captions were named.", "Give a .vtt or .srt file.")
    if "://" in run.request.place:
        raise UsageError("kin downloads no captions.", "Give a .vtt or .srt file, and the video's address as --url.")
    address = sourced.given_address(run)
    sourced.keep_file(run, lambda file: _document(file, address))


def _document(file: str, address: str) -> Document:
    name = os.path.basename(file)
    if not _TIMING.search(text := read_text(file)):
        raise KinError(f"{name} holds no captions.", "Give a WebVTT (.vtt) or SubRip (.srt) file.")
    title = re.sub(_ADDED_TO_NAMES, "", os.path.splitext(name)[0]) or name
    return Document("", title, as_prose(text, address), fields={"source": address or name, "tags": ["captions"]})


def are_captions(text: str) -> bool:
    """A page may hold times too, as a schedule does, and would lose the text around them."""
    return bool(_OPENING.match(text) and _TIMING.search(text))


def as_prose(text: str, address: str) -> str:
    """Paragraphs, each with its time."""
    paragraphs: list[list[str]] = []
    start, speaker = 0.0, ""
    for cue in _without_repeats(_cues(text)):
        spans = (cue.start - start) / _PARAGRAPH_SECONDS
        is_new_speaker = cue.speaker not in ("", speaker)
        if not paragraphs or is_new_speaker or spans >= (1 if paragraphs[-1][-1][-1] in ".?!。？！" else 2):
            start, speaker = cue.start, cue.speaker or speaker
            paragraphs.append([_moment(int(start), address), *[f"{speaker}:"] * is_new_speaker])
        paragraphs[-1] += cue.lines
    return "\n\n".join(map(" ".join, paragraphs))


def _cues(text: str) -> Iterator[_Cue]:
    timings = list(_TIMING.finditer(text))
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        block = text[timing.end() : following.start() if following else None]
        # An empty line ends a cue, and a note or the next cue's name may follow. Without one, a number is such a name.
        said, gap, _ = block.partition("\n\n")
        said = re.sub(r"\n\d++ *+\n\Z", "", said) if following and not gap else said
        lines = (" ".join(html.unescape(_MARKUP.sub("", line)).split()) for line in said.splitlines())
        voice = _VOICE.search(said)
        times = timing.groups("0")
        yield _Cue(_seconds(*times[:4]), _seconds(*times[4:]), voice[1] if voice else "", list(filter(None, lines)))


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


def _without_repeats(cues: Iterator[_Cue]) -> Iterator[_Cue]:
    """Automatic captions roll: a cue starts with the last lines of the one that it touches, or that line grown."""
    previous = None
    for cue in (cue for cue in cues if cue.lines):
        lines = cue.lines
        if previous and cue.start <= previous.end + 0.05 and cue.speaker == previous.speaker:
            counts = range(min(len(lines), len(previous.lines), 5), 0, -1)
            lines = lines[next((count for count in counts if lines[:count] == previous.lines[-count:]), 0) :]
            if lines and lines[0].startswith(grown := f"{previous.lines[-1]} ") and lines == cue.lines:
                lines = [lines[0].removeprefix(grown), *lines[1:]]
        previous = cue
        if lines:
            yield cue._replace(lines=lines)


def _moment(seconds: int, address: str) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    label = f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"
    parts = urlsplit(address)
    is_youtube = re.fullmatch(r"(\w+\.)?youtube\.com|youtu\.be", parts.hostname or "")
    video = parse_qs(parts.query).get("v", [parts.path.rpartition("/")[2]])[0]
    return (
        f"[{label}](https://youtu.be/{video}?t={seconds})"
        if is_youtube and re.fullmatch(r"[\w-]{11}", video)
        else f"[{label}]"
    )
