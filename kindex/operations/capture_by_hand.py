"""kin capture fix and kin capture debrief."""

from collections.abc import Sequence
from typing import Annotated

from kindex.capture import structured
from kindex.operations.add import Added, add
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.workspace import Workspace
from kindex.writing import new_node
from kindex.writing.changeset import Changeset
from kindex.writing.referents import stored_path
from vault.editor import NodeEditor
from vault.names import split_tags
from vault.schema import Audience

Title = Annotated[str, Param("By default, from its first sentence.", rare=True)]
Tags = Annotated[Sequence[str], Param("More tags.", split=split_tags, rare=True)]
Readers = Annotated[Audience | None, Param("By default the repository's, and private outside one.", rare=True)]
DryRun = Annotated[bool, Param("Say what would happen, and write nothing.", rare=True)]


class Fix(Added):
    files: list[str]
    commit: str


class Debrief(Added):
    # The name of the session tag that it is tied to.
    session_tag: str


def _render_fix(fix: Fix, show_path: ShowPath) -> str:
    return add.render(fix, show_path) + f"\n  comes up at a change to: {', '.join(fix['files'])}" * bool(fix["files"])


def _render_debrief(debrief: Debrief, show_path: ShowPath) -> str:
    tag = debrief["session_tag"]
    return add.render(debrief, show_path) + f"\n  tied, privately, to the session tag: {tag}" * bool(tag)


@operation(_render_fix, "adds")
def capture_fix(
    workspace: Workspace,
    *,
    symptom: Annotated[str, Param("What went wrong, as someone would notice it.")],
    cause: Annotated[str, Param("Why it did.")],
    resolution: Annotated[str, Param("What mended it.")],
    error: Annotated[str, Param("The error's own words. Secrets and local paths are taken out.", stdin=True)] = "",
    files: Annotated[Sequence[str], Param("The files that it concerns. By default, those of the commit.")] = (),
    commit: Annotated[str, Param("The commit that made the fix, such as HEAD.", rare=True)] = "",
    title: Title = "",
    tags: Tags = (),
    audience: Readers = None,
    dry_run: DryRun = False,
) -> Fix:
    """Record a bug's fix: a search for the error, or a change to its files, then brings it back.

    It is a decision with the tag `fix`, and is shared or private as with `add`.
    """
    commit = commit.strip() and structured.commit_named(workspace, commit.strip())
    text = structured.fix_text(symptom, cause, resolution, structured.portable_error(workspace, error), commit)
    store = workspace.home_for(new_node.choose_audience(workspace, audience))
    paths = sorted({stored_path(workspace, file, store)[1] for file in files})
    paths = paths or (structured.files_changed_by(workspace, commit) if commit else [])
    added = add(
        workspace,
        text,
        node_type="decision",
        title=title.strip() or structured.titled("Fix", symptom),
        tags=["fix", *tags],
        audience=audience,
        dry_run=dry_run,
        more_fields={"files": [*paths]},
    )
    return {**added, "files": paths, "commit": commit}


def _listed(what: str) -> Param:
    return Param(f"{what} Repeat it for more.", split=lambda item: [item])


@operation(_render_debrief, "adds")
def capture_debrief(
    workspace: Workspace,
    *,
    goal: Annotated[str, Param("What the work set out to do.")],
    worked: Annotated[Sequence[str], _listed("Something that worked.")] = (),
    failed: Annotated[Sequence[str], _listed("Something that failed, and why.")] = (),
    lessons: Annotated[Sequence[str], _listed("What to know next time.")] = (),
    remaining: Annotated[Sequence[str], _listed("A step that is left.")] = (),
    title: Title = "",
    tags: Tags = (),
    audience: Readers = None,
    dry_run: DryRun = False,
) -> Debrief:
    """Record a debrief: what a piece of work taught, and what is left of it.

    It is shared or private as with `add`. Your open session tag gets a link to it, and its remaining steps.
    """
    lists = {"Lessons": lessons, "What worked": worked, "What failed": failed, "What remains": remaining}
    session_tag = ""

    def tie(changes: Changeset, debrief: NodeEditor) -> None:
        nonlocal session_tag
        session_tag = structured.tie_to_the_open_tag(changes, debrief, remaining)

    added = add(
        workspace,
        structured.debrief_text(goal, lists),
        node_type="document",
        title=title.strip() or structured.titled("Debrief", goal),
        tags=["debrief", *tags],
        audience=audience,
        dry_run=dry_run,
        alongside=tie,
    )
    return {**added, "session_tag": session_tag}
