"""What a parser finds in a file."""

from typing import NamedTuple


class Definition(NamedTuple):
    # From the outermost class, namespace or heading that it is in, to its own name.
    names: tuple[str, ...]
    # The grammar's word for it, such as `function_definition`.
    kind: str
    # In bytes, with its decorators and attributes.
    start: int
    end: int
    # From after those to where its body starts.
    head: tuple[int, int] = (0, 0)
    # A variable, field or property of JavaScript whose value is a function.
    holds_a_function: bool = False
