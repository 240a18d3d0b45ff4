"""What an import statement brings in, from its text. The grammar has already found it well formed."""

import re
from collections.abc import Callable, Iterator

from kindex.code.outline import Import


def imports_in(statement: str, family: str) -> Iterator[Import]:
    statement = re.sub(r"(?<!\S)(?://|#).*|/\*[^*]*\*/", " ", statement)
    return _READERS[family](" ".join(statement.split()))


def _renamings(listed: str) -> Iterator[tuple[str, str]]:
    """Of `a, b as c`."""
    for item in listed.split(","):
        if words := item.split():
            yield words[-3] if words[-2:-1] == ["as"] and len(words) > 2 else words[-1], words[-1]


def _python(statement: str) -> Iterator[Import]:
    origin, _, listed = f" {re.sub(r'[()]', ' ', statement)}".replace("\\", " ").partition(" import ")
    for name, alias in _renamings(listed):
        if module := "".join(origin.split()).removeprefix("from"):
            yield Import(module, name.strip("*"), alias)
        elif name == alias and "." in name:
            yield from (Import(name), Import(package := name.partition(".")[0], "", package))
        else:
            yield Import(name, "", alias)


def _javascript(statement: str) -> Iterator[Import]:
    """Also of `const a = require('a')`."""
    if not (quoted := re.search(r"""["']([^"']+)["']""", statement)):
        return
    module, before = quoted[1], statement[: quoted.start()].replace(":", " as ")
    clause = re.sub(r"^(?:import|export|const|let|var)\b(?: type\b)?|(?:\bfrom|=[^=]*) ?$", " ", before)
    outside, _, braced = clause.replace("}", "").partition("{")
    yield Import(module)
    yield from (Import(module, name, alias) for name, alias in _renamings(braced))
    picked = re.match(r" ?\) ?\.([\w$]+)", statement[quoted.end() :])
    for name, alias in _renamings(outside):
        yield Import(module, picked[1] if picked else "" if name == "*" or "require" in before else "default", alias)


def _go(statement: str) -> Iterator[Import]:
    alias, _, module = statement.replace("`", '"').rstrip('"').partition('"')
    package = re.sub(r"/v(?:[2-9]|\d\d)$", "", module).rpartition("/")[2]
    yield Import(module, "", alias.strip().replace(".", "*") or package)


def _java(statement: str) -> Iterator[Import]:
    module, _, name = re.sub(r"^import (?:static )?|[; ]", "", statement).rpartition(".")
    yield Import(module, name.strip("*"), name)


def _rust(statement: str) -> Iterator[Import]:
    if declared := re.search(r"\bmod (\w+)", statement):
        yield Import("self", declared[1], declared[1])
        return
    around: list[str] = []
    for written, mark in re.findall(r"([^{},;]*+)([{},;])", statement.partition("use ")[2]):
        if mark == "{":
            around.append(written.strip())
            continue
        for path, alias in _renamings(written):
            module, _, name = "".join([*around, path]).removesuffix("::self").rpartition("::")
            yield Import(module, name.strip("*"), name if alias == path else alias)
        if mark == "}":
            around = around[:-1]


def _c(statement: str) -> Iterator[Import]:
    # A bare name in angle brackets is the system's, whatever the project has of that name.
    if statement.startswith('"') or "/" in statement:
        file = statement.strip('"<> ')
        yield Import(file, "", "*" * file.endswith((".c", ".cc", ".cpp")))


_READERS: dict[str, Callable[[str], Iterator[Import]]] = {
    "Python": _python, "JavaScript": _javascript, "Go": _go, "Java": _java, "Rust": _rust, "C": _c,
}  # fmt: skip
