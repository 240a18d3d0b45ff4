"""Whether the thing that a node describes is still as it was."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from kindex.cache.cache import Record
from kindex.trust import digests
from kindex.trust.checkout import Checkout
from kindex.trust.referent import Lines, Referent
from vault.errors import KinError
from vault.store import is_inside

# `unhashable` is what kin never checks, such as a URL. `unreadable` is what it should check, and cannot.
State = Literal["fresh", "stale", "missing", "unreadable", "unhashable"]


class Sighting(NamedTuple):
    state: State
    # Where it is now and, if it was read, the digest that it has there.
    referent: Referent
    note: str = ""


def check(record: Record, base_dir: str = "") -> Sighting | None:
    """None if it has no referent."""
    if not (referent := Referent.of(record.header()[3])):
        return None
    if not referent.is_checkable:
        return Sighting("unhashable", referent, "kin checks no URL or repository state, and fetches nothing.")
    if record.store.commit and not record.store.shared:
        return Sighting("unhashable", referent, "A private node's referent is not checked in a view of the past.")
    try:
        sighting = _look(checkout_of(record, referent, base_dir), referent)
    except KinError as error:
        sighting = Sighting("unreadable", referent, error.cause)
    if sighting.state != "fresh" and not base_dir and _is_adrift(record, referent):
        return Sighting("unhashable", referent, "The node names no project, so this may be another one's file.")
    return sighting


def checkout_of(record: Record, referent: Referent, base_dir: str = "") -> Checkout:
    cache, store = record.cache, record.store
    key, top = cache.project
    project = _project_of(record)
    if base_dir or store.shared:
        top = base_dir or store.top
    elif project and project != key:
        top = os.path.realpath(os.path.expanduser(project))
        if not os.path.isdir(top) and not referent.path.startswith(("/", "~")):
            raise KinError(f"Its project {project} is not there.")
    if (Checkout, top) not in cache.memo:
        memos = os.path.join(os.path.dirname(cache.file), "renames") if cache.file else ""
        cache.memo[Checkout, top] = Checkout(top, confined=store.shared, commit=store.commit, memos=memos)
    checkout: Checkout = cache.memo[Checkout, top]
    return checkout


def _project_of(record: Record) -> str:
    return record.project if record.project.startswith(("/", "~")) else ""


def _is_adrift(record: Record, referent: Referent) -> bool:
    return not (record.store.shared or _project_of(record) or referent.path.startswith(("/", "~")))


def _look(checkout: Checkout, was: Referent) -> Sighting:
    if not (path := checkout.current_name(was.path)):
        return Sighting("missing", was, f"{was.path} is gone, and git knows no new name for it.")
    now = was._replace(path=path)
    if not was.digest:
        return Sighting("unhashable", now, "It has no digest to compare with.")
    if not digests.is_known(was.digest):
        raise KinError(f"This kin cannot check the digest '{was.digest[:30]}'.")
    if (data := checkout.read(path)) is None:
        if was.digest.startswith("sha256:"):
            return Sighting("unhashable", now, f"{path} is not a file, and its digest was given by hand.")
        return Sighting("missing", now, f"{path} is no longer a file.")
    if was.digest.startswith("symbol1:"):
        from kindex.code.symbols import NoSuchSymbol

        try:
            part = digests.of_symbol(data, path, was.symbol)
        except NoSuchSymbol as error:
            return Sighting("missing", now, error.cause)
        now, is_fresh = now._replace(lines=part.lines, digest=part.digest), part.digest == was.digest
    elif was.digest.startswith("span1:"):
        lines = digests.find_span(digests.lines_in(data), was.digest, max(was.lines[0], 1) if was.lines else 1)
        now, is_fresh = now._replace(lines=lines) if lines else now._replace(digest=""), bool(lines)
    elif not (is_fresh := digests.fits_file(data, was.digest)):
        now = now._replace(digest=digests.of_file(data).digest)
    return Sighting("fresh", now) if is_fresh else Sighting("stale", now, f"{now} has changed.")


def referring_to(records: list[Record], file: str, lines: Lines | None) -> Iterator[tuple[Record, Referent]]:
    """Those whose referent is now in this file or folder, or is a folder around it."""
    for record in records:
        if not (referent := Referent.of(record.header()[3])) or not referent.path:
            continue
        try:
            checkout = checkout_of(record, referent)
            referent = referent._replace(path=checkout.current_name(referent.path) or referent.path)
            place = checkout.file(referent.path)
        except KinError:
            continue
        if is_inside(place, file) or is_inside(file, place):
            referent = sighting.referent if (sighting := check(record)) else referent
            if not lines or not referent.lines or (referent.lines[0] <= lines[1] and lines[0] <= referent.lines[1]):
                yield record, referent
