"""The adapters for code and commits. They fill a cache, which later reads keep up to date by themselves."""

import os

from kindex.derived import following
from kindex.derived.cache import DerivedCache
from kindex.derived.code_cache import CodeCache
from kindex.derived.commit_cache import MOST_COMMITS, CommitCache
from kindex.ingest.run import NotHere, Run
from vault.errors import KinError
from vault.git import find_repository


def code(run: Run) -> None:
    if not run.request.place and not run.workspace.project.key:
        raise NotHere("This folder is in no repository or project.", "To read it anyway, run `kin ingest code .`.")
    cache = _opened(run)
    assert isinstance(cache, CodeCache)
    if run.request.since or run.request.limit:
        run.workspace.notify("--since and --limit do not apply to code. Name a folder, or set code_ingest.exclude.")
    if not run.request.dry_run:
        cache.notice_new_programs()
    _refresh(run, cache)
    for skipped in cache.remarks():
        run.skip(*skipped)


def commits(run: Run) -> None:
    if not find_repository(run.request.place or run.workspace.project.top):
        raise NotHere("This folder is in no git repository.", "Run it in one, or name one with --repo-path.")
    run.repeat_with.update(since=run.request.since, limit=run.request.limit)
    cache = _opened(run)
    assert isinstance(cache, CommitCache)
    cache.forget_its_view()
    _refresh(run, cache)
    if not run.request.limit and run.counts["added"] + run.counts["unchanged"] == MOST_COMMITS:
        run.skip("older commits", f"Only the latest {MOST_COMMITS:,} are read. --limit raises that.")


def _opened(run: Run) -> DerivedCache:
    if run.request.place and not os.path.isdir(run.request.place):
        raise KinError(f"{run.request.place} is no folder.", "Name the folder that holds the code.")
    if run.request.audience:
        raise KinError("Code and commits are only in your cache, and have no audience.", "Leave out --audience.")
    run.repeat_with["place"] = following.lasting_place(run.workspace, run.request.place)
    cache = following.cache_with(run.workspace, run.source, run.to_repeat._asdict())
    cache.is_dry_run = run.request.dry_run
    if run.request.force and not run.request.dry_run:
        cache.discard()
    return cache


def _refresh(run: Run, cache: DerivedCache) -> None:
    cache.refresh(run.workspace.progress)
    run.counts.update(cache.counts)
    for skipped in cache.skipped:
        run.skip(*skipped)
