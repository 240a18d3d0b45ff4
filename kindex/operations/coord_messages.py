"""kin coord post, read and inject."""

from collections.abc import Iterable
from itertools import accumulate, takewhile
from typing import Annotated, Literal, TypedDict

from kindex import quoting
from kindex.operations import coord
from kindex.operations.common import Agent, Limit, counted
from kindex.operations.coord import Described, Force, Name, Standing
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.sqlite import UNWRITABLE
from kindex.work import conversations, messages
from kindex.work.conversations import Conversation
from kindex.work.messages import MOST_STANDING, Message, quoted
from kindex.workspace import Workspace
from vault.dates import utc_stamp
from vault.errors import KinError, UsageError
from vault.node import one_line

To = Annotated[str, Param("The one agent that it is for. By default, all.")]

# A front end may cut a reply of 9 KB, and what the cursor has passed would be lost with the rest.
_READ_BYTES = 8400
# That leaves room for the longest message, whatever else there is to show.
_DETAIL_BYTES = 3000


class Posted(TypedDict):
    id: int
    at: str
    author: str
    body: str
    to: str


class Read(Described):
    messages: list[Posted]
    # Of the messages after the cursor or `since_id`: how many there are, and how many were not shown.
    total: int
    remaining: int
    remaining_kind: Literal["newer"]
    already_read: int
    next_since_id: int | None
    # False if the read began elsewhere than at the cursor, or the cursor could not be saved.
    follows_cursor: bool


def _posted(message: Message) -> Posted:
    at = utc_stamp(message.at)
    return {"id": message.id, "at": at, "author": message.sender, "body": message.text, "to": message.target}


def _target(workspace: Workspace, conversation: Conversation, to: str) -> str:
    """A name that nobody has yet is allowed: work is often handed to an agent that starts later."""
    if not (to := conversations.agent_name(to)):
        return ""
    known = conversations.reader(workspace.state, conversation, to)
    if not known.joined:
        names = one_line([member.agent for member in conversations.members(workspace.state, conversation)], 400)
        workspace.notify(f"{to} is no member, so this waits for an agent of just that name. The members: {names}.")
    return known.agent


def _render_posted(it: Posted, _: ShowPath) -> str:
    return f"Posted #{it['id']} {coord.addressed(it['author'], it['to'])}."


@operation(_render_posted, "adds")
def coord_post(
    workspace: Workspace,
    conversation: Name,
    message: Annotated[str, Param("At most 4,000 bytes.", "words", stdin=True)],
    *,
    to: To = "",
    agent: Agent = "",
) -> Posted:
    """Post a message to a conversation. That makes you a member."""
    workspace.act_as(agent)
    found = conversations.active(workspace, conversation)
    message, to = messages.checked(message, "posted"), conversations.agent_name(to)
    conversations.join(workspace, found)
    target = _target(workspace, found, to)
    return _posted(messages.add(workspace.state, found, "posted", conversations.caller(workspace), target, message))


def _size(block: str) -> int:
    return len(quoting.defused(block).encode()) + 1


def _fitting(blocks: Iterable[str], room: int) -> int:
    """How many of them fit, from the first on."""
    return sum(1 for _ in takewhile(lambda size: size <= room, accumulate(map(_size, blocks))))


def _head(it: Described) -> str:
    blocks = coord.details(it)
    # An ended conversation has no messages to make room for.
    shown = _fitting(blocks, _READ_BYTES if it["status"] == "ended" else _DETAIL_BYTES)
    more = [f"({len(blocks) - shown} more standing or attached: `kin coord join {it['name']}` shows all)"]
    return "\n".join([coord.headline(it), *blocks[:shown], *more * (shown < len(blocks))])


def _block(it: Posted) -> str:
    return f"#{it['id']} {it['at']} {coord.addressed(it['author'], it['to'])}:\n{quoted(it['body'])}"


def _render_read(it: Read, _: ShowPath) -> str:
    lines = [_head(it), *map(_block, it["messages"])]
    if it["remaining"]:
        how = "Read again" if it["follows_cursor"] else f"Read on with since_id {it['next_since_id']}"
        lines.append(f"{counted(it['remaining'], 'more message')}. {how}.")
    elif not it["messages"] and it["status"] != "ended":
        lines.append("No new messages." + f" since_id 0 shows all {it['message_count']:,}." * bool(it["message_count"]))
    return "\n".join(lines)


