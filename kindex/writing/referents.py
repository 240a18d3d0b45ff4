"""Binding a claim to the file, page or repository state that it describes."""

import os
import re

from kindex.cache.cache import Record
from kindex.config.project import shorten_home
from kindex.trust import digests
from kindex.trust.checkout import Checkout
from kindex.trust.freshness import checkout_of
from kindex.trust.referent import Referent, lines_within, split_place
from kindex.workspace import Workspace
from vault import dates
from vault.editor import NodeEditor
from vault.errors import KinError, UsageError
from vault.node import Header, Plain, mapping_in
from vault.store import Store, is_inside


def _real_path(workspace: Workspace, typed: str) -> str:
    """From where the user stands, or else from the project's top. Empty if there is no such file."""
    project = workspace.project
    folder = os.getcwd() if is_inside(os.getcwd(), project.top) else project.start
    places = [os.path.realpath(os.path.join(base, os.path.expanduser(typed))) for base in (folder, project.top)]
    return next(filter(os.path.exists, places), "")


def stored_path(workspace: Workspace, typed: str, store: Store) -> tuple[str, str]:
    """An existing file's real path, and how a node in `store` names it: from the project's top if it can."""
    project = workspace.project
    if not (real := _real_path(workspace, typed)):
        raise KinError(f"There is no file {typed}.", f"Give its path from {project.start}.")
    if project.key and is_inside(real, project.top):
        return real, os.path.relpath(real, project.top)
    if store.shared:
        raise KinError(
            f"{typed} is outside the repository, so a shared node cannot name it.",
            "Copy it in, or keep the node to yourself with `--audience private`.",
        )
    return real, shorten_home(real)


def bind(
    workspace: Workspace, store: Store, typed: str, digest: str = "", scope: str | None = None, *, project: str
) -> Referent:
    """`project` is the one that a private node belongs to, if any."""
    scope = scope or ("url" if "://" in typed else "file")
    if not digest and (scope != "file" or "://" in typed):
        raise UsageError("kin fetches nothing, so a URL or repo referent needs its digest.", "Give --referent-digest.")
    digest = digest and given_digest(digest)
    if "://" in typed:
        return Referent(url=typed, scope=scope * (scope == "repo"), digest=digest)
    referent = split_place(typed, lambda name: bool(_real_path(workspace, name)))
    real, path = stored_path(workspace, referent.path, store)
    if digest and (referent.lines or referent.symbol):
        raise UsageError("kin makes the digest of lines or of a symbol itself.", "Leave out --referent-digest.")
    referent = referent._replace(path=path, scope=scope * (scope == "repo"), digest=digest)
    if not digest:
        referent = digested(Checkout(workspace.project.top, confined=store.shared), referent)
    if store.shared or (project and project == workspace.project.key):
        return referent
    # A path from the top says nothing without the project that it is the top of.
    return referent._replace(path=shorten_home(real))


def share(editor: NodeEditor, record: Record) -> None:
    """`editor` has moved the private `record` to a repository, where a path goes from the top."""
    if not (referent := Referent.of(editor.node.fields)) or not referent.path:
        return
    top = checkout_of(record, referent).top
    if top == editor.store.top and not referent.path.startswith(("/", "~", "../")):
        return
    real = os.path.realpath(os.path.join(top, os.path.expanduser(referent.path)))
    if not is_inside(real, editor.store.top):
        raise KinError(
            f"Its referent {shorten_home(real)} is outside the repository, so a shared node cannot name it.",
            f"Copy it in, and run `kin stale --rebind {record.id} --referent PATH` first.",
        )
    path = os.path.relpath(real, editor.store.top)
    editor.set("referent", mapping_in(editor.node.fields, "referent") | {"path": path})


def given_digest(typed: str) -> str:
    if not re.fullmatch(r"(sha256:)?[0-9a-fA-F]{64}|[0-9a-fA-F]{40}", typed):
        raise UsageError("The referent's digest must be a SHA-256 in hex, or a git commit's id.")
    return f"{'git' if len(typed) == 40 else 'sha256'}:{typed.lower().removeprefix('sha256:')}"


def digested(checkout: Checkout, referent: Referent) -> Referent:
    """With the digest of what is there now."""
    if (data := checkout.read(referent.path)) is None:
        raise KinError(f"{referent.path} is not a file.", "Name a file, or give --referent-digest.")
    if referent.symbol:
        part = digests.of_symbol(data, referent.path, referent.symbol)._replace(lines=None)
    elif referent.lines:
        lines = digests.lines_in(data)
        part = digests.of_span(lines, lines_within(referent.lines, len(lines), referent.path))
    else:
        part = digests.of_file(data)
    return referent._replace(digest=part.digest, lines=part.lines, symbol=part.symbol)


def as_field(referent: Referent, true_of: str = "") -> Header:
    parts = referent._asdict() | {"lines": Plain(referent.span)}
    seen = Plain(dates.read_time(true_of) if true_of else dates.utc_stamp())
    return {key: value for key, value in parts.items() if value} | {"true_of": seen}
