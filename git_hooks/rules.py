"""Constraints and checkpoints, checked against a change. None of them ever runs a command."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from git_hooks.change import Change
from git_hooks.violations import Violation
from vault.names import fold
from vault.patterns import Globs, compiled, is_under
from vault.store import is_in_kin_folder

ACK = "Kin-Ack"
EVENTS = ("manual", "agent-start", "pre-commit", "pre-push", "pre-deploy")
_PLACES_NAMED = 20


class Rule(NamedTuple):
    id: str
    title: str
    reason: str
    action: str
    triggers: tuple[str, ...]
    paths: tuple[str, ...]
    forbid: tuple[str, ...]
    require_change: tuple[str, ...]
    # The folders of the projects that have or inherit it. Empty for the whole repository.
    folders: tuple[str, ...] = ("",)
    # Its own, from the top of the repository if it is in it.
    file: str = ""

    @property
    def events(self) -> list[str]:
        """A trigger may also be prose, such as `when editing SQL`."""
        return [name for name in self.triggers if name in EVENTS or re.fullmatch(r"(pre|post)-[\w-]+", name)]

    def applies_at(self, event: str) -> bool:
        """Without an event of its own, what can be told from files applies to commits. A push sees those again."""
        own = self.events or ["pre-commit"] * bool(self.paths or self.forbid or self.require_change)
        return event in self.triggers or event in own or (event == "pre-push" and "pre-commit" in own)

    def governed(self, paths: Sequence[str]) -> list[str]:
        inside = [path for path in paths if any(not folder or is_under(path, folder) for folder in self.folders)]
        return Globs(self.paths).among(inside) if self.paths else inside


class Occasion(NamedTuple):
    event: str
    change: Change | None
    # The ids that someone has acknowledged. None while there is no message yet, and a later hook will ask.
    acks: Collection[str] | None
    # The paths among which a required change is looked for. None where a part may not tell of the whole.
    whole: Sequence[str] | None
    # Whether the change is all that there is, as for a deploy, and so says nothing of what was touched.
    is_everything: bool = False


def check_rules(rules: Sequence[Rule], occasion: Occasion) -> Iterator[Violation]:
    due = [rule for rule in rules if rule.applies_at(occasion.event)]
    suspects = _suspects(due, occasion.change) if occasion.change else {}
    for rule in due:
        if occasion.acks is not None and fold(rule.id) in occasion.acks and _can_be_acknowledged(rule, occasion):
            continue
        found = list(_breaches(rule, suspects.get(rule, []), occasion))
        if len(found) > _PLACES_NAMED:
            found[_PLACES_NAMED:] = [(f"So do {len(found) - _PLACES_NAMED:,} more lines.", "", 0, True)]
        for what, file, line, is_settled in found:
            yield _violation(rule, occasion, what, is_settled)._replace(file=file, line=line)


def _suspects(rules: Sequence[Rule], change: Change) -> dict[Rule, list[str]]:
    """The files that hold a rule's pattern anywhere. Most hold none, and then need neither a diff nor a glob."""
    # A pattern would match the very node that holds it.
    code = [path for path in change.paths if not is_in_kin_folder(path)]
    kinds = {rule.paths for rule in rules if rule.forbid}
    near = {paths: list(filter(Globs(paths).candidates, code)) if paths else code for paths in kinds}
    texts = change.texts(list({path for paths in near.values() for path in paths}))
    together = {paths: b"\n".join(texts.get(path, b"") for path in near[paths]) for paths in kinds if near[paths]}

    def holds(text: bytes, rule: Rule) -> bool:
        # Some patterns mean another thing in a whole file than in one line of it.
        return any(compiled(it).search(text) or re.search(r"\\[Az]|\(\?[a-z]*-", it) for it in rule.forbid)

    likely = (rule for rule in rules if rule.forbid and near[rule.paths] and holds(together[rule.paths], rule))
    return {rule: [path for path in near[rule.paths] if holds(texts.get(path, b""), rule)] for rule in likely}


def _needs_a_person(rule: Rule, occasion: Occasion) -> bool:
    return not occasion.change or (not rule.forbid and (not rule.require_change or occasion.is_everything))


def _can_be_acknowledged(rule: Rule, occasion: Occasion) -> bool:
    return rule.action != "block" or _needs_a_person(rule, occasion)


def _breaches(rule: Rule, suspects: list[str], occasion: Occasion) -> Iterator[tuple[str, str, int, bool]]:
    """What is wrong, where, and whether that is known for certain yet."""
    change = occasion.change
    paths = rule.governed(change.paths) if change and (rule.require_change or not rule.forbid) else []
    if _needs_a_person(rule, occasion):
        if not rule.paths or not change or occasion.is_everything:
            yield f"It applies at {rule.events[0] if rule.events else occasion.event}.", "", 0, True
        elif paths:
            yield "It governs this file" + f" and {len(paths) - 1:,} more" * (len(paths) > 1) + ".", paths[0], 0, True
        return
    for path in rule.governed(suspects):
        assert change is not None
        # A file that moves in from elsewhere brings all of its lines under the rule.
        for number, line in change.added_lines(path, as_new_file=not rule.governed(change.old_paths(path))):
            if pattern := next((pattern for pattern in rule.forbid if compiled(pattern).search(line)), None):
                yield f"This line matches /{pattern}/.", path, number, True
    if paths and change and not occasion.is_everything:
        seen = change.paths if occasion.whole is None else occasion.whole
        exemptions = [pattern for pattern in rule.require_change if pattern[0] == "!"]
        wanted = [pattern for pattern in rule.require_change if pattern not in exemptions]
        if missing := [pattern for pattern in wanted if not Globs([pattern, *exemptions]).among(seen)]:
            yield f"{' and '.join(missing)} must change with this file.", paths[0], 0, occasion.whole is not None


def _violation(rule: Rule, occasion: Occasion, what: str, is_settled: bool) -> Violation:
    way_out = ""
    if rule.action != "warn" and not is_settled:
        way_out = "The push will check that."
    elif rule.action != "warn" and _can_be_acknowledged(rule, occasion):
        in_git = occasion.event in ("pre-commit", "pre-push")
        how = f"put '{ACK}: {rule.id}' in {'the' if occasion.event == 'pre-commit' else 'a'} commit message"
        way_out = f"Once you have checked that it holds, {how if in_git else f'add `--ack {rule.id}`'}."
        is_settled = occasion.acks is not None
    message = " ".join(filter(None, (f"{rule.title} ({rule.id}):", what, rule.reason, way_out)))
    is_error = rule.action != "warn" and is_settled
    return Violation("error" if is_error else "warning", f"rule-{rule.action}", message, node=rule.id)
