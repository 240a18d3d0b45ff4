"""What was said in one session."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from kindex.sqlite import connect
from kindex.transcripts.injected import fit_to_keep
from kindex.writing.new_node import title_from

# Every zone's days begin on one of these.
SLOT_SECONDS = 900


class Turn(NamedTuple):
    # Later turns have higher ones, and a turn keeps its own as the transcript grows.
    position: int
    is_human: bool
    at: float | None
    text: str

    @property
    def speaker(self) -> str:
        return "User" if self.is_human else "Assistant"


def dialogue(turns: Iterable[Turn]) -> str:
    """The text for an engine. It needs to know who speaks, and where a message's headings and code blocks end."""
    return "\n\n".join(f"{turn.speaker}:\n\n{turn.text}" for turn in turns)


class Transcript:
    """Any turn may be taken back by a later line, so they wait in a temporary database, which spills to disk."""

    def __init__(self) -> None:
        self.folder = self.branch = self.given_title = ""
        # Another agent gave its prompts, or a script did.
        self.is_subagent = self.is_scripted = False
        self.broken_lines = 0
        self._database = connect("")
        self._rows(
            "PRAGMA journal_mode = off; PRAGMA cache_size = -16000;"
            "CREATE TABLE turns(position INTEGER PRIMARY KEY, is_human INT, at REAL, length INT, key UNIQUE, name);"
            "CREATE TABLE texts(position INTEGER PRIMARY KEY, text BLOB); BEGIN"
        )

    def close(self) -> None:
        self._database.close()

    def _rows(self, query: str, *bindings: Any) -> list[Any]:
        return self._database.execute(query, bindings).fetchall()

    def add(self, position: int, is_human: bool, text: str, at: object = None, key: str = "", name: str = "") -> None:
        """`key` is what a later record finds it by, and `name` tells it from another turn with that key."""
        if not text:
            return
        self._database.execute(
            "REPLACE INTO turns VALUES(?, ?, ?, ?, ?, ?); REPLACE INTO texts VALUES(?, ?)",
            (position, is_human, _seconds(at), len(text), key or None, name, position, text.encode(errors="replace")),
        )

    def mark(self, position: int, key: str) -> None:
        """A record that holds no words, but that a later one may rewind to."""
        self._rows("REPLACE INTO turns VALUES(?, 0, NULL, 0, ?, '')", position, key)

    def position_of(self, key: str) -> int | None:
        return next((position for (position,) in self._rows("SELECT position FROM turns WHERE key = ?", key)), None)

    def name_at(self, position: int) -> str:
        return str(self._rows("SELECT name FROM turns WHERE position = ?", position)[0][0])

    def drop(self, condition: str, *bindings: Any) -> None:
        self._rows(f"DELETE FROM turns WHERE {condition}", *bindings)

    def drop_exchanges(self, count: int) -> None:
        latest = "SELECT position FROM turns WHERE is_human ORDER BY position DESC LIMIT ?"
        self.drop(f"position >= (SELECT min(position) FROM ({latest}))", max(0, min(count, 10**9)))

    def totals(self) -> tuple[int, int, int]:
        """How many turns, how many of those are prompts, and how many characters."""
        turns, prompts, length = self._rows("SELECT count(), total(is_human), total(length) FROM turns WHERE length")[0]
        return turns, int(prompts), int(length)

    def span(self) -> tuple[float | None, float | None]:
        first, last = self._rows("SELECT min(at), max(at) FROM turns")[0]
        return first, last

    def activity(self) -> list[tuple[int, int]]:
        """The start of each slot of time in which anything was said, and how many turns it has."""
        slot = f"CAST(at / {SLOT_SECONDS} AS INT) * {SLOT_SECONDS}"
        return self._rows(f"SELECT {slot}, count() FROM turns WHERE at GROUP BY 1")

    def sizes(self, *, latest_first: bool = False) -> Iterator[tuple[int, bool, int]]:
        """Each turn's position, whether it is the human's, and its length."""
        order = "DESC" * latest_first
        return self._database.execute(f"SELECT position, is_human, length FROM turns WHERE length ORDER BY 1 {order}")

    def turn(self, position: int) -> Turn:
        """The one way to a turn's text, so that none leaves with its secrets."""
        query = "SELECT is_human, at, text FROM turns JOIN texts USING(position) WHERE position = ?"
        is_human, at, text = self._rows(query, position)[0]
        return Turn(position, bool(is_human), at, fit_to_keep(text.decode()))

    def turns(self, after: int = -1) -> Iterator[Turn]:
        return (self.turn(position) for position, _, _ in self.sizes() if position > after)

    def latest(self, characters: int, after: int = -1) -> list[Turn]:
        """The last turns that fill so much, in their order."""
        turns = []
        for position, _, length in self.sizes(latest_first=True):
            if position <= after or characters <= 0:
                break
            turn = self.turn(position)
            turns.append(turn._replace(text=turn.text[:characters]))
            characters -= length
        return turns[::-1]

    def title(self) -> str:
        first = self._rows("SELECT position FROM turns WHERE length ORDER BY NOT is_human, position LIMIT 1")
        return title_from(fit_to_keep(self.given_title) or (self.turn(first[0][0]).text if first else "")) or "Untitled"


def _seconds(at: object) -> float | None:
    """From ISO 8601, or from milliseconds."""
    try:
        moment = datetime.fromtimestamp(at / 1000, UTC) if isinstance(at, int) else datetime.fromisoformat(str(at))
    except ValueError, OverflowError, OSError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if 1970 < moment.year < 3000 else None
