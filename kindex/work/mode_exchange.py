"""A mode as one JSON object, which kindex 0.49 reads and writes too."""

import json
import os
import re
from typing import TypedDict

from kindex import quoting
from kindex.work.built_in_modes import Wording
from kindex.work.modes import Mode
from kindex.workspace import Workspace
from kindex.writing.guards import local_folders
from kindex.writing.personal_data import without_personal_data
from vault.errors import KinError, UsageError

_VERSION = 1
_MOST_BYTES = 256 * 2**10
_HINT = "Give what `kin mode export` prints."


class Artifact(TypedDict):
    name: str
    primer: str
    boundary: str
    permissions: str
    description: str
    version: int


def exported(workspace: Workspace, mode: Mode) -> Artifact:
    wording = Wording(*(without_personal_data(text, local_folders(workspace)) for text in mode.wording))
    if changed := [part for part, old, new in zip(Wording._fields, mode.wording, wording, strict=True) if old != new]:
        workspace.notify(f"Contact data, secrets or local paths were taken out of its {' and '.join(changed)}.")
    return {
        "name": mode.name,
        "primer": wording.primer,
        "boundary": wording.boundary,
        "permissions": wording.permissions,
        "description": wording.description,
        "version": _VERSION,
    }


def text_in(file: str) -> str:
    try:
        with open(os.path.expanduser(file), "rb") as opened:
            data = opened.read(_MOST_BYTES + 1)
    except OSError as error:
        raise KinError(
            f"{file[:200]} cannot be read: {error.strerror}.", "Name a file, or - for standard input."
        ) from None
    try:
        # PowerShell's `>` writes UTF-16.
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise UsageError(f"{file[:200]} is not UTF-8 text.", _HINT) from None


def parsed(text: str) -> tuple[str, Wording]:
    """The name and the wording. An agent may pass on an export with its delimiters."""
    if len(text) > _MOST_BYTES:
        raise UsageError(f"That is over the limit of {_MOST_BYTES >> 10} KB for a mode.", _HINT)
    try:
        found = json.loads(text.lstrip("\ufeff").strip().removeprefix(quoting.OPENING).removesuffix(quoting.CLOSING))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"That is not JSON: {error}.", _HINT) from None
    if not isinstance(found, dict):
        raise UsageError("A mode is one JSON object.", _HINT)
    if found.get("version", _VERSION) not in (_VERSION, str(_VERSION)):
        raise UsageError(f"This kin reads only modes of version {_VERSION}.", "Upgrade kin, or export the mode again.")
    texts = {key: "" if found.get(key) is None else found[key] for key in ("name", *Wording._fields)}
    for key, value in texts.items():
        if not isinstance(value, str) or re.search("[\0\ud800-\udfff]", value):
            raise UsageError(f"The mode's {key} is not text.", _HINT)
    return texts.pop("name"), Wording(**texts)
