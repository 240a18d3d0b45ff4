"""What any command says in passing of a config or of files that need attention."""

from collections.abc import Callable, Iterator

from kindex.cache.cache import Cache
from kindex.config.config import Config
from kindex.config.project import shorten_home

_PROBLEMS_NAMED = 3


def about_config(config: Config) -> Iterator[str]:
    yield from map(str, config.flaws)
    waiting = config.awaiting_trust
    wishes = [f"use the profile '{waiting.profile}'"] * bool(waiting.profile)
    if wishes := wishes + [f"search {shorten_home(root)}" for root in waiting.stores]:
        yield f"This project asks to {' and '.join(wishes)}. `kin trust` allows it, and `kin trust --revoke` refuses."


def about_files(cache: Cache, display: Callable[[str], str]) -> Iterator[str]:
    store = cache.store
    for folder in cache.unreadable_folders:
        yield f"{display(store.file(folder.path))} cannot be read: {folder.error}."
    # A vault's old flaws would be the same news on every call, so only `lint` repeats them.
    found = cache.problems("severity = 'error'" if store.shared else "code = 'unreadable'", _PROBLEMS_NAMED + 1)
    for path, problem in found[:_PROBLEMS_NAMED]:
        yield f"{display(store.file(path))}:{problem.line}: {problem.message}"
    if len(found) > _PROBLEMS_NAMED:
        yield "More files have errors. `kin lint` lists them."
    if not store.shared and cache.newly_faulty:
        first, *others = cache.newly_faulty
        subject = display(store.file(first)) + (f" and {len(others)} more have" if others else " has")
        yield f"{subject} errors. `kin lint --graph global` says which."
    if store.shared:
        for (node_id,) in cache.rows("SELECT id FROM nodes GROUP BY id HAVING count(*) > 1 LIMIT 1"):
            yield f"Two files have the id {node_id}. `kin lint` names them."
