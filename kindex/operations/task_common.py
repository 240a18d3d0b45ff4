"""What the task operations share: naming a task, and its form in a result."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypedDict

from kindex.cache.cache import Record
from kindex.operations.common import Summary, summarise
from kindex.operations.declaration import Param, ShowPath
from kindex.operations.finding import find, named
from kindex.work.task_fields import UNFINISHED, word_in
from kindex.work.tasks import Task, awaited_through, load
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import KinError
from vault.node import one_line

TaskName = Annotated[str, Param("The task's id or title.", "words", flag="task", also="task-id")]
Force = Annotated[bool, Param("Override another agent's claim.")]
TaskScope = Literal["contextual", "global"]


class Claim(TypedDict):
    agent: str
    expires_at: str
    note: str
    mine: bool


class Elsewhere(TypedDict):
    status: str
    agent: str
    at: str
    worktree: str
    branch: str


class TaskView(Summary):
    content: str
    tags: list[str]
    domains: list[str]
    created_at: str
    updated_at: str
    priority: int
    due: str | None
    overdue: bool
    effort: str | None
    scope: str
    owner: str
    project_path: str
    version: int
    dependencies: list[str]
    # Those of them that are unfinished, or that name no node.
    waiting_for: list[str]
    missing_dependencies: list[str]
    claim: Claim | None
    finished_elsewhere: Elsewhere | None
    ready: bool
    # Where kindex 0.49 has a task's fields.
    extra: dict[str, Any]


class TaskWritten(TaskView):
    message: str
    changed: list[str]


def find_of_type(workspace: Workspace, name: str, node_type: str, *, to_read: bool = False) -> Record:
    """A note may have the same title."""
    fitting = [record for record in named(workspace, name) if record.type == node_type]
    record = fitting[0] if len(fitting) == 1 else find(workspace, name, to_read=to_read)
    if record.type != node_type:
        raise KinError(f"'{record.title}' is a {record.type}, not a {node_type}.", f"`kin show {record.id}` shows it.")
    return record


def find_task(workspace: Workspace, name: str, *, to_read: bool = False) -> Task:
    record = find_of_type(workspace, name, "task", to_read=to_read)
    return next(task for task in load(workspace, finished_too=True) if task.record == record)


def find_all(workspace: Workspace, names: Sequence[str], node_type: str = "") -> list[Record]:
    if len(names) > 1 and named(workspace, whole := ", ".join(names)):
        names = [whole]  # One title, which was split at its commas.
    found = (find_of_type(workspace, name, node_type) if node_type else find(workspace, name) for name in names)
    return list(dict.fromkeys(found))


def view(workspace: Workspace, task: Task) -> TaskView:
    record, lease, ending = task.record, task.claim, task.finished_elsewhere
    shown: TaskView = {
        **summarise(record),
        "status": task.status,
        "content": record.node().body.strip("\n"),
        "tags": task.tags,
        "domains": task.tags,
        "created_at": record.created or utc_stamp(record.modified),
        "updated_at": utc_stamp(record.modified),
        "priority": task.priority,
        "due": task.due or None,
        "overdue": task.is_overdue,
        "effort": word_in(task.fields, "effort") or None,
        "scope": task.scope,
        "owner": one_line(task.fields.get("owner", "")),
        "project_path": workspace.repository_key(record.store) or record.project,
        "version": task.version,
        "dependencies": [awaited.id for awaited in awaited_through(task.dependencies)] + task.missing,
        "waiting_for": [awaited.id for awaited in task.waits_for],
        "missing_dependencies": task.missing,
        "claim": None,
        "finished_elsewhere": None,
        "ready": not task.obstacle,
        "extra": {"task_status": task.status, "task_version": task.version},
    }
    if lease:
        until = utc_stamp(lease.expires)
        shown["claim"] = {"agent": lease.agent, "expires_at": until, "note": lease.note, "mine": task.is_mine}
    if ending:
        shown["finished_elsewhere"] = {
            "status": ending.status,
            "agent": ending.agent,
            "at": utc_stamp(ending.at),
            "worktree": ending.worktree,
            "branch": ending.branch,
        }
    also_in_extra = ("priority", "scope", "due", "effort", "owner", "project_path", "dependencies", "claim")
    shown["extra"] |= {key: value for key, value in shown.items() if key in also_in_extra and value not in (None, "")}
    return shown


def line(task: TaskView) -> str:
    claim, ending = task["claim"], task["finished_elsewhere"]
    is_unfinished = task["status"] in UNFINISHED
    notes = [
        task["due"] and f"{'OVERDUE' if task['overdue'] else 'due'} {task['due']}",
        task["status"].replace("_", " ") * (task["status"] != "open" and not claim),
        claim and f"claimed by {'you' if claim['mine'] else claim['agent']} until {claim['expires_at'][:16]}Z",
        ending and f"{ending['status']} on {ending['branch'] or 'a detached HEAD'}, not merged here",
        task["waiting_for"] and f"waits for {_first_few(task['waiting_for'])}",
        is_unfinished and task["missing_dependencies"] and f"needs missing {_first_few(task['missing_dependencies'])}",
        task["owner"] and f"@{task['owner']}",
        task["effort"],
        "global" * (task["scope"] == "global"),
        "private" * (task["audience"] == "private"),
        "inherited" * bool(task["inherited_from"]),
        "CONFLICTED" * task["conflicted"],
    ]
    said = "; ".join(str(note) for note in notes if note)
    return f"{task['id']} [P{task['priority']}] {task['title']}" + f" ({said})" * bool(said)


def _first_few(names: list[str]) -> str:
    return ", ".join(one_line(name, 60) for name in names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


def outcome(workspace: Workspace, task: Task, message: str, changed: list[str]) -> TaskWritten:
    return {**view(workspace, task), "message": message, "changed": changed}


def reread(workspace: Workspace, file: str) -> Task:
    return next(task for task in load(workspace, finished_too=True) if task.record.file == file)


def render_outcome(result: TaskWritten, show_path: ShowPath) -> str:
    files = [f"  wrote {show_path(file)}" for file in result["changed"]]
    return "\n".join(
        [f"{result['message']}: {line(result)}", *files, *[f"  version {result['version']}"] * bool(files)]
    )
