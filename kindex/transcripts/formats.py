"""How each host writes a session down. No host promises its format, so any part may be missing or of another type."""

import json
from typing import Any

from kindex.transcripts.injected import own_words
from kindex.transcripts.lines import Lines, Record
from kindex.transcripts.transcript import Transcript

_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text")


def text_at(record: Any, *keys: str) -> str:
    """A short value, such as a name or a path. JSON can carry half of a surrogate pair, and SQLite cannot."""
    value = _at(record, *keys)
    return value[:4096].encode(errors="replace").decode().replace("\0", "") if isinstance(value, str) else ""


def _at(record: Any, *keys: str) -> Any:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def words_in(content: Any, is_human: bool) -> str:
    """The speaker's own, of a string or of blocks."""
    blocks = content if isinstance(content, list) else [content]
    return own_words((it if isinstance(it, str) else it["text"] for it in blocks if _is_text(it)), is_human)


def _is_text(block: Any) -> bool:
    if not isinstance(block, dict):
        return isinstance(block, str)
    is_said = not (block.get("thought") or block.get("synthetic") or block.get("ignored"))
    return is_said and isinstance(block.get("text"), str) and block.get("type", "text") in _TEXT_BLOCKS


def claude(lines: Lines, transcript: Transcript) -> None:
    """Its records form a tree. A turn with an earlier one's speaker and parent replaces all from there on."""

    def may_hold_words(line: bytes) -> bool:
        return b'"text"' in line or not (b'"tool_result"' in line or b'"tool_use"' in line)

    own_title, is_linked = "", False
    for position, record in lines.records(may_hold_words):
        kind, content = record.get("type"), _at(record, "message", "content")
        if kind not in ("user", "assistant", "attachment"):
            # Not a `summary`, which is often of another session.
            own_title = text_at(record, "customTitle") or own_title
            transcript.given_title = own_title or text_at(record, "aiTitle") or transcript.given_title
            continue
        if record.get("isSidechain"):
            continue
        transcript.folder = transcript.folder or text_at(record, "cwd")
        if kind == "attachment":
            # What the person typed while the agent was at work.
            queued = record.get("attachment")
            if _at(queued, "type") != "queued_command" or _at(queued, "commandMode") not in (None, "prompt"):
                continue
            record, content = record | {"origin": _at(queued, "origin")}, _at(queued, "prompt")
        is_human = kind != "assistant"
        if (
            any(map(record.get, ("isMeta", "isCompactSummary", "isApiErrorMessage")))
            or _at(record, "origin", "kind") not in (None, "human")
            or _at(record, "message", "model") == "<synthetic>"
            or not (text := words_in(content, is_human))
        ):
            continue
        transcript.branch = text_at(record, "gitBranch") or transcript.branch
        transcript.is_scripted = text_at(record, "entrypoint").startswith("sdk-")
        own, parent = text_at(record, "uuid"), text_at(record, "parentUuid")
        key = f"{kind} {parent}" if parent or ("parentUuid" in record and kind == "user") else ""
        if key and (sibling := transcript.position_of(key)) is not None:
            if own and transcript.name_at(sibling) == own:
                continue  # It was written again.
            if parent or is_linked:
                transcript.drop("position >= ?", sibling)
            else:
                key = ""
        is_linked = is_linked or bool(parent)
        transcript.add(position, is_human, text, record.get("timestamp"), key, own)


def codex(lines: Lines, transcript: Transcript) -> None:
    """Events tell each message, and `response_item`s tell it again. Only the oldest files have just those."""
    signs = (b'_message"', b'Message"', b'"role"', b'"session_meta"', b'"thread_rolled_back"')
    told_by_events: set[bool] = set()
    previous = None
    for position, record in lines.records(lambda line: any(sign in line for sign in signs)):
        payload = record.get("payload", record)
        kind = (
            text_at(payload, "item", "type") if _at(payload, "type") == "item_completed" else text_at(payload, "type")
        )
        if record.get("type") == "session_meta" and not transcript.folder:
            transcript.folder, transcript.branch = text_at(payload, "cwd"), text_at(payload, "git", "branch")
            transcript.is_subagent = _at(payload, "source", "subagent") is not None
            transcript.is_scripted = _at(payload, "source") in ("exec", "mcp")
        elif kind == "thread_rolled_back" and isinstance(count := payload.get("num_turns"), int):
            transcript.drop_exchanges(count)
        elif kind in ("user_message", "UserMessage", "agent_message", "AgentMessage"):
            is_human = kind in ("user_message", "UserMessage")
            if is_human not in told_by_events:
                transcript.drop("is_human = ?", is_human)
                told_by_events.add(is_human)
            text = words_in(_at(payload, "item", "content") or payload.get("message"), is_human)
            # One that is told in both history modes.
            if previous != (is_human, "item" not in payload, text):
                transcript.add(position, is_human, text, record.get("timestamp"))
            previous = is_human, "item" in payload, text
        elif kind == "message" and payload.get("role") in ("user", "assistant"):
            is_human = payload["role"] == "user"
            text = "" if is_human in told_by_events else words_in(payload.get("content"), is_human)
            transcript.add(position, is_human, text, record.get("timestamp"))


def gemini(lines: Lines, transcript: Transcript) -> None:
    """A log of changes to a list of messages. The older `.json` file is one record that sets the whole list."""

    def put(position: int, message: Any) -> None:
        key, is_human = text_at(message, "id"), _at(message, "type") == "user"
        if key and (earlier := transcript.position_of(key)) is not None:
            position = earlier
        content = _at(message, "displayContent") or _at(message, "content")
        text = words_in(content, is_human) if _at(message, "type") in ("user", "gemini") else ""
        transcript.add(position, is_human, text, _at(message, "timestamp"), key)
        if key and not text:
            transcript.mark(position, key)

    for position, record in lines.records():
        header: Record = record["$set"] if isinstance(record.get("$set"), dict) else record
        transcript.given_title = text_at(header, "summary") or transcript.given_title
        transcript.is_subagent = transcript.is_subagent or header.get("kind") == "subagent"
        if "$rewindTo" in record:
            transcript.drop("position >= ?", transcript.position_of(text_at(record, "$rewindTo")))
        elif isinstance(messages := header.get("messages"), list):
            kept = json.dumps([text_at(message, "id") for message in messages])
            transcript.drop("key IS NULL OR key NOT IN (SELECT value FROM json_each(?))", kept)
            for index, message in enumerate(messages):
                put(position + index, message)
        else:
            put(position, record)


def antigravity(lines: Lines, transcript: Transcript) -> None:
    for position, record in lines.records(lambda line: b'"USER_INPUT"' in line or b'"PLANNER_RESPONSE"' in line):
        is_human = record.get("type") == "USER_INPUT" and record.get("source") in (None, "USER_EXPLICIT")
        if is_human or record.get("type") == "PLANNER_RESPONSE":
            transcript.add(position, is_human, words_in(record.get("content"), is_human), record.get("created_at"))


def cursor(lines: Lines, transcript: Transcript) -> None:
    for position, record in lines.records():
        if (role := record.get("role")) in ("user", "assistant"):
            # It writes this word in place of the model's thinking.
            text = words_in(_at(record, "message", "content"), role == "user").removesuffix("[REDACTED]")
            transcript.add(position, role == "user", text.strip())
