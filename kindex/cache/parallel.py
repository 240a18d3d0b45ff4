"""Spreading the reading of many files over the machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence

_BATCHES_WORTH_PROCESSES = 10
# More would only wait for the one process that writes to SQLite.
_MOST_WORKERS = 3


def map_in_order[T, R](function: Callable[[T], R], items: Sequence[T], size: int = 100) -> Iterator[R]:
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    if len(items) < _BATCHES_WORTH_PROCESSES * size or workers < 2:
        return map(function, items)
    import multiprocessing
    import threading
    from concurrent.futures import ProcessPoolExecutor

    # Forking is unsafe among threads, and spawning would run a caller's script again.
    if threading.active_count() > 1:
        return map(function, items)
    try:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _end_with_parent)
    except OSError, NotImplementedError:
        return map(function, items)  # A sandbox may have no semaphores.
    batches = (items[start : start + size] for start in range(0, len(items), size))
    # Only a few batches are out at a time, so memory does not grow with the vault.
    running = deque(pool.submit(_map, function, next(batches)) for _ in range(2 * workers))

    def results() -> Iterator[R]:
        with pool:
            while running:
                yield from running.popleft().result()
                if batch := next(batches, None):
                    running.append(pool.submit(_map, function, batch))

    return results()


def _map[T, R](function: Callable[[T], R], batch: Sequence[T]) -> list[R]:
    return [function(item) for item in batch]


def _end_with_parent() -> None:
    """A worker outlives a parent that is killed, unless it watches for that."""
    import multiprocessing
    import signal
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
