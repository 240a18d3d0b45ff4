"""ctags and cscope, where they are installed. Each gets a copy of one file, so no project can configure them."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator

from kindex.code.outline import Outline, Symbol, Use

_SECONDS = 20
_CLASSES = ("class", "struct", "interface", "trait", "enum", "object", "module", "protocol", "message", "service")
_FUNCTIONS = ("function", "method", "singletonMethod", "subroutine", "procedure", "func", "rpc")


@functools.cache
def is_installed(program: str) -> bool:
    return shutil.which(program) is not None


def installed() -> str:
    return " ".join(filter(is_installed, ("ctags", "cscope")))


@contextlib.contextmanager
def _beside_a_copy(source: bytes, name: str) -> Iterator[Callable[..., list[str]]]:
    with tempfile.TemporaryDirectory(prefix="kin-") as folder:
        with open(os.path.join(folder, name), "wb") as copy:
            copy.write(source)

        def lines_of(*command: str) -> list[str]:
            try:
                done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=_SECONDS, check=True)
            except subprocess.SubprocessError, OSError:
                return []  # Only Universal Ctags knows these flags, for one.
            return done.stdout.decode(errors="replace").split("\n")

        yield lines_of


def by_ctags(source: bytes, extension: str) -> Outline:
    with _beside_a_copy(source, name := f"source.{extension}") as lines_of:
        printed = lines_of("ctags", "--options=NONE", "--output-format=json", "--fields=+nie", "-uo", "-", name)
    tags = [json.loads(line) for line in printed if line.startswith('{"_type": "tag"')]
    lines = source.split(b"\n")
    symbols: dict[str, Symbol] = {}
    uses = []
    for tag in (tag for tag in tags if tag.get("kind") in (*_CLASSES, *_FUNCTIONS)):
        outer = re.sub(r"::|\\", ".", tag.get("scope", ""))
        full, line = f"{outer}.{tag['name']}".lstrip("."), min(tag["line"], len(lines))
        signature = " ".join(lines[line - 1][:240].decode(errors="replace").split()).rstrip(" {")
        symbol = Symbol(full, tag["kind"] in _CLASSES, outer in symbols, line, tag.get("end", line), signature)
        symbols.setdefault(full, symbol)
        bases = re.findall(r"[\w.]+", re.sub(r"::|\\", ".", tag.get("inherits") or ""))
        uses += [Use(full, base.strip("."), is_base=True) for base in bases]
    return Outline("ctags" * bool(tags), symbols=tuple(symbols.values()), uses=tuple(uses))


def with_calls_by_cscope(outline: Outline, source: bytes, extension: str) -> Outline:
    """It reads C by its tokens, and so sees past the macros that a grammar stumbles on."""
    with _beside_a_copy(source, name := f"source.{extension}") as lines_of:
        printed = lines_of("cscope", "-k", "-L", "-2", ".*", name)
    calls = [found for line in printed if (found := re.match(rf"{name} (\w+) (\d+) ", line))]
    functions = {
        line: it.name for it in outline.symbols if not it.is_class for line in range(it.line, it.last_line + 1)
    }
    uses = [Use(functions.get(int(call[2]), ""), call[1]) for call in calls]
    read_by = f"{outline.read_by} {'cscope' * bool(uses)}".strip()
    return outline._replace(read_by=read_by, uses=tuple(dict.fromkeys([*outline.uses, *uses])))
