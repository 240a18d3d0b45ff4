"""Tracing the names that a file uses to their definitions. No types are inferred, so a doubtful name is left alone.

All that one file knows of the others comes through `look`. Whoever records those keys knows exactly which files to
trace again after a change.
"""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from kindex.code import modules
from kindex.code.extensions import extension_of, family_of
from kindex.code.modules import Look
from kindex.code.outline import Import, Outline, Symbol, Use

# Where a name needs no import: in one folder, or anywhere.
_BY_FOLDER, _BY_IMPORT = ("Go", "Java"), ("Python", "JavaScript", "Rust")
# Where a method's name needs no `this`.
_IMPLIED_THIS = ("Java", "C#", "C")
_SELF, _SUPER = ("self", "this", "cls", "Self"), ("super", "base")
_SUBMODULE = {"Python": ".", "Rust": "self::"}
_A_CRATE_FOR_EACH_FILE = ("tests", "examples", "benches", "bin")
_DEEPEST = 12
# Standard libraries have methods of these names, and others as short.
_LONGEST_COMMON_METHOD = 5
_COMMON_METHODS = """
append appendchild addeventlistener asref aslist charat close collect compareto contains containskey decode delete
encode endswith equals errorf exists expect extend filter finally findall foreach format getattribute getclass
gethashcode getmessage getname getvalue hashcode includes indexof insert intoiter isempty isnone issome length lstrip
parse pushback readline readlines reduce remove replace resolve reverse rstrip search setattribute setdefault splice
splitlines startswith string substring toarray tolist tolowercase toowned tostring touppercase unlock unwrap update
values writeline
"""
_COMMON = frozenset(_COMMON_METHODS.split())


