"""What a node file means, once it has been read."""

from typing import Literal, NamedTuple

type Value = str | list[Value] | dict[str, Value]
type Header = dict[str, Value]


class Plain(str):
    """Text that is written without quotes, so that other tools see a date, number or boolean."""

    __slots__ = ()


class OneLine(dict[str, Value]):
    """A mapping that is written on one line, so that no merge by lines can mix its parts."""


class Problem(NamedTuple):
    line: int
    severity: Literal["error", "warning"]
    code: str
    message: str


class Edge(NamedTuple):
    type: str
    target: str
    why: str = ""
    weight: float | None = None
    # Kept on the private side: it points from `target` to this node.
    incoming: bool = False
    # Declared under an edge key or `links`, as against mentioned in the body or another key.
    declared: bool = True
    line: int = 0


class Node(NamedTuple):
    id: str
    type: str
    title: str
    status: str
    audience: str
    created: str
    author: str
    expires: str
    weight: float
    aliases: list[str]
    tags: list[str]
    # The whole header as typed, with reserved keys under their own names.
    fields: Header
    body: str
    edges: list[Edge]
    problems: list[Problem]

    def text(self, key: str) -> str:
        """A header value that should be one piece of text; empty if it is anything else."""
        value = self.fields.get(key, "")
        return value.strip() if isinstance(value, str) else ""

    def texts(self, key: str) -> list[str]:
        """A header value that should be a list of texts."""
        return [item for item in as_list(self.fields.get(key, "")) if isinstance(item, str) and item]

    @property
    def conflicted(self) -> bool:
        return any(problem.code == "conflict" for problem in self.problems)

    @property
    def damage(self) -> Problem | None:
        """The problem, if any, that makes it unsafe for a program to change this file."""
        return next((problem for problem in self.problems if problem.code in DAMAGE_CODES), None)


DAMAGE_CODES = ("unreadable", "broken-header", "doubled-key", "conflict")


def as_list(value: Value) -> list[Value]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def mapping_in(fields: Header, key: str) -> Header:
    """A header value that should be a mapping; empty if it is anything else."""
    value = fields.get(key)
    return value if isinstance(value, dict) else {}


def texts_in(value: Value) -> list[str]:
    """Every piece of text in a value, however it is nested."""
    if isinstance(value, str):
        return [value]
    return [text for item in (value.values() if isinstance(value, dict) else value) for text in texts_in(item)]


def one_line(value: Value, most: int | None = None) -> str:
    if isinstance(value, dict):
        text = ", ".join(f"{key}={one_line(inner)}" for key, inner in value.items())
    else:
        text = ", ".join(map(one_line, value)) if isinstance(value, list) else " ".join(value.split())
    return text if most is None or len(text) <= most else text[: most - 1] + "…"


def field_changes(old: Node, new: Node) -> dict[str, tuple[Value, Value]]:
    """Each field that differs, with its old and new value. The body counts as `content`."""
    before, after = (node.fields | {"content": node.body} for node in (old, new))
    pairs = {key: (before.get(key, ""), after.get(key, "")) for key in before | after}
    return {key: (was, now) for key, (was, now) in pairs.items() if was != now and (was or now)}
