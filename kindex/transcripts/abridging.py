"""A session's text for its node: all of it if it is short, and else what tells most."""

from collections import deque
from collections.abc import Iterator

from kindex.transcripts.transcript import Transcript, Turn
from vault.dates import utc_stamp

MOST_CHARACTERS = 64_000
# A session's start says what it was for, and its end what came of it.
_FIRST_TURNS, _LAST_TURNS = 50, 110


def abridged(transcript: Transcript) -> str:
    messages, _, characters = transcript.totals()
    is_short = characters + 50 * messages <= MOST_CHARACTERS
    first: list[tuple[int, int]] = []
    last: deque[tuple[int, int]] = deque(maxlen=None if is_short else _LAST_TURNS)
    for size in _sizes(transcript, only_last_replies=not is_short and messages > _FIRST_TURNS + _LAST_TURNS):
        (first if len(first) < _FIRST_TURNS else last).append(size)
    chosen = [*first, *last]
    share = _fair_share([length for _, length in chosen])
    turns = (transcript.turn(position) for position, _ in chosen)
    blocks = [(_block(turn._replace(text=cut(turn.text, share))), len(turn.text) > share) for turn in turns]
    left_out = {
        f"{messages - len(chosen):,} of {messages:,} messages (remarks between tool calls first, then the middle)": (
            messages > len(chosen)
        ),
        f"the middle of long messages ({sum(is_cut for _, is_cut in blocks):,})": any(is_cut for _, is_cut in blocks),
        f"broken lines ({transcript.broken_lines:,})": transcript.broken_lines > 0,
        "tool calls and their output": True,
    }
    note = f"Left out: {'; '.join(what for what, applies in left_out.items() if applies)}."
    return "\n\n".join([*(block for block, _ in blocks), note])


def _sizes(transcript: Transcript, only_last_replies: bool) -> Iterator[tuple[int, int]]:
    reply = None
    for position, is_human, length in transcript.sizes():
        if only_last_replies and not is_human:
            reply = position, length
            continue
        yield from filter(None, (reply, (position, length)))
        reply = None
    yield from filter(None, [reply])


def _fair_share(lengths: list[int]) -> int:
    """The length to which the long ones must be cut, so that all fit."""
    room = MOST_CHARACTERS
    for done, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - done)):
            return share
        room -= length
    return MOST_CHARACTERS


def cut(text: str, characters: int) -> str:
    """A long message has its point at the start or, after what was pasted, at the end."""
    if len(text) <= characters:
        return text
    head, tail = text[: characters * 2 // 3], text[len(text) - characters // 3 :]
    return f"{head.rpartition(' ')[0] or head} […] {tail.partition(' ')[2] or tail}"


def _block(turn: Turn) -> str:
    """Indented as code, so that nothing said becomes a link, a tag or a conflict marker."""
    speaker = turn.speaker + (f", {utc_stamp(turn.at)}" if turn.is_human and turn.at else "")
    return f"{speaker}:\n\n" + "\n".join(f"    {line}".rstrip() for line in turn.text.split("\n"))
