"""Which of a project's files an import means, by each language's own rules."""

import posixpath
from collections.abc import Callable, Iterator

from kindex.code.extensions import extension_of, family_of

# Gives the values that all files together have offered under a key.
Look = Callable[[str], list[str]]
_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".d.ts", ".vue", ".svelte")
_RUST_ROOTS = ("lib.rs", "main.rs")


def offers(path: str, known_as: str) -> Iterator[tuple[str, str]]:
    """The keys that a file can be found by."""
    folder, name = posixpath.split(path)
    yield f"file {path}", path
    package = posixpath.basename(folder)
    yield (f"package {package}" if name.startswith("__init__.") else f"named {name}"), path
    if family_of(path) in ("Go", "Java") and not name.endswith("_test.go"):
        yield f"in {package}", path
    if name == "Cargo.toml" and known_as:
        yield f"crate {known_as.replace('-', '_')}", posixpath.join(folder, "src/lib.rs")
    elif known_as:
        yield f"known as {known_as}", path


def files_of(look: Look, path: str, module: str) -> list[str]:
    """Several for a package of Go or Java. None for what is not the project's."""
    finder = _FINDERS.get(family_of(path))
    return finder(look, path, module) if finder else look(f"known as {module}")


def nearest(path: str, others: list[str]) -> list[str]:
    """Those that share the most folders with it."""
    shared = [len(posixpath.commonpath([path, other])) for other in others] if len(others) > 1 else [0] * len(others)
    most = max(shared, default=0)
    return [other for other, length in zip(others, shared, strict=True) if length == most]


def _first(look: Look, *paths: str) -> list[str]:
    return next(filter(None, (look(f"file {posixpath.normpath(path)}") for path in paths)), [])


def _ending_in(look: Look, path: str, ending: str) -> list[str]:
    named = look(f"named {posixpath.basename(ending)}")
    return nearest(path, [it for it in named if f"/{it}".endswith(f"/{ending}")])


def _python(look: Look, path: str, module: str) -> list[str]:
    way = module.lstrip(".").replace(".", "/")
    if dots := len(module) - len(module.lstrip(".")):
        base = posixpath.join(posixpath.dirname(path), *[".."] * (dots - 1), way)
        return _first(look, f"{base}/__init__.py".lstrip("/"), f"{base}.py", f"{base}.pyi")
    last, found = posixpath.basename(way), []
    for key, ending in ((f"package {last}", f"{way}/__init__.py"), (f"named {last}.py", f"{way}.py")):
        for file in (file for file in look(key) if f"/{file}".endswith(f"/{ending}")):
            root = file.removesuffix(ending)
            # A lone `json.py` in some other folder is not what `import json` means.
            is_on_the_path = "/" in ending or path.startswith(root) or root in ("src/", "lib/")
            if is_on_the_path and not (root and look(f"file {root}__init__.py")):
                found.append(file)
    return nearest(path, found)[:1]


def _javascript(look: Look, path: str, module: str) -> list[str]:
    if not module:
        return [path]
    stem = module.removesuffix(".js").removesuffix(".mjs")
    ways = [module, *(stem + ending for ending in _SCRIPT_ENDINGS), *(f"{module}/index{it}" for it in _SCRIPT_ENDINGS)]
    if module.startswith("."):
        return _first(look, *(posixpath.join(posixpath.dirname(path), way) for way in ways))
    if module.startswith(("@/", "~/")):
        return next(filter(None, (_ending_in(look, path, way[2:]) for way in ways)), [])[:1]
    return []


def _go(look: Look, _: str, module: str) -> list[str]:
    parts = module.split("/")
    for length in range(len(parts), 0, -1):
        for root in look(f"known as {'/'.join(parts[:length])}"):
            folder = posixpath.join(posixpath.dirname(root), *parts[length:])
            return [it for it in look(f"in {posixpath.basename(folder)}") if posixpath.dirname(it) == folder]
    return []


def _java(look: Look, path: str, module: str) -> list[str]:
    way = module.replace(".", "/")
    package = [it for it in look(f"in {posixpath.basename(way)}") if f"/{posixpath.dirname(it)}".endswith(f"/{way}")]
    return package or _ending_in(look, path, f"{way}.java")[:1]


def _rust(look: Look, path: str, module: str) -> list[str]:
    here = [path]
    for index, step in enumerate(module.split("::")):
        folder, name = posixpath.split(here[0])
        own = folder if name in (*_RUST_ROOTS, "mod.rs") else here[0].removesuffix(".rs")
        if step == "crate":
            above = [folder.rsplit("/", up)[0] for up in range(folder.count("/") + 1)] + [""]
            here = _first(look, *(posixpath.join(it, root) for it in above for root in _RUST_ROOTS))
        elif step == "super":
            up = posixpath.dirname(own)
            here = _first(look, f"{up}.rs", *(posixpath.join(up, it) for it in ("mod.rs", *_RUST_ROOTS)))
        elif step not in ("self", ""):
            inner = posixpath.join(own, step)
            here = _first(look, f"{inner}.rs", f"{inner}/mod.rs") or ([] if index else _crate(look, path, step))
        if not here:
            break
    return here[:1]


def _crate(look: Look, path: str, name: str) -> list[str]:
    return _first(look, *nearest(path, look(f"crate {name}")))


def _c(look: Look, path: str, module: str) -> list[str]:
    found = _first(look, posixpath.join(posixpath.dirname(path), module)) or _ending_in(look, path, module)
    return found if len(found) == 1 and extension_of(module) else []


_FINDERS = {"Python": _python, "JavaScript": _javascript, "Go": _go, "Java": _java, "Rust": _rust, "C": _c}
