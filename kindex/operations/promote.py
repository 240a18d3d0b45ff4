"""kin promote."""

from collections.abc import Sequence
from typing import Annotated, cast

from kindex.cache.cache import Record
from kindex.cache.keys import plain_words
from kindex.capture import classifying_promotion as promotion
from kindex.capture.structured import first_sentence
from kindex.operations.add import Added, add
from kindex.operations.capture_by_hand import DryRun, Tags
from kindex.operations.common import NodeName
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find, named
from kindex.workspace import Workspace
from kindex.writing import edit_policy, new_node
from kindex.writing.changeset import Changeset
from vault.errors import KinError, UsageError
from vault.markdown import outline
from vault.schema import AddableType, Audience

# A shorter heading, such as `Decision` or `Next steps`, says nothing away from its note.
_FEWEST_TITLE_WORDS = 3


class Promoted(Added):
    # The note's file, and the full name of its section.
    note: str
    section: str


def _render(result: Promoted, show_path: ShowPath) -> str:
    if result["note"] == result["file"]:
        verb = "Is already" if result["existing"] else "Would become" if result["dry_run"] else "Is now"
        return f"{verb} a {result['type']}: {result['title']} ({result['id']})\n  {show_path(result['file'])}"
    section = result["section"] and f", section {result['section']}"
    return f"{add.render(result, show_path)}\n  from: {show_path(result['note'])}{section}"


@operation(_render, "adds")
def promote(
    workspace: Workspace,
    node_id: NodeName,
    *,
    node_type: Annotated[AddableType, Param("What kind of knowledge it is.", flag="type")],
    section: Annotated[str, Param("Only the text under this heading.")] = "",
    title: Annotated[str, Param("By default the note's, or the section's heading or first sentence.", rare=True)] = "",
    tags: Tags = (),
    audience: Annotated[Audience | None, Param("By default the note's own. team shares it.", rare=True)] = None,
    paths: Annotated[Sequence[str], Param("Globs of the files that it governs.", rare=True)] = (),
    plain_links: Annotated[bool, Param("Turn links to anything but shared nodes into their words.", rare=True)] = False,
    in_place: Annotated[bool, Param("Give the note itself the type, and make no new node.", rare=True)] = False,
    dry_run: DryRun = False,
) -> Promoted:
    """Make a typed node of a note or a section.

    The note stays as it is, and the node is spawned from it. A repeat gives the same node.
    """
    note = _note_named(workspace, node_id)
    if damage := note.node().damage:
        raise KinError(f"{note.file}:{damage.line}: {damage.message}", "Repair it by hand, then try again.")
    edit_policy.require_unmanaged(workspace, note.node())
    if in_place:
        if section or title or audience or plain_links:
            raise UsageError("--in-place takes only a type, tags and paths.", "`kin set-audience` shares a whole note.")
        return _in_place(workspace, note, node_type, tags, paths, dry_run)
    section, heading, text = promotion.part_of(note, section)
    chosen = cast(Audience, new_node.choose_audience(workspace, audience or note.audience))
    is_shared = workspace.home_for(chosen).shared
    if not section and (note.type, note.store.shared) == (node_type, is_shared):
        raise KinError(f"'{note.title}' is a {node_type} already.", "Choose another type, or a --section.")
    for earlier, reason in promotion.offspring(workspace.graph, note):
        is_alike = (earlier.type, earlier.store.shared, reason) == (node_type, is_shared, promotion.reason_for(section))
        if is_alike and earlier.live:
            workspace.notify("It was promoted before, and is left as it is. `kin edit` or `kin supersede` changes it.")
            return {**_as_added(earlier, dry_run), "note": note.file, "section": section}
    visible = promotion.without_comments(heading), promotion.without_comments(text)
    if is_shared and not note.store.shared and visible != (heading, text):
        workspace.notify("The note's hidden comments are left out.")
        heading, text = visible
    if plain_links:
        text = promotion.with_private_links_as_words(workspace.graph, note, text)
    if section and not text.strip():
        raise KinError(f"The section '{section}' has no text.", "Choose another, or leave out --section.")
    if section and len(plain_words(heading)) < _FEWEST_TITLE_WORDS:
        heading = first_sentence(text)
    # A private note's tags are its owner's way of filing, and a section's are those that it holds.
    inherited = note.node().tags if not section and (note.store.shared or not is_shared) else []
    in_the_text = set(outline(text).tags)
    own_project = note.project * note.project.startswith(("/", "~"))
    try:
        added = add(
            workspace,
            text,
            node_type=node_type,
            title=title.strip() or heading,
            tags=[*(tag for tag in inherited if tag not in in_the_text), *tags],
            audience=chosen,
            paths=paths,
            dry_run=dry_run,
            more_fields={} if is_shared or note.store.shared or paths else {"project": own_project},
            alongside=lambda changes, node: promotion.tie(changes, node, note, section),
        )
    except KinError as error:
        if is_shared and "the link [[" in error.cause:
            raise KinError(error.cause, "--plain-links shares the link's words alone.") from None
        raise
    return {**added, "note": note.file, "section": section}


def _note_named(workspace: Workspace, name: str) -> Record:
    """What was promoted from a note may have its title."""
    found = named(workspace, name)
    spawned = {record for note in found for record, _ in promotion.offspring(workspace.graph, note)}
    notes = [record for record in found if record not in spawned]
    return notes[0] if len(notes) == 1 else find(workspace, name)


def _in_place(
    workspace: Workspace, note: Record, node_type: str, tags: Sequence[str], paths: Sequence[str], dry_run: bool
) -> Promoted:
    changes = Changeset(workspace, "promote")
    editor = changes.open(note)
    own = editor.node.fields.get("type")
    if own and str(own).strip().lower() not in ("document", node_type):
        raise KinError(f"'{note.title}' has a type of its own.", "Leave out --in-place, or change its file by hand.")
    if editor.node.type != node_type:
        editor.set("type", node_type)
    editor.add_tags(list(tags))
    editor.add_members("paths", [path for path in paths if path not in editor.node.texts("paths")])
    is_change = bool(changes.check())
    result = _as_added(note._replace(type=node_type), dry_run)
    changed = [] if dry_run else changes.commit()
    return {**result, "existing": not is_change, "changed": changed, "note": note.file, "section": ""}


def _as_added(record: Record, dry_run: bool) -> Added:
    return {
        "id": record.id,
        "type": record.type,
        "title": record.title,
        "audience": record.audience,
        "file": record.file,
        "created": False,
        "existing": True,
        "dry_run": dry_run,
        "changed": [],
        "linked": [],
        "similar": [],
    }
