"""A store's nodes as a commit or a tree of git's has them."""

from typing import TYPE_CHECKING

from kindex.cache.cache import Cache
from kindex.history.commit_log import CommitLog
from vault.store import Store

if TYPE_CHECKING:
    from kindex.cache.update import Progress


class TreeCache(Cache):
    """Going to another tree indexes only the files that differ. An empty name stands for no tree at all."""

    def __init__(self, store: Store, folder: str, suffix: str, log: CommitLog, tree: str) -> None:
        super().__init__(store, folder, suffix)
        self.log = log
        self.tree = tree

    def _refresh(self, progress: Progress) -> None:
        self.release()
        self.rows("BEGIN")
        # Another process may move it to its own tree between our writing and our reading.
        while self._held() != self.tree:
            self.rows("COMMIT; BEGIN IMMEDIATE")
            self._move(progress)
            self.rows("DELETE FROM folders; INSERT INTO folders(path) VALUES(?); COMMIT; BEGIN", self.tree)

    def _held(self) -> str:
        return next((str(tree) for (tree,) in self.rows("SELECT path FROM folders")), "")

    def _move(self, progress: Progress) -> None:
        changed = self.log.node_differences(self._held(), self.tree)
        if changed is None:
            wanted, known = self.log.node_files(self.tree), dict(self.rows("SELECT path, content_hash FROM nodes"))
            changed = {
                path: wanted.get(path, "")
                for path in wanted | known
                if wanted.get(path, "").encode() != known.get(path)
            }
        if not changed:
            return
        from kindex.cache import rows
        from kindex.cache.parallel import map_in_order

        for path in changed:
            for (number,) in self.rows("SELECT number FROM nodes WHERE path = ?", path):
                rows.delete(self.database, number)
        paths = [path for path, blob in changed.items() if blob]
        blobs = self.log.objects(len(paths)).blobs([changed[path] for path in paths]) if paths else []
        readings = map_in_order(rows.prepare_file, [(self.store, *file) for file in zip(paths, blobs, strict=True)])
        for prepared, path in zip(readings, progress(paths, "Indexing"), strict=True):
            rows.insert(self.database, prepared, (0, "", None, changed[path].encode(), False))
