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
from vault.git import Repository, git_text
from vault.names import fold
from vault.trees import staged_tree


class PendingCommit:
    """The committed and the staged policy both apply, so no commit can excuse itself. The work tree has no say."""

    def __init__(self, workspace: Workspace, repository: Repository) -> None:
        self.workspace = workspace
        head = commits.commit_named(repository, "HEAD")
        self.change = Change(repository, [head, *_judged_already(repository)], staged_tree(repository))
        self.committed = in_tree(workspace, repository, head, self.change.paths)
        self.staged = in_tree(workspace, repository, self.change.new, self.change.paths)
        self.policies = list(dict.fromkeys(self.committed.policies + self.staged.policies))

    def check(self, message: str | None, acks: Sequence[str] = ()) -> Iterator[Violation]:
        """With None for the message, what only a message can settle is left to a later check."""
        workspace, change = self.workspace, self.change
        yield from self.staged.faults
        if not self.staged.faults and self.committed.faults:
            if not is_repair(self.committed, self.staged, change):
                yield from (with_way_to_repair(fault) for fault in self.committed.faults)
        else:
            yield from Evidence(workspace, None if message is None else [message]).check(self.policies, "pre-commit")
        rules = list(dict.fromkeys(self.committed.rules + self.staged.rules + private_rules(workspace)))
        acknowledged = None if message is None else acks_in([message]) | set(map(fold, acks))
        yield from check_rules(rules, Occasion("pre-commit", change, acknowledged, whole=None))
        yield from check_kin_files(workspace, change, self.committed, self.staged, is_staged=True)


def is_repair(old: Standing, new: Standing, change: Change) -> bool:
    """Whether the change mends a policy that could not be read, and does nothing else."""
    allowed = {*old.config_files, *new.config_files, *(fault.file for fault in old.faults)}
    return bool(old.faults) and not new.faults and allowed.issuperset(change.paths)


def with_way_to_repair(fault: Violation) -> Violation:
    return fault._replace(message=f"{fault.message} A repair goes through if it changes nothing else.")


def check_kin_files(
    workspace: Workspace, change: Change, old: Standing, new: Standing, *, is_staged: bool
) -> Iterator[Violation]:
    from kindex.policy.node_checks import check_nodes, leaks_in

    stores = list({store.root: store for store in old.stores + new.stores}.values())
    yield from leaks_in(workspace, change)
    yield from check_nodes(workspace, change, stores, is_staged=is_staged)


def _judged_already(repository: Repository) -> list[str]:
    """The other sides of a merge that are published or on the main branch. Their lines are not this commit's doing."""
    # Git tells pre-merge-commit of them only in its environment.
    named = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
    if not (heads := repository.merge_heads or [name for name in named if name.isalnum()]):
        return []
    settled = ("--remotes", *commits.main_branches(repository))
    return [head for head in heads if not git_text(repository.root, "rev-list", "-1", head, "--not", *settled, "--")]
