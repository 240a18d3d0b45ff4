"""The one node that a user's word for it means."""

import os

from kindex.cache.cache import Record
from kindex.cache.keys import BY_ALIAS, BY_FILE, BY_ID, BY_TITLE
from kindex.graph.selection import Selection
from kindex.workspace import Workspace
from vault.addresses import address_in
from vault.errors import KinError
from vault.names import fold, link_identity, without_extension

MIN_ID_PREFIX = 4


def find(workspace: Workspace, name: str, *, to_read: bool = False, or_derived: bool = False) -> Record:
    """Never a guess: a write to the wrong node is worse than a refusal."""
    if not (found := named(workspace, name)):
        from kindex.derived import lookup

        if (found := lookup.named(workspace, name)) and not or_derived:
            cause = f"'{name[:200]}' is derived from code or a commit, and is no node file."
            raise KinError(cause, "`kin show` and `kin link` take it. To record something about it, add a node.")
    if len(found) == 1:
        return found[0]
    if not found:
        if address_in(name):
            hint = (
                "Check its path and name. Code and commits are known after `kin ingest code` and `kin ingest commits`."
            )
            raise KinError(f"Nothing is at {name[:200]}.", hint)
        if os.path.isfile(name.partition("::")[0]) and without_extension(name) == name:
            hint = "Source files and their symbols are nodes after `kin ingest code`. `kin register` takes any file."
            raise KinError(f"No node is called '{name[:200]}'.", hint)
        raise KinError(f"No node is called '{name[:200]}'.", _near_matches(workspace, name))
    if len({fold(record.id) for record in found}) == 1:
        files = " and ".join(workspace.display(record.file) for record in found)
        cause = f"The id {found[0].id} is in {len(found)} files: {files}."
        if not to_read:
            raise KinError(cause, "Name the file that you mean, and give the other a new id.")
        workspace.notify(f"{cause} This is the first.")
        return found[0]
    raise KinError(f"'{name}' could mean {len(found)} nodes. Use one of these ids:", _listed(found[:10]))


def named(workspace: Workspace, name: str) -> list[Record]:
    graph, name = workspace.graph, name.strip()
    name = name[2:-2].partition("|")[0] if name.startswith("[[") and name.endswith("]]") else name

    if found := graph.called(fold(name), BY_ID):
        return found
    if without_extension(name) != name:
        folders = (os.getcwd(), workspace.project.start, workspace.project.top, *(s.root for s in workspace.stores))
        for folder in folders:
            if found := graph.at_file(os.path.realpath(os.path.join(folder, os.path.expanduser(name)))):
                return found
    for key, kind in ((name, BY_TITLE), (name, BY_ALIAS), (without_extension(name), BY_FILE)):
        if found := graph.called(fold(key), kind):
            # A replacement often keeps the title of what it superseded.
            return [record for record in found if record.live] or found
    if found := graph.called(link_identity(name), BY_ID):
        return found
    return graph.with_id_prefix(fold(name)) if len(name) >= MIN_ID_PREFIX else []


def _near_matches(workspace: Workspace, name: str) -> str:
    from kindex.search.ranking import rank

    hits = rank(workspace.graph, name[:200], Selection(), limit=3)[:3]
    return f"The nearest are:{_listed([hit.record for hit in hits])}" if hits else "Look for it with `kin search`."


def _listed(records: list[Record]) -> str:
    notes = (it.path.partition("::")[0] if it.store.kind == "derived" else it.audience for it in records)
    return "".join(f"\n  {it.id}  [{it.type}] {it.title} ({note})" for it, note in zip(records, notes, strict=True))
