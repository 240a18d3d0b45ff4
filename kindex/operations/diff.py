"""kin diff."""

import re
from typing import Annotated, Literal

from kindex.history.commit_log import log_of
from kindex.history.comparison import between, stores_changed, up_to_now
from kindex.history.loosening import loosenings
from kindex.history.steps import Step
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.diff_report import Changed, Kind, Report, as_markdown, as_text
from kindex.operations.events import diffs_of
from kindex.workspace import Workspace
from vault import commits
from vault.commits import shallow_hint
from vault.errors import KinError
from vault.git import Repository
from vault.names import fold, link_identity, stem
from vault.node import Node

_KINDS: dict[str, Kind] = {"added": "added", "superseded": "superseded", "deleted": "removed"}


def _render(report: Report, _: ShowPath) -> str:
    return as_markdown(report) if report["format"] == "markdown" else as_text(report)


@operation(_render, wants_json=lambda arguments: arguments.get("format") == "json")
def diff(
    workspace: Workspace,
    revisions: Annotated[
        str,
        Param("BASE..TIP, or just BASE to include the work tree. By default, the main branch.", "argument", "range"),
    ] = "",
    *,
    format: Annotated[Literal["text", "markdown", "json"], Param("markdown is for a pull request.")] = "text",
) -> Report:
    """See the knowledge that a branch adds, changes, supersedes or removes, since it left its base.

    A constraint that is loosened or deleted comes first. Private nodes are never in it.
    """
    if not (repository := workspace.project.repository):
        raise KinError("There are no shared nodes here to compare.", "Run this in a git repository.")
    head = commits.commit_named(repository, "HEAD")
    label, base, tip = _ends(repository, revisions.strip(), head)
    steps = []
    for store in stores_changed(repository, base, tip or head, and_since=not tip):
        if log := log_of(workspace, store):
            found = between(log, base, tip) if tip else up_to_now(workspace, log, base)
            steps += [step for step in map(_without_private, found) if step.ends]
    steps.sort(key=lambda step: (step.version.node.type != "constraint", fold(step.version.node.title)))
    successors = _successors(steps)
    report: Report = {
        "range": label, "base": base, "tip": tip, "format": format,
        "loosened": [], "added": [], "changed": [], "superseded": [], "removed": [],
    }  # fmt: skip
    for place, step in enumerate(steps):
        changed = _changed(step, successors.get(place))
        report[_KINDS.get(step.action, "changed")].append(changed)
        report["loosened"] += [changed] * bool(changed["loosened"])
    return report


def _ends(repository: Repository, revisions: str, head: str) -> tuple[str, str, str]:
    """The range's name, the commit where the branch left its base, and its tip. No tip means the work tree."""

    def commit(name: str) -> str:
        return commits.required_commit(repository, name or "HEAD")

    if not revisions and not head:
        return "the work tree", "", ""
    first, *rest = re.split(r"\.{2,3}", revisions, maxsplit=1)
    bases = [first] if revisions else commits.main_branches(repository)
    if not bases:
        raise KinError(
            "This clone has no main branch to compare with.",
            "Fetch it, or name the base. `kin diff HEAD` has what is not committed.",
        )
    tip = commit(rest[0]) if rest else ""
    label = revisions if rest else f"the work tree, against {bases[0]}"
    if not (shared := commits.merge_bases(repository, tip or head, *map(commit, bases))):
        raise KinError(
            f"git finds no common commit for {label}.", shallow_hint(repository).strip() or "Name another base."
        )
    return label, shared[0], tip


def _without_private(step: Step) -> Step:
    """A private node in the repository is a mistake, which a pull request must not repeat."""
    old, new = (version if version and version.node.audience != "private" else None for version in (step.old, step.new))
    return step._replace(old=old, new=new)


def _successors(steps: list[Step]) -> dict[int, Node]:
    """For the place of each node that the range supersedes, the one that holds in the end."""
    replacing = {
        link_identity(edge.target): step
        for step in steps
        for edge in (step.new.node.edges if step.new else [])
        if edge.type == "supersedes"
    }
    found = {}
    for place, step in enumerate(steps):
        chain = [step]
        for member in chain if step.action == "superseded" else []:
            names = (member.version.node.id, stem(member.version.path), member.version.node.title)
            chain += [
                replacing[name] for name in map(fold, names) if name in replacing and replacing[name] not in chain
            ][:1]
        if len(chain) > 1:
            found[place] = chain[-1].version.node
    return found


def _changed(step: Step, successor: Node | None) -> Changed:
    node, paths = step.version.node, [step.store.prefix + version.path for version in step.ends]
    return {
        "id": node.id,
        "type": node.type,
        "title": node.title,
        "path": paths[-1],
        "moved_from": paths[0] if paths[0] != paths[-1] else "",
        "superseded_by": {"id": successor.id, "title": successor.title} if successor else None,
        "loosened": loosenings(step.old.node, successor or (step.new and step.new.node)) if step.old else [],
        "diffs": diffs_of(step) if step.new else {},
    }
