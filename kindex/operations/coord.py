"""kin coord: a conversation's life. What is said in it is in `coord_messages`."""

from typing import Annotated, Literal, TypedDict

from kindex.operations.common import Agent, counted
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find, named
from kindex.work import conversations, messages
from kindex.work.conversations import Conversation
from kindex.work.coord import sweep
from kindex.work.messages import quoted
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.node import one_line

Name = Annotated[str, Param("The conversation's name or id.", "argument", "name")]
Force = Annotated[bool, Param("Even if you are no member.", only="cli")]


class Member(TypedDict):
    agent: str
    joined_at: str
    last_read_id: int
    unread: int


class Attached(TypedDict):
    id: str
    title: str
    locked_by: str | None
    lock_note: str | None
    lock_expires_at: str | None


class Standing(TypedDict):
    id: int
    text: str
    to: str
    set_by: str
    created_at: str


class Described(TypedDict):
    id: str
    name: str
    # active, expired or ended.
    status: str
    task_id: str
    focus: str
    created_by: str
    created_at: str
    ttl_minutes: int
    expires_at: str
    summary: str
    message_count: int
    # The caller's name, and how many messages wait for it.
    agent: str
    unread: int
    members: list[Member]
    resources: list[Attached]
    inject_messages: list[Standing]


def standing_in(workspace: Workspace, conversation: Conversation) -> list[Standing]:
    return [
        {"id": it.id, "text": it.text, "to": it.target, "set_by": it.sender, "created_at": utc_stamp(it.at)}
        for it in messages.read(workspace.state, conversation, "standing")
    ]


def described(workspace: Workspace, conversation: Conversation) -> Described:
    state, agent = workspace.state, conversations.caller(workspace)
    return {
        "id": conversation.id,
        "name": conversation.name,
        "status": conversation.status,
        "task_id": conversation.task_id,
        "focus": conversation.focus,
        "created_by": conversation.created_by,
        "created_at": utc_stamp(conversation.created),
        "ttl_minutes": conversation.ttl_minutes,
        "expires_at": utc_stamp(conversation.expires),
        "summary": conversation.summary,
        "message_count": messages.count(state, conversation),
        "agent": agent,
        "unread": len(messages.unread(state, conversation, conversations.reader(state, conversation, agent))),
        "members": [
            {
                "agent": member.agent,
                "joined_at": utc_stamp(member.joined),
                "last_read_id": member.last_read,
                "unread": len(messages.unread(state, conversation, member)),
            }
            for member in conversations.members(state, conversation)
        ],
        "resources": [
            {
                "id": node_id,
                "title": title,
                "locked_by": lock.agent if lock else None,
                "lock_note": lock.note if lock else None,
                "lock_expires_at": utc_stamp(lock.expires) if lock else None,
            }
            for node_id, title, lock in conversations.resources(state, conversation)
        ],
        "inject_messages": standing_in(workspace, conversation),
    }


def headline(it: Described) -> str:
    state = f"{it['status']} {'until' if it['status'] == 'active' else 'at'} {it['expires_at']}"
    return f"{it['name']} ({state})" + f": {it['focus']}" * bool(it["focus"])


def addressed(sender: str, target: str) -> str:
    return f"from {sender}" + f" to {target}" * bool(target)


def standing_block(it: Standing) -> str:
    return f"Standing #{it['id']} {addressed(it['set_by'], it['to'])}:\n{quoted(it['text'])}"


def details(it: Described) -> list[str]:
    """All but the headline and the messages, the most important first."""
    blocks = [f"Summary:\n{quoted(it['summary'])}"] * bool(it["summary"])
    names = [member["agent"] + " (you)" * (member["agent"] == it["agent"]) for member in it["members"]]
    blocks += [f"Members: {one_line(', '.join(names), 400)}"] * bool(names)
    blocks += map(standing_block, it["inject_messages"])
    for node in sorted(it["resources"], key=lambda node: not node["locked_by"]):
        held = f", locked by {node['locked_by']} until {node['lock_expires_at']}" * bool(node["locked_by"])
        note = f": {node['lock_note']}" * bool(node["lock_note"])
        blocks.append(one_line(f"Attached: {node['title']} ({node['id']}){held}{note}"))
    return blocks


def _render(it: Described, _: ShowPath) -> str:
    waiting = [f"{counted(it['unread'], 'unread message')}: `kin coord read {it['name']}`"] * bool(it["unread"])
    return "\n".join([headline(it), *waiting, *details(it)])


def _task(workspace: Workspace, name: str) -> tuple[str, str]:
    """Its id and title. One that is not found is kept as given: its file may be in another worktree."""
    if name and named(workspace, name):
        record = find(workspace, name, to_read=True)
        return record.id, one_line(record.title, 120)
    return one_line(name, 120), ""


