"""kin policy."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, TypedDict

from git_hooks.change import Change
from git_hooks.rules import EVENTS, Occasion, check_rules
from git_hooks.violations import Violation
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.verdict import Verdict, render, verdict_of
from kindex.policy.commits import PendingCommit
from kindex.policy.needs import Evidence
from kindex.policy.standing import in_work_tree, private_rules
from kindex.workspace import Workspace
from vault import commits
from vault.errors import KinError, UsageError, did_you_mean
from vault.names import fold

_ADVISORY = ("manual", "agent-start")


class ShownRule(TypedDict):
    id: str
    title: str
    action: str
    events: list[str]
    paths: list[str]
    forbid: list[str]
    require_change: list[str]


class Policy(TypedDict):
    work_policy: dict[str, Any]
    # The file that chose each value, by its dotted key.
    sources: dict[str, str]
    # The constraints and checkpoints that some check enforces.
    rules: list[ShownRule]
    faults: list[str]


def _render_policy(policy: Policy, show_path: ShowPath) -> str:
    lines = []
    for key, file in policy["sources"].items():
        value: Any = policy
        for part in key.split("."):
            value = value[part]
        lines.append(f"{key}: {str(value).lower() if isinstance(value, bool) else value}    # {show_path(file)}")
    lines = lines or ["No work policy is set."]
    for rule in policy["rules"]:
        terms = {
            "at": rule["events"],
            "paths": rule["paths"],
            "forbid": rule["forbid"],
            "require_change": rule["require_change"],
        }
        lines += ["", f"[{rule['action']}] {rule['title']} ({rule['id']})"]
        lines += [f"  {key}: {', '.join(values)}" for key, values in terms.items() if values]
    return "\n".join(lines + [f"error: {fault}" for fault in policy["faults"]])


@operation(_render_policy, failed=lambda policy: bool(policy["faults"]))
def policy_show(
    workspace: Workspace, *, event: Annotated[str, Param("Only the rules that apply at this event.")] = ""
) -> Policy:
    """Show the work policy, and the constraints and checkpoints that are enforced, as the work tree has them."""
    workspace.mentions_flaws = False
    standing = in_work_tree(workspace)
    rules: list[ShownRule] = []
    for rule in standing.rules + private_rules(workspace):
        events = [name for name in dict.fromkeys([*EVENTS, *rule.events]) if rule.applies_at(name)]
        if fold(event) in events or (events and not event):
            rules.append({
                "id": rule.id, "title": rule.title, "action": rule.action, "events": events, "paths": list(rule.paths),
                "forbid": list(rule.forbid), "require_change": list(rule.require_change),
            })  # fmt: skip
    return {
        "work_policy": workspace.config["work_policy"],
        "sources": {key: file for key, file in workspace.config.sources.items() if key.startswith("work_policy.")},
        "rules": rules,
        "faults": [f"{fault.file}: {fault.message}" for fault in standing.faults],
    }


@operation(
    render,
    failed=lambda verdict: not verdict["passed"],
    wants_json=lambda arguments: arguments.get("format") == "json",
    is_complaint=lambda verdict: verdict["format"] == "text" and bool(verdict["violations"]),
)
def policy_check(
    workspace: Workspace,
    *,
    event: Annotated[str, Param(f"{', '.join(EVENTS)}, or any trigger of yours. By default, manual.")] = "",
    revisions: Annotated[str, Param("Check the commits of BASE..TIP by the policy at BASE.", flag="range")] = "",
    ack: Annotated[Sequence[str], Param("The ids of rules that you have checked yourself.")] = (),
    message: Annotated[str, Param("For pre-commit, the message that the commit would have.", stdin=True)] = "",
    strict: Annotated[bool, Param("Fail for a missing tag or issue at manual and agent-start too.")] = False,
    format: Annotated[Literal["text", "json", "github"], Param("github prints annotations.", only="cli")] = "text",
) -> Verdict:
    """Check the work policy and the constraints: at the start of work, before a commit, push or deploy, or in CI.

    pre-commit judges what is staged, and pre-push what no remote has yet. A violation gives exit status 1.
    """
    workspace.mentions_flaws = False
    event = fold(event).replace("_", "-") or ("pre-push" if revisions else "manual")
    repository = workspace.project.repository
    if revisions:
        from kindex.policy.ranges import check_range

        if not repository:
            raise KinError(f"{workspace.project.start} is not in a git repository.", "Run this in one.")
        if event not in ("pre-commit", "pre-push"):
            raise UsageError(f"A range is checked as a push is, and not for '{event}'.", "Leave out --event.")
        base, tip = _ends(revisions)
        branch = tip if tip != "HEAD" else os.environ.get("GITHUB_HEAD_REF") or commits.branch_of(repository)
        ends = commits.required_commit(repository, base), commits.required_commit(repository, tip)
        found = check_range(workspace, repository, *ends, branch, ack)
        return verdict_of(revisions, found, format)
    if repository and event == "pre-commit":
        return verdict_of(event, PendingCommit(workspace, repository).check(message, ack), format)
    if repository and event == "pre-push" and (head := commits.commit_named(repository, "HEAD")):
        from kindex.policy.ranges import Span, check_push

        return verdict_of(event, check_push(workspace, Span.of(repository, head, ["--remotes"]), (), ack), format)
    return verdict_of(
        event, _at_event(workspace, event, ack, message, is_advisory=event in _ADVISORY and not strict), format
    )


def _ends(revisions: str) -> tuple[str, str]:
    first, *rest = re.split(r"\.{2,3}", revisions.strip(), maxsplit=1)
    if not first:
        raise UsageError("The range has no base.", "Give BASE..TIP, such as origin/main..HEAD.")
    return first, "".join(rest) or "HEAD"


def _at_event(
    workspace: Workspace, event: str, acks: Sequence[str], message: str, is_advisory: bool
) -> Iterator[Violation]:
    standing, repository = in_work_tree(workspace), workspace.project.repository
    rules = standing.rules + private_rules(workspace)
    known = list(dict.fromkeys([*EVENTS, *(name for rule in rules for name in rule.triggers)]))
    if event not in known and not standing.faults:
        raise UsageError(
            f"No rule has the trigger '{event}'.", did_you_mean(event, known) or f"Use one of: {', '.join(EVENTS)}."
        )
    for unknown in set(map(fold, acks)) - {fold(rule.id) for rule in rules}:
        workspace.notify(f"No rule in force has the id {unknown}.")
    yield from standing.faults
    for violation in Evidence(workspace, [message]).check(standing.policies, event):
        yield violation._replace(severity="warning") if is_advisory else violation
    # Nothing is being changed, so a pattern is held against all that is committed.
    has_patterns = any(rule.forbid and rule.applies_at(event) for rule in rules)
    head = commits.commit_named(repository, "HEAD") if repository and has_patterns else ""
    everything = Change(repository, [""], head) if repository and head else None
    yield from check_rules(rules, Occasion(event, everything, set(map(fold, acks)), None, is_everything=True))
