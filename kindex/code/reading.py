"""Any source file's outline, by the best means at hand."""

import codecs
import re

from kindex.code import programs
from kindex.code.extensions import UNITY_ASSETS, extension_of, family_of
from kindex.code.languages import BY_EXTENSION
from kindex.code.outline import Import, Outline
from kindex.code.parsing import outline_of

_GUID = rb"guid: ([0-9a-f]{32})"
_MOST_OBJECTS = 30
_PACKAGE_NAME = {
    "go.mod": rb'(?m)^module\s+"?([^\s"]+)',
    "Cargo.toml": rb"""(?m)^\[package\].*\n(?:(?!\[).*\n)*?name *= *["']([\w-]+)""",
}


def as_plain_utf8(data: bytes) -> bytes:
    """The same bytes, however an editor or git on Windows saved them."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def read(path: str, source: bytes, unity_meta: bytes = b"") -> Outline:
    outline = _outline(path, source)
    guid = re.search(_GUID, unity_meta)
    return outline._replace(known_as=guid[1].decode()) if guid else outline


def _outline(path: str, source: bytes) -> Outline:
    extension, family = extension_of(path), family_of(path)
    if extension in UNITY_ASSETS:
        return _unity_asset(source)
    if pattern := _PACKAGE_NAME.get(path.rpartition("/")[2]):
        named = re.search(pattern, source)
        return Outline(known_as=named[1].decode(errors="replace") if named else "")
    outline = Outline()
    if extension in BY_EXTENSION:
        outline = outline_of(source, BY_EXTENSION[extension], family)
    elif source and programs.is_installed("ctags"):
        outline = programs.by_ctags(source, extension)
    if extension in ("c", "y", "l") and (outline.has_errors or extension != "c") and programs.is_installed("cscope"):
        outline = programs.with_calls_by_cscope(outline, source, extension)
    return outline


def _unity_asset(source: bytes) -> Outline:
    if not source.startswith(b"%YAML"):
        return Outline(about="Serialised in binary.")
    objects = dict.fromkeys(name.decode(errors="replace") for name in re.findall(rb"m_Name: (\S[^\r\n]{0,99})", source))
    about = "Serialised as text." + f" Objects: {', '.join(list(objects)[:_MOST_OBJECTS])}" * bool(objects)
    used = dict.fromkeys(re.findall(_GUID, source))
    return Outline(about=about, imports=tuple(Import(guid.decode()) for guid in used))
