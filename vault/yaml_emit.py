"""Values written as YAML, in canonical form."""

import json
import re

import yaml

from vault.node import Header, OneLine, Plain, Value

_UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_NEEDS_QUOTES = rf"""^$|^[\s\[\]{{}},#&*!|>'"%@`]|^[-?:](\s|$)|^---|^\.\.\.|\s$|:(\s|$)|\s#|[{_UNPRINTABLE}]"""
# YAML 1.2 reads these as numbers, although PyYAML does not.
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|0o\d+"


def scalar(text: str, *, in_flow: bool = False) -> str:
    """One line that every YAML reader takes for this text."""
    if re.search(_NEEDS_QUOTES, text) or (in_flow and re.search(r"[\[\]{},:?]", text)) or _looks_typed(text):
        quoted = json.dumps(text, ensure_ascii=False)
        return re.sub(f"[{_UNPRINTABLE}]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
    return str(text)


def _looks_typed(text: str) -> bool:
    if isinstance(text, Plain):
        return False
    resolvers = yaml.resolver.Resolver.yaml_implicit_resolvers.get(text[0], [])
    return bool(re.fullmatch(_NUMBER, text)) or any(pattern.match(text) for _, pattern in resolvers)


def inline(value: Value, *, in_flow: bool = False) -> str:
    if isinstance(value, str):
        return scalar(value, in_flow=in_flow)
    if isinstance(value, list):
        inside = ", ".join(inline(item, in_flow=True) for item in value)
        return f"[ {inside} ]" if inside.startswith("[") else f"[{inside}]"  # `[[` would read as a wiki link.
    pairs = (f"{scalar(key, in_flow=True)}: {inline(item, in_flow=True)}" for key, item in value.items())
    return "{" + ", ".join(pairs) + "}"


def value_lines(value: Value, indent: str) -> tuple[str, list[str]]:
    """What follows a key's colon on its own line, and the lines below it."""
    inner = indent + "  "
    if isinstance(value, list) and value:
        return "", [f"{inner}- {inline(item)}" for item in value]
    if isinstance(value, dict) and value and not isinstance(value, OneLine):
        return "", mapping_lines(value, inner)
    if isinstance(value, str) and _fits_a_literal_block(value):
        lines = value.removesuffix("\n").split("\n")
        return (" |" if value.endswith("\n") else " |-"), [inner + line if line else "" for line in lines]
    return " " + inline(value), []


def _fits_a_literal_block(text: str) -> bool:
    core = text.removesuffix("\n")
    printable = not re.search(f"[{_UNPRINTABLE}]", core.replace("\n", ""))
    return "\n" in text and core != "" and core == core.strip() and printable


def mapping_lines(mapping: Header, indent: str = "") -> list[str]:
    lines = []
    for key, value in mapping.items():
        beside, below = value_lines(value, indent)
        lines += [f"{indent}{scalar(key)}:{beside}", *below]
    return lines
