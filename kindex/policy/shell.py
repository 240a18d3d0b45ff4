"""The steps of a shell command, near enough to tell what they run and write. Nothing is expanded or run."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from kindex.policy.plans import Edit

_MOST_READ = 50_000
_DEEPEST = 4
_SHELLS = ("sh", "bash", "zsh", "dash", "eval")
# What may stand before the program itself.
_LEADING = r"\w+=.*|-.*|\d+[smh]?|[{}!]|sudo|env|time|timeout|nohup|nice|command|exec|xargs|if|then|else|do|while"
_ONLY_LOOK = {
    "awk", "cat", "cd", "diff", "du", "echo", "file", "grep", "head", "jq", "less", "ls", "nl", "printf", "pwd", "rg",
    "stat", "tail", "tree", "wc", "which", "git blame", "git diff", "git grep", "git log", "git show", "git status",
}  # fmt: skip
_HAVE_ACTIONS = ("aws", "docker", "gcloud", "gh", "helm", "kubectl", "npm", "pip", "pnpm", "systemctl", "terraform")
_LOOKING_ACTIONS = {"describe", "get", "list", "logs", "ls", "search", "show", "status", "view"}
_WRITE_THEIR_ARGUMENTS = {
    "cp", "mv", "patch", "perl", "rm", "sed", "tee", "touch", "truncate", "git checkout", "git mv", "git restore",
    "git rm",
}  # fmt: skip
_HERE_DOCUMENT = r"(?<!<)<<-?\s*['\"]?([A-Za-z_]\w*)['\"]?"
_QUOTED_OR_COMMENT = r"""('[^']*'|"(?:\\.|[^"\\])*"?)|(?<!\S)#.*"""
# With its number, it stands in for a here-document.
_DOCUMENT = "\x01"


class Step(NamedTuple):
    # From the program on, which is without its folder. Of git, also without the options before its command.
    words: list[str]
    # The program as it was typed.
    typed: str
    folder: str
    redirected: list[str]
    # Its input, if that is a here-document or is piped from one or from `echo`.
    given: str = ""
    # The marks that end it, such as `&&` or `|`.
    then: str = ""

    @property
    def name(self) -> str:
        return " ".join(self.words[: 2 if self.words[0] == "git" else 1])

    @property
    def only_looks(self) -> bool:
        if self.name in ("sed", "find"):
            return not any(re.match(r"-[a-zA-Z]*i($|\.)|--in-place|-delete|-exec", word) for word in self.words)
        has_a_looking_action = self.name in _HAVE_ACTIONS and not _LOOKING_ACTIONS.isdisjoint(self.words[1:3])
        return self.name in _ONLY_LOOK or has_a_looking_action or self.words[-1] in ("--help", "--version")

    @property
    def edits_files(self) -> bool:
        return self.name in _WRITE_THEIR_ARGUMENTS

    @property
    def output(self) -> str:
        """Where it can be told."""
        echoed = " ".join(self.words[1:]) * (self.name in ("echo", "printf"))
        return self.given if self.name in ("cat", "tee") else echoed

    def files(self) -> Iterator[Edit]:
        """Those that it writes, and those that it may only run or read."""
        yield from (Edit.of(self.folder, file, self.output, "") for file in self.redirected)
        for word in () if self.only_looks or self.name == "kin" else (self.typed, *self.words[1:]):
            is_a_name = word.strip("./") and word[0] != "-" and " " not in word
            is_new = self.name in ("tee", "touch") and word != self.typed
            if is_a_name and (is_new or "/" in word or os.path.lexists(os.path.join(self.folder, word))):
                yield Edit.of(self.folder, word, self.output, "")._replace(is_written=self.edits_files)


def steps_of(command: str, folder: str, depth: int = 0) -> Iterator[Step]:
    """Also those that it hands to another shell, or runs for their output."""
    command, documents = _without_here_documents(command.replace(_DOCUMENT, ""))
    outer_folders, piped = list[str](), ""
    for words, redirected, after in _simple_commands(command[:_MOST_READ]):
        given = next((documents[word] for word in words if word in documents), piped)
        inner = [part for word in words for part in re.findall(r"\$\(([^()]*)\)", word)]
        step = _step([word for word in words if word not in documents], folder, redirected, given)
        if step.name in _SHELLS:
            inner += [word for word in (*step.words[1:], given) if " " in word]
        for script in inner * (depth < _DEEPEST):
            yield from steps_of(script, folder, depth + 1)
        yield step._replace(then=after)
        piped = step.output * (after == "|")
        folder = _within(folder, step.words[1]) if step.name == "cd" and step.words[1:] else folder
        for mark in after:
            outer_folders += [folder] * (mark == "(")
            folder = outer_folders.pop() if mark == ")" and outer_folders else folder


def _step(words: list[str], folder: str, redirected: list[str], given: str) -> Step:
    start = next((index for index, word in enumerate(words) if not re.fullmatch(_LEADING, word, re.DOTALL)), len(words))
    typed, *arguments = words[start:] or ["echo"]
    program = os.path.basename(typed)
    while program == "git" and arguments[1:] and arguments[0].startswith("-"):
        folder = _within(folder, arguments[1]) if arguments[0] == "-C" else folder
        del arguments[: 2 if arguments[0] in ("-C", "-c") else 1]
    return Step([program, *arguments], typed, folder, redirected, given)


def _within(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(name)))


def _without_here_documents(command: str) -> tuple[str, dict[str, str]]:
    kept: list[str] = []
    documents: dict[str, list[str]] = {}
    end = mark = ""
    for line in command.replace("\\\n", " ").split("\n"):
        if end:
            end = "" if line.strip() == end else end
            documents[mark] += [line] * bool(end)
        elif "<<" in line and (opening := re.search(_HERE_DOCUMENT, line)):
            end, mark = opening[1], f"{_DOCUMENT}{len(documents)}"
            documents[mark] = []
            kept.append(line.replace(opening[0], f" {mark} "))
        else:
            kept.append(line)
    return "\n".join(kept), {mark: "\n".join(lines) for mark, lines in documents.items()}


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[str], str]]:
    """Each one's words, the files that its output goes to, and the marks that end it."""
    words: list[str] = []
    redirected: list[str] = []
    tokens = iter(_tokens(re.sub(_QUOTED_OR_COMMENT, r"\1", command)))
    for token in tokens:
        if not token or token.strip("();<>|&`\n"):
            words.append(token)
        elif token.endswith((">", ">&", ">|")):
            words = words[:-1] if words[-1:] in (["1"], ["2"]) else words
            redirected += [file for file in [next(tokens, "")] if file and not re.fullmatch(r"\d|/dev/\w+", file)]
        elif token.strip("<"):
            yield words, redirected, token
            words, redirected = [], []
    yield words, redirected, ""


def _tokens(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&`\n")
    lexer.whitespace, lexer.commenters, lexer.whitespace_split = " \t\r", "", True
    try:
        return list(lexer)
    except ValueError:  # A quote is left open.
        return _tokens(re.sub(r"['\"\\]", "", command))
