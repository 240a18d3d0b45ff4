"""What is said in a conversation: messages, which are read once, and standing ones, which stay until cleared."""

import time
from typing import Literal, NamedTuple

from kindex import quoting
from kindex.state.state import State
from kindex.work.conversations import Conversation, Reader, is_same_name
from vault.errors import UsageError

Kind = Literal["posted", "standing"]

# A posted message must fit in one read, and standing ones go into every member's briefing.
MOST_BYTES: dict[Kind, int] = {"posted": 4000, "standing": 500}
MOST_STANDING = 10


class Message(NamedTuple):
    id: int
    sender: str
    # Empty if it is for everyone.
    target: str
    text: str
    at: float

    def is_for(self, reader: Reader) -> bool:
        return is_same_name(self.target, reader.agent) if self.target else bool(reader.joined)


def quoted(text: str) -> str:
    """Every line is marked, so that none can pass for the line that names a sender."""
    return "\n".join(f"  > {line}".rstrip() for line in quoting.defused(text).splitlines())


def checked(text: str, kind: Kind, what: str = "message") -> str:
    """As it is stored."""
    if not (text := "\n".join(text.strip().splitlines())):
        raise UsageError(f"The {what} is empty.", "Give its text.")
    if (size := len(quoted(text).encode())) > MOST_BYTES[kind]:
        raise UsageError(
            f"The {what} takes {size:,} bytes when quoted, and the limit is {MOST_BYTES[kind]:,}.",
            "Shorten or split it, or `kin add` the text as a node and attach that.",
        )
    return text


def add(state: State, conversation: Conversation, kind: Kind, sender: str, target: str, text: str) -> Message:
    """`text` is `checked`. One statement numbers and stores it, so no reader sees a later one before an earlier."""
    query = (
        "INSERT INTO messages SELECT ?1, ?2, coalesce(max(id), 0) + 1, ?3, ?4, ?5, ?6 FROM messages"
        " WHERE conversation = ?1 AND kind = ?2 RETURNING id, sender, target, text, at"
    )
    return Message(*state.rows(query, conversation.id, kind, sender, target, text, time.time())[0])


def read(state: State, conversation: Conversation, kind: Kind, after: int = 0) -> list[Message]:
    query = (
        "SELECT id, sender, target, text, at FROM messages"
        " WHERE conversation = ? AND kind = ? AND id > ? AND text != '' ORDER BY id"
    )
    return [Message(*row) for row in state.rows(query, conversation.id, kind, after)]


def count(state: State, conversation: Conversation) -> int:
    query = "SELECT count(*) FROM messages WHERE conversation = ? AND kind = 'posted'"
    return int(state.rows(query, conversation.id)[0][0])


def unread(state: State, conversation: Conversation, reader: Reader) -> list[Message]:
    """What others have said to this reader since it last read. To one who has not joined, only by name."""
    later = read(state, conversation, "posted", reader.last_read)
    return [it for it in later if it.is_for(reader) and (it.target or not is_same_name(it.sender, reader.agent))]


def mark_read(state: State, conversation: Conversation, reader: Reader, last_read: int) -> None:
    state.rows(
        "INSERT INTO readers VALUES(?, ?, 0, NULL, ?) ON CONFLICT DO UPDATE"
        " SET last_read = max(last_read, excluded.last_read)",
        conversation.id, reader.agent, last_read,
    )  # fmt: skip


def clear_standing(state: State, conversation: Conversation, message_id: int) -> int:
    """One, or with 0 all. Returns how many. Their rows stay, so that no id ever means a second message."""
    query = (
        "UPDATE messages SET text = '' WHERE conversation = ? AND kind = 'standing' AND text != '' AND ? IN (0, id)"
        " RETURNING id"
    )
    return len(state.rows(query, conversation.id, message_id))
