"""kin task add, update, done and cancel."""

from collections.abc import Sequence
from typing import Annotated, Literal

from kindex.operations.common import Agent, SourceRefs, WriteScope
from kindex.operations.declaration import Param, operation
from kindex.operations.edit import retitle
from kindex.operations.task_common import (
    Force,
    TaskName,
    TaskScope,
    TaskWritten,
    find_all,
    find_task,
    outcome,
    render_outcome,
    reread,
)
from kindex.work import task_changes
from kindex.work.due_dates import due_argument
from kindex.work.task_fields import DEFAULT_PRIORITY, priority_in, word_in
from kindex.work.tasks import load, ready, task_line
from kindex.workspace import Workspace
from kindex.writing import edges, new_node
from kindex.writing.changeset import Changeset
from vault.errors import UsageError
from vault.names import clean_tags, split_tags
from vault.node import Edge, Header, Plain, field_changes, one_line
from vault.schema import Audience

Effort = Literal["small", "medium", "large"]
Version = Annotated[int | None, Param("Refuse if the task's version is no longer this.")]
Tags = Annotated[Sequence[str], Param("Tags to give it.", flag="domain", split=split_tags, rare=True)]
_PRIORITY = Param(
    "1 urgent, 2 high, 3 normal, 4 low, 5 someday.", minimum=1, maximum=5, number_of=priority_in, explained=True
)
_LINK = Param("Ids or titles of related nodes.", flag="link")
_NOTHING = ("", "none", "never")


@operation(render_outcome, "adds")
def task_add(
    workspace: Workspace,
    text: Annotated[str, Param("What is to be done.", "words", stdin=True)],
    *,
    priority: Annotated[int, _PRIORITY] = DEFAULT_PRIORITY,
    due: Annotated[str, Param("Such as 2027-03-15, friday or in 3 days.", explained=True)] = "",
    scope: Annotated[TaskScope, Param("global: of note wherever you work.")] = "contextual",
    link_to: Annotated[Sequence[str], _LINK] = (),
    effort: Annotated[Effort | None, Param("Its size.")] = None,
    dependencies: Annotated[Sequence[str], Param("Tasks that must finish first.", flag="depends-on")] = (),
    content: Annotated[str, Param("A description.", stdin=True, rare=True)] = "",
    owner: Annotated[str, Param("Who answers for it.", rare=True)] = "",
    tags: Tags = (),
    audience: Annotated[
        Audience | None, Param("By default the repository's, and private outside one.", rare=True)
    ] = None,
    session_id: Annotated[str, Param("Taken for kindex 0.49's callers. A task keeps no session.")] = "",
    graph: WriteScope = "auto",
    source_refs: SourceRefs = (),
    agent: Annotated[str, Param("Act under this name, not your own.", rare=True)] = "",
) -> TaskWritten:
    """Record work that must outlast this session.

    It is shared with the team in a repository that has run `kin init`, and private anywhere else.
    An identical unfinished task is returned, not doubled.
    """
    workspace.act_as(agent)
    text = new_node.body_from(text).strip()
    is_a_title = "\n" not in text and len(text) <= new_node.TITLE_CHARACTERS
    if not (title := one_line(text) if is_a_title else new_node.title_from(text)):
        raise UsageError("The task has no text.", "Say what is to be done.")
    body = "\n\n".join(filter(None, ["" if is_a_title else text, new_node.body_from(content)]))
    chosen_audience = new_node.choose_audience(workspace, audience, graph)
    store = workspace.home_for(chosen_audience)
    fields: Header = {
        "type": "task",
        "title": title,
        "audience": chosen_audience,
        "tags": [*clean_tags(tags)],
        "scope": "global" * (scope == "global"),
        "owner": one_line(owner),
        "priority": Plain(str(priority) * (priority != DEFAULT_PRIORITY)),
        "due": due_argument(workspace, due),
        "effort": effort or "",
        "project": "" if store.shared or "global" in (scope, graph) else workspace.project.key,
    }
    links = [("depends_on", record) for record in find_all(workspace, dependencies, "task")]
    links += [("relates_to", record) for record in find_all(workspace, link_to)]
    links += [("spawned_from", record) for record in find_all(workspace, source_refs)]
    if existing := task_changes.identical(workspace, fields, links, body):
        return outcome(workspace, existing, "Already there", [])
    changes = Changeset(workspace, "add")
    file = task_changes.create(changes, store, fields, links, body)
    changed = changes.commit()
    return outcome(workspace, reread(workspace, file), "Created task", changed)


