"""The commits of the checked-out branch, as nodes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kindex.derived.cache import DerivedCache, derived_node
from vault.dates import utc_stamp
from vault.git import git_text, run_git
from vault.node import Edge, Node

if TYPE_CHECKING:
    from kindex.cache.update import Progress

MOST_COMMITS = 20_000
_MOST_FILES, _LONGEST_MESSAGE, _IN_A_BATCH = 50, 20_000, 500


class CommitCache(DerivedCache):
    """`folders` holds one row: what it was last made to match."""

    def __init__(self, root: str, folder: str, since: str, limit: int) -> None:
        super().__init__(root, folder, "commits")
        self._window = [f"--max-count={limit or MOST_COMMITS}", *[f"--since={since}"] * bool(since)]
        self._view = ""
        self._new: list[str] = []
        self._gone: list[int] = []

    def _is_behind(self) -> bool:
        head = git_text(self.store.root, "rev-parse", "--quiet", "--verify", "HEAD")
        self._view = " ".join([head, *self._window])
        self.counts.clear()
        if self.rows("SELECT path FROM folders") == [(self._view,)]:
            self.counts["unchanged"] = self.rows("SELECT nodes FROM totals")[0][0]
            return False
        listed = run_git(self.store.root, "rev-list", "--no-merges", *self._window, head, "--").stdout if head else b""
        wanted, held = set(listed.decode().split()), dict(self.rows("SELECT folder, number FROM nodes"))
        self._new, self._gone = sorted(wanted.difference(held)), [held[it] for it in held.keys() - wanted]
        self.counts.update(added=len(self._new), removed=len(self._gone), unchanged=len(held) - len(self._gone))
        return True

    def forget_its_view(self) -> None:
        """A shallow clone may have been deepened under the same head."""
        self.write(lambda: self.rows("DELETE FROM folders"))

    def _catch_up(self, progress: Progress) -> None:
        from kindex.cache import rows

        for number in self._gone:
            rows.delete(self.database, number)
        for (name, seconds, node), _ in zip(self._nodes(), progress(self._new, "Reading commits"), strict=True):
            rows.insert(self.database, rows.prepare(f"::{name}", node), (seconds, name, None, None, False))
        self.rows("DELETE FROM folders; INSERT INTO folders(path) VALUES(?)", self._view)

    def _nodes(self) -> Iterator[tuple[str, int, Node]]:
        # A path is never empty, so three NULs in a row can only begin a commit.
        form = ("--format=%x00%x00%x00%H %at %aN%n%B", "-z", "--name-only", "--no-renames", "--encoding=UTF-8")
        for start in range(0, len(self._new), _IN_A_BATCH):
            given = "\n".join(self._new[start : start + _IN_A_BATCH]).encode()
            options = ("--no-walk", "--stdin", "--root", "--no-show-signature", "--no-relative", *form)
            printed = run_git(self.store.root, "log", *options, given=given).stdout.decode(errors="replace")
            yield from (_commit(*entry.strip("\0").split("\0")) for entry in printed.split("\0\0\0") if entry)


def _commit(text: str, *listed: str) -> tuple[str, int, Node]:
    from kindex.derived.code_nodes import code_id

    first, _, message = text.partition("\n")
    name, seconds, author = first.split(" ", 2)
    paths = [path.removeprefix("\n") for path in listed]
    more = [f"… and {len(paths) - _MOST_FILES:,} more"] * (len(paths) > _MOST_FILES)
    changed = "\n- ".join(["## Files", *paths[:_MOST_FILES], *more]) * bool(paths)
    title = " ".join(message.partition("\n")[0].split())[:200] or name[:12]
    body = f"{message[:_LONGEST_MESSAGE].strip()}\n\n{changed}".strip()
    node = derived_node(f"commit-{name[:12]}", "artifact", title, body, ["commit"], [name], {"kind": "commit"})
    edges = [Edge("relates_to", code_id(path), "changed") for path in paths[:_MOST_FILES]]
    at = int(seconds or 0)
    return name, at, node._replace(created=utc_stamp(at), author=author, edges=edges)