class Place(NamedTuple):
    path: str
    symbol: str = ""

    def __str__(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path

    @classmethod
    def of(cls, text: str) -> Place:
        return cls(*text.split("::", 1))


class Relation(NamedTuple):
    # A symbol of the file, or empty for the file itself.
    source: str
    kind: str  # imports, inherits, calls or contains.
    target: Place


def offers(path: str, outline: Outline) -> set[tuple[str, str]]:
    """What other files may look up of this one."""
    family, offered = family_of(path), set(modules.offers(path, outline.known_as))
    for symbol in outline.symbols:
        place, names = f"{path}::{symbol.name}", symbol.name.split(".")
        offered.add((f"is {place}", "class" if symbol.is_class else "function"))
        if symbol.is_member and not symbol.is_class:
            offered.add((f"method {family} {names[-1]}", place))
        if family == "JavaScript" and not symbol.is_member:
            offered.update((f"holds {path}::{'.'.join(names[:it])}", "") for it in range(1, len(names)))
        if family not in ("Python", "JavaScript") and not _is_hidden(path, symbol):
            offered.add((f"anywhere {family} {'.'.join(names[-1 - symbol.is_member :])}", place))
    offered.update((f"bound {path} {it.alias}", f"{it.name} {it.module}") for it in outline.imports if it.alias)
    bases = (use for use in outline.uses if use.is_base)
    # The number keeps them in order.
    return offered | {(f"bases {path}::{use.user}", f"{at:05} {use.name}") for at, use in enumerate(bases)}


def _is_hidden(path: str, symbol: Symbol) -> bool:
    """Outside a header, C's types and static functions are for their own file only."""
    is_unit = family_of(path) == "C" and not extension_of(path).startswith("h")
    return is_unit and not symbol.is_member and (symbol.is_class or symbol.signature.startswith("static "))


class Tracer:
    def __init__(self, look: Look, path: str) -> None:
        self._look, self._path, self._family = look, path, family_of(path)
        self._members: dict[tuple[Place, str], Place | None] = {}
        self._depth = 0

    def relations(self, outline: Outline) -> set[Relation]:
        path, names = self._path, {symbol.name for symbol in outline.symbols}
        found = {Relation("", "imports", Place(file)) for it in outline.imports for file in self._files_of(it)}
        for symbol in outline.symbols:
            outer = symbol.name.rpartition(".")[0]
            found.add(Relation(symbol.name, "contains", Place(path, outer if outer in names else "")))
        uncertain = []
        for use in (use for use in outline.uses if not use.user or use.user in names):
            if not (target := self._meaning(path, use)):
                uncertain.append(use)
            elif target.symbol and self._look(f"is {target}"):
                found.add(Relation(use.user, "inherits" if use.is_base else "calls", target))
            if target and self._family not in (*_BY_IMPORT, "C"):
                found.add(Relation("", "imports", Place(target.path)))
        in_sight = {it.target for it in found}.union(filter(None, (self._imported(path, it) for it in outline.imports)))
        for use in uncertain:
            if not use.is_base and (target := self._by_its_rare_name(use.name)) and self._sees(target, in_sight):
                found.add(Relation(use.user, "calls", target))
        return {it for it in found if it.target != (path, it.source)}

    def _sees(self, method: Place, in_sight: set[Place]) -> bool:
        """Whether this file has to do with the method's class, or in a typed language with its file or folder."""
        if method.path == self._path or Place(method.path, method.symbol.rpartition(".")[0]) in in_sight:
            return True
        folders = {_package(place.path) for place in in_sight} if self._family == "Go" else {_package(self._path)}
        stands_alone = self._family == "Rust" and posixpath.basename(_package(method.path)) in _A_CRATE_FOR_EACH_FILE
        is_near = Place(method.path) in in_sight or (_package(method.path) in folders and not stands_alone)
        return is_near and self._family not in ("Python", "JavaScript")

    def _files_of(self, wanted: Import) -> list[str]:
        files = modules.files_of(self._look, self._path, wanted.module)
        if wanted.name and (taken := self._imported(self._path, wanted)) and (not taken.symbol or len(files) > 1):
            return [taken.path]
        # Of a package, only the files that turn out to be used.
        return files if len(files) == 1 else []

    def _meaning(self, path: str, use: Use) -> Place | None:
        first, *rest = use.name.split(".")
        owner = Place(path, use.user if use.is_base else use.user.rpartition(".")[0])
        place: Place | None = None
        if first in _SELF and owner.symbol:
            place = owner
        elif first in _SUPER and self._family != "Rust" and rest:
            place = self._inherited(owner, rest.pop(0))
        elif self._family == "Rust" and first in ("crate", "super", "self"):
            place = next(map(Place, modules.files_of(self._look, path, first)), None)
        elif first != "?":
            place = self._in_scope(owner, first, rest, is_base=use.is_base)
        if self._family == "JavaScript" and place and not place.symbol and not rest:
            rest = ["default"]  # The module itself is called.
        for name in rest:
            place = place and self._member(place, name)
        return place

    def _in_scope(self, owner: Place, name: str, rest: list[str], is_base: bool) -> Place | None:
        scope = owner.symbol.rpartition(".")[0] if is_base else owner.symbol
        while scope:
            outer = Place(owner.path, scope)
            sees_members = self._family in _IMPLIED_THIS or (self._family == "Rust" and not self._look(f"is {outer}"))
            # A constructor has its class's name, and the class is what is meant.
            if sees_members and name != scope.rpartition(".")[2] and (found := self._member(outer, name)):
                return found
            scope = scope.rpartition(".")[0]
        found = self._member(Place(owner.path), name)
        if found or self._family in _BY_IMPORT or self._look(f"bound {owner.path} {name}"):
            return found
        found = self._anywhere(owner.path, name)
        # What came first may be a namespace. The standard library's is never the project's.
        while not found and rest and self._family in ("C", "C#") and self._is_a_namespace(name, rest[0]):
            found = self._anywhere(owner.path, rest.pop(0))
        return found

    def _is_a_namespace(self, name: str, inner: str) -> bool:
        return any(it.endswith(f"{name}.{inner}") for it in self._look(f"anywhere {self._family} {inner}"))

    def _anywhere(self, path: str, name: str) -> Place | None:
        places = self._look(f"anywhere {self._family} {name}")
        if self._family in _BY_FOLDER:
            places = [it for it in places if _package(Place.of(it).path) == _package(path)]
        found = [Place.of(it) for it in modules.nearest(path, places)]
        # The parts of a partial class, such as Form.cs and Form.Designer.cs.
        is_partial = self._family == "C#" and len({(it.path.rpartition("/")[0], it.symbol) for it in found}) == 1
        return min(found, key=lambda it: len(it.path)) if len(found) == 1 or is_partial else None

    def _member(self, place: Place, name: str) -> Place | None:
        if (place, name) not in self._members and self._depth < _DEEPEST:
            self._members[place, name] = None  # Imports and base classes may go round in a circle.
            self._depth += 1
            self._members[place, name] = next(filter(None, self._ways_to(place, name)), None)
            self._depth -= 1
        return self._members.get((place, name))

    def _ways_to(self, place: Place, name: str) -> Iterator[Place | None]:
        own = Place(place.path, f"{place.symbol}.{name}".lstrip("."))
        # An object or a namespace of JavaScript is no node, but leads to the functions in it.
        yield own if self._look(f"is {own}") or (self._family == "JavaScript" and self._look(f"holds {own}")) else None
        if place.symbol:
            if self._family not in ("Python", "JavaScript"):
                yield self._anywhere(place.path, f"{place.symbol.rpartition('.')[2]}.{name}")
            yield self._inherited(place, name)
            return
        for alias in (name, "*"):
            bound = (it.split(" ", 1) for it in self._look(f"bound {place.path} {alias}"))
            wanted = (Import(module, name if alias == "*" else taken, name) for taken, module in bound)
            meanings = {self._imported(place.path, it) for it in wanted} - {None}
            # Several where it depends on the platform.
            yield meanings.pop() if len(meanings) == 1 else None
        if self._family == "Go":
            yield self._anywhere(place.path, name)
        elif self._family == "Rust" or place.path.endswith("__init__.py"):
            yield from map(Place, modules.files_of(self._look, place.path, _SUBMODULE[self._family] + name))

    def _imported(self, path: str, wanted: Import) -> Place | None:
        files = modules.files_of(self._look, path, wanted.module)
        if not wanted.name:
            return Place(files[0]) if files else None
        name = wanted.name
        if name == "default" and self._family == "JavaScript" and files and not self._member(Place(files[0]), name):
            name = wanted.alias  # It is wrapped, as in `export default memo(Page)`.
        if self._family == "Java":
            # Either a class of that package, or a member of that class.
            owners = [Place(it) for it in files if it.endswith(f"/{name}.java")]
            owners = owners or [Place(it, wanted.module.rpartition(".")[2]) for it in files[:1]]
            return self._member(owners[0], name) if owners else None
        if found := self._member(Place(files[0]), name) if files else None:
            return found
        # `from . import a` in a package's own file, or a package that has no such file.
        joint = {"Python": "." * (not wanted.module.endswith(".")), "Rust": "::"}.get(self._family)
        inner = [] if joint is None else modules.files_of(self._look, path, wanted.module + joint + name)
        return Place(inner[0]) if inner else None

    def _inherited(self, owner: Place, name: str) -> Place | None:
        for written in self._look(f"bases {owner}"):
            base = self._meaning(owner.path, Use(owner.symbol, written.partition(" ")[2], is_base=True))
            if base and base.symbol and (found := self._member(base, name)):
                return found
        return None

    def _by_its_rare_name(self, written: str) -> Place | None:
        """A method that only one class has, called on something whose type we do not know."""
        first, name = written.partition(".")[0], written.rpartition(".")[2]
        is_common = len(name) <= _LONGEST_COMMON_METHOD or name.replace("_", "").lower() in _COMMON
        if "." not in written or is_common or name.startswith("__") or self._look(f"bound {self._path} {first}"):
            return None
        if (first in (*_SELF, *_SUPER) and written.count(".") == 1) or first[0].isupper() or first == "std":
            return None
        places = self._look(f"method {self._family} {name}")
        return Place.of(places[0]) if len(places) == 1 else None


def _package(path: str) -> str:
    """Java's tests are in their subject's package, in a tree of their own."""
    return posixpath.dirname(path).replace("src/test/java", "src/main/java")
