"""The result of a policy check, as text and as GitHub's annotations."""

from collections.abc import Iterable
from typing import TypedDict

from git_hooks.violations import Violation
from kindex.operations.common import counted
from kindex.operations.declaration import ShowPath
from vault.node import one_line


class Breach(TypedDict):
    severity: str
    code: str
    message: str
    # From the top of the repository. These four are empty or 0 where they do not apply.
    file: str
    line: int
    node: str
    commit: str


class Verdict(TypedDict):
    event: str
    # False if any of the violations is an error.
    passed: bool
    violations: list[Breach]
    format: str


def verdict_of(event: str, violations: Iterable[Violation], format: str = "text") -> Verdict:
    """Errors come last, where a terminal leaves them in sight."""
    found = sorted(dict.fromkeys(violations), key=lambda violation: violation.severity == "error")
    breaches = [Breach(**violation._asdict()) for violation in found]  # type: ignore[typeddict-item]
    return {
        "event": event,
        "passed": all(it.severity != "error" for it in found),
        "violations": breaches,
        "format": format,
    }


def lines_of(verdict: Verdict) -> list[str]:
    lines = []
    for breach in verdict["violations"]:
        place = [breach["commit"][:8], breach["file"] + f":{breach['line']}" * bool(breach["line"])]
        lines.append(one_line(": ".join(filter(None, [breach["severity"], *place, breach["message"]]))))
    return lines


def render(verdict: Verdict, _: ShowPath) -> str:
    errors = sum(breach["severity"] == "error" for breach in verdict["violations"])
    outcome = "passed" if verdict["passed"] else f"failed, with {counted(errors, 'violation')}"
    lines = list(map(_annotation, verdict["violations"])) if verdict["format"] == "github" else lines_of(verdict)
    return "\n".join([*lines, f"Policy check for {verdict['event']} {outcome}."])


def _annotation(breach: Breach) -> str:
    def escaped(text: str, specials: str = "") -> str:
        return "".join(f"%{ord(mark):02X}" if mark in "%\r\n" + specials else mark for mark in text)

    given = {"file": breach["file"], "line": str(breach["line"] or ""), "title": f"kin: {breach['code']}"}
    properties = ",".join(f"{key}={escaped(value, ':,')}" for key, value in given.items() if value)
    where = f"{breach['commit'][:8]}: " * bool(breach["commit"])
    return f"::{breach['severity']} {properties}::{escaped(where + breach['message'])}"
