"""Whether a rule or a decision is about a step of a shell command."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from git_hooks.rules import Rule
from kindex.cache.cache import Record
from kindex.cache.keys import plain_words
from kindex.policy.shell import Step
from kindex.search.likeness import roots, telling_words
from kindex.search.stop_words import is_vague
from vault.node import texts_in

# A title that holds one of these seldom means the program.
_EVERYDAY_PROGRAMS = {
    "bash", "cp", "cut", "date", "done", "exit", "export", "false", "git", "install", "mkdir", "mv", "node",
    "open", "patch", "python", "python3", "read", "sh", "sleep", "sort", "source", "test", "touch", "true", "watch",
}  # fmt: skip
_GIT_EVENTS = {"pre-commit": "commit", "pre-push": "push"}
_TAKE_A_MESSAGE = ("-m", "-am", "--message", "--title", "--body")
_QUOTED_IN_FIRST = 2000
# Only a forbidding word is captured.
_FORBIDDING_OR_ADVISING = (
    r"(?i)\b((?:never|not|no|don['’]t|avoid|instead of|rather than)(?: use| run)?)\b"
    r"|\b(?:use|prefer|always|without|unless|before|after|until|but)\b"
)


class Bearing(NamedTuple):
    reason: str
    # Whether the node names this command, and does not just share words with it.
    is_named: bool


class Run:
    """A step, in the forms that it is compared in."""

    def __init__(self, step: Step) -> None:
        # What a commit's message or a note says is not being run.
        prose = {index + 1 for index, word in enumerate(step.words) if word in _TAKE_A_MESSAGE}
        words = [word for index, word in enumerate(step.words) if index not in prose or " " not in word]
        self.words, self.program, self.edits_files = words, words[0], step.edits_files
        is_script = not step.redirected and not prose and self.program not in ("git", "gh", "tee")
        script = step.given * is_script
        self.text = f"{' '.join(words)}\n{script}".strip()
        self.flags = _flags(self.words)
        forced = ["force"] * (self.program == "git" and "-f" in self.flags)
        self.flags |= {f"--{word}" for word in forced}
        without_values = [word.partition("=")[0] if word.startswith("-") else word for word in words]
        self.roots = roots(plain_words(" ".join([*without_values, *forced, script])))

    @property
    def telling_program(self) -> str:
        return "" if self.program in _EVERYDAY_PROGRAMS or is_vague(self.program) else self.program.lower()

    def holds(self, phrase: str) -> bool:
        """All of its words and flags, in any order. A placeholder such as `<file>` stands for anything."""
        parts = re.sub(r"<[^<>]*>", "", phrase).split()
        words, flags = plain_words(" ".join(part for part in parts if not part.startswith("-"))), _flags(parts)
        if words[:1] == ["git"] and self.program == "git" and words[1:2] not in ([], self.words[1:2]):
            return False
        return bool(words or flags) and roots(words) <= self.roots and flags <= self.flags

    def is_at(self, event: str) -> bool:
        if event in _GIT_EVENTS:
            return self.words[:2] == ["git", _GIT_EVENTS[event]]
        # Only near the start, where `./deploy.sh`, `make deploy` and `npm run deploy:prod` have it.
        opening = {re.split(r"[.:]", os.path.basename(word))[0] for word in self.words[:3]}
        is_everyday = self.edits_files or self.program in ("git", "mkdir", "chmod", "pytest")
        deed = event.removeprefix("pre-")
        return deed != event and not is_everyday and any(f"{word}-".startswith(f"{deed}-") for word in opening)


def _flags(words: list[str]) -> set[str]:
    """`-rf` is `-r` and `-f`."""
    flags = [word.partition("=")[0] for word in words if word.startswith("-")]
    return {it for flag in flags for it in ([flag] if flag[:2] == "--" else [f"-{letter}" for letter in flag[1:]])}


def bearings(record: Record, rule: Rule, run: Run) -> Iterator[Bearing]:
    for phrase in texts_in(record.header()[3].get("attention_triggers", [])):
        if run.holds(phrase):
            yield Bearing(f"its attention trigger is '{phrase}'", True)
    for event in filter(run.is_at, rule.events):
        # Git's own hooks enforce those two.
        yield Bearing(f"it applies at {event}", event not in _GIT_EVENTS)
    for sentence in re.split(r"(?<=[.;!?])\s|\n", f"{record.title}\n{record.excerpt(0, _QUOTED_IN_FIRST)}"):
        for quoted in re.finditer(r"`([^`]+)`", sentence):
            if (" " in quoted[1].strip() or quoted[1].startswith("--")) and run.holds(quoted[1]):
                # Such a command is as often the one to use.
                said = re.findall(_FORBIDDING_OR_ADVISING, sentence[: quoted.start()])
                is_forbidden = bool(said and said[-1])
                yield Bearing(f"it {'forbids' if is_forbidden else 'speaks of'} {quoted[0]}", is_forbidden)
    for text in (record.title, *(trigger for trigger in rule.triggers if trigger not in rule.events)):
        words = telling_words(" ".join(plain_words(text)))
        pairs = (pair for pair in pairwise(words) if len(roots(list(pair)) & run.roots) == 2)
        if pair := next(pairs, None):
            yield Bearing(f"it speaks of '{' '.join(pair)}'", False)
        elif run.telling_program in words:
            yield Bearing(f"it speaks of {run.program}", False)
