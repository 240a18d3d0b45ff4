"""kin tag."""

import shlex
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, TypedDict

from kindex.cache.cache import Record
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.policy.session_tags import held_by_caller, session_tags, token_of
from kindex.workspace import Workspace
from kindex.writing import new_node
from kindex.writing.changeset import Changeset
from vault.dates import utc_stamp
from vault.editor import NodeEditor
from vault.errors import KinError, UsageError
from vault.names import fold, unique
from vault.node import Header, Node, one_line

Name = Annotated[str, Param("The tag's name. By default, your own.", "argument", "tag-name")]
Focus = Annotated[str, Param("What the work is on now.")]
Description = Annotated[str, Param("What the work is for.")]
Remaining = Annotated[Sequence[str], Param("What is left to do.")]
Summary = Annotated[str, Param("What has been done.")]
Status = Literal["active", "paused", "completed"]

_OPEN = ("active", "paused")


class Tag(TypedDict):
    id: str
    name: str
    status: str
    project: str
    # Who started it, or last resumed it.
    agent: str
    focus: str
    description: str
    remaining: list[str]
    started_at: str
    # What happened, a paragraph for each segment, pause and end.
    notes: str
    # What commits made under it have as their Kin-Tag.
    token: str
    file: str


def _headline(tag: Tag) -> str:
    return f"{tag['name']} ({tag['status']})" + f": {tag['focus']}" * bool(tag["focus"])


def _render_changed(tag: Tag, show_path: ShowPath) -> str:
    left = [f"  remaining: {', '.join(tag['remaining'])}"] * bool(tag["remaining"])
    return "\n".join([_headline(tag), *left, f"  wrote {show_path(tag['file'])}"])


def _render_whole(tag: Tag, _: ShowPath) -> str:
    facts = {
        "remaining": ", ".join(tag["remaining"]),
        "description": tag["description"],
        "project": tag["project"],
        "agent": tag["agent"],
        "started": tag["started_at"],
        "in commits": f"Kin-Tag: {tag['token']}",
    }
    lines = [_headline(tag), *(f"  {key}: {value}" for key, value in facts.items() if value)]
    return "\n".join([*lines, "", tag["notes"]]).strip()


def _tag(node: Node, file: str) -> Tag:
    return {
        "id": node.id,
        "name": node.title,
        "status": node.status,
        "project": node.text("project"),
        "agent": node.text("owner"),
        "focus": node.text("focus"),
        "description": node.text("intent"),
        "remaining": node.texts("remaining"),
        "started_at": node.created,
        "notes": node.body.strip(),
        "token": token_of(node.id),
        "file": file,
    }


def _find(workspace: Workspace, name: str, *statuses: str) -> Record:
    """Of this project. The first of `statuses` that any such tag has decides.

    Without a name, a caller that has an open tag means one of its own, and never another agent's.
    """
    named = [tag for tag in session_tags(workspace) if not name or fold(name) in (fold(tag.title), tag.id)]
    own = [] if name else held_by_caller(workspace, [tag for tag in named if tag.status in _OPEN])
    named, whose = own or named, "You have" if own else "This project has"
    for status in statuses:
        found = [tag for tag in named if tag.status == status]
        if len(found) > 1 and not name:
            names = ", ".join(tag.title for tag in found[:10])
            raise UsageError(f"{whose} {len(found)} {status} tags: {names}.", "Name the one that you mean.")
        if found:
            return found[0]
    if name and named:
        raise KinError(
            f"The tag '{name}' is {named[0].status}.", f"`kin tag resume {shlex.quote(name)}` makes it active again."
        )
    if own:
        raise KinError(
            "You have no active tag.", f"`kin tag resume {shlex.quote(own[0].title)}` takes up your paused one."
        )
    cause = f"This project has no tag '{name}'." if name else f"This project has no {' or '.join(statuses[:2])} tag."
    raise KinError(cause, "`kin tag list --project` lists them, and `kin tag start NAME` starts one.")


def _saved(changes: Changeset, editor: NodeEditor) -> Tag:
    changes.commit()
    return _tag(editor.node, editor.store.file(editor.path))


def _note(editor: NodeEditor, event: str, summary: str) -> None:
    focus = editor.node.text("focus")
    editor.append(
        f"{utc_stamp()} {event}" + f" ({focus})" * bool(focus) + f": {summary.strip()}" * bool(summary.strip())
    )


@operation(_render_changed, "adds")
def tag_start(
    workspace: Workspace,
    name: Annotated[str, Param("A short name, such as auth-refactor.", "argument", "tag-name")],
    *,
    focus: Focus = "",
    description: Description = "",
    remaining: Remaining = (),
) -> Tag:
    """Start a session tag: a private name for the work at hand. A project's policy may ask for one."""
    if not (name := one_line(name)):
        raise UsageError("The tag has no name.", "Give it one, such as auth-refactor.")
    for tag in session_tags(workspace):
        if fold(tag.title) == fold(name) and tag.status in _OPEN:
            raise KinError(
                f"The tag '{name}' is {tag.status} already.", f"Go on with `kin tag resume {shlex.quote(name)}`."
            )
    fields: Header = {"type": "session", "title": name, "audience": "private", "project": workspace.project.key}
    fields |= {"focus": one_line(focus), "intent": description, "remaining": [*unique(remaining)]}
    fields["owner"] = workspace.agent
    changes = Changeset(workspace, "tag start")
    return _saved(changes, new_node.create(changes, workspace.local_store, fields, [], ""))


