"""kin stale."""

import os
from typing import Annotated, TypedDict, cast

from kindex.cache.cache import Record
from kindex.graph.selection import Selection
from kindex.graph.succession import phase_of
from kindex.operations.common import Written, counted, render_written, written
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.operations.locking import Force
from kindex.trust.claim import is_verified
from kindex.trust.freshness import Sighting, check
from kindex.trust.referent import Referent
from kindex.workspace import Workspace
from vault.errors import KinError, UsageError
from vault.node import mapping_in, one_line


class Bound(TypedDict):
    id: str
    title: str
    # As the node names it, and where it is now.
    referent: str
    now: str
    expected_digest: str
    actual_digest: str | None
    note: str


class Sweep(TypedDict):
    checked: int
    fresh: int
    unhashable: int
    stale: list[Bound]
    missing: list[Bound]
    unreadable: list[Bound]
    # Those of the fresh ones that are in another file or at other lines.
    moved: list[Bound]
    # The unhashable ones.
    unchecked: list[Bound]
    # Always empty, as no mark is stored. kindex 0.49's clients read it.
    cleared: list[Bound]


class Rebound(Written):
    rebound: str
    content_digest: str
    true_of: str


def _render(result: Sweep | Rebound, show_path: ShowPath) -> str:
    if "rebound" in result:
        return render_written(cast(Rebound, result), show_path)
    groups = {"stale": result["stale"], "missing": result["missing"], "unreadable": result["unreadable"]}
    counts = {"fresh": result["fresh"], **{name: len(nodes) for name, nodes in groups.items()}}
    counts["unhashable"] = result["unhashable"]
    summary = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    lines = [f"Checked {counted(result['checked'], 'referent')}: {summary}." if summary else "No node has a referent."]
    for name, nodes in (groups | {"moved": result["moved"], "unhashable": result["unchecked"]}).items():
        lines += [f"  [{name}] {node['title']} ({node['id']})\n    {one_line(node['note'])}" for node in nodes]
    if any(groups.values()):
        lines.append("If a node still holds, run `kin stale --rebind NODE`. If not, supersede or invalidate it.")
    return "\n".join(lines)


@operation(_render, "changes", locked=False, quotes_nodes=True)
def stale(
    workspace: Workspace,
    *,
    base_dir: Annotated[str, Param("Look for the files under this folder, not the top of their project.")] = "",
    rebind: Annotated[str, Param("A node that you have checked still holds: bind it to what is there now.")] = "",
    referent: Annotated[str, Param("With rebind: PATH, PATH:10-20, PATH::SYMBOL or a URL to bind it to.")] = "",
    referent_digest: Annotated[str, Param("With rebind: the SHA-256 of a referent that kin cannot read.")] = "",
    force: Force = False,
) -> Sweep | Rebound:
    """List the nodes whose referent has changed or is gone. Only rebind changes a file.

    Use it after changing code. Rebinding a verified node puts your name in place of its verifier's.
    """
    base = base_dir and os.path.realpath(os.path.join(workspace.project.start, os.path.expanduser(base_dir)))
    if base and not os.path.isdir(base):
        raise UsageError(f"There is no folder {base_dir}.", "Check --base-dir.")
    if base and referent:
        raise UsageError("A new referent is named from where you stand.", "Leave out --base-dir.")
    if rebind:
        with workspace.locked():
            return _rebind(workspace, find(workspace, rebind), base, referent, referent_digest, force)
    if referent or referent_digest:
        raise UsageError("A new referent or digest needs a node.", "Name it with --rebind.")
    records = workspace.graph.select(Selection(having=["referent"], project=workspace.project.key or None))
    bound = [(was, it) for it in records if (was := Referent.of(it.header()[3])) and phase_of(it) != "invalidated"]
    # By file, so that each is read and parsed once.
    bound.sort(key=lambda pair: (pair[0].path, pair[1].title))
    seen = [(it.state, _bound(record, was, it)) for was, record in bound if (it := check(record, base))]

    def having(state: str) -> list[Bound]:
        return [node for own, node in seen if own == state]

    return {
        "checked": len(seen),
        "fresh": len(having("fresh")),
        "unhashable": len(having("unhashable")),
        "stale": having("stale"),
        "missing": having("missing"),
        "unreadable": having("unreadable"),
        "moved": [node for node in having("fresh") if node["now"] != node["referent"]],
        "unchecked": having("unhashable"),
        "cleared": [],
    }


def _bound(record: Record, was: Referent, sighting: Sighting) -> Bound:
    state, now, note = sighting
    return {
        "id": record.id,
        "title": record.title,
        "referent": str(was),
        "now": str(now),
        "expected_digest": was.hex_digest,
        "actual_digest": (state in ("fresh", "stale") and now.hex_digest) or None,
        "note": f"{was}: {note}" if state == "unhashable" else note or f"{was} is now {now}, unchanged.",
    }


def _rebind(workspace: Workspace, record: Record, base: str, typed: str, digest: str, force: bool) -> Rebound:
    from kindex.writing import referents, verification
    from kindex.writing.changeset import Changeset
    from kindex.writing.rebinding import as_it_is_now

    changes = Changeset(workspace, "rebind", force=force)
    editor = changes.open(record)
    old = editor.node
    if not isinstance(old.fields.get("referent", {}), dict) and not record.store.shared:
        raise KinError(f"'{record.title}' uses the key 'referent' for something else.", "Rename that key in its file.")
    was = Referent.of(old.fields)
    if typed:
        now = referents.bind(workspace, record.store, typed, digest, project=record.project)
    elif digest and was:
        now = was._replace(digest=referents.given_digest(digest))
    else:
        now = as_it_is_now(workspace, record, base)
    field = referents.as_field(now)
    others = {key: value for key, value in mapping_in(old.fields, "referent").items() if key not in Referent._fields}
    editor.set("referent", others | field)
    message = f"Rebound to {now}: {record.title} ({record.id})"
    if is_verified(old) and not is_verified(editor.node):
        # Its verifier never saw this state. Whoever rebinds says that the claim holds of it.
        verification.vouch(editor, workspace.user, "rebind", str(field["true_of"]))
        message += f"\nIt is now verified by {workspace.user}, via rebind."
    return {
        **written(record, message, changes.commit()),
        "rebound": record.id,
        "content_digest": now.hex_digest,
        "true_of": str(field["true_of"]),
    }
