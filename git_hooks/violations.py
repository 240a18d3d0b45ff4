"""What a check finds."""

from typing import Literal, NamedTuple


class Violation(NamedTuple):
    # An error refuses the commit or fails the check. A warning is only printed.
    severity: Literal["error", "warning"]
    code: str
    message: str
    # From the top of the repository, where it is in it.
    file: str = ""
    line: int = 0
    # The constraint or checkpoint.
    node: str = ""
    commit: str = ""
