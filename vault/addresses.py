"""How a node's file names code or a commit: `[[code:src/fees.py::Fee.cap]]` and `[[commit:1bc6c0aa4460]]`."""

import re
from typing import NamedTuple

CODE, COMMIT = "code:", "commit:"
# What would end a wiki link, and the escape's own mark.
_UNSAFE = r"[\[\]|#%^\\]"


class Address(NamedTuple):
    path: str = ""
    symbol: str = ""
    commit: str = ""

    def __str__(self) -> str:
        place = f"{self.path}::{self.symbol}" if self.symbol else self.path
        return COMMIT + self.commit if self.commit else CODE + re.sub(_UNSAFE, lambda it: f"%{ord(it[0]):02X}", place)


def address_in(target: str) -> Address | None:
    """None for an ordinary link, such as `[[code: a history]]`."""
    if target.startswith(COMMIT) and re.fullmatch(r"[0-9a-f]{7,64}", commit := target.removeprefix(COMMIT)):
        return Address(commit=commit)
    if not target.startswith(CODE) or not target[len(CODE) :][:1].strip():
        return None
    place = re.sub(r"%([2-7][0-9A-F])", lambda it: chr(int(it[1], 16)), target.removeprefix(CODE))
    path, _, symbol = place.partition("::")
    return Address(path.removeprefix("./"), symbol.replace("::", "."))