@operation(render_outcome, "changes")
def task_update(
    workspace: Workspace,
    id: TaskName,
    *,
    title: Annotated[str, Param("A new title.")] = "",
    content: Annotated[str | None, Param("A new description.", stdin=True)] = None,
    status: Annotated[Literal["open", "in_progress", "done", "cancelled"] | None, Param("open reopens it.")] = None,
    priority: Annotated[int | None, _PRIORITY] = None,
    due: Annotated[str | None, Param("A day, or none.")] = None,
    owner: Annotated[str | None, Param("A name, or none.")] = None,
    dependencies: Annotated[
        Sequence[str] | None, Param("All tasks that must finish first, or none.", flag="depends-on")
    ] = None,
    effort: Annotated[Literal[Effort, "none"] | None, Param("Its size.", rare=True)] = None,
    scope: Annotated[TaskScope | None, Param("global: of note wherever you work.", rare=True)] = None,
    link_to: Annotated[Sequence[str], _LINK._replace(rare=True)] = (),
    tags: Tags = (),
    expected_version: Version = None,
    agent: Agent = "",
    force: Force = False,
) -> TaskWritten:
    """Change a task. What is not given stays as it is."""
    given = (content, status, priority, due, owner, dependencies, effort, scope)
    if not (title.strip() or link_to or tags) and all(value is None for value in given):
        raise UsageError("No change was given.", "Name one, such as a priority, a due date or a status.")
    workspace.act_as(agent)
    task = find_task(workspace, id)
    changes = task_changes.begin(workspace, task, "edit", expected_version, force)
    editor = changes.open(task.record)
    old = editor.node
    if one_line(title) not in ("", task.title):
        retitle(workspace, task.record, editor, one_line(title))
    if content is not None:
        editor.set_body(new_node.body_from(content))
    if priority not in (None, priority_in(word_in(task.fields, "priority") or "normal")):
        editor.set("priority", Plain(priority))
    if due is not None:
        day = due_argument(workspace, _unless_nothing(due))
        if not day or day != task.due:
            editor.set("due", day)
    for key, value in (("owner", owner), ("effort", effort)):
        if value is not None:
            editor.set(key, _unless_nothing(value))
    if scope not in (None, task.scope):
        task_changes.set_scope(changes, task, is_global=scope == "global")
    editor.add_tags(list(tags))
    if dependencies is not None:
        names = [name for name in dependencies if _unless_nothing(name)]
        task_changes.set_dependencies(changes, task, find_all(workspace, names, "task"))
    for other in find_all(workspace, link_to):
        if other != task.record and not edges.links_between(changes, task.record, other):
            edges.declare(changes, task.record, other, Edge("relates_to", ""))
    changed = task_changes.commit(changes, task, status)
    updated = reread(workspace, task.record.file)
    keys = [key for key in field_changes(old, editor.node) if key != "id"]
    is_reopened = (task.status, task.finished_elsewhere) != (updated.status, updated.finished_elsewhere)
    message = f"Updated {', '.join(keys)}".strip() if changed else "Reopened" if is_reopened else "Nothing to change"
    return outcome(workspace, updated, message, changed)


def _unless_nothing(text: str) -> str:
    return "" if text.strip().lower() in _NOTHING else one_line(text)


@operation(render_outcome, "changes")
def task_done(
    workspace: Workspace,
    id: TaskName,
    *,
    expected_version: Annotated[int | None, Param("Refuse if its version is no longer this.", rare=True)] = None,
    agent: Agent = "",
    force: Force = False,
) -> TaskWritten:
    """Mark a task done, and release its claim."""
    return _finish(workspace, id, "done", expected_version, agent, force)


@operation(render_outcome, "changes")
def task_cancel(
    workspace: Workspace, id: TaskName, *, expected_version: Version = None, agent: Agent = "", force: Force = False
) -> TaskWritten:
    """Cancel a task. Its file stays as the record."""
    return _finish(workspace, id, "cancelled", expected_version, agent, force)


def _finish(workspace: Workspace, name: str, status: str, version: int | None, agent: str, force: bool) -> TaskWritten:
    workspace.act_as(agent)
    task = find_task(workspace, name)
    waiting = {other.id for other in load(workspace) if task.record in other.waits_for}
    changed = task_changes.commit(task_changes.begin(workspace, task, "edit", version, force), task, status)
    if task.waits_for and status == "done":
        workspace.notify(f"It depends on {', '.join(record.id for record in task.waits_for)}, still unfinished.")
    for freed in [other for other in ready(workspace) if other.id in waiting][:5]:
        workspace.notify(f"Now ready: {task_line(freed)}")
    message = status.title() if changed else f"Already {status}"
    return outcome(workspace, reread(workspace, task.record.file), message, changed)
