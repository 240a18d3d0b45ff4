"""Judging the commit that is about to be made."""

import os
from collections.abc import Iterator, Sequence

from git_hooks.change import Change
from git_hooks.messages import acks_in
from git_hooks.rules import Occasion, check_rules
from git_hooks.violations import Violation
from kindex.policy.needs import Evidence
from kindex.policy.standing import Standing, in_tree, private_rules
from kindex.workspace import Workspace
from vault import commits
from vault.git import Repository
from vault.names import fold
from vault.trees import staged_tree


class PendingCommit:
    """The committed and the staged policy both apply, so no commit can excuse itself. The work tree has no say."""

    def __init__(self, workspace: Workspace, repository: Repository) -> None:
        self.workspace = workspace
        head = commits.commit_named(repository, "HEAD")
        incoming = _incoming(repository)
        settled = ("--remotes", *commits.main_branches(repository)) if incoming else ()
        news = {other: commits.messages_of(repository, other, settled) for other in incoming}
        # The lines of a side that is published or on the main branch are not this commit's doing.
        self.change = Change(repository, [head, *(other for other in news if not news[other])], staged_tree(repository))
        self.is_catching_up = bool(news) and not any(news.values())
        self.incoming_messages = [message.text for messages in news.values() for message in messages]
        # With nothing staged, it is the last commit's message that is being amended.
        paths = self.change.paths or (paths_of(repository, head) if head and not news else [])
        self.committed = in_tree(workspace, repository, head, paths)
        self.staged = in_tree(workspace, repository, self.change.new, paths)
        self.policies = list(dict.fromkeys(self.committed.policies + self.staged.policies))

    def check(self, message: str | None, acks: Sequence[str] = ()) -> Iterator[Violation]:
        """With None for the message, what only a message can settle is left to a later check."""
        workspace, change = self.workspace, self.change
        yield from self.staged.faults
        if not self.staged.faults and self.committed.faults:
            if not is_repair(self.committed, self.staged, change):
                yield from (with_way_to_repair(fault) for fault in self.committed.faults)
        elif not self.is_catching_up:
            yield from Evidence(workspace, None if message is None else [message]).check(self.policies, "pre-commit")
        rules = list(dict.fromkeys(self.committed.rules + self.staged.rules + private_rules(workspace)))
        acknowledged = None if message is None else acks_in([message, *self.incoming_messages]) | set(map(fold, acks))
        yield from check_rules(rules, Occasion("pre-commit", change, acknowledged, whole=None))
        yield from check_kin_files(workspace, change, self.committed, self.staged, is_staged=True)


def is_repair(old: Standing, new: Standing, change: Change) -> bool:
    """Whether the change mends a policy that could not be read, and does nothing else."""
    allowed = {*old.config_files, *new.config_files, *(fault.file for fault in old.faults)}
    return bool(old.faults) and not new.faults and allowed.issuperset(change.paths)


def with_way_to_repair(fault: Violation) -> Violation:
    return fault._replace(message=f"{fault.message} A repair goes through if it comes first and changes nothing else.")


def check_kin_files(
    workspace: Workspace, change: Change, old: Standing, new: Standing, *, is_staged: bool
) -> Iterator[Violation]:
    from kindex.policy.node_checks import check_nodes, leaks_in

    stores = list({store.root: store for store in old.stores + new.stores}.values())
    yield from leaks_in(workspace, change)
    yield from check_nodes(workspace, change, stores, is_staged=is_staged)


def paths_of(repository: Repository, commit: str) -> list[str]:
    return Change(repository, commits.parents_of(repository, commit) or [""], commit).paths


def _incoming(repository: Repository) -> list[str]:
    """The other sides of a merge. Git tells pre-merge-commit of them only in its environment."""
    named = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
    return repository.merge_heads or [name for name in named if name.isalnum()]
