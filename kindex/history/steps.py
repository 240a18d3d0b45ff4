"""A node's versions, and the step from one to the next."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from vault.commits import Commit
from vault.node import Node, Value, field_changes
from vault.store import Store

Action = Literal["added", "edited", "superseded", "moved", "deleted", "restored", "merged", "present"]
_MOST_COMPARISONS = 400
_ALIKE = 0.6


class Version(NamedTuple):
    path: str
    node: Node
    # Where its bytes are: in git, or in a recovery copy. Neither for the work tree's.
    blob: str = ""
    copy: str = ""

    @property
    def has_id(self) -> bool:
        """Of its own. One that is derived from the path goes to whatever file is there next."""
        return self.node.text("id") == self.node.id


Pair = tuple[Version | None, Version | None]


class Step(NamedTuple):
    store: Store
    old: Version | None
    new: Version | None
    time: float = 0
    actor: str = ""
    commit: Commit | None = None
    # Without a commit: kin's command and its number in the activity log. Neither for a change by hand.
    command: str = ""
    entry: int = 0
    # Where the versions alone do not tell it.
    known_action: Action | None = None
    # Of a merge: the other parents' versions, and then the fields in which it went beyond combining them.
    others: tuple[Version, ...] = ()
    own_fields: tuple[str, ...] | None = None
    # The fields whose change a later merge set aside.
    overruled: tuple[str, ...] = ()

    @property
    def version(self) -> Version:
        version = self.new or self.old
        assert version is not None
        return version

    @property
    def ends(self) -> list[Version]:
        return [version for version in (self.old, self.new) if version]

    @property
    def changes(self) -> dict[str, tuple[Value, Value]]:
        empty = self.version.node._replace(fields={}, body="")
        old, new = (version.node if version else empty for version in (self.old, self.new))
        changes = field_changes(old, new)
        if self.old and self.new and old.id == new.id:
            changes.pop("id", None)  # It was only written down.
        if self.old and self.new and "status" in changes:
            changes["status"] = (changes["status"][0] or old.status, changes["status"][1] or new.status)
        return {key: pair for key, pair in changes.items() if self.own_fields is None or key in self.own_fields}

    @property
    def action(self) -> Action:
        if self.known_action:
            return self.known_action
        if not self.old or not self.new:
            return "added" if self.new else "deleted"
        if self.new.node.status == "superseded" != self.old.node.status:
            return "superseded"
        return "moved" if self.old.path != self.new.path and not self.changes else "edited"


def are_same(first: Version | None, second: Version | None) -> bool:
    return not field_changes(first.node, second.node) if first and second else first is second


def paired(before: Iterable[Version], after: Iterable[Version]) -> list[Pair]:
    """Which old file each new one is. An id decides. Likeness counts only where none was written down."""
    old, new = list(before), list(after)
    pairs: list[Pair] = []

    def join(key: Callable[[Version], object], *, by_id: bool = False) -> None:
        nonlocal old, new
        waiting = {key(version): version for version in old if by_id or not version.has_id}
        joined = [(waiting.pop(key(version), None) if key(version) else None, version) for version in new]
        pairs.extend(pair for pair in joined if pair[0])
        taken = {earlier.path for earlier, _ in joined if earlier}
        old = [version for version in old if version.path not in taken]
        new = [version for earlier, version in joined if not earlier]

    join(lambda version: (version.node.id, version.path), by_id=True)
    join(lambda version: version.node.id, by_id=True)
    join(lambda version: version.path)
    join(lambda version: version.node.body.strip())
    nameless = [version for version in old if not version.has_id]
    are_few = len(nameless) * len(new) <= _MOST_COMPARISONS

    def group(version: Version) -> str:
        """Among many, only files of one name are compared."""
        return "" if are_few else version.path.rpartition("/")[2]

    rivals: dict[str, list[Version]] = defaultdict(list)
    for version in new:
        rivals[group(version)].append(version)
    for earlier in nameless:
        if alike := next((it for it in rivals[group(earlier)][:_MOST_COMPARISONS] if are_alike(earlier, it)), None):
            rivals[group(earlier)].remove(alike)
            old.remove(earlier)
            new.remove(alike)
            pairs.append((earlier, alike))
    return [*pairs, *((version, None) for version in old), *((None, version) for version in new)]


def are_alike(first: Version, second: Version) -> bool:
    words = [set(version.node.body.split()) for version in (first, second)]
    return are_same(first, second) or len(words[0] & words[1]) > _ALIKE * max(map(len, words))
