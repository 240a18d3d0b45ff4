"""Making a task, and changing its file."""

from collections.abc import Sequence

from kindex.cache.cache import Record
from kindex.graph.links import around, link_name
from kindex.work import task_claims, task_endings
from kindex.work.task_dependencies import ends, every_dependency, require_no_cycle
from kindex.work.tasks import Task, awaited_through, load
from kindex.workspace import Workspace
from kindex.writing import edges, new_node
from kindex.writing.changeset import Changeset
from vault.errors import KinError
from vault.names import fold, stem
from vault.node import Edge, Header, as_list
from vault.store import Store

FINISHED = ("done", "cancelled")
# An edge's type, and its target.
Wanted = Sequence[tuple[str, Record]]


def create(changes: Changeset, store: Store, fields: Header, links: Wanted, body: str) -> str:
    """Returns the new task's file."""
    graph = changes.workspace.graph
    # A shared file never names a private node, so such an edge is kept in the private one.
    private = [(edge_type, record) for edge_type, record in links if store.shared and not record.store.shared]
    own = [
        Edge(edge_type, link_name(graph, record)) for edge_type, record in links if (edge_type, record) not in private
    ]
    editor = new_node.create(changes, store, fields, own, body)
    for edge_type, record in private:
        changes.open(record).add_edge(Edge(edge_type, stem(editor.path), incoming=True))
    return store.file(editor.path)


def identical(workspace: Workspace, fields: Header, links: Wanted, body: str) -> Task | None:
    """An unfinished task that has all of this already. An agent may repeat a call whose answer it has lost."""
    for task in load(workspace):
        if not task.belongs_here or fold(task.title) != fold(str(fields["title"])):
            continue
        node = task.record.node()
        held = node.fields | {"title": fields["title"], "audience": node.audience, "due": task.due}
        has_fields = all(it in as_list(held.get(key, "")) for key, value in fields.items() for it in as_list(value))
        linked = {(link.edge.type, link.target) for link in around(workspace.graph, task.record)[0]}
        if has_fields and linked >= set(links) and node.body.split() == body.split() and not task.finished_elsewhere:
            return task
        workspace.notify(f"The task {task.id} has the same title.")
    return None


def begin(workspace: Workspace, task: Task, action: str, expected_version: int | None, force: bool) -> Changeset:
    if expected_version not in (None, task.version):
        raise KinError(
            f"'{task.title}' has changed: it is at version {task.version}, not {expected_version}.",
            f"Read it again with `kin task show {task.id}`.",
        )
    task_claims.require_unclaimed(workspace, task, force)
    changes = Changeset(workspace, action, force=force)
    changes.open(task.record).require_sound()
    return changes


def set_dependencies(changes: Changeset, task: Task, wanted: Sequence[Record]) -> None:
    """In place of those it has, whichever file declares them."""
    links = every_dependency(changes.workspace.graph)
    for link in task.dependencies:
        if ends(link)[1] not in wanted:
            edges.remove(changes, link)
    for record in wanted:
        if record not in awaited_through(task.dependencies):
            require_no_cycle(links, task.record, record)
            edges.declare(changes, task.record, record, Edge("depends_on", ""))


def set_scope(changes: Changeset, task: Task, *, is_global: bool) -> None:
    """A private task that is global belongs to no project."""
    editor = changes.open(task.record)
    editor.set("scope", "global" * is_global)
    # kin writes a path there. Anything else is the vault's own use of the word.
    if not task.record.store.shared and str(editor.node.fields.get("project", ""))[:1] in ("", "/", "~"):
        editor.set("project", "" if is_global else changes.workspace.project.key)


def commit(changes: Changeset, task: Task, status: str | None) -> list[str]:
    """Write the changes with the new status, and bring local state into line with it."""
    workspace, ending = changes.workspace, task.finished_elsewhere
    if ending and status not in (None, "open", ending.status):
        task_claims.require_not_finished_elsewhere(task, changes.force)
    if status and status != task.own_status:
        changes.open(task.record).set("status", status)
    changed = changes.commit()
    if status in FINISHED:
        if changed:
            task_endings.remember(workspace, task.record, status)
    elif status:
        task_endings.forget(workspace, task.record)
    if status and status != "in_progress":
        task_claims.release(workspace, task)
    if ending and status != ending.status:
        workspace.notify(f"Its file {ending.place} still says {ending.status}.")
    elif ending:
        workspace.notify(f"{ending.agent} had marked it {ending.status} {ending.place} already.")
    return changed
