"""Tasks as they stand now: what their files say, who has claimed them, and what they wait for.

Every session's briefing reads these, so the imports are light and only tasks' rows are read.
"""

import json
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kindex.cache.cache import RECORD_COLUMNS, Cache, Record
from kindex.graph.links import Link
from kindex.graph.selection import Selection
from kindex.state import leases
from kindex.work import task_endings
from kindex.work.task_dependencies import dependency_links, ends
from kindex.work.task_fields import DEFAULT_PRIORITY, UNFINISHED, due_day, priority_in, status_of, word_in
from kindex.workspace import Workspace
from vault.node import Header, one_line

_TITLE_IN_A_LINE = 100


class Task(NamedTuple):
    record: Record
    fields: Header
    tags: list[str]
    # What its file says.
    own_status: str
    priority: int
    # YYYY-MM-DD, or empty.
    due: str
    version: int
    # False for another project's private task.
    belongs_here: bool
    claim: leases.Lease | None = None
    is_mine: bool = False
    finished_elsewhere: task_endings.Ending | None = None
    dependencies: tuple[Link, ...] = ()
    # The dependencies whose work is not in this worktree yet.
    waits_for: tuple[Record, ...] = ()

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def title(self) -> str:
        return self.record.title

    @property
    def status(self) -> str:
        """A claim changes no file, but puts the task in progress."""
        return "in_progress" if self.claim else self.own_status

    @property
    def is_unfinished(self) -> bool:
        return self.own_status in UNFINISHED

    @property
    def is_overdue(self) -> bool:
        return self.is_unfinished and not self.finished_elsewhere and "" < self.due < self.record.store.day

    @property
    def scope(self) -> str:
        return "global" if word_in(self.fields, "scope") == "global" else "contextual"

    @property
    def missing(self) -> list[str]:
        """The dependencies that name no node. One may be on another branch, so it is not taken for finished."""
        return [link.edge.target for link in self.dependencies if not link.named]

    @property
    def obstacle(self) -> str:
        """Why it is not ready. Empty if it is."""
        obstacles = {
            self.own_status: not self.is_unfinished,
            "finished_elsewhere": self.finished_elsewhere,
            "claimed": self.claim and not self.is_mine,
            "conflicted": self.record.conflicted,
            "waiting": self.waits_for,
            "missing_dependency": self.missing,
            "inherited": self.record.store.read_only,
        }
        if found := next((name for name, holds in obstacles.items() if holds), ""):
            return found
        return "" if self.own_status == "open" or self.is_mine else self.own_status


def ready(workspace: Workspace) -> list[Task]:
    """Open, waiting for nothing, and claimed by nobody else. What one has claimed oneself is among them."""
    return [task for task in load(workspace) if task.belongs_here and not task.obstacle]


def claimed_by_me(workspace: Workspace) -> list[Task]:
    return [task for task in load(workspace) if task.belongs_here and task.is_mine]


def task_line(task: Task) -> str:
    due = f" {'overdue' if task.is_overdue else 'due'} {task.due}" if task.due else ""
    return f"{task.id} [P{task.priority}{due}] {one_line(task.title, _TITLE_IN_A_LINE)}"


def sweep_claims(workspace: Workspace) -> int:
    """Drop the lapsed claims of all projects, and count them. A lapsed claim holds nobody up even before that."""
    task_endings.forget_old(workspace.state)
    return len(workspace.state.rows("DELETE FROM claims WHERE expires <= ? RETURNING node", time.time()))


def load(workspace: Workspace, *, finished_too: bool = False) -> list[Task]:
    """Of all projects, since one may wait for another's. The unfinished first, by priority and then due date."""
    graph = workspace.graph
    tasks = {task.record: task for cache in graph.caches for task in _read(workspace, cache, finished_too)}
    if not tasks:
        return []
    unfinished = [record for record, task in tasks.items() if task.is_unfinished]
    endings = task_endings.finished_elsewhere(workspace, unfinished)
    # What was cancelled elsewhere brings no work to wait for. What was done there has yet to be merged.
    awaited = {record for record in unfinished if record not in endings or endings[record].status == "done"}
    links = dependency_links(graph, list(tasks))
    claims = {
        cache: leases.in_force(workspace.state, "claims", workspace.repository_key(cache.store))
        for cache in {record.cache for record in unfinished}
    }

    def completed(task: Task) -> Task:
        own_links = tuple(links.get(task.record, ()))
        if not task.is_unfinished:
            return task._replace(dependencies=own_links)
        claim = claims[task.record.cache].get(task.id)
        return task._replace(
            claim=claim,
            is_mine=bool(claim and workspace.holder.is_same(claim.holder)),
            finished_elsewhere=endings.get(task.record),
            dependencies=own_links,
            waits_for=tuple(record for record in awaited_through(own_links) if record in awaited),
        )

    return sorted(map(completed, tasks.values()), key=_urgency)


def awaited_through(links: Iterable[Link]) -> list[Record]:
    return list(dict.fromkeys(record for _, record in map(ends, links) if record))


def _urgency(task: Task) -> tuple[bool, int, str, str, str]:
    is_over = not task.is_unfinished or task.finished_elsewhere is not None
    return is_over, task.priority, task.due or "never", task.record.created, task.title


def _read(workspace: Workspace, cache: Cache, finished_too: bool) -> Iterator[Task]:
    wanted, bindings = Selection(types=["task"], retired=finished_too).condition(cache.store)
    is_here, project = Selection(retired=True, project=workspace.project.key).condition(cache.store)
    query = (
        f"SELECT header, content_hash, {is_here}, {RECORD_COLUMNS} FROM nodes"
        f" CROSS JOIN details ON node = number WHERE {wanted}"
    )
    rows = cache.rows(query, *project, *bindings)
    dues = dict(cache.rows("SELECT node, value FROM fields WHERE key = 'due'")) if rows else {}
    for header, content_hash, belongs_here, *columns in rows:
        record = Record(cache, *columns)
        _, _, tags, fields = json.loads(header)
        yield Task(
            record,
            fields,
            tags,
            own_status=status_of(record, fields),
            priority=priority_in(word_in(fields, "priority")) or DEFAULT_PRIORITY,
            due=due_day(dues.get(record.number, "")),
            # kindex 0.49's callers pass a whole number.
            version=int.from_bytes(content_hash or b"") % 999_999_999 + 1,
            belongs_here=bool(belongs_here),
        )
