"""Whether a rule or a decision is about a step of a shell command."""

import re
from collections.abc import Iterator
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
    "bash", "cp", "cut", "date", "done", "exit", "export", "false", "git", "install", "kin", "mkdir", "mv", "node",
    "open", "patch", "python", "python3", "read", "sh", "sleep", "sort", "source", "test", "touch", "true", "watch",
}  # fmt: skip
_GIT_EVENTS = {"pre-commit": "commit", "pre-push": "push"}
_TAKE_A_MESSAGE = ("-m", "-am", "--message", "--title", "--body")
_QUOTED_IN_FIRST = 2000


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
        self.words = words[:3] if words[0] == "kin" else words
        self.program = words[0]
        is_script = not step.redirected and not prose and self.program not in ("git", "gh", "kin", "tee")
        self.text = " ".join(self.words) + f"\n{step.given}" * (is_script and bool(step.given))
        self.flags = _flags(self.words)
        forced = ["force"] * (self.program == "git" and "-f" in self.flags)
        self.flags |= {f"--{word}" for word in forced}
        self.roots = roots([*plain_words(self.text), *forced])

    @property
    def telling_program(self) -> str:
        return "" if self.program in _EVERYDAY_PROGRAMS or is_vague(self.program) else self.program.lower()

    def holds(self, phrase: str) -> bool:
        """All of its words and flags, in any order. A placeholder such as `<file>` stands for anything."""
        parts = re.sub(r"<[^<>]*>", "", phrase).split()
        words, flags = plain_words(" ".join(part for part in parts if not part.startswith("-"))), _flags(parts)
        return bool(words or flags) and roots(words) <= self.roots and flags <= self.flags

    def is_at(self, event: str) -> bool:
        if event in _GIT_EVENTS:
            return self.words[:2] == ["git", _GIT_EVENTS[event]]
        # Only near the start, where `make deploy` and `npm run deploy` have it.
        opening = roots(plain_words(" ".join(word for word in self.words[:3] if " " not in word)))
        is_everyday = self.program in ("git", "kin", "cp", "mv", "rm", "mkdir", "touch", "chmod", "pytest")
        return event.startswith("pre-") and not is_everyday and roots(plain_words(event[4:])) <= opening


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
    for text, is_title in ((record.title, True), (record.excerpt(0, _QUOTED_IN_FIRST), False)):
        for quoted in re.findall(r"`([^`\n]+)`", text):
            if (" " in quoted.strip() or quoted.startswith("--")) and run.holds(quoted):
                yield Bearing(f"it names `{quoted}`", is_title)
    for text in (record.title, *(trigger for trigger in rule.triggers if trigger not in rule.events)):
        words = telling_words(" ".join(plain_words(text)))
        pairs = (pair for pair in zip(words, words[1:], strict=False) if len(roots(list(pair)) & run.roots) == 2)
        if pair := next(pairs, None):
            yield Bearing(f"it speaks of '{' '.join(pair)}'", False)
        elif run.telling_program in words:
            yield Bearing(f"it speaks of {run.program}", False)
