"""What the issue trackers share: how far a run has to look back, and the form of an issue's node."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from kindex.ingest.collection import Collection
from kindex.ingest.document import Mark
from kindex.ingest.run import Run
from vault import dates

# Neither service lists deletions, so they show only in a list of everything. A short one is as cheap as any other.
_SHORT_LIST, _SECONDS_BETWEEN_LISTS = 100, 7 * 86400
_BETWEEN_REPORTS = 100


class Window:
    """Items come newest first, so one that changes meanwhile is either seen twice or left to the next run."""

    def __init__(self, run: Run, collection: Collection, scope: str = "") -> None:
        self._run, self._collection, self._scope = run, collection, scope
        self._marks = {line.split(" ")[0]: line for line in collection.cursor.splitlines()}
        _, self._newest, self._listed = self._marks.get(scope, f"{scope}  ").split(" ")
        is_due = self._listed < dates.utc_stamp(time.time() - _SECONDS_BETWEEN_LISTS)
        # Empty for a list of everything.
        self.since = run.request.since or ("" if is_due or len(collection.keys) <= _SHORT_LIST else self._newest)
        self._saw: set[str] = set()
        self._first = ""

    def is_first_sight(self, key: str, updated: str) -> bool:
        if key in self._saw:
            return False
        self._saw.add(key)
        # Neither service says how many there are, so there can be no bar.
        if len(self._saw) % _BETWEEN_REPORTS == 0 and self._run.workspace.is_brief:
            self._run.workspace.announce(f"{len(self._saw):,} issues so far, back to {updated[:10]}.")
        # Not the latest of all: a later page may hold a change that is newer than one missed on an earlier page.
        self._first = self._first or dates.read_time(updated)
        return True

    def missing(self) -> list[str]:
        """The keys that a whole list lacked, less those that are archived for it already."""
        lacking = [] if self.since or self._run.is_at_limit else sorted(self._collection.keys - self._saw)
        return [key for key in lacking if Mark.of(self._collection.header_of(key)).digest]

    def close(self) -> None:
        """After the last page. A time of the user's choosing may leave a gap, and so moves nothing."""
        if not self._run.request.since:
            listed = self._listed if self.since else dates.utc_stamp()
            self._marks[self._scope] = f"{self._scope} {self._first or self._newest} {listed}"
            self._collection.cursor = "\n".join(self._marks.values())


class Comment(NamedTuple):
    author: str
    time: str
    text: str


def discussion(description: str, comments: Iterable[Comment]) -> str:
    parts = [description.strip()]
    for author, when, text in sorted(comments, key=lambda comment: comment.time):
        parts.append(f"## Comment by {author or 'someone'}, {when[:10]}\n\n{text.strip()}")
    return "\n\n".join(filter(None, parts))
