"""kin status."""

import os
from collections import Counter
from typing import Annotated, TypedDict, cast

from kindex.graph.census import take_census
from kindex.graph.selection import Scope, Selection
from kindex.operations.common import GraphScope, Mine, counted, people
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.state.candidates import waiting_by_project
from kindex.transfer.finding import awaiting_migration
from kindex.workspace import Workspace
from vault.names import fold, split_commas
from vault.schema import OPERATIONAL_TYPES, NodeType


class StoreCount(TypedDict):
    kind: str
    folder: str
    nodes: int
    files_with_errors: int


class Counts(TypedDict):
    nodes: int
    semantic_nodes: int
    stored_nodes: int
    edges: int
    stored_edges: int
    ignored_domain_edges: int
    ignored_session_edges: int
    ignored_other_edges: int
    metrics_schema: int
    orphans: int
    types: dict[str, int]
    profile: str | None
    profile_source: str
    stores: list[StoreCount]
    candidates: int
    reminders: int
    # What kindex 0.49 left, and `kin migrate` has not brought in.
    to_migrate: list[str]


class Rule(TypedDict):
    id: str
    title: str
    action: str
    trigger: str
    owner: str
    expires: str
    scope: str


class Rules(TypedDict):
    trigger: str | None
    owner: str | None
    constraints: list[Rule]
    checkpoints: list[Rule]
    watches: list[Rule]
    directives: list[Rule]


def _render(result: Counts | Rules, show_path: ShowPath) -> str:
    if "constraints" in result:
        return _render_rules(cast(Rules, result))
    return _render_counts(result, show_path)


def _render_counts(counts: Counts, show_path: ShowPath) -> str:
    lines = [f"Profile: {counts['profile']} (via {counts['profile_source']})"] if counts["profile"] else []
    unresolved = counts["ignored_other_edges"]
    lines += [
        f"Nodes:   {counts['nodes']:,}",
        f"Edges:   {counts['edges']:,}" + (f", and {counted(unresolved, 'link')} to no node" if unresolved else ""),
        f"Orphans: {counts['orphans']:,}",
    ]
    lines += [f"Reminders: {counts['reminders']:,}"] * bool(counts["reminders"])
    if counts["types"]:
        lines += ["", *(f"  {name:<12}{count:>7,}" for name, count in counts["types"].items())]
    lines.append("")
    for store in counts["stores"]:
        errors = f", {store['files_with_errors']:,} with errors" if store["files_with_errors"] else ""
        sharing = "Shared: " if store["kind"] == "repository" else "Private:"
        lines.append(f"{sharing} {show_path(store['folder'])} ({counted(store['nodes'], 'node')}{errors})")
    if counts["candidates"]:
        lines += ["", f"To review: {counted(counts['candidates'], 'candidate')}. Run `kin review`."]
    lines += [f"kindex 0.49 left {show_path(path)}. Run `kin migrate` to bring it in." for path in counts["to_migrate"]]
    return "\n".join(lines)


def _render_rules(rules: Rules) -> str:
    lines = []
    for heading, members in (
        ("Constraints", rules["constraints"]),
        ("Checkpoints", rules["checkpoints"]),
        ("Watches", rules["watches"]),
        ("Directives", rules["directives"]),
    ):
        lines += [heading] if members else []
        for rule in members:
            details = [f"{key}: {value}" for key, value in rule.items() if value and key not in ("id", "title")]
            lines.append(f"  {rule['title']} ({', '.join([rule['id'], *details])})")
    return "\n".join(lines) or "No constraints, checkpoints, watches or directives match."


