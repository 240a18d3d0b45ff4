"""kin git-hook run: what the installed hooks call."""

import os
import re
import sys
from collections.abc import Iterator
from typing import Annotated

from git_hooks import messages, shim
from git_hooks.rules import ACK
from git_hooks.violations import Violation
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.verdict import Verdict, lines_of, verdict_of
from kindex.workspace import Workspace
from vault import commits
from vault.errors import KinError, UsageError
from vault.git import Repository
from vault.store import is_in_kin_folder
from vault.trees import differences

_WORTH_A_WARNING = ("deletion-undone", "dropped-node", "stale-index", "not-superseded")


def _render(verdict: Verdict, _: ShowPath) -> str:
    """Silent when there is nothing to say."""
    lines = [f"kin: {line}" for line in lines_of(verdict)]
    what = "push" if verdict["event"] == "pre-push" else "commit"
    return "\n".join(lines + [f"kin: The {what} is refused."] * (not verdict["passed"]))


@operation(
    _render, "adds", locked=False, failed=lambda verdict: shim.REFUSED * (not verdict["passed"]), is_complaint=bool
)
def hook_run(
    workspace: Workspace,
    hook: Annotated[str, Param("The hook's name.", "argument")],
    first: Annotated[str, Param("The first argument that git gave it.", "argument")] = "",
    others: Annotated[str, Param("The others.", "words")] = "",
) -> Verdict:
    """Do a hook's work. git calls this. A refusal exits with 10, which no crash does."""
    if hook not in shim.HOOKS:
        raise UsageError(f"kin has no hook '{hook}'.", f"It has: {', '.join(shim.HOOKS)}.")
    workspace.mentions_flaws = False
    if not (repository := workspace.project.repository):
        raise KinError(f"{workspace.project.start} is not in a git repository.")
    try:
        if hook == "pre-push":
            found = list(_before_push(workspace, repository))
        elif hook.startswith("post-"):
            is_amend = "amend" in (first, os.environ.get("PRE_COMMIT_REWRITE_COMMAND"))
            found = [] if is_amend else list(_afterwards(workspace, repository))
        else:
            found = list(_before_commit(workspace, repository, hook, first))
    except KinError as error:
        # Whatever stops the policy from being read must not be a way around it.
        found = [Violation("warning" if hook.startswith("post-") else "error", "unreadable-policy", str(error))]
    return verdict_of(hook, found)


def _before_commit(workspace: Workspace, repository: Repository, hook: str, message_file: str) -> Iterator[Violation]:
    if hook == "prepare-commit-msg" and not _runs_no_other_hook(repository, message_file):
        return
    if hook in ("pre-commit", "pre-merge-commit"):
        from git_hooks.managers import manager_of

        # What a message can settle is left to the hook that sees it, if that one will fire. It prints the warnings too.
        is_followed = not manager_of(repository, "").of("commit-msg").obstacle("commit-msg")
        if is_followed and not messages.is_edited():
            return  # Nobody types between the two hooks, so one check will do.
        from kindex.policy.commits import PendingCommit

        found = list(PendingCommit(workspace, repository).check(None if is_followed else ""))
        is_final = not is_followed or any(violation.severity == "error" for violation in found)
        # Someone who is about to write the message should know what it needs.
        yield from (it for it in found if is_final or (messages.is_edited() and ACK in it.message))
    elif (message := messages.pending_message(repository, message_file)) or not messages.is_edited():
        from kindex.policy.commits import PendingCommit
        from kindex.policy.needs import Evidence

        commit, is_draft = PendingCommit(workspace, repository), hook != "commit-msg" and messages.is_edited()
        yield from (found := list(commit.check(None if is_draft else message)))
        if message and all(violation.severity != "error" for violation in found):
            messages.add_trailers(repository, message_file, Evidence(workspace, [message]).trailers(commit.policies))


def _runs_no_other_hook(repository: Repository, message_file: str) -> bool:
    """A cherry-pick and a revert do not. Nor does a rebase, but it only replays commits, and is reported on after."""
    if repository.is_rebasing:
        return False
    if commits.object_named(repository, "CHERRY_PICK_HEAD"):
        return True
    with open(message_file, "rb") as file:
        return re.search(rb"(?m)^This reverts commit [0-9a-f]{7}", file.read()) is not None


def _before_push(workspace: Workspace, repository: Repository) -> Iterator[Violation]:
    from kindex.policy.ranges import Span, check_push

    if tip := os.environ.get("PRE_COMMIT_LOCAL_BRANCH"):  # The pre-commit framework has read git's lines itself.
        old, branch = (os.environ.get(f"PRE_COMMIT_{name}", "") for name in ("FROM_REF", "REMOTE_BRANCH"))
        updates = [[tip, os.environ.get("PRE_COMMIT_TO_REF") or tip, branch, old]]
    else:
        updates = [line.rsplit(" ", 3) for line in sys.stdin.read().splitlines() if line.count(" ") >= 3]
    for local_ref, local, remote_ref, remote in updates:
        # A deletion has no commit, and notes are no work.
        if (tip := commits.commit_named(repository, local)) and not remote_ref.startswith("refs/notes/"):
            known = [commit for commit in [remote and commits.commit_named(repository, remote)] if commit]
            # What only another branch of the remote has is still new to the main one.
            is_main = known and remote_ref.rpartition("/")[2] == commits.main_branch_name(repository)
            span = Span.of(repository, tip, known if is_main else [*known, "--remotes"])
            yield from check_push(workspace, span, [local_ref, remote_ref])


def _afterwards(workspace: Workspace, repository: Repository) -> Iterator[Violation]:
    """What a merge or a rebase left inconsistent. It is done by now, so nothing is refused."""
    old, new = (commits.commit_named(repository, name) for name in ("ORIG_HEAD", "HEAD"))
    paths = [entry.path for entry in differences(repository, old, new)] if old and new else []
    from kindex.operations.lint import node_findings

    for folder in sorted({f"/{path}".partition("/.kin/")[0] for path in paths if is_in_kin_folder(path)}):
        workspace.move_to(repository.root + folder)
        for found in node_findings(workspace, "project") if workspace.own_store else []:
            if found["severity"] == "error" or found["code"] in _WORTH_A_WARNING:
                file = os.path.relpath(found["file"], repository.root)
                yield Violation("warning", found["code"], found["message"], file, found["line"])
