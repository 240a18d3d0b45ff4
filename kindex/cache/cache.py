"""One store's cache: kept fresh, and read as records and nodes."""

import json
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from kindex.cache.database import NODE_TABLES, VERSION, Disposable, cache_file
from kindex.cache.unmerged import UNMERGED, unmerged_paths
from vault.dates import utc_stamp
from vault.node import Edge, Header, Node, Problem
from vault.scan import Folder, Listing, scan
from vault.schema import RETIRED_STATUSES
from vault.store import Store

if TYPE_CHECKING:
    from kindex.cache.update import Progress
    from kindex.cache.watch import Watch


class Record(NamedTuple):
    """What lists and rankings need of a node, without its body."""

    cache: Cache
    number: int
    path: str
    id: str
    type: str
    title: str
    status: str
    audience: str
    created: str
    modified: float
    expires: str
    weight: float
    project: str
    has_markers: bool
    length: int

    @property
    def store(self) -> Store:
        return self.cache.store

    @property
    def file(self) -> str:
        return self.store.file(self.path)

    @property
    def expired(self) -> bool:
        return bool(self.expires) and self.expires < self.store.day

    @property
    def conflicted(self) -> bool:
        """A deletion that clashes with an edit leaves no markers, and shows only in git's index."""
        return bool(self.has_markers) or self.path in self.cache.unmerged

    @property
    def live(self) -> bool:
        return self.status not in RETIRED_STATUSES and not self.expired

    @property
    def date(self) -> str:
        return (self.created or utc_stamp(self.modified))[:10]

    def constraint_action(self) -> str:
        """Empty for any other type."""
        return str(self.header()[3].get("action", "warn")).lower() if self.type == "constraint" else ""

    def header(self) -> tuple[str, list[str], list[str], Header]:
        """The node's author, aliases, tags and fields."""
        author, aliases, tags, fields = json.loads(
            self.cache.rows("SELECT header FROM details WHERE node = ?", self.number)[0][0]
        )
        return author, aliases, tags, fields

    def node(self) -> Node:
        author, aliases, tags, fields = self.header()
        body = self.cache.rows("SELECT body FROM details WHERE node = ?", self.number)[0][0]
        query = "SELECT line, severity, code, message FROM problems WHERE node = ? ORDER BY line"
        problems = [Problem(*row) for row in self.cache.rows(query, self.number)]
        problems += [UNMERGED] * (self.conflicted and not self.has_markers)
        return Node(
            self.id, self.type, self.title, self.status, self.audience, self.created, author, self.expires,
            self.weight, aliases, tags, fields, body.decode(), self.edges(), problems,
        )  # fmt: skip

    def edges(self, limit: int = -1) -> list[Edge]:
        query = f"SELECT {EDGE_COLUMNS} FROM edges WHERE node = ? ORDER BY position LIMIT ?"
        return [Edge(*row) for row in self.cache.rows(query, self.number, limit)]

    def excerpt(self, start: int, end: int) -> str:
        """Part of the body, by byte offsets."""
        # SQL's substr would read all of the body first.
        with self.cache.database.blob_open("main", "details", "body", self.number, False) as body:
            body.seek(min(start, body.length()))
            part = body.read(max(0, end - start))
        return part.decode(errors="ignore")


_MOST_RECALLED = 20_000
RECORD_COLUMNS = ", ".join(f"nodes.{field}" for field in Record._fields[1:])
EDGE_COLUMNS = ", ".join(f"edges.{field}" for field in Edge._fields)