@operation(_render)
def status(
    workspace: Workspace,
    *,
    node_type: Annotated[
        NodeType | None, Param("List the rules of this type, or count only its nodes.", flag="type")
    ] = None,
    trigger: Annotated[str, Param("List the rules for this event, such as pre-deploy.")] = "",
    owner: Annotated[str, Param("List the rules and watches of this owner.")] = "",
    mine: Mine = False,
    graph: GraphScope = "auto",
) -> Counts | Rules:
    """Count nodes and links or, with a filter, list the constraints, checkpoints, watches and directives in force."""
    if not (trigger or owner or mine or node_type in OPERATIONAL_TYPES):
        counts = count_everything(workspace, graph)
        workspace.mention_a_missing_driver()
        if node_type:
            counts["types"] = {node_type: counts["types"].get(node_type, 0)}
        return counts
    workspace.mention_withheld_rules()
    types = [node_type] if node_type else OPERATIONAL_TYPES
    selection = Selection(types=types, people=people(workspace, mine), scope=graph, project=workspace.project.key)
    rules: dict[str, list[Rule]] = {name: [] for name in (*types, *OPERATIONAL_TYPES)}
    for record in workspace.graph.select(selection):
        node = record.node()
        events = [fold(event) for event in split_commas(node.text("trigger"))]
        # Watches and directives hold at every event, unless they name one.
        is_due = not trigger or fold(trigger) in events or (not events and node.type in ("watch", "directive"))
        if is_due and (not owner or fold(owner) == fold(node.text("owner"))):
            rules[node.type].append({
                "id": node.id,
                "title": node.title,
                "action": node.text("action").lower() or ("warn" if node.type == "constraint" else ""),
                "trigger": node.text("trigger"),
                "owner": node.text("owner"),
                "expires": node.expires,
                "scope": node.text("scope"),
            })  # fmt: skip
    return {
        "trigger": trigger or None,
        "owner": owner or (workspace.user if mine else None),
        "constraints": rules["constraint"],
        "checkpoints": rules["checkpoint"],
        "watches": rules["watch"],
        "directives": rules["directive"],
    }


def count_everything(workspace: Workspace, scope: Scope = "auto") -> Counts:
    types: Counter[str] = Counter()
    stores: list[StoreCount] = []
    for cache in workspace.graph.caches:
        if Selection(scope=scope).covers(cache.store):
            types.update(dict(cache.rows("SELECT type, count(*) FROM nodes GROUP BY type")))
            faulty = cache.rows("SELECT count(DISTINCT node) FROM problems WHERE severity = 'error'")[0][0]
            store = cache.store
            stores.append(
                {"kind": store.kind, "folder": store.root, "nodes": cache.totals()[0], "files_with_errors": faulty}
            )
    census = take_census(workspace.graph, scope)
    semantic = types.total() - types["session"]
    return {
        "nodes": semantic,
        "semantic_nodes": semantic,
        "stored_nodes": types.total(),
        "edges": census.edges,
        "stored_edges": census.edges + census.session_edges + census.unresolved_edges,
        "ignored_domain_edges": 0,  # A shared tag is never an edge here.
        "ignored_session_edges": census.session_edges,
        "ignored_other_edges": census.unresolved_edges,
        "metrics_schema": 2,
        "orphans": sum(map(len, census.orphan_paths)),
        "types": dict(types.most_common()),
        "profile": workspace.config.profile or None,
        "profile_source": workspace.config.profile_source,
        "stores": stores,
        "candidates": _waiting_candidates(workspace),
        "reminders": _pending_reminders(workspace),
        "to_migrate": [found.path for found in awaiting_migration(workspace)],
    }


def _waiting_candidates(workspace: Workspace) -> int:
    if not os.path.exists(workspace.data_path("state.db")):
        return 0
    waiting = waiting_by_project(workspace.state)
    return sum(waiting.get(project, 0) for project in {"", workspace.project.key})


def _pending_reminders(workspace: Workspace) -> int:
    query = "SELECT count(*) FROM reminders WHERE status NOT IN ('completed', 'cancelled')"
    return workspace.state.rows(query)[0][0] if os.path.exists(workspace.data_path("state.db")) else 0
