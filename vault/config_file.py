"""Reading and changing one YAML config file."""

import os
import zlib
from collections.abc import Mapping

from vault import files
from vault.errors import KinError
from vault.memo import remembered
from vault.node import Header, Value
from vault.schema import MAX_HEADER_BYTES


class UnreadableConfig(KinError):
    def __init__(self, path: str, line: int, reason: str) -> None:
        super().__init__(f"{path}:{line}: {reason}")
        self.line = line
        self.reason = reason


def read_config(path: str, memo_folder: str) -> Header:
    """The file's values, all as text. An absent file is empty.

    Loading the YAML library takes a sixth of a search, so the result is kept in `memo_folder`.
    """
    return config_values(_text(path).encode(), path, memo_folder)


def config_values(data: bytes, path: str, memo_folder: str) -> Header:
    """Of any version of the file at `path`."""
    text = _decoded(data, path)
    if not text.strip():
        return {}
    memo = os.path.join(memo_folder, f"{zlib.crc32(data):08x}.json")
    return dict(remembered(memo, text, lambda: parse_config(text, path)))


def parse_config(text: str, path: str) -> Header:
    from vault.header import doubled_keys
    from vault.yaml_tree import YamlError, parse_mapping

    try:
        root = parse_mapping(text.removeprefix("\ufeff"))
    except YamlError as error:
        raise UnreadableConfig(path, error.line + 1, f"The config cannot be read: {error}.") from None
    for doubled in doubled_keys(root, 1):
        raise UnreadableConfig(path, doubled.line, doubled.message)
    return root.mapping


def line_of_key(path: str, dotted_key: str) -> int:
    """Where a key stands in a config that can be read."""
    from vault.yaml_tree import parse_mapping

    item, line = parse_mapping(_text(path).removeprefix("\ufeff")), 0
    for name in dotted_key.split("."):
        for key, child in zip(item.keys, item.children, strict=False):
            if key.value == name:
                item, line = child, key.line
                break
    return line + 1


def set_config_values(path: str, values: Mapping[tuple[str, ...], Value | None], new_mode: int | None = None) -> bool:
    """Set keys, each given as its way down, and keep the rest of the file. True if it changed.

    None removes a key, and the sections that it leaves empty.
    """
    import copy

    from vault.text import BOM, newline_of
    from vault.yaml_patch import patch

    text = _text(path)
    wanted = copy.deepcopy(parse_config(text, path))
    for keys, value in values.items():
        _set(wanted, keys, value)
    bom = BOM if text.startswith(BOM) else ""
    patched = bom + patch(text.removeprefix(BOM), wanted, newline_of(text))
    if patched != text:
        files.replace(os.path.realpath(path), patched.encode(), new_mode)
    return patched != text


def _set(mapping: Header, keys: tuple[str, ...], value: Value | None) -> None:
    key, inner = keys[0], mapping.get(keys[0])
    if len(keys) > 1 and (value is not None or isinstance(inner, dict)):
        section = dict(inner) if isinstance(inner, dict) else {}
        _set(section, keys[1:], value)
        value = section or (None if inner else section)
    elif len(keys) > 1:
        return
    if value is None:
        mapping.pop(key, None)
    else:
        mapping[key] = value


def _text(path: str) -> str:
    # People link their own config in from a dotfiles repository. A project's is checked by the caller.
    return _decoded(files.read_bytes(os.path.realpath(path)) or b"", path)


def _decoded(data: bytes, path: str) -> str:
    if len(data) > MAX_HEADER_BYTES:
        raise UnreadableConfig(path, 1, f"The config is over the limit of {MAX_HEADER_BYTES >> 10} KB. Shorten it.")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise UnreadableConfig(path, 1, "The config is not UTF-8 text. Save it again as UTF-8.") from None
