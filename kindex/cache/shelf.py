"""Databases that a long-running process keeps open from one operation to the next."""

import threading

from kindex.cache.database import Disposable

_MOST_KEPT = 12


class Shelf:
    """What an operation has taken is its own until it puts it back, so threads share no connection."""

    def __init__(self) -> None:
        self._kept: dict[object, Disposable] = {}
        self._lock = threading.Lock()

    def take(self, key: object) -> Disposable | None:
        with self._lock:
            database = self._kept.pop(key, None)
        if database and not database.is_as_left():
            database.close()
        return database

    def put(self, key: object, database: Disposable) -> None:
        database.leave()
        with self._lock:
            spare = self._kept.pop(key, None)
            self._kept[key] = database
            if len(self._kept) > _MOST_KEPT:
                spare = self._kept.pop(next(iter(self._kept)))
        if spare:
            spare.close()
