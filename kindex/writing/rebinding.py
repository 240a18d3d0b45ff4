"""Binding a node to what its referent has become."""

import difflib

from kindex.cache.cache import Record
from kindex.trust import digests
from kindex.trust.checkout import Checkout
from kindex.trust.freshness import check, checkout_of
from kindex.trust.referent import Lines, Referent
from kindex.workspace import Workspace
from kindex.writing.referents import digested
from vault.errors import KinError
from vault.git import git_text

_VERSIONS_TRIED = 20


def as_it_is_now(workspace: Workspace, record: Record, base_dir: str) -> Referent:
    was, sighting = Referent.of(record.header()[3]), check(record, base_dir)
    if not was or not sighting:
        raise KinError(f"'{record.title}' has no referent.", "Name one with --referent.")
    if not was.is_checkable:
        raise KinError(f"kin cannot read {was}.", "Give its new digest with --referent-digest.")
    if sighting.state in ("missing", "unreadable"):
        raise KinError(sighting.note, "Say where it is now with --referent, or `kin invalidate` the node.")
    checkout, now = checkout_of(record, was, base_dir), sighting.referent
    if sighting.state == "fresh":
        return now._replace(lines=None) if now.symbol else now
    if was.lines and was.digest.startswith("span1:"):
        lines = _where_lines_went(checkout, was, now.path)
        if not lines:
            workspace.notify("git does not hold the old lines, so the numbers are kept. To move them, give --referent.")
        now = now._replace(lines=lines or was.lines)
    return digested(checkout, now)


def _where_lines_went(checkout: Checkout, was: Referent, path: str) -> Lines | None:
    """Lines that were edited may have moved too. The version that last held them tells where to."""
    paths = list(dict.fromkeys((path, was.path)))
    listing = ("rev-list", f"-{_VERSIONS_TRIED}", "HEAD", "--", *paths)
    for commit in git_text(checkout.top, *listing).split() if checkout.repository else []:
        then = Checkout(checkout.top, confined=True, commit=commit)
        for old in (digests.lines_in(then.read(name) or b"") for name in paths):
            if span := digests.find_span(old, was.digest, was.lines[0] if was.lines else 1):
                return _mapped(old, digests.lines_in(checkout.read(path) or b""), span, was)
    return None


def _mapped(old: list[bytes], new: list[bytes], span: Lines, was: Referent) -> Lines:
    start, end = span[0] - 1, span[1]
    kept: list[int] = []
    for change, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if old_start < end and start < old_end and change == "equal":
            kept += [new_start + max(start - old_start, 0), new_end - max(old_end - end, 0)]
        elif old_start < end and start < old_end and change == "replace":
            kept += [new_start, new_end]
    if not kept:
        raise KinError(f"The lines {was} were deleted.", "Name others with --referent, or `kin invalidate` the node.")
    return kept[0] + 1, kept[-1]
