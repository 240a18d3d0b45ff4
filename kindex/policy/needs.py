"""Whether the tag and the issue that a work policy asks for are there."""

import os
from collections.abc import Iterator, Sequence

from git_hooks import messages
from git_hooks.violations import Violation
from git_hooks.work_policy import ISSUE_VARIABLES, WorkPolicy
from kindex.policy.session_tags import own_tag, session_tags, token_of
from kindex.workspace import Workspace
from vault.commits import branch_of
from vault.node import one_line


class Evidence:
    """What this machine shows now. `texts` are the commit messages at hand, or None while there is none yet."""

    def __init__(self, workspace: Workspace, texts: Sequence[str] | None, branches: Sequence[str] = ()) -> None:
        self.workspace = workspace
        self.texts = texts
        self.branches = branches

    def issue(self, policy: WorkPolicy) -> str:
        repository = self.workspace.project.repository
        names = [os.environ.get(variable, "") for variable in ISSUE_VARIABLES]
        names += self.branches or ([branch_of(repository)] if repository else [])
        return policy.issue_in(names, self.texts or ())

    def check(self, policies: Sequence[WorkPolicy], event: str) -> Iterator[Violation]:
        if any(policy.needs_tag(event) for policy in policies) and not session_tags(self.workspace, "active"):
            message = "The work policy asks for an active session tag. Run `kin tag start NAME`, or `kin tag resume`."
            yield Violation("error", "no-tag", message)
        for policy in policies if self.texts is not None else []:
            if policy.needs_issue(event) and not self.issue(policy):
                given = next(
                    (
                        f"{name} is '{value[:40]}', which is none."
                        for name in ISSUE_VARIABLES
                        if (value := os.environ.get(name))
                    ),
                    "",
                )
                message = (
                    f"The work policy asks for a Linear issue such as {policy.example}. {given} Put one in the "
                    f"branch's name, the commit message or {ISSUE_VARIABLES[0]}."
                )
                yield Violation("error", "no-issue", one_line(message))

    def trailers(self, policies: Sequence[WorkPolicy]) -> list[tuple[str, str]]:
        """What a commit records, so that CI can tell later. One that has a tag already, as when amended, keeps it."""
        wants_tag = any(policy.tag_at for policy in policies) and not messages.recorded(messages.TAG, self.texts or ())
        own = own_tag(self.workspace) if wants_tag else None
        tags = [own] if own and own.status == "active" else []
        recorded = messages.recorded(messages.ISSUE, self.texts or ())
        # What the message itself names is what this commit is for, whatever the branch is called.
        issues = (
            policy.issue_in((), self.texts or ()) or self.issue(policy)
            for policy in policies
            if policy.issue_at and not policy.issue_in(recorded)
        )
        return [(messages.TAG, token_of(tag.id)) for tag in tags] + [
            (messages.ISSUE, it) for it in dict.fromkeys(issues) if it
        ]


def check_recorded(policies: Sequence[WorkPolicy], commit: str, message: str) -> Iterator[Violation]:
    """Of a commit that is made. Only its message can tell."""
    subject = one_line(message.partition("\n")[0], 60)
    missing = [
        ("no-issue", f"names no Linear issue such as {policy.example}")
        for policy in policies
        if policy.needs_issue("pre-commit") and not policy.issue_in((), [message])
    ]
    if any(policy.needs_tag("pre-commit") for policy in policies) and not messages.recorded(messages.TAG, [message]):
        missing.append(("no-tag", f"has no {messages.TAG} trailer"))
    for code, lack in missing:
        way_out = "With the hooks installed, `git commit --amend` or a reword in `git rebase -i` records it."
        yield Violation("error", code, f"The commit '{subject}' {lack}. {way_out}", commit=commit)
