"""What `work_policy` asks for at each event, and finding a Linear issue."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

ISSUE_VARIABLES = ("KIN_LINEAR_ID", "LINEAR_ISSUE")
# With no team configured, these would pass for issues.
_NO_TEAMS = (
    "UTF", "SHA", "ISO", "RFC", "CVE", "CWE", "PEP", "AES", "TLS", "HTTP", "IEEE", "GPT", "MD", "COVID", "FIX", "ISSUE",
    "PATCH", "STEP", "PART", "PHASE", "TRY", "TEST", "NODE", "JAVA", "PR", "RC", "WIP",
)  # fmt: skip


class WorkPolicy(NamedTuple):
    """The events at which each thing is needed. `always` stands for all."""

    tag_at: frozenset[str]
    issue_at: frozenset[str]
    team: str

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> WorkPolicy:
        git, linear = settings["git"], settings["linear"]

        def events(thing: str, always: bool) -> frozenset[str]:
            named = (f"pre-{step}" for step in ("commit", "push") if git[f"block_{step}_without_{thing}"])
            return frozenset([*named, *["always"] * always])

        always_an_issue = linear["enabled"] and linear["require_issue"]
        return cls(
            events("tag", settings["require_active_tag"]), events("linear", always_an_issue), linear["team"].strip()
        )

    def needs_tag(self, event: str) -> bool:
        return bool(self.tag_at & {event, "always"})

    def needs_issue(self, event: str) -> bool:
        return bool(self.issue_at & {event, "always"})

    @property
    def example(self) -> str:
        return f"{self.team.upper() or 'ENG'}-123"

    def issue_in(self, names: Iterable[str], prose: Iterable[str] = ()) -> str:
        """`names` are variables' values and branches, which are often in lower case. Empty if none has one."""
        key = re.escape(self.team) if self.team else rf"(?!(?:{'|'.join(_NO_TEAMS)})-)[A-Z][A-Z0-9]{{1,4}}"
        issue = rf"({key}-[1-9]\d{{0,8}})(?![^\W_]|\.\d)"
        in_name = rf"(?i)(?<![^\W_]){issue}" if self.team else rf"(?i)(?:^|/){issue}"
        in_prose = in_name if self.team else rf"(?<![\w-]){issue}"
        found = (re.search(pattern, text) for pattern, texts in ((in_name, names), (in_prose, prose)) for text in texts)
        return next((match[1].upper() for match in found if match), "")
