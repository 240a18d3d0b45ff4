"""When a node's claim holds: from `valid_at`, up to but not including the time in `invalidated`."""

from typing import Literal, NamedTuple

from vault.dates import read_time
from vault.errors import KinError
from vault.node import Header, Value, mapping_in

# Both sort against any time as their names say.
BEGINNING, NEVER = "", "never"
Phase = Literal["", "invalidated", "not-yet-valid"]


class Interval(NamedTuple):
    start: str
    end: str

    @classmethod
    def of(cls, fields: Header) -> Interval:
        """An invalidation without a readable time holds from the beginning."""
        invalidated = fields.get("invalidated", "")
        is_open = not invalidated or str(invalidated).lower() in ("false", "no")
        end = NEVER if is_open else time_in(mapping_in(fields, "invalidated").get("at", ""))
        return cls(time_in(fields.get("valid_at", "")), end)

    def phase(self, time: str) -> Phase:
        """Empty if it holds then."""
        return "invalidated" if self.end <= time else "not-yet-valid" if time < self.start else ""


def time_in(value: Value) -> str:
    """In UTC, or empty if it is no time."""
    try:
        return read_time(value) if value and isinstance(value, str) else BEGINNING
    except KinError:
        return BEGINNING
