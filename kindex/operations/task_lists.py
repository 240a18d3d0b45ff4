"""kin task list, ready, nearby and show."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from kindex.graph.selection import Selection
from kindex.operations.common import GraphScope, Limit, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import named
from kindex.operations.task_common import TaskName, TaskScope, TaskView, find_task, line, view
from kindex.work.task_dependencies import a_cycle_in, chain
from kindex.work.task_fields import PRIORITY_NAMES, priority_in, word_in
from kindex.work.tasks import Task, awaited_through, load
from kindex.workspace import Workspace
from vault.names import clean_tags, fold, split_tags
from vault.node import one_line
from vault.store import is_inside

Status = Literal["open", "ready", "in_progress", "done", "cancelled", "all"]
Domain = Annotated[Sequence[str], Param("Only tasks with these tags.", split=split_tags, rare=True)]
Asker = Annotated[str, Param("Whose claims count as yours.", rare=True)]

_OBSTACLES = {
    "waiting": "waiting for another task",
    "missing_dependency": "depending on a node that is missing",
    "claimed": "claimed by others",
    "finished_elsewhere": "finished on another branch",
    "in_progress": "in progress",
    "on_hold": "on hold",
    "conflicted": "in a merge conflict",
    "inherited": "inherited from another project",
}


class Nearby(TaskView):
    # In links. None for a global task that is no nearer than any other.
    distance: int | None


class Related(TaskView):
    depends_on: list[TaskView]
    blocks: list[TaskView]


def _render(tasks: list[TaskView], _: ShowPath) -> str:
    return "\n".join(map(line, tasks)) or "No tasks."


def _render_ready(tasks: list[TaskView], _: ShowPath) -> str:
    return "\n".join(map(line, tasks)) or "No task is ready."


def _render_nearby(tasks: list[Nearby], _: ShowPath) -> str:
    return "\n".join(map(line, tasks)) or "No task is nearby."


@operation(_render)
def task_list(
    workspace: Workspace,
    *,
    status: Annotated[Status, Param("open is all unfinished; ready can be started now.")] = "open",
    scope: Annotated[TaskScope | None, Param("Only this scope.")] = None,
    priority: Annotated[
        int, Param("Only this urgent or more: 1 to 5.", minimum=1, maximum=5, number_of=priority_in)
    ] = 5,
    domain: Domain = (),
    owner: Annotated[str, Param("Only this owner's.", rare=True)] = "",
    all_projects: Annotated[bool, Param("Also your private tasks of other projects.", rare=True)] = False,
    limit: Limit = 20,
    graph: GraphScope = "auto",
    agent: Asker = "",
) -> list[TaskView]:
    """List tasks by priority and due date, with who has claimed them."""
    workspace.act_as(agent)
    selection = Selection(types=["task"], retired=True, tags=clean_tags(domain), scope=graph)
    selected = set(workspace.graph.select(selection))
    fitting = [
        task
        for task in load(workspace, finished_too=True)
        if task.record in selected
        and task.priority <= priority
        and scope in (None, task.scope)
        and (not owner or fold(owner) == word_in(task.fields, "owner"))
        and _has_status(task, status)
    ]
    tasks = [task for task in fitting if task.belongs_here or all_projects]
    if len(fitting) > len(tasks) and not workspace.project.key:
        workspace.notify(
            f"Your projects have {counted(len(fitting) - len(tasks), 'private task')}: see --all-projects."
        )
    _mention_flaws(workspace, tasks)
    if status == "ready":
        counts = Counter(task.obstacle for task in tasks)
        if reasons := [f"{counts[name]:,} {words}" for name, words in _OBSTACLES.items() if counts[name]]:
            workspace.notify(f"Not ready: {', '.join(reasons)}.")
        tasks = [task for task in tasks if not task.obstacle]
    _mention_the_rest(workspace, len(tasks), limit)
    return [view(workspace, task) for task in tasks[:limit]]


def _has_status(task: Task, status: Status) -> bool:
    """Whether one is ready is asked later, so that the others can be counted."""
    if status in ("open", "ready"):
        return task.is_unfinished
    return status in ("all", task.status, task.finished_elsewhere and task.finished_elsewhere.status)


def _mention_the_rest(workspace: Workspace, count: int, limit: int) -> None:
    if count > limit:
        workspace.notify(f"These are {limit} of {count:,}. Raise the limit for more.")


def _mention_flaws(workspace: Workspace, tasks: list[Task]) -> None:
    unread = [
        f"{workspace.display(task.record.file)}: the {key} '{one_line(task.fields[key], 40)}' is not understood. {hint}"
        for task in tasks
        for key, is_read, hint in (
            ("priority", priority_in(word_in(task.fields, "priority")), f"Use 1 to 5, or {', '.join(PRIORITY_NAMES)}."),
            ("due", task.due, "Use YYYY-MM-DD."),
        )
        if task.is_unfinished and not is_read and word_in(task.fields, key)
    ]
    for notice in unread[:3] + [f"{len(unread) - 3:,} more values are not understood."] * (len(unread) > 3):
        workspace.notify(notice)
    if cycle := a_cycle_in({task.record: task.waits_for for task in tasks if task.waits_for}):
        workspace.notify(
            f"These tasks wait for each other: {chain(cycle)}. Break the cycle with `kin task update --depends-on`."
        )


@operation(_render_ready)
def task_ready(workspace: Workspace, *, domain: Domain = (), limit: Limit = 20, agent: Asker = "") -> list[TaskView]:
    """List the tasks that can be started now, the most urgent first.

    They are open, wait for no unfinished task, and are claimed by nobody else. The others are counted by reason.
    """
    return task_list(workspace, status="ready", domain=domain, limit=limit, agent=agent)


@operation(_render_nearby)
def task_nearby(
    workspace: Workspace,
    topic: Annotated[str, Param("A node, a path or words. By default, this folder.", "words")] = "",
    *,
    domain: Domain = (),
    limit: Limit = 20,
) -> list[Nearby]:
    """List the unfinished tasks that bear on a topic or a file.

    They are up to two links from the nodes that fit it, the nearest first. Tasks of global scope follow.
    """
    from kindex.work.task_nearness import near, seeds_for

    graph, selection = workspace.graph, Selection(project=workspace.project.key)
    words, path = _words_and_path(workspace, topic)
    seeds = (named(workspace, topic) if topic and path is None else []) or seeds_for(graph, selection, words, path)
    tagged = set(graph.select(selection._replace(types=["task"], tags=clean_tags(domain))))
    tasks = [task for task in load(workspace) if task.is_unfinished and task.record in tagged]
    if domain and not topic:
        seeds = [task.record for task in tasks]
    found = near(graph, [task for task in tasks if not task.finished_elsewhere], seeds)
    _mention_the_rest(workspace, len(found), limit)
    return [{**view(workspace, task), "distance": distance} for task, distance in found[:limit]]


def _words_and_path(workspace: Workspace, topic: str) -> tuple[str, str | None]:
    """A path is from the project's top, and its last name serves as words. It is None for a topic that is no path."""
    project = workspace.project
    place = os.path.realpath(os.path.join(project.start, topic))
    if not os.path.exists(place) or not is_inside(place, project.top):
        return topic, None
    path = "" if place == project.top else os.path.relpath(place, project.top) + "/" * os.path.isdir(place)
    return os.path.splitext(os.path.basename(place))[0], path


def _render_one(task: Related, show_path: ShowPath) -> str:
    facts = {
        "status": task["status"] + ", ready" * task["ready"],
        "version": task["version"],
        "claim note": task["claim"] and task["claim"]["note"],
        "tags": ", ".join(task["tags"]),
        "file": show_path(task["file"]),
    }
    lines = [line(task), *(f"  {name}: {value}" for name, value in facts.items() if value)]
    lines += ["", task["content"]] * bool(task["content"])
    for heading, others in (("Depends on", task["depends_on"]), ("Blocks", task["blocks"])):
        lines += ["", heading, *(f"  {line(other)}" for other in others)] * bool(others)
    return "\n".join(lines)


@operation(_render_one)
def task_show(workspace: Workspace, id: TaskName) -> Related:
    """Read a task, with its version, claim and dependencies."""
    task = find_task(workspace, id, to_read=True)
    _mention_flaws(workspace, [task])
    others, awaited = load(workspace, finished_too=True), awaited_through(task.dependencies)
    return {
        **view(workspace, task),
        "depends_on": [view(workspace, other) for other in others if other.record in awaited],
        "blocks": [view(workspace, other) for other in others if task.record in awaited_through(other.dependencies)],
    }
