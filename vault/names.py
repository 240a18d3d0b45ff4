"""Ids, file names, tags and link targets: how each is made and compared."""

import os
import re
import unicodedata
from collections.abc import Iterable

MAX_SLUG = 60
RANDOM_ID = r"[0-9a-f]{12}"
_RESERVED_ON_WINDOWS = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def fold(name: str) -> str:
    """The form in which names are compared: no case, one Unicode form, single spaces."""
    return " ".join(unicodedata.normalize("NFC", name.casefold()).split())


def new_id() -> str:
    return os.urandom(6).hex()


def derived_id(store_kind: str, path: str) -> str:
    """The id of a file that has none. `path` starts at the repository's root, or the vault's."""
    import hashlib

    return hashlib.sha256(f"{store_kind}:{unicodedata.normalize('NFC', path)}".encode()).hexdigest()[:12]


def is_id(text: str) -> bool:
    return re.fullmatch(r"\w[\w.:@+-]{0,127}", text) is not None


def file_name(title: str, node_id: str) -> str:
    """`<slug>-<id>.md`, in ASCII: file systems disagree on the normal form of anything else."""
    letters = unicodedata.normalize("NFKD", title.casefold()).encode("ascii", "ignore").decode()
    slug = "-".join(re.findall(r"[a-z0-9]+", letters.replace("'", "")))
    if len(slug) > MAX_SLUG:
        slug = slug[: MAX_SLUG + 1].rsplit("-", 1)[0][:MAX_SLUG]
    return f"{slug or 'node'}-{re.sub(r'[:@+]', '-', node_id)}.md"


def portability_fault(path: str) -> str | None:
    """Why a checkout on Windows or macOS would fail on this path, if it would."""
    for part in path.split("/"):
        if found := re.search(r'[<>:"\\|?*\x00-\x1f]', part):
            return f"Windows allows no {found[0]!r} in a file name"
        if re.fullmatch(_RESERVED_ON_WINDOWS, part):
            return f"Windows reserves the name '{part}'"
        if part.endswith((" ", ".")):
            return "Windows allows no name that ends in a space or a dot"
        if len(part.encode()) > 255:
            return "a file name may have at most 255 bytes"
    return None


def without_extension(path: str) -> str:
    return path.rpartition(".")[0] if path[-9:].lower().endswith((".md", ".markdown", ".yaml")) else path


def stem(path: str) -> str:
    return without_extension(path.rpartition("/")[2])


def link_identity(target: str) -> str:
    """What two links to one node have in common, also after its file was renamed."""
    name = fold(without_extension(target))
    found = re.fullmatch(rf"[-/]?({RANDOM_ID})", name[-13:]) if name[-13:-12] in "-/" else None
    return found[1] if found else name


def split_commas(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def split_tags(text: str) -> list[str]:
    """Tags given as one string: split at commas or, if it has none, at spaces."""
    return split_commas(text) if "," in text or "[[" in text else text.split()


def clean_tags(items: Iterable[str]) -> list[str]:
    """Tags without `#`, blanks or repeats. An item of a list may itself hold commas."""
    return unique(" ".join(tag.lstrip("#").split()) for item in items for tag in split_commas(item))


def unique(names: Iterable[str]) -> list[str]:
    """The first spelling of each name, in order."""
    first: dict[str, str] = {}
    for name in names:
        if name:
            first.setdefault(fold(name), name)
    return list(first.values())