class Cache(Disposable):
    def __init__(self, store: Store, folder: str | None, suffix: str = "") -> None:
        super().__init__(folder and cache_file(folder, store) + suffix, NODE_TABLES)
        self.store = store
        self.unreadable_folders: list[Folder] = []
        self.newly_faulty: list[str] = []
        # The paths of which git's index holds an unfinished merge.
        self.unmerged: list[str] = []
        self.is_new = False
        # In a process that lasts, a watch on the files spares most scans.
        self.is_resident = False
        # Only a process that is kin's own may.
        self.may_fork = False
        self._watch: Watch | None = None
        self._matched_version = 0
        self._recent: dict[tuple[Any, ...], list[Any]] = {}
        # The key and the top of the project that the operation runs in. Private nodes' referents are sought there.
        self.project = ("", "")
        # What has been worked out from this view of the files.
        self.memo: dict[object, Any] = {}
        self._positions: dict[int, list[list[list[int]]]] = {}

    def refresh(self, progress: Progress) -> None:
        """Match the files as they are now, then hold that view until the next refresh."""
        self.memo = {}
        self._recent = self._recent if self._watch else {}
        self.write(lambda: self._refresh(progress))

    def _refresh(self, progress: Progress) -> None:
        self.unmerged = unmerged_paths(self.store, self.file)
        self.release()
        self.rows("BEGIN")
        self.is_new, self.newly_faulty = False, []
        if self.is_resident and not self._watch:
            from kindex.cache.watch import watch_of

            self._watch = watch_of(self.store)
        # Another process may have rebuilt the cache from the same files, under other numbers.
        if self._watch and self._watch.is_quiet() and self.database.pragma("data_version") == self._matched_version:
            return
        self._recent = {}
        self._match_files(progress)
        if self._watch:
            self._matched_version = self.database.pragma("data_version")
            # A write through a hard link raises its event in the other link's folder.
            is_unsure = self.unreadable_folders or self.rows("SELECT 1 FROM nodes WHERE is_hard_linked LIMIT 1")
            folders = [path for (path,) in self.rows("SELECT path FROM folders")]
            self._watch.cover(folders, is_settled=bool(self.fingerprint()) and not is_unsure)

    def close(self) -> None:
        super().close()
        if self._watch:
            self._watch.close()
        self._watch = None

    def _match_files(self, progress: Progress) -> None:
        database = self.database
        version = database.pragma("data_version")
        changed, gone, scanned_at = self._scan()
        if not changed and not gone:
            return
        from kindex.cache.update import update

        database.execute("COMMIT; BEGIN IMMEDIATE")
        if database.pragma("data_version") != version:
            # Another process indexed meanwhile, perhaps from a newer look at the files than ours.
            changed, gone, scanned_at = self._scan()
        self.is_new = not self.rows("SELECT 1 FROM folders LIMIT 1")
        self.newly_faulty = update(database, self.store, changed, gone, scanned_at, progress)
        database.execute("COMMIT; BEGIN")

    def _scan(self) -> tuple[list[Folder], set[str], int]:
        stored = self.rows("SELECT * FROM folders")
        digests = {row[0]: row[1] for row in stored}
        listings = {row[0]: Listing(*row[2:]) for row in stored}
        scanned_at = time.time_ns()
        changed, self.unreadable_folders = [], []
        for folder in scan(self.store, listings, may_fork=self.may_fork):
            known_digest = digests.pop(folder.path, None)
            if folder.error:
                self.unreadable_folders.append(folder)
            elif known_digest != folder.digest or listings[folder.path] != folder.listing:
                changed.append(folder)
        unseen = tuple(folder.path for folder in self.unreadable_folders)
        return changed, {path for path in digests if not path.startswith(unseen)}, scanned_at

    def records(self, clause: str = "", bindings: Sequence[Any] = ()) -> list[Record]:
        return [Record(self, *row) for row in self.rows(f"SELECT {RECORD_COLUMNS} FROM nodes {clause}", *bindings)]

    def record(self, number: int) -> Record:
        return self.records("WHERE number = ?", [number])[0]

    def positions(self, expressions: list[str], numbers: str) -> dict[int, list[list[list[int]]]]:
        """Where each phrase stands in each column, for the nodes in the JSON list `numbers`."""
        found = self._positions
        found.clear()

        def note_positions(match: Any, /, *_: Any) -> None:
            found[match.rowid] = [match.phrase_locations(index) for index in range(match.phrase_count)]

        # A cached statement keeps calling the function that was registered first, hence the one lasting dict.
        self.database.register_fts5_function("note_positions", note_positions)
        query = (
            "SELECT note_positions(terms) FROM terms WHERE terms MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
        )
        self.rows(query, " OR ".join(expressions), numbers)
        return dict(found)

    def holders(self, phrase: str) -> int:
        return int(self._recalled("SELECT count(*) FROM terms WHERE terms MATCH ?", f'"{phrase}"')[0][0])

    def named(self, name: str) -> list[tuple[int, Record]]:
        query = f"SELECT kind, {RECORD_COLUMNS} FROM names CROSS JOIN nodes ON node = number WHERE name = ?"
        return [(row[0], Record(self, *row[1:])) for row in self._recalled(query, name)]

    def _recalled(self, query: str, *bindings: Any) -> list[Any]:
        """Common words and much-linked names come up again and again, so their rows are kept until a file changes."""
        if (rows := self._recent.get(key := (query, *bindings))) is None:
            if len(self._recent) >= _MOST_RECALLED:
                self._recent = {}
            rows = self._recent[key] = self.rows(query, *bindings)
        return rows

    def totals(self) -> tuple[int, int]:
        """How many nodes there are, and how many terms they have in all."""
        nodes, length = self._recalled("SELECT * FROM totals")[0]
        return nodes, length

    def fingerprint(self) -> str | None:
        """The same for as long as no file changes. None while one is too young to tell."""
        digests = [digest for (digest,) in self.rows("SELECT digest FROM folders ORDER BY path")]
        return None if None in digests or not self.file else f"{self.file}:{VERSION}:{hash(tuple(digests))}"

    def problems(self, condition: str = "1", limit: int = -1) -> list[tuple[str, Problem]]:
        query = (
            "SELECT * FROM (SELECT path, line, severity, code, message FROM problems CROSS JOIN nodes ON node = number"
            " UNION ALL SELECT path, ?, ?, ?, ? FROM nodes"
            " WHERE path IN (SELECT value FROM json_each(?)) AND NOT has_markers)"
            f" WHERE {condition} ORDER BY path, line LIMIT ?"
        )
        return [
            (path, Problem(*rest)) for path, *rest in self._recalled(query, *UNMERGED, json.dumps(self.unmerged), limit)
        ]