# It moves a cursor, so it is no pure read. Its one write is atomic, so it need not wait for the write lock.
@operation(_render_read, "adds", locked=False, quotes_nodes=True)
def coord_read(
    workspace: Workspace,
    conversation: Name,
    *,
    since_id: Annotated[int | None, Param("Start after this message, not at your cursor.", minimum=0)] = None,
    limit: Limit = 50,
    agent: Agent = "",
) -> Read:
    """Read a conversation's new messages, and mark them read. It says how many remain."""
    workspace.act_as(agent)
    state, found = workspace.state, conversations.named(workspace, conversation)
    reader = conversations.reader(state, found, conversations.caller(workspace))
    after = reader.last_read if since_id is None else since_id
    later, about = messages.read(state, found, "posted", after), coord.described(workspace, found)
    offered = [_posted(message) for message in later[:limit]]
    shown = offered[: max(1, _fitting(map(_block, offered), _READ_BYTES - _size(_head(about))))]
    follows_cursor = since_id is None
    # A read that begins past the cursor leaves it, as the messages in between are still unread.
    if shown and after <= reader.last_read:
        try:
            messages.mark_read(state, found, reader, shown[-1]["id"])
        except UNWRITABLE:
            follows_cursor = False
            workspace.notify("The data folder cannot be written, so these messages stay unread.")
        now = coord.described(workspace, found)
        about["unread"], about["members"] = now["unread"], now["members"]
    return {
        **about,
        "messages": shown,
        "total": len(later),
        "remaining": len(later) - len(shown),
        "remaining_kind": "newer",
        "already_read": min(after, about["message_count"]),
        "next_since_id": shown[-1]["id"] if len(later) > len(shown) else None,
        "follows_cursor": follows_cursor,
    }


def _render_standing(found: list[Standing], _: ShowPath) -> str:
    return "\n".join(map(coord.standing_block, found)) or "No standing messages."


@operation(_render_standing, "changes", locked=False, quotes_nodes=True)
def coord_inject(
    workspace: Workspace,
    name: Name,
    action: Annotated[Literal["set", "clear", "list"], Param("What to do.", "argument")] = "list",
    text: Annotated[str, Param("The message to set, at most 500 bytes.", "words", stdin=True)] = "",
    *,
    to: To = "",
    message_id: Annotated[int, Param("The one to clear. By default, all.", flag="id", minimum=0)] = 0,
    agent: Agent = "",
    force: Force = False,
) -> list[Standing]:
    """Set, clear or list a conversation's standing messages.

    Members are reminded of them until they are cleared. It returns those that stand afterwards.
    """
    workspace.act_as(agent)
    if text and action != "set":
        # Else `clear 2` would clear them all.
        raise UsageError(f"Only set takes a text, and this is {action}.", "To clear one message, give it with --id.")
    if action == "list":
        return coord.standing_in(workspace, conversations.named(workspace, name))
    with workspace.locked():
        state, found = workspace.state, conversations.active(workspace, name)
        if not force:
            conversations.require_member(workspace, found, f"{action} its standing messages")
        if action == "set":
            _set_standing(workspace, found, _target(workspace, found, to), messages.checked(text, "standing"))
        elif not messages.clear_standing(state, found, message_id) and message_id:
            raise KinError(f"No message #{message_id} stands.", f"`kin coord inject {found.name}` lists those that do.")
        return coord.standing_in(workspace, conversations.keep_alive(state, found))


def _set_standing(workspace: Workspace, conversation: Conversation, target: str, text: str) -> None:
    standing = messages.read(workspace.state, conversation, "standing")
    if any((it.target, it.text) == (target, text) for it in standing):
        return
    if len(standing) >= MOST_STANDING:
        raise KinError(
            f"'{conversation.name}' has {MOST_STANDING} standing messages, which is the limit.",
            f"Clear one with `kin coord inject {conversation.name} clear --id N`.",
        )
    messages.add(workspace.state, conversation, "standing", conversations.caller(workspace), target, text)
