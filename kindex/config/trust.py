"""What the user has let each project do. It is kept beside their config, as it may choose the data folder."""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from vault import files
from vault.errors import KinError


class Requests(NamedTuple):
    """A profile to use, and the folders of nodes from outside the project to search."""

    profile: str = ""
    stores: Sequence[str] = ()


def trust_file(user_config: str) -> str:
    return os.path.join(os.path.dirname(user_config), "trust.json")


def decisions(user_config: str, project: str) -> tuple[Requests, Requests]:
    """What was granted, and what was refused."""
    entry = _all(user_config).get(project, {})
    decided = Requests(entry.get("profile", ""), entry.get("stores", []))
    return (decided, Requests()) if entry.get("trusted") else (Requests(), decided)


def decide(user_config: str, project: str, requests: Requests, is_trusted: bool) -> None:
    entries = _all(user_config) | {project: {"trusted": is_trusted, **requests._asdict()}}
    files.replace(os.path.realpath(trust_file(user_config)), json.dumps(entries, indent=2).encode() + b"\n", 0o600)


def _all(user_config: str) -> dict[str, dict[str, Any]]:
    file = os.path.realpath(trust_file(user_config))
    try:
        return {project: dict(entry) for project, entry in json.loads(files.read_bytes(file) or b"{}").items()}
    except (ValueError, TypeError, AttributeError):
        raise KinError(f"{file} cannot be read.", "Delete it, then run `kin trust` again where you need it.") from None
