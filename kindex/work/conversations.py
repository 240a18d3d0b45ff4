"""Conversations between a repository's agents: their lives, members and attached nodes. All are local state."""

import time
from typing import NamedTuple

from kindex.state import leases
from kindex.state.state import State
from kindex.work.handles import handle_of, new_handle
from kindex.workspace import Workspace
from vault.errors import KinError, UsageError, did_you_mean
from vault.names import new_id

_NAME_BYTES = 200


class Conversation(NamedTuple):
    id: str
    repository: str
    name: str
    task_id: str
    # The task's title when the conversation began. Another worktree may lack the task's file.
    focus: str
    created_by: str
    created: float
    ttl_minutes: int
    # When it lapses, or when it was ended.
    expires: float
    ended: bool
    summary: str

    @property
    def status(self) -> str:
        return "ended" if self.ended else "active" if self.expires > time.time() else "expired"


class Reader(NamedTuple):
    agent: str
    server: int
    # None for one who has read without joining.
    joined: float | None
    last_read: int


class Resource(NamedTuple):
    id: str
    title: str
    lock: leases.Lease | None


def conversations(workspace: Workspace) -> list[Conversation]:
    """This repository's, the latest first."""
    query = "SELECT * FROM conversations WHERE repository = ? ORDER BY rowid DESC"
    return [Conversation(*row) for row in workspace.state.rows(query, workspace.project.key)]


def named(workspace: Workspace, name: str) -> Conversation:
    """A name can be used again once its conversation is over, and then means the latest."""
    known = conversations(workspace)
    if found := [it for it in known if handle_of(name) in (it.name, it.id)]:
        return found[0]
    near = did_you_mean(handle_of(name), [it.name for it in known])
    raise KinError(
        f"This project has no conversation '{name[:100]}'.",
        near or "`kin coord list` lists them, and `kin coord start NAME` starts one.",
    )


def active(workspace: Workspace, name: str) -> Conversation:
    if (found := named(workspace, name)).status != "active":
        raise KinError(
            f"The conversation '{found.name}' has {found.status}.", f"Start it anew: `kin coord start {found.name}`."
        )
    return found


def start(workspace: Workspace, name: str, task_id: str, focus: str, ttl_minutes: int) -> Conversation:
    """The caller holds the write lock."""
    name, now = new_handle(name, "payments-refactor"), time.time()
    if any(it.name == name and it.status == "active" for it in conversations(workspace)):
        raise KinError(f"The conversation '{name}' is active already.", f"Join it with `kin coord join {name}`.")
    started = Conversation(
        new_id(), workspace.project.key, name, task_id, focus, caller(workspace), now, ttl_minutes, now, False, ""
    )
    workspace.state.rows(f"INSERT INTO conversations VALUES({', '.join('?' * len(started))})", *started)
    return join(workspace, started)


def agent_name(given: str) -> str:
    """It heads a line that others read, so it is one short line itself."""
    name = " ".join(given.split())
    if len(name.encode(errors="replace")) > _NAME_BYTES or not name.isprintable():
        raise UsageError(f"An agent's name must be printable, and at most {_NAME_BYTES} bytes.", "Choose another.")
    return name


def caller(workspace: Workspace) -> str:
    return agent_name(workspace.agent)


def is_same_name(one: str, other: str) -> bool:
    return one.lower() == other.lower()


def readers(state: State, conversation: Conversation) -> list[Reader]:
    query = "SELECT agent, server, joined, last_read FROM readers WHERE conversation = ? ORDER BY rowid"
    return [Reader(*row) for row in state.rows(query, conversation.id)]


def reader(state: State, conversation: Conversation, agent: str) -> Reader:
    """A stranger has read nothing."""
    known = (it for it in readers(state, conversation) if is_same_name(it.agent, agent))
    return next(known, Reader(agent, 0, None, 0))


def members(state: State, conversation: Conversation) -> list[Reader]:
    return [it for it in readers(state, conversation) if it.joined]


def join(workspace: Workspace, conversation: Conversation) -> Conversation:
    """Make the caller a member, if it is none. That keeps the conversation alive, too."""
    state, holder = workspace.state, workspace.holder
    known = reader(state, conversation, caller(workspace))
    if not holder.is_same(holder._replace(server=known.server)):
        workspace.notify(
            f"Another running agent is here as {known.agent} too, so each would miss what the other reads. "
            "Give a name of your own as `agent` in every coord call."
        )
    state.rows(
        "INSERT INTO readers VALUES(?, ?, ?, ?, 0) ON CONFLICT DO UPDATE"
        " SET joined = coalesce(joined, excluded.joined), server = excluded.server",
        conversation.id, known.agent, holder.server, time.time(),
    )  # fmt: skip
    return keep_alive(state, conversation)


def keep_alive(state: State, conversation: Conversation) -> Conversation:
    expires = time.time() + 60 * conversation.ttl_minutes
    state.rows("UPDATE conversations SET expires = ? WHERE id = ?", expires, conversation.id)
    return conversation._replace(expires=expires)


def require_member(workspace: Workspace, conversation: Conversation, deed: str) -> None:
    if not reader(workspace.state, conversation, caller(workspace)).joined:
        raise KinError(
            f"Only a member of '{conversation.name}' may {deed}, and {caller(workspace)} is none.",
            f"Join it first, with `kin coord join {conversation.name}`.",
        )


def attach(state: State, conversation: Conversation, node_id: str, title: str, repository: str) -> None:
    """`repository` is what the node's lock is filed under."""
    state.rows("REPLACE INTO attachments VALUES(?, ?, ?, ?)", conversation.id, node_id, title, repository)


def resources(state: State, conversation: Conversation) -> list[Resource]:
    query = "SELECT node, title, repository FROM attachments WHERE conversation = ? ORDER BY rowid"
    rows = state.rows(query, conversation.id)
    locks = {repository: leases.in_force(state, "locks", repository) for repository in {row[2] for row in rows}}
    return [Resource(node, title, locks[repository].get(node)) for node, title, repository in rows]


def end(state: State, conversation: Conversation, summary: str) -> Conversation:
    """Of what was said, only the summary stays."""
    ended = conversation._replace(ended=True, summary=summary, expires=min(conversation.expires, time.time()))
    with state.database:
        state.rows(
            "UPDATE conversations SET ended = 1, summary = ?, expires = ? WHERE id = ?",
            summary,
            ended.expires,
            ended.id,
        )
        for table in ("messages", "readers", "attachments"):
            state.rows(f"DELETE FROM {table} WHERE conversation = ?", ended.id)
    return ended
