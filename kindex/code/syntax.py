"""The definitions in a source file, by tree-sitter."""

import functools
import importlib
import re
from collections.abc import Iterator

import tree_sitter
from tree_sitter import Node

from kindex.code.definition import Definition
from kindex.code.languages import Language

# The fields that lead from a definition down to its name, in the order to try them.
_WAYS_TO_A_NAME = ("name", "declarator", "left", "key", "property", "type")
_WRAPS_A_NAME = ("reference_declarator", "parenthesized_declarator", "pointer_type", "type")
_NAMES = ("identifier", "destructor_name", "operator_name", "primitive_type", "qualified_name")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "function_type")
_AROUND_A_VALUE = ("parenthesized_expression", "as_expression", "satisfies_expression", "type_annotation")
# Not `items.map` or `setTimeout`, which take a function and give something else.
_WRAPPER = re.compile(rb"(?!set[TI]|request[AI]|useMemo)(?:[A-Z]\w*+\.)?\w++")
_DEEPEST = 32
# The grammar takes `class API_EXPORT Widget {…}` for a function. Blanks in the macro's place keep the offsets.
_EXPORT_MACRO = re.compile(rb"(class|struct) ++[A-Z][A-Z_\d]++(?= ++(?!final\b)\w++\s*+(?:final\s*+)?(?::(?!:)|\{))")


@functools.cache
def grammar_of(language: Language) -> tree_sitter.Language:
    module, _, function = language.grammar.partition(".")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def parse(source: bytes, language: Language) -> Node:
    if "cpp" in language.grammar:
        source = _EXPORT_MACRO.sub(lambda it: it[1].ljust(len(it[0])), source)
    return tree_sitter.Parser(grammar_of(language)).parse(source).root_node


def definitions(root: Node, language: Language) -> Iterator[Definition]:
    """In the file's order. What is local to a function is left out."""
    leaves, containers, scopes, wrappers, prefixes, opaque = (set(kinds.split()) for kinds in language[1:])
    is_script = "script" in language.grammar
    # Each node, the names around it, and the extent that it would have as a definition.
    pending: list[tuple[Node, tuple[str, ...], int, int]] = [(root, (), 0, root.end_byte)]
    while pending:
        node, outer, start, end = pending.pop()
        kind, children = node.type, node.named_children
        if (
            kind in opaque
            or len(outer) > _DEEPEST
            or (kind.endswith("_specifier") and not node.child_by_field_name("body"))
        ):
            continue  # In C, `struct a` without a body only uses the type.
        names = _names(node) if kind in leaves or kind in containers or kind in scopes else ()
        if names and kind not in scopes:
            body = node.child_by_field_name("body")
            head = node.start_byte, body.start_byte if body else end
            yield Definition(outer + names, kind, start, end, head, is_script and _holds_a_function(node))
        if kind in leaves:
            # But `typedef struct a {…} b` defines two.
            children = [child for child in children if child.type in containers]
        else:
            outer += names
        inner, prefix_start = [], None
        for child in children:
            own_start = child.start_byte if prefix_start is None else prefix_start
            inner.append((child, outer, *((start, end) if kind in wrappers else (own_start, child.end_byte))))
            if "comment" not in child.type:
                prefix_start = own_start if child.type in prefixes else None
        pending += reversed(inner)


def _holds_a_function(definition: Node) -> bool:
    fields = () if definition.type == "type_alias_declaration" else ("value", "right", "type")
    return any(_is_a_function(definition.child_by_field_name(field)) for field in fields)


def _is_a_function(value: Node | None) -> bool:
    """Also in brackets, under a cast, or in wrappers such as `memo(…)` and `debounce(…)`."""
    while value and value.type not in _FUNCTION_VALUES:
        if value.type == "assignment_expression":
            value = value.child_by_field_name("right")
            continue
        callee = value.child_by_field_name("function")
        if callee and _WRAPPER.fullmatch(callee.text or b""):
            value = value.child_by_field_name("arguments")
        elif value.type not in _AROUND_A_VALUE:
            return False
        value = value.named_child(0) if value and value.named_child_count else None
    return value is not None


def _names(definition: Node) -> tuple[str, ...]:
    """Several where it is written outside what it belongs to: `void A::b()`, `func (a A) b()`, `a.b = …`."""
    receiver = definition.child_by_field_name("receiver")
    pending = [definition, *(receiver.named_children[:1] if receiver else [])]
    names: list[str] = []
    while pending:
        node = pending.pop()
        if node.type == "qualified_identifier":
            ways = [node.child_by_field_name(field) for field in ("name", "scope")]
        elif node.type == "member_expression":
            ways = [node.child_by_field_name(field) for field in ("property", "object")]
        elif node.type.endswith(_NAMES) and node.type != "scoped_type_identifier":
            names += "".join((node.text or b"").decode(errors="replace").split()).split(".")
            continue
        elif node.type == "nested_namespace_specifier":
            ways = [*reversed(node.named_children)]
        elif node.type in _WRAPS_A_NAME:
            ways = [*node.named_children[-1:]]
        elif node.type == "parameter_declaration":
            ways = [node.child_by_field_name("type")]
        else:
            # The type in `int;` or `struct a {…};` is not the declaration's name.
            fields = _WAYS_TO_A_NAME[:-1] if node.type.endswith("declaration") else _WAYS_TO_A_NAME
            ways = [next(filter(None, map(node.child_by_field_name, fields)), None)]
        pending += filter(None, ways)
    return tuple(names)
