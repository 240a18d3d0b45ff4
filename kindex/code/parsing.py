"""A source file's outline, by tree-sitter."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from tree_sitter import Node, Query, QueryCursor

from kindex.code import queries
from kindex.code.definition import Definition
from kindex.code.imports import imports_in
from kindex.code.languages import Language
from kindex.code.outline import Import, Outline, Symbol, Use
from kindex.code.remarks import comment_above, docstring_at, opening_remark
from kindex.code.syntax import definitions, grammar_of, parse

_CLASS = re.compile(r"class|struct|interface|enum_(?:decl|item|spec)|union|trait|record|type_spec|annotation_type")
_FUNCTION = re.compile(r"(?<!preproc_)function|method|constructor")
_NAMESPACES = ("namespace_definition", "mod_item", "internal_module", "module")
_DEFAULT_EXPORT = re.compile(
    rb"(?:export default|module\.exports =) (?:async |abstract )?(?:function\*? |class )?+([\w$]++)(?!\.)"
)
# `TEST(Suite, Name) {…}` reads as a function, but each use of the macro defines another.
_MACRO_CALL = re.compile(rb"[A-Z][A-Z_\d]++\(")
_NAME = rb"[\w$\x80-\xff]++"
# Read backwards from where it ends, so that one pattern serves every grammar.
_CALLED = re.compile(rb"(%s(?:(?:\.[?!]?|::|>-)\s*+(?:\)\(repus|%s))*+)(\.|::|>-)?" % (_NAME, _NAME))
# Not the `'a` or `mut` of Rust's `&'a mut Type`.
_TYPE = re.compile(rb"(?<![\w'])(?!(?:mut|const|dyn)\b)%s(?:(?:\.|::)%s)*+" % (_NAME, _NAME))
_JOINT = re.compile(r"(?:\(\))?\s*(?:[?!]?\.|::|->)")
_LONGEST_NAME, _LONGEST_SIGNATURE, _LONGEST_STATEMENT = 200, 240, 8000
# A query takes quadratic time in the depth, and only generated code is deeper.
_DEEPEST = 200


@functools.cache
def _query(language: Language) -> Query:
    return Query(grammar_of(language), queries.BY_GRAMMAR[language.grammar])


def outline_of(source: bytes, language: Language, family: str) -> Outline:
    root = parse(source, language)
    reader = _Reader(source, family, list(definitions(root, language)))
    imports: list[Import] = []
    uses: list[Use] = []
    cursor = QueryCursor(_query(language))
    cursor.set_max_start_depth(_DEEPEST)
    for _, captured in cursor.matches(root):
        if "call" in captured:
            [node] = captured["call"]
            name = reader.called_at(node.end_byte)
            if name in ("require", "import") and family == "JavaScript":
                imports += reader.imports(_declaration_around(node))
            elif name:
                uses.append(reader.use(name, node.end_byte))
        elif "import" in captured:
            imports += reader.imports(captured["import"][0])
        else:
            uses += reader.bases(captured["base"][0], captured.get("heir", []))
    if family == "JavaScript" and (exported := _DEFAULT_EXPORT.search(source)):
        imports.append(Import("", exported[1].decode(), "default"))
    about = docstring_at(source, 0) if family == "Python" else opening_remark(source)
    unique = tuple(dict.fromkeys(imports)), tuple(dict.fromkeys(uses))
    return Outline("tree-sitter", about, tuple(reader.symbols.values()), *unique, has_errors=root.has_error)


def _declaration_around(callee: Node) -> Node:
    call = callee.parent or callee
    around = call.parent.parent if call.parent and call.parent.type == "member_expression" else call.parent
    return around if around and around.type == "variable_declarator" else call


class _Reader:
    def __init__(self, source: bytes, family: str, found: list[Definition]) -> None:
        self._source, self._family = source, family
        self._line_ends = list(accumulate(len(line) + 1 for line in source.split(b"\n")))
        self._namespaces = {it.names for it in found if it.kind in _NAMESPACES}
        # For each byte, whether it is in a module inside the file, as Rust's tests are. There `super` is the file.
        self._is_inner = bytearray(len(source) + 1)
        for inner in (it for it in found if it.kind == "mod_item"):
            self._is_inner[inner.head[1] : inner.end] = b"\1" * (inner.end - inner.head[1])
        self.symbols: dict[str, Symbol] = {}
        # Each symbol's extents in the file's order, with the position of the one around it.
        self._starts: list[int] = []
        self._extents: list[tuple[int, Symbol, int]] = []
        for definition in found:
            if symbol := self._symbol(definition):
                # Overloads, and a getter with its setter, are one symbol.
                self.symbols.setdefault(symbol.name, symbol)
                self._extents.append((definition.end, symbol, self._around(definition.start)))
                self._starts.append(definition.start)

    def _symbol(self, definition: Definition) -> Symbol | None:
        source, (start, body), kind = self._source, definition.head, definition.kind
        end = definition.end
        is_class = bool(_CLASS.match(kind.removeprefix("abstract_")))
        is_class |= kind == "type_definition" and source[start:end].split(None, 3)[1:3] == [b"struct", b"{"]
        is_function = _FUNCTION.search(kind) or definition.holds_a_function
        names = definition.names
        if self._family == "JavaScript":
            names = tuple(name for name in names if name not in ("module", "exports", "prototype"))
        if not (is_class or is_function) or not names:
            return None
        name, outer = ".".join(names), names[:-1]
        # In these three, a method may stand outside its type.
        stands_outside = self._family in ("Go", "Rust", "C") and bool(outer) and outer not in self._namespaces
        head = source[start : min(body, start + _LONGEST_SIGNATURE)].decode(errors="replace")
        head = head if body < end else head.partition("\n")[0]
        about = docstring_at(source, body) if self._family == "Python" else comment_above(source, definition.start)
        signature = " ".join(re.sub(r"(?m)\s(?:#|//) .*", "", head).split()).rstrip(" :;{")
        is_member = stands_outside or ".".join(outer) in self.symbols
        if (
            self._family == "C"
            and not is_member
            and _MACRO_CALL.match(source, start)
            and signature.startswith(names[-1])
        ):
            return None
        return Symbol(name, is_class, is_member, self._line(start), self._line(end - 1), signature, about)

    def _line(self, position: int) -> int:
        return bisect_right(self._line_ends, position) + 1

    def _around(self, position: int) -> int:
        index = bisect_right(self._starts, position) - 1
        while index >= 0 and self._extents[index][0] <= position:
            index = self._extents[index][2]
        return index

    def _symbol_at(self, position: int) -> Symbol | None:
        return self._extents[index][1] if (index := self._around(position)) >= 0 else None

    def called_at(self, end: int) -> str:
        found = _CALLED.match(self._source[max(0, end - _LONGEST_NAME) : end][::-1])
        return "?." * bool(found[2]) + _dotted(found[1][::-1]) if found else ""

    def use(self, name: str, position: int) -> Use:
        symbol = self._symbol_at(position)
        if symbol and self._family == "Go" and symbol.signature.startswith(f"func ({name.partition('.')[0]} "):
            name = f"self.{name.partition('.')[2]}"
        if name.startswith("super.") and self._is_inner[position]:
            name = name.removeprefix("super.")
        return Use(symbol.name if symbol else "", name)

    def bases(self, base: Node, heirs: list[Node]) -> Iterator[Use]:
        names = [_TYPE.search(self._source, node.start_byte, node.end_byte) for node in (base, *heirs)]
        written = [_dotted(name[0]) for name in names if name]
        symbol = self._symbol_at(base.start_byte)
        if len(written) == 2:
            yield Use(written[1], written[0], is_base=True)
        elif written and symbol and symbol.is_class:
            yield Use(symbol.name, written[0], is_base=True)

    def imports(self, node: Node) -> Iterator[Import]:
        statement = self._source[node.start_byte : min(node.end_byte, node.start_byte + _LONGEST_STATEMENT)]
        if self._is_inner[node.start_byte]:
            statement = statement.replace(b"super", b"self", 1)
        return imports_in(statement.decode(errors="replace"), self._family)


@functools.lru_cache(maxsize=20_000)
def _dotted(name: bytes) -> str:
    return _JOINT.sub(".", name.decode(errors="replace"))
