"""The steps of a shell command, near enough to tell what they run and write. Nothing is expanded or run."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

_MOST_READ = 50_000
_DEEPEST = 4
_SHELLS = ("sh", "bash", "zsh", "dash", "eval")
# What may stand before the program itself.
_LEADING = r"\w+=.*|-.*|\d+[smh]?|[{}!]|sudo|env|time|timeout|nohup|nice|command|exec|xargs|if|then|else|do|while"
_ONLY_LOOK = {
    "cat", "cd", "diff", "du", "echo", "file", "grep", "head", "jq", "less", "ls", "nl", "printf", "pwd", "rg", "stat",
    "tail", "tree", "wc", "which", "git blame", "git diff", "git grep", "git log", "git show", "git status",
}  # fmt: skip
_HERE_DOCUMENT = r"(?<!<)<<-?\s*['\"]?([A-Za-z_]\w*)['\"]?"


class Step(NamedTuple):
    # From the program on, which is without its folder. Of git, also without the options before its command.
    words: list[str]
    # The program as it was typed.
    typed: str
    folder: str
    redirected: list[str]
    # Its here-documents.
    given: str = ""

    @property
    def only_looks(self) -> bool:
        name = " ".join(self.words[: 2 if self.words[0] == "git" else 1])
        if name in ("sed", "find"):
            return not any(re.match(r"-[a-zA-Z]*i($|\.)|--in-place|-delete|-exec", word) for word in self.words)
        return name in _ONLY_LOOK


def steps_of(command: str, folder: str, depth: int = 0) -> Iterator[Step]:
    """Also those that it hands to another shell, or runs for their output."""
    command, given = _without_here_documents(command)
    for words, redirected in _simple_commands(command[:_MOST_READ]):
        inner = [part for word in words for part in re.findall(r"\$\(([^()]*)\)", word)]
        while words and re.fullmatch(_LEADING, words[0], re.DOTALL):
            del words[0]
        typed, *arguments = words or ["echo"]
        program = os.path.basename(typed)
        if program in _SHELLS:
            inner += [word for word in (*arguments, given) if " " in word]
        for script in inner * (depth < _DEEPEST):
            yield from steps_of(script, folder, depth + 1)
        while program == "git" and arguments[:1] and arguments[0].startswith("-"):
            del arguments[: 2 if arguments[0] in ("-C", "-c") else 1]
        if program == "cd" and arguments:
            folder = os.path.join(folder, os.path.expanduser(arguments[0]))
        yield Step([program, *arguments], typed, folder, redirected, given)


def _without_here_documents(command: str) -> tuple[str, str]:
    kept: list[str] = []
    given: list[str] = []
    end = ""
    for line in command.replace("\\\n", " ").split("\n"):
        if end:
            end = "" if line.strip() == end else end
            given += [line] * bool(end)
        elif "<<" in line and (opening := re.search(_HERE_DOCUMENT, line)):
            end = opening[1]
            kept.append(line.replace(opening[0], " "))
        else:
            kept.append(line)
    return "\n".join(kept), "\n".join(given)


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each one's words, and the files that its output goes to."""
    words: list[str] = []
    redirected: list[str] = []
    tokens = iter(_tokens(re.sub(r"(?m)^[ \t]*#.*", "", command)))
    for token in tokens:
        if not token or token.strip("();<>|&`\n"):
            words.append(token)
        elif token.endswith((">", ">&", ">|")):
            redirected += [file for file in [next(tokens, "")] if file and not re.fullmatch(r"\d|/dev/\w+", file)]
        elif token.strip("<") and (words or redirected):
            yield words, redirected
            words, redirected = [], []
    if words or redirected:
        yield words, redirected


def _tokens(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&`\n")
    lexer.whitespace, lexer.commenters, lexer.whitespace_split = " \t\r", "", True
    try:
        return list(lexer)
    except ValueError:  # A quote is left open, as by an apostrophe in a comment.
        return _tokens(re.sub(r"['\"\\]", "", command))
