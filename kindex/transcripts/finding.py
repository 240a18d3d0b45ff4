"""Where each host keeps its transcripts."""

import contextlib
import glob
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from kindex.config.config import Config, xdg_folder
from kindex.hosts.sites import user_site
from kindex.hosts.table import BY_NAME
from kindex.transcripts import formats, opencode
from kindex.transcripts.lines import Lines
from kindex.transcripts.transcript import Transcript
from vault import files
from vault.errors import KinError

_ENDINGS = (".jsonl.zst", ".json", ".jsonl")
_DATABASE = "opencode.db"
_ANTIGRAVITY_LOGS = "antigravity*/brain/*/.system_generated/logs"
_OPENING_RECORDS = 100
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class _Layout(NamedTuple):
    # Of two files with one session, the later pattern's counts. None matches a subagent's.
    patterns: tuple[str, ...]
    read: Callable[[Lines, Transcript], None]


_LAYOUTS = {
    "claude": _Layout(("projects/*/*.jsonl.zst", "projects/*/*.jsonl"), formats.claude),
    "codex": _Layout(
        tuple(
            f"{folder}/*{ending}"
            for ending in (".jsonl.zst", ".jsonl")
            for folder in ("archived_sessions", "archived_sessions/*/*/*", "sessions", "sessions/*/*/*")
        ),
        formats.codex,
    ),
    "gemini": _Layout(tuple(f"tmp/*/chats/session-*{ending}" for ending in _ENDINGS), formats.gemini),
    "antigravity": _Layout(
        (f"{_ANTIGRAVITY_LOGS}/transcript.jsonl", f"{_ANTIGRAVITY_LOGS}/transcript_full.jsonl"), formats.antigravity
    ),
    "cursor": _Layout(
        ("projects/*/agent-transcripts/*.jsonl", "projects/*/agent-transcripts/*/*.jsonl"), formats.cursor
    ),
}
FILE_HOSTS = tuple(_LAYOUTS)


class Found(NamedTuple):
    host: str
    # The session's id, which outlasts a move or a compression of its file.
    key: str
    path: str
    # It changes whenever the session does.
    stamp: str
    modified: float


def root_of(host: str, config: Config) -> str:
    if host == "opencode":
        return os.path.join(xdg_folder("XDG_DATA_HOME", "~/.local/share"), "opencode")
    return user_site(BY_NAME[host], config).folder


def find(host: str, place: str) -> list[Found]:
    """The latest first, without opening any. `place` is the host's folder, a folder of transcripts, or one."""
    if host == "opencode":
        path = os.path.join(place, _DATABASE) if os.path.isdir(place) else place
        sessions = opencode.sessions(path) if os.path.isfile(path) else {}
        found = [Found(host, key, path, stamp, at or os.stat(path).st_mtime) for key, (stamp, at) in sessions.items()]
    else:
        paths = [place] if os.path.isfile(place) else _matching(place, _LAYOUTS[host].patterns)
        found = list({it.key: it for path in paths if (it := at_path(host, path))}.values())
    return sorted(found, key=lambda it: (-it.modified, it.key))


def find_loose(host: str, folder: str) -> list[Found]:
    """In a folder that the user named, and that is not laid out as the host's own."""
    paths = _matching(folder, tuple(f"**/*{ending}" for ending in _ENDINGS if ending != ".json" or host == "gemini"))
    return list({it.key: it for path in paths if (it := at_path(host, path))}.values()) if host in _LAYOUTS else []


def _matching(folder: str, patterns: tuple[str, ...]) -> list[str]:
    found = (name for pattern in patterns for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True)))
    return [os.path.join(folder, name) for name in found if "subagents" not in name.split("/")]


def at_path(host: str, path: str) -> Found | None:
    """None for a link, a pipe, or a file that has just gone."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    key = re.sub(r"\.jsonl?(\.zst)?$", "", os.path.basename(path))
    if host == "antigravity" and "/.system_generated/" in path:
        key = os.path.basename(path.rpartition("/.system_generated/")[0])
    elif host == "codex" and (uuid := re.search(f"{_UUID}$", key)):
        key = uuid[0]
    elif not re.search("[0-9a-f]{8}$", key) and "/agent-transcripts/" not in path:
        # A copy that someone named. Another folder may hold another of that name.
        key += f"-{zlib.crc32(os.fsencode(os.path.dirname(path))):08x}"
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    key = key.encode(errors="replace").decode()
    return Found(host, key, path, stamp, status.st_mtime) if stat.S_ISREG(status.st_mode) else None


@contextlib.contextmanager
def opened(found: Found, start: int = 0) -> Iterator[Transcript]:
    """With `start`, only the lines from that offset on are read."""
    with contextlib.closing(Transcript()) as transcript:
        if found.host == "opencode":
            opencode.read(found.path, found.key, transcript)
        else:
            lines = Lines(found.path, start)
            try:
                transcript.folder = _first_folder(found.path) if start else ""
                _LAYOUTS[found.host].read(lines, transcript)
                transcript.folder = transcript.folder or _folder_beside(found)
            except OSError as error:
                raise KinError(f"It cannot be read: {error.strerror}.", "Check its permissions.") from None
            transcript.broken_lines = lines.broken
        if not os.path.isabs(transcript.folder):
            transcript.folder = ""
        yield transcript


def _first_folder(path: str) -> str:
    """Later records name the folder that the agent has moved to."""
    records = islice(Lines(path).records(), _OPENING_RECORDS)
    return next(filter(None, (formats.text_at(it.get("payload", it), "cwd") for _, it in records)), "")


def _folder_beside(found: Found) -> str:
    """For the hosts whose records do not say where the session was."""
    if found.host == "gemini":
        marker = os.path.join(os.path.dirname(os.path.dirname(found.path)), ".project_root")
        return (files.read_bytes(marker, 4096) or b"").decode("utf-8-sig", "replace").strip().replace("\0", "")
    if found.host == "cursor" and "/agent-transcripts/" in found.path:
        folders = list(_spelt("/", _slug(os.path.basename(found.path.rpartition("/agent-transcripts/")[0]))))
        return folders[0] if len(set(map(os.path.realpath, folders))) == 1 else ""
    return ""


def _slug(name: str) -> str:
    return "".join(f"{word}-" for word in re.findall("[A-Za-z0-9]+", name))


def _spelt(folder: str, slug: str) -> Iterator[str]:
    """The folders that Cursor would name so. It turns slashes and punctuation alike into dashes."""
    if not slug:
        yield folder
        return
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if (own := _slug(name)) and slug.startswith(own) and os.path.isdir(path := os.path.join(folder, name)):
                yield from _spelt(path, slug.removeprefix(own))
