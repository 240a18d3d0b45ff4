"""kin add."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, TypedDict

from kindex.cache.cache import Record
from kindex.cache.keys import BY_TITLE
from kindex.graph.links import link_name, resolve
from kindex.graph.selection import Selection
from kindex.operations.common import SourceRefs, WriteScope
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.search.likeness import mentioned, near_twins
from kindex.workspace import Workspace
from kindex.writing import new_node
from kindex.writing.changeset import Changeset
from vault import dates
from vault.editor import NodeEditor
from vault.errors import UsageError
from vault.markdown import outline
from vault.names import clean_tags, fold, split_tags
from vault.node import Edge, Header, Plain
from vault.schema import RULE_TYPES, Action, AddableType, Audience
from vault.store import Store


class Related(TypedDict):
    id: str
    title: str


class Twin(Related):
    likeness: float


class Added(TypedDict):
    id: str
    type: str
    title: str
    audience: str
    file: str
    # False when an identical node was there already, and in a dry run.
    created: bool
    existing: bool
    dry_run: bool
    changed: list[str]
    linked: list[Related]
    similar: list[Twin]


def _render(added: Added, show_path: ShowPath) -> str:
    if added["existing"]:
        has_new_tags = added["file"] in added["changed"]
        lines = [f"Already there{', now with the new tags' * has_new_tags}: {added['title']} ({added['id']})"]
    elif added["dry_run"]:
        lines = [f"Would create {added['type']}: {added['title']}"]
    else:
        lines = [f"Created {added['type']}: {added['title']} ({added['id']})"]
    lines.append(f"  {added['audience']}: {show_path(added['file'])}")
    lines += [f"  linked to: {other['title']} ({other['id']})" for other in added["linked"]]
    lines += [f"  much like: {twin['title']} ({twin['id']})" for twin in added["similar"]]
    if added["similar"]:
        lines.append("  If it says the same, edit or supersede that node instead.")
    return "\n".join(lines)


def _whole(pattern: str) -> list[str]:
    """A comma is part of a pattern."""
    return [pattern] if pattern else []


@operation(_render, "adds")
def add(
    workspace: Workspace,
    text: Annotated[str, Param("What to record. All of it is kept.", "words", stdin=True)],
    *,
    node_type: Annotated[AddableType, Param("What kind of knowledge it is.", flag="type")] = "concept",
    title: Annotated[str, Param("By default, the text's heading or first sentence.")] = "",
    tags: Annotated[Sequence[str], Param("Tags.", split=split_tags)] = (),
    domains: Annotated[Sequence[str], Param("More tags.", split=split_tags, only="mcp")] = (),
    audience: Annotated[
        Audience | None, Param("By default the repository's, and private outside one.", explained=True)
    ] = None,
    graph: WriteScope = "auto",
    paths: Annotated[Sequence[str], Param("Globs of the files that it governs.", explained=True)] = (),
    forbid: Annotated[
        Sequence[str],
        Param("A regular expression that no added line may match. Repeat it for more.", split=_whole, explained=True),
    ] = (),
    require_change: Annotated[
        Sequence[str], Param("Globs of files that must change when its paths do.", rare=True)
    ] = (),
    expires: Annotated[str, Param("The last day on which it holds.")] = "",
    trigger: Annotated[str, Param("The event at which a rule applies, such as pre-deploy.")] = "",
    action: Annotated[Action | None, Param("What a broken constraint calls for.")] = None,
    scope: Annotated[
        str, Param("Where a directive applies. global ties a private node to no project.", rare=True)
    ] = "",
    owner: Annotated[str, Param("Who answers for it.", rare=True)] = "",
    resets: Annotated[str, Param("When a directive's state starts afresh, such as weekly.", rare=True)] = "",
    attention_trigger: Annotated[Sequence[str], Param("Words that should call it to mind.", explained=True)] = (),
    source_refs: SourceRefs = (),
    referent: Annotated[
        str,
        Param(
            "What it describes: PATH, PATH:10-20, PATH::Class.method or a URL. It is stale once that changes.",
            explained=True,
        ),
    ] = "",
    referent_digest: Annotated[str, Param("The SHA-256 of a referent that kin cannot read.")] = "",
    referent_scope: Annotated[Literal["file", "url", "repo"] | None, Param("What the digest is of.")] = None,
    asserted_at: Annotated[str, Param("When the claim was made.")] = "",
    true_of: Annotated[str, Param("When the referent was seen in that state.")] = "",
    dry_run: Annotated[bool, Param("Say what would happen, and write nothing.", rare=True)] = False,
    # For operations that build on this one: more of the header, and changes to write together with the node.
    more_fields: Header | None = None,
    alongside: Callable[[Changeset, NodeEditor], None] | None = None,
) -> Added:
    """Record a decision, a constraint or anything else that later work should know.

    It is shared with the team in a repository that has run `kin init`, and private anywhere else.
    Nodes that the text names by title are linked. An identical node is returned, not doubled.
    """
    body = new_node.body_from(text)
    title = " ".join(title.split()) or new_node.title_from(body)
    if not title:
        raise UsageError("There is no text to add.", "Give it as arguments, or on standard input.")
    if not referent and (referent_digest or referent_scope or true_of):
        raise UsageError("A digest, its scope and its time need a referent.", "Give --referent too.")
    if scope.strip().lower() in ("private", "personal") and not audience and graph != "global":
        raise UsageError(f"A scope of '{scope}' does not keep a node private.", "Use `--audience private`.")
    chosen_audience = new_node.choose_audience(workspace, audience, graph)
    store = workspace.home_for(chosen_audience)
    for_all_projects = store.shared or graph == "global" or scope == "global"
    all_tags = clean_tags([*tags, *domains])
    fields: Header = {
        "type": node_type,
        "title": title,
        "expires": new_node.date_argument(expires),
        "paths": list(paths),
        "forbid": list(forbid),
        "require_change": list(require_change),
        "trigger": trigger,
        "action": action or "",
        "scope": scope,
        "owner": owner,
        "resets": resets,
        "attention_triggers": list(attention_trigger),
        "project": "" if for_all_projects else workspace.project.key,
        "asserted_at": Plain(asserted_at and dates.read_time(asserted_at)),
        **(more_fields or {}),
    }
    if referent:
        from kindex.writing.referents import as_field, bind

        bound = bind(workspace, store, referent, referent_digest, referent_scope, project=str(fields["project"]))
        fields["referent"] = as_field(bound, true_of)

    if (forbid or require_change) and node_type not in RULE_TYPES:
        raise UsageError(
            f"Only a constraint or a checkpoint is enforced, and this is a {node_type}.", "Add --type constraint."
        )
    if action and node_type not in RULE_TYPES:
        workspace.notify(f"Only a constraint acts on '{action}', and this is a {node_type}.")
    if "" < str(fields["expires"]) < dates.today():
        workspace.notify(f"{fields['expires']} is past, so the node is left out of default results.")
    changes = Changeset(workspace, "add")
    existing = _identical(workspace, store, chosen_audience, fields, body)
    linked: list[tuple[str, Record]] = []
    twins = []
    if existing:
        known = {fold(tag) for tag in existing.node().tags}
        if new_tags := [tag for tag in all_tags if fold(tag) not in known]:
            changes.open(existing).add_tags(new_tags)
        node_id, file = existing.id, existing.file
    else:
        twins = near_twins(workspace.graph, f"{title}\n{body}")
        linked = [("spawned_from", find(workspace, name)) for name in source_refs]
        linked += [("relates_to", record) for record in to_link(workspace, store, title, body)]
        edges = [Edge(edge_type, link_name(workspace.graph, record)) for edge_type, record in linked]
        editor = new_node.create(
            changes, store, fields | {"audience": chosen_audience, "tags": [*all_tags]}, edges, body
        )
        node_id, file = editor.node.id, store.file(editor.path)
    if alongside:
        alongside(changes, changes.open(existing) if existing else editor)
    if dry_run:
        changes.check()
    return {
        "id": node_id,
        "type": node_type,
        "title": title,
        "audience": chosen_audience,
        "file": file,
        "created": not existing and not dry_run,
        "existing": bool(existing),
        "dry_run": dry_run,
        "changed": [] if dry_run else changes.commit(),
        "linked": [{"id": record.id, "title": record.title} for _, record in linked],
        "similar": [{"id": record.id, "title": record.title, "likeness": likeness} for record, likeness in twins],
    }


def _identical(workspace: Workspace, store: Store, audience: str, fields: Header, body: str) -> Record | None:
    """A live node on the same side of the sharing line that says the same, and has every field asked for."""
    for record in workspace.graph.called(fold(str(fields["title"])), BY_TITLE):
        if not record.live or (record.store.shared, record.audience) != (store.shared, audience):
            continue
        node = record.node()
        held = node.fields | {"type": node.type, "title": node.title, "expires": node.expires}
        agrees = all(_timeless(held.get(key)) == _timeless(value) for key, value in fields.items() if value)
        if agrees and node.body.split() == body.split() and record.project == fields["project"]:
            return record
    return None


def _timeless(value: object) -> object:
    return value | {"true_of": ""} if isinstance(value, dict) else value


def to_link(workspace: Workspace, store: Store, title: str, body: str) -> list[Record]:
    graph = workspace.graph
    selection = Selection(scope="project" if store.shared else "auto", project=workspace.project.key)
    linked_by_hand = {resolve(graph, link.target, store, "") for link in outline(body).links[:200]}
    return [
        record
        for record in mentioned(graph, f"{title}\n{body}", selection)
        if record not in linked_by_hand and fold(record.title) != fold(title)
    ]
