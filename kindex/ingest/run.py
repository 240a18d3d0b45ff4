"""What an adapter is given: the request, and a place to say what it did."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypedDict

from kindex.workspace import Workspace
from vault.errors import KinError


class Request(NamedTuple):
    """An empty value is one that the user left out."""

    # A folder, file or address. A folder or file is absolute.
    place: str = ""
    repo: str = ""
    team: str = ""
    # Where a saved page or a video is on the web.
    url: str = ""
    audience: str = ""
    unity: bool = False
    # These hold for one run, and are not remembered.
    since: str = ""  # In UTC.
    limit: int = 0
    force: bool = False
    dry_run: bool = False


class NotHere(KinError):
    """The source has nothing to do with this project or machine. `kin ingest all` goes on without it."""


class Skipped(TypedDict):
    what: str
    why: str


class Run:
    def __init__(self, workspace: Workspace, source: str, request: Request) -> None:
        self.workspace = workspace
        self.source = source
        self.request = request
        # Where `to_repeat` is to differ from the usual.
        self.repeat_with: dict[str, Any] = {}
        # By outcome: added, updated, renamed, removed or unchanged.
        self.counts: Counter[str] = Counter()
        self.skipped: list[Skipped] = []
        # Where the nodes went.
        self.folders: list[str] = []

    @property
    def to_repeat(self) -> Request:
        """What `kin ingest all` will ask for. It is stored, so an adapter takes credentials out of `request`."""
        return self.request._replace(since="", limit=0, force=False, dry_run=False)._replace(**self.repeat_with)

    def skip(self, what: str, why: str) -> None:
        self.skipped.append({"what": what, "why": why})

    def progress[T](self, items: Sequence[T]) -> Iterable[T]:
        return self.workspace.progress(items, f"Ingesting {self.source}")

    @property
    def is_at_limit(self) -> bool:
        """`--limit` counts what is written, so that the next run goes on from there."""
        return 0 < self.request.limit <= self.counts["added"] + self.counts["updated"]