@operation(_render_changed, "changes")
def tag_update(
    workspace: Workspace,
    name: Name = "",
    *,
    focus: Focus = "",
    description: Description = "",
    remaining: Annotated[Sequence[str], Param("What is left to do, in place of the old list.")] = (),
    add_remaining: Annotated[Sequence[str], Param("More that is left to do.")] = (),
    done: Annotated[Sequence[str], Param("What to take off that list.", explained=True)] = (),
    summary: Summary = "",
    action: Annotated[
        Literal["update", "segment", "pause", "end"], Param("segment starts a new topic.", only="mcp")
    ] = "update",
) -> Tag:
    """Note a session tag's progress or new focus, or pause or end it."""
    record = _find(workspace, name, "active", *["paused"] * (action in ("update", "end")))
    owner = record.header()[3].get("owner", workspace.agent)
    if not name and action in ("pause", "end") and owner != workspace.agent:
        raise KinError(
            f"You have no open tag, and '{record.title}' is {owner}'s.", f"Name it, if you mean to {action} it."
        )
    changes = Changeset(workspace, f"tag {action}")
    editor = changes.open(record)
    if not name and (owner := editor.node.text("owner")) not in ("", workspace.agent):
        workspace.notify(f"You have no tag of your own, so this is {owner}'s. `kin tag start NAME` starts one.")
    if action != "update" or summary:
        _note(editor, {"update": "Note", "segment": "Segment", "pause": "Paused", "end": "Ended"}[action], summary)
    if action in ("pause", "end"):
        editor.set("status", "paused" if action == "pause" else "completed")
    for key, value in (("focus", one_line(focus)), ("intent", description)):
        if value:
            editor.set(key, value)
    left = unique([*(remaining or editor.node.texts("remaining")), *add_remaining])
    if fold(whole := ", ".join(done)) in map(fold, left):
        done = [whole]
    for item in (item for item in done if fold(item) not in map(fold, left)):
        workspace.notify(f"'{item}' was not among what remains.")
    editor.set("remaining", [item for item in left if fold(item) not in map(fold, done)])
    return _saved(changes, editor)


@operation(_render_changed, "changes")
def tag_segment(workspace: Workspace, name: Name = "", *, focus: Focus = "", summary: Summary = "") -> Tag:
    """Sum up a session tag's present topic, and turn to another."""
    return tag_update(workspace, name, focus=focus, summary=summary, action="segment")


@operation(_render_changed, "changes")
def tag_pause(workspace: Workspace, name: Name = "", *, summary: Summary = "") -> Tag:
    """Set a session tag aside for later."""
    return tag_update(workspace, name, summary=summary, action="pause")


@operation(_render_changed, "changes")
def tag_end(workspace: Workspace, name: Name = "", *, summary: Summary = "") -> Tag:
    """Complete a session tag."""
    return tag_update(workspace, name, summary=summary, action="end")


class Included(TypedDict):
    id: str
    type: str
    title: str
    # linked, changed or focus.
    via: str


class Resumed(Tag):
    # What fits the budget. The keys below tell what is in it, and what is not.
    text: str
    budget: int
    results: list[Included]
    # How many of the tag's nodes were left out, by reason.
    omissions: dict[str, int]
    omitted_notes: int


def _render_resumed(tag: Resumed, _: ShowPath) -> str:
    return tag["text"]


@operation(_render_resumed, "adds", self_delimited=True)
def tag_resume(
    workspace: Workspace,
    name: Name = "",
    *,
    tokens: Annotated[int, Param("At most this many bytes of text.", explained=True)] = 1500,
    count_tokens: Callable[[str], int] | None = None,
) -> Resumed:
    """Take up a session tag, and see where its work stands.

    It also gives the tag's trusted knowledge, and counts what it leaves out.
    """
    from kindex.work.resume import brief, bytes_printed
    from kindex.work.tag_knowledge import knowledge_of

    record = _find(workspace, name, *(("active", "paused", "completed") if name else ("paused", "active")))
    knowledge = knowledge_of(workspace, record)
    changes = Changeset(workspace, "tag resume")
    editor = changes.open(record)
    editor.set("status", "")
    editor.set("owner", workspace.agent)
    told = brief(editor.node, knowledge, tokens, count_tokens or bytes_printed)
    return {
        **_saved(changes, editor),
        "text": told.text,
        "budget": tokens,
        "results": [
            {"id": it.id, "type": it.type, "title": it.title, "via": knowledge.trusted[it]} for it in told.included
        ],
        "omissions": told.omissions,
        "omitted_notes": told.omitted_notes,
    }


def _render_list(tags: list[Tag], _: ShowPath) -> str:
    return (
        "\n".join(f"{tag['started_at'][:10]}  {_headline(tag)}  {tag['project']}".rstrip() for tag in tags)
        or "No tags."
    )


@operation(_render_list)
def tag_list(
    workspace: Workspace,
    *,
    status: Annotated[Literal[Status, "all"], Param("Only tags with this status.")] = "all",
    project: Annotated[bool, Param("Only this project's.")] = False,
) -> list[Tag]:
    """List your session tags, the latest first."""
    found = session_tags(workspace, "" if status == "all" else status, everywhere=not project)
    return [_tag(record.node(), record.file) for record in found]


@operation(_render_whole)
def tag_show(workspace: Workspace, name: Name = "") -> Tag:
    """Show a session tag, with its segments."""
    record = _find(workspace, name, "active", "paused", *["completed"] * bool(name))
    return _tag(record.node(), record.file)
