"""Judging commits that are made: a range in CI, or what is about to be pushed."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from git_hooks.change import Change
from git_hooks.leaks import find_leak
from git_hooks.messages import acks_in
from git_hooks.rules import Occasion, Rule, check_rules
from git_hooks.violations import Violation
from kindex.history.commit_log import log_of
from kindex.history.merge_audit import audit_merge
from kindex.policy.commits import check_kin_files, is_repair, paths_of, with_way_to_repair
from kindex.policy.needs import Evidence, check_recorded
from kindex.policy.standing import Standing, cache_in, in_tree, private_rules
from kindex.workspace import Workspace
from vault import commits
from vault.commits import shallow_hint
from vault.errors import KinError
from vault.git import Repository
from vault.names import fold
from vault.trees import differences


class Span(NamedTuple):
    """Commits, parents first, each with its parents and its message."""

    repository: Repository
    tip: str
    messages: list[commits.Message]

    @classmethod
    def of(cls, repository: Repository, tip: str, but_not: Sequence[str]) -> Span:
        return cls(repository, tip, commits.messages_of(repository, tip, but_not))

    @property
    def starts(self) -> list[str]:
        """The latest commits that it builds on. Just an empty name, if it has the first commit of all."""
        own = {message.commit for message in self.messages}
        outside = list({parent: None for it in reversed(self.messages) for parent in it.parents if parent not in own})
        return (commits.independent(self.repository, outside) if len(outside) > 1 else outside) or [""]


def check_range(
    workspace: Workspace, repository: Repository, base: str, tip: str, branch: str, acks: Sequence[str]
) -> Iterator[Violation]:
    """By the policy and the rules at `base`, so that a branch cannot loosen what it is judged by."""
    span = Span.of(repository, tip, [base])
    is_cut = set(commits.shallow_boundary(repository)) & {message.commit for message in span.messages}
    if is_cut or not commits.merge_bases(repository, base, tip):
        hint = shallow_hint(repository).strip() or "Name another base."
        raise KinError("git cannot tell which commits this range has.", hint)
    if span.messages:
        change = Change(repository, span.starts, tip)
        standing, at_tip = (in_tree(workspace, repository, tree, change.paths) for tree in (base, tip))
        occasion = Occasion("pre-push", change, _acks(span, acks), change.paths)
        yield from _check(workspace, span, change, standing, at_tip, occasion)
        # No commit need record a tag that only a push asks for, but an issue can be named in any.
        policies = [it._replace(tag_at=frozenset()) for it in standing.policies if not it.needs_issue("pre-commit")]
        yield from Evidence(workspace, [it.text for it in span.messages], [branch]).check(policies, "pre-push")


def check_push(
    workspace: Workspace, span: Span, branches: Sequence[str], acks: Sequence[str] = ()
) -> Iterator[Violation]:
    """By the policy and the rules that the commits build on, and by those that they bring, from then on."""
    repository, starts = span.repository, span.starts if span.messages else [span.tip]
    change = Change(repository, starts, span.tip)
    old, new = (in_tree(workspace, repository, tree, change.paths) for tree in (starts[0], span.tip))
    # With no new commit, as for a release's tag, there is no work to name an issue for.
    texts = [message.text for message in span.messages] or None
    if not is_repair(old, new, change):
        yield from Evidence(workspace, texts, branches).check(
            list(dict.fromkeys(old.policies + new.policies)), "pre-push"
        )
    if not span.messages:
        return
    # What an earlier push of this branch changed counts as changed with it.
    forks = commits.merge_bases(repository, span.tip, *mains) if (mains := commits.main_branches(repository)) else []
    earlier = [entry.path for entry in differences(repository, forks[0], span.tip)] if forks else []
    occasion = Occasion("pre-push", change, _acks(span, acks), change.paths + earlier)
    yield from _check(workspace, span, change, old._replace(rules=old.rules + private_rules(workspace)), new, occasion)
    if new.policies != old.policies or new.rules != old.rules:
        yield from _check_by_what_is_new(workspace, span, old, new, occasion)


def _acks(span: Span, given: Sequence[str]) -> set[str]:
    return acks_in(message.text for message in span.messages) | set(map(fold, given))


def _check(
    workspace: Workspace, span: Span, change: Change, standing: Standing, at_tip: Standing, occasion: Occasion
) -> Iterator[Violation]:
    repository = span.repository
    is_mended = bool(standing.faults) and _starts_with_repair(workspace, span, standing)
    if standing.faults and not is_mended:
        yield from map(with_way_to_repair, standing.faults)
    elif not standing.faults or not is_repair(standing, at_tip, change):
        # With the old policy unknown, the repaired one stands in for it.
        yield from _check_messages(
            workspace, repository, span.messages[is_mended:], at_tip if standing.faults else standing
        )
        yield from check_rules(standing.rules + (at_tip.rules if standing.faults else []), occasion)
    yield from (fault for fault in at_tip.faults if fault not in standing.faults)
    yield from check_kin_files(workspace, change, standing, at_tip, is_staged=False)
    yield from _check_history(workspace, span, at_tip)


def _starts_with_repair(workspace: Workspace, span: Span, standing: Standing) -> bool:
    first = span.messages[0]
    change = Change(span.repository, first.parents or [""], first.commit)
    return is_repair(standing, in_tree(workspace, span.repository, first.commit, change.paths), change)


def _check_messages(
    workspace: Workspace, repository: Repository, messages: Sequence[commits.Message], standing: Standing
) -> Iterator[Violation]:
    policies = standing.policies
    # A host writes a merge's message itself.
    for commit, _, text in (message for message in messages if len(message.parents) < 2):
        found = list(check_recorded(policies, commit, text))
        if found and len(set(policies)) > 1:
            # In a monorepo, each commit answers only to the projects that it touches.
            own = in_tree(workspace, repository, standing.tree, paths_of(repository, commit)).policies
            found = list(check_recorded(own, commit, text))
        yield from found


def _check_history(workspace: Workspace, span: Span, at_tip: Standing) -> Iterator[Violation]:
    """What the net diff does not show: a secret that a later commit took out again, and a merge gone wrong."""
    repository = span.repository
    for store in at_tip.stores:
        if not (log := log_of(workspace, store)) or log.repository != repository:
            continue
        written = [change for change in log.ask_git([message.commit for message in span.messages]) if change.after]
        final = log.files(span.tip, list({change.path for change in written}))
        passing = [change for change in written if final.get(change.path) != change.after]
        wanted = [(change.path, blob) for change in passing for blob in (change.after, *change.before) if blob]
        texts = {version.blob: version.node for version in log.versions(wanted)}
        for change in passing:
            node, *parents = (texts[blob] for blob in (change.after, *change.before) if blob)
            leak, *known = (find_leak(f"{it.fields}\n{it.body}", only_secrets=True) for it in (node, *parents))
            is_private = node.audience == "private" and all(parent.audience != "private" for parent in parents)
            if is_private or (leak and leak not in known):
                message = f"This commit holds {leak or 'a private node'}. Rewrite it with `git rebase -i`."
                yield Violation("error", "leak", message, log.folder + change.path, commit=change.commit.name)
        for merge in (message.commit for message in span.messages if len(message.parents) == 2):
            for found in audit_merge(cache_in(workspace, repository, store, span.tip), log, merge):
                file = os.path.relpath(found["file"], repository.root)
                yield Violation(
                    "error" if found["severity"] == "error" else "warning",
                    found["code"],
                    found["message"],
                    file,
                    commit=merge,
                )


def _check_by_what_is_new(
    workspace: Workspace, span: Span, old: Standing, new: Standing, occasion: Occasion
) -> Iterator[Violation]:
    """A rule binds the commit that brings it and all after. A policy's trailers are asked of those after."""
    repository, change = span.repository, occasion.change
    assert change is not None
    unseen: list[Rule] = [rule for rule in new.rules if rule not in old.rules]
    files = {*new.config_files, *(rule.file for rule in unseen)}
    policies = old.policies
    starts = list(filter(None, span.starts))
    for commit in commits.commits_touching(repository, span.tip, starts, sorted(it for it in files if it[0] != "/")):
        standing = in_tree(workspace, repository, commit, change.paths)
        if due := [rule for rule in unseen if rule in standing.rules]:
            unseen = [rule for rule in unseen if rule not in due]
            since = Change(repository, [*change.olds, *commits.parents_of(repository, commit)], span.tip)
            yield from check_rules(due, occasion._replace(change=since))
        if standing.policies == new.policies != policies:
            policies = standing.policies
            later = Span.of(repository, span.tip, [commit, *starts]).messages
            yield from _check_messages(workspace, repository, later, standing)
