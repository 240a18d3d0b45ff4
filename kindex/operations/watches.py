"""kin watches add, list and resolve."""

from collections.abc import Sequence
from typing import Annotated, Literal

from kindex.cache.cache import Record
from kindex.graph.selection import Selection
from kindex.operations.add import Added, add
from kindex.operations.common import (
    GraphScope,
    SourceRefs,
    Summary,
    WriteScope,
    Written,
    render_written,
    summarise,
    written,
)
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.linking import link
from kindex.operations.task_common import find_all, find_of_type
from kindex.work.due_dates import due_argument
from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from kindex.writing.new_node import body_from
from vault.dates import today
from vault.node import one_line
from vault.schema import RETIRED_STATUSES, Audience

_RESOLVED = "Resolved, "


class Watch(Summary):
    owner: str
    expires: str
    # The date and the reason, if it was resolved.
    resolved: str


@operation(add.render, "adds")
def watch_add(
    workspace: Workspace,
    text: Annotated[str, Param("What to keep an eye on.", "words", stdin=True)],
    *,
    owner: Annotated[str, Param("Who answers for it.")] = "",
    expires: Annotated[str, Param("Its last day, such as 2027-03-15 or in 2 weeks.")] = "",
    link_to: Annotated[Sequence[str], Param("Ids or titles of related nodes.", flag="link")] = (),
    audience: Annotated[
        Audience | None, Param("By default the repository's, and private outside one.", rare=True)
    ] = None,
    graph: WriteScope = "auto",
    source_refs: SourceRefs = (),
) -> Added:
    """Flag a standing risk, such as a flaky test, for later sessions."""
    others = find_all(workspace, link_to)
    last_day = due_argument(workspace, expires)
    added = add(
        workspace,
        text,
        node_type="watch",
        owner=one_line(owner),
        expires=last_day,
        audience=audience,
        graph=graph,
        source_refs=source_refs,
    )
    for other in others:
        if other.id not in (added["id"], *(linked["id"] for linked in added["linked"])):
            changed = link(workspace, added["file"], other.file)["changed"]
            added["changed"] += [file for file in changed if file not in added["changed"]]
            if other.file in changed:
                workspace.notify(f"The link to your private node is kept in {workspace.display(other.file)}.")
            added["linked"].append({"id": other.id, "title": other.title})
    return added


def _render(watches: list[Watch], _: ShowPath) -> str:
    return "\n".join(map(_line, watches)) or "No watches."


def _line(watch: Watch) -> str:
    notes = [
        watch["owner"] and f"@{watch['owner']}",
        watch["expires"] and f"until {watch['expires']}",
        "private" * (watch["audience"] == "private"),
        f"resolved {watch['resolved']}" if watch["resolved"] else watch["status"] * (watch["status"] != "active"),
    ]
    return f"{watch['id']} {watch['title']}" + f" ({'; '.join(filter(None, notes))})" * any(notes)


@operation(_render)
def watch_list(
    workspace: Workspace,
    *,
    status: Annotated[Literal["active", "archived", "all"], Param("archived: resolved or expired.")] = "active",
    graph: GraphScope = "auto",
    limit: Annotated[int, Param("At most this many.", minimum=1, rare=True)] = 100,
) -> list[Watch]:
    """List the watches, the soonest to expire first."""
    selection = Selection(types=["watch"], retired=status != "active", scope=graph, project=workspace.project.key)
    records = [record for record in workspace.graph.select(selection) if status != "archived" or not record.live]
    records.sort(key=lambda record: (not record.live, record.expires or "never"))
    if len(records) > limit:
        workspace.notify(f"These are {limit} of {len(records):,}. Raise the limit for more.")
    return [_watch(record) for record in records[:limit]]


def _watch(record: Record) -> Watch:
    node = record.node()
    _, mark, resolution = f"\n{node.body}".rpartition(f"\n{_RESOLVED}")
    resolved = one_line(resolution, 200) if mark and record.status == "archived" else ""
    return {**summarise(record), "owner": node.text("owner"), "expires": record.expires, "resolved": resolved}


@operation(render_written, "changes")
def watch_resolve(
    workspace: Workspace,
    id: Annotated[str, Param("The watch's id or title.", "words", flag="watch")],
    *,
    reason: Annotated[str, Param("Why it needs no more attention.")] = "",
) -> Written:
    """Close a watch. Its file keeps the reason."""
    record = find_of_type(workspace, id, "watch")
    changes = Changeset(workspace, "edit")
    editor = changes.open(record)
    reason = body_from(reason).strip()
    is_over = record.status in RETIRED_STATUSES
    if not is_over:
        editor.set("status", "archived")
    if not is_over or not editor.node.body.rstrip().endswith(reason):
        editor.append(f"{_RESOLVED}{today()}" + f": {reason}" * bool(reason))
    return written(record, f"Resolved watch: {record.title} ({record.id})", changes.commit())