@operation(_render, "adds", quotes_nodes=True)
def coord_start(
    workspace: Workspace,
    name: Annotated[str, Param("A short name, such as payments-refactor.", "argument")],
    *,
    task_id: Annotated[str, Param("The task that it is about.")] = "",
    agent: Agent = "",
    ttl_minutes: Annotated[
        int, Param("Minutes of silence after which it lapses.", flag="ttl", minimum=1, maximum=525_600)
    ] = 240,
) -> Described:
    """Start a short-lived conversation with other agents. Every worktree of the repository shares it."""
    workspace.act_as(agent)
    task_id, focus = _task(workspace, task_id)
    if task_id and not focus:
        workspace.notify(f"No node here is called '{task_id}', so the conversation has no focus.")
    return described(workspace, conversations.start(workspace, name, task_id, focus, ttl_minutes))


@operation(_render, "adds", quotes_nodes=True)
def coord_join(workspace: Workspace, name: Name, *, agent: Agent = "") -> Described:
    """Join a conversation, to be told of its messages."""
    workspace.act_as(agent)
    return described(workspace, conversations.join(workspace, conversations.active(workspace, name)))


@operation(_render, "adds", quotes_nodes=True)
def coord_attach(
    workspace: Workspace,
    name: Name,
    node_id: Annotated[str, Param("The node's id or title.", "words")],
    *,
    agent: Annotated[str, Param("Act under this name, not your own.", rare=True)] = "",
) -> Described:
    """Attach a node to a conversation, to show who has it locked."""
    workspace.act_as(agent)
    conversation, record = conversations.active(workspace, name), find(workspace, node_id)
    title, repository = one_line(record.title, 120), workspace.repository_key(record.store)
    conversations.attach(workspace.state, conversation, record.id, title, repository)
    return described(workspace, conversations.keep_alive(workspace.state, conversation))


def _render_list(found: list[Described], _: ShowPath) -> str:
    lines = []
    for it in found:
        counts = f"{counted(it['message_count'], 'message')}, {it['unread']:,} unread"
        members = one_line([member["agent"] for member in it["members"]], 200)
        lines.append(headline(it))
        lines.append(quoted(one_line(it["summary"], 200)) if it["status"] == "ended" else f"  {counts}; {members}")
    return "\n".join(filter(None, lines)) or "No conversations."


@operation(_render_list)
def coord_list(
    workspace: Workspace,
    *,
    status: Annotated[Literal["active", "ended", "all"], Param("ended includes those that lapsed.")] = "active",
    task_id: Annotated[str, Param("Only those about this task.")] = "",
    limit: Annotated[int, Param("At most this many.", minimum=1, rare=True)] = 50,
    agent: Annotated[str, Param("Count what is unread for this name.", rare=True)] = "",
    project: Annotated[bool, Param("Changes nothing: only this project's are ever listed.", only="cli")] = False,
) -> list[Described]:
    """List this repository's conversations, the latest first."""
    workspace.act_as(agent)
    tasks = (task_id, _task(workspace, task_id)[0])
    found = [
        it
        for it in conversations.conversations(workspace)
        if status in ("all", "active" if it.status == "active" else "ended") and (not task_id or it.task_id in tasks)
    ]
    if len(found) > limit:
        workspace.notify(f"That is {limit:,} of {len(found):,}. A higher limit shows the rest.")
    return [described(workspace, it) for it in found[:limit]]


@operation(_render, "changes", quotes_nodes=True)
def coord_end(
    workspace: Workspace,
    conversation: Name,
    *,
    summary: Annotated[str, Param("What came of it.")] = "",
    agent: Agent = "",
    force: Force = False,
) -> Described:
    """End a conversation, and delete its messages. Its summary is kept for 30 days."""
    workspace.act_as(agent)
    found = conversations.named(workspace, conversation)
    if found.ended:
        workspace.notify("It had ended already, and nothing was changed.")
        return described(workspace, found)
    if not force:
        conversations.require_member(workspace, found, "end it")
    summary = summary.strip() and messages.checked(summary, "posted", "summary")
    for member in described(workspace, found)["members"]:
        if member["unread"]:
            workspace.notify(f"{member['agent']} had not read {counted(member['unread'], 'message')}.")
    return described(workspace, conversations.end(workspace.state, found, summary))


class Cleaned(TypedDict):
    conversations: int
    locks: int


def _render_cleaned(it: Cleaned, _: ShowPath) -> str:
    return f"Cleared {counted(it['conversations'], 'lapsed conversation')} and {counted(it['locks'], 'lapsed lock')}."


@operation(_render_cleaned, "changes")
def coord_cleanup(workspace: Workspace) -> Cleaned:
    """Clear away the conversations and locks that have lapsed."""
    swept = sweep(workspace)
    return {"conversations": swept.conversations, "locks": swept.locks}
