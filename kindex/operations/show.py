"""kin show."""

import contextlib
import os
from typing import Annotated, Any, TypedDict

from kindex.cache.cache import Record
from kindex.graph.links import Link, around
from kindex.operations.common import At, NodeName, Summary, go_back_to, headline, status_in_a_word, summarise
from kindex.operations.declaration import Param, ShowPath, operation
from kindex.operations.finding import find
from kindex.sqlite import UNWRITABLE
from kindex.state import usage
from kindex.trust.reasons import Reason, reasons
from kindex.workspace import Workspace
from vault.addresses import address_in
from vault.dates import utc_stamp
from vault.node import Header, Node, Value, mapping_in, one_line
from vault.schema import EDGE_KEYS

# Header keys that have a place of their own in the result. The rest are in `extra`.
_OWN_PLACE = frozenset({
    "id", "type", "title", "status", "audience", "created", "author", "aliases", "tags", "weight", "intent",
    "source", "standing", "verified", "invalidated", "valid_at", "referent", "asserted_at", *EDGE_KEYS,
})  # fmt: skip
_KINDEX_NAMES = {"state": "current_state", "files": "file_paths"}
_LINKS_SHOWN = 40


class ShownEdge(TypedDict):
    id: str
    from_id: str
    from_title: str
    to_id: str
    to_title: str
    to_status: str
    type: str
    weight: float
    provenance: str
    created_at: str
    updated_at: str


class Shown(Summary):
    content: str
    aka: list[str]
    tags: list[str]
    domains: list[str]
    intent: str
    standing: str
    prov_who: list[str]
    prov_when: str
    prov_activity: str
    prov_why: str
    prov_source: str
    prov_method: Value | None
    verified_at: Value | None
    verified_by: Value | None
    valid_at: Value | None
    invalid_at: Value | None
    asserted_at: Value | None
    true_of: Value | None
    referent: Header | None
    trusted: bool
    untrusted_because: list[Reason]
    created_at: str
    updated_at: str
    last_accessed: str
    # In how many of their turns agents have used it.
    uses: int
    extra: dict[str, Any]
    edges_out: list[ShownEdge]
    edges_in: list[ShownEdge]
    unresolved_links: list[str]
    problems: list[str]


def _render(node: Shown, show_path: ShowPath) -> str:
    facts: dict[str, Any] = {
        "file": show_path(node["file"]),
        "author": node["prov_who"],
        "tags": node["tags"],
        "aliases": node["aka"],
        "intent": node["intent"],
        "source": node["prov_source"],
        "referent": node["referent"] and _referent_line(node["referent"]),
        "valid from": node["valid_at"],
        "valid until": node["invalid_at"],
        "verified": _verification_line(node),
        **node["extra"],
    }
    lines = [headline(node), *(f"  {key}: {one_line(value)}" for key, value in facts.items() if value)]
    lines += ["  trust: trusted"] * node["trusted"] + reason_lines(node["untrusted_because"])
    lines += [f"  problem: {problem}" for problem in node["problems"]]
    if node["content"]:
        lines += ["", node["content"]]
    links = [
        _link_line(
            "→",
            edge["type"],
            edge["to_title"],
            f"{edge['to_id']}, {edge['to_status']}".removesuffix(", active"),
            edge["provenance"],
        )
        for edge in node["edges_out"]
    ]
    links += [
        _link_line("←", edge["type"], edge["from_title"], edge["from_id"], edge["provenance"])
        for edge in node["edges_in"]
    ]
    for target in node["unresolved_links"]:
        links.append(
            f"  ? [[{target}]] " + ("is not among what is ingested" if address_in(target) else "names no node")
        )
    if links:
        lines += ["", "Links", *links[:_LINKS_SHOWN]]
    if len(links) > _LINKS_SHOWN:
        lines.append(f"  … and {len(links) - _LINKS_SHOWN} more, which --json lists")
    return "\n".join(lines)


def reason_lines(found: list[Reason]) -> list[str]:
    return [f"  untrusted ({reason['code']}): {one_line(reason['message'])}" for reason in found]


def _verification_line(node: Shown) -> str:
    parts = (("by", node["verified_by"]), ("via", node["prov_method"]), ("at", node["verified_at"]))
    return " ".join(f"{word} {one_line(value)}" for word, value in parts if value)


def _referent_line(referent: Header) -> str:
    notes = [referent.get("state"), referent.get("true_of") and f"true of {referent['true_of']}"]
    return f"{referent.get('now', '')} ({', '.join(map(str, filter(None, notes)))})"


def _link_line(arrow: str, edge_type: str, title: str, node_id: str, why: str) -> str:
    return f"  {arrow} {edge_type}: {title} ({node_id})" + (f": {one_line(why)}" if why else "")


@operation(_render)
def show(
    workspace: Workspace,
    node_id: NodeName,
    *,
    at: At = "",
    resolve_sources: Annotated[bool, Param("Its sources are always among its links.", only="mcp")] = False,
) -> Shown:
    """Read one node in full, with its links in both directions."""
    go_back_to(workspace, at)
    record = find(workspace, node_id, to_read=True, or_derived=True)
    node, is_derived = record.node(), record.store.kind == "derived"
    outgoing, incoming = ([], []) if is_derived else around(workspace.graph, record)
    if is_derived or any(address_in(edge.target) for edge in node.edges):
        from kindex.derived.lookup import with_derived_links

        outgoing, incoming = with_derived_links(workspace, record, outgoing + incoming)
    verified, invalidated, referent = (mapping_in(node.fields, key) for key in ("verified", "invalidated", "referent"))
    modified = utc_stamp(record.modified)
    untrusted_because = [] if is_derived else reasons(workspace.graph, record)
    use = _use_of(workspace, record)
    return {
        **summarise(record),
        "status": record.status,
        "content": node.body.strip("\n"),
        "aka": node.aliases,
        "tags": node.tags,
        "domains": node.tags,
        "intent": node.text("intent"),
        "standing": node.text("standing").lower() or "unruled",
        "prov_who": [node.author] if node.author else [],
        "prov_when": node.created,
        "prov_activity": "",
        "prov_why": "",
        "prov_source": node.text("source"),
        "prov_method": verified.get("method"),
        "verified_at": verified.get("at"),
        "verified_by": verified.get("by"),
        "valid_at": node.fields.get("valid_at"),
        "invalid_at": invalidated.get("at"),
        "asserted_at": node.fields.get("asserted_at"),
        "true_of": referent.get("true_of"),
        "referent": _referent(record, referent),
        "trusted": not untrusted_because and not is_derived,
        "untrusted_because": untrusted_because,
        "created_at": node.created or modified,
        "updated_at": modified,
        "last_accessed": max(modified, utc_stamp(use.last)) if use else modified,
        "uses": use.turns if use else 0,
        "extra": _extra(node, outgoing, incoming),
        "edges_out": _edges(outgoing),
        "edges_in": _edges(incoming),
        "unresolved_links": [link.edge.target for link in outgoing + incoming if not link.named],
        "problems": [f"line {problem.line}: {problem.message}" for problem in node.problems],
    }


def _use_of(workspace: Workspace, record: Record) -> usage.Use | None:
    """An agent that opens a node has used it, which counts when its turn ends."""
    key = (workspace.repository_key(record.store), record.id)
    if workspace.shelf:
        with contextlib.suppress(*UNWRITABLE):
            usage.note_opened(workspace.state, workspace.project.key, key)
    return usage.use_of(workspace.state, key) if os.path.exists(workspace.data_path("state.db")) else None


def _referent(record: Record, referent: Header) -> Header | None:
    if not referent:
        return None
    from kindex.trust.freshness import check

    scope = referent.get("scope", "url" if "url" in referent else "file")
    shown = referent | {"content_digest": str(referent.get("digest", "")).rpartition(":")[2], "digest_scope": scope}
    sighting = check(record)
    return shown | {"state": sighting.state, "now": str(sighting.referent)} if sighting else shown


def _extra(node: Node, outgoing: list[Link], incoming: list[Link]) -> dict[str, Any]:
    extra: dict[str, Any] = {
        _KINDEX_NAMES.get(key, key): value for key, value in node.fields.items() if key not in _OWN_PLACE
    }
    # A vault's own `type: book` or `status: Done` means nothing to us, but its owner wants to see it.
    for key, ours in (("type", node.type), ("status", node.status)):
        if key in node.fields and node.text(key).lower() != ours:
            extra[key] = node.fields[key]
    if node.expires:
        extra["expires"] = node.expires
    for key, links in (("supersedes", outgoing), ("superseded_by", incoming)):
        for link in links:
            if link.edge.type == "supersedes" and link.source and link.target:
                extra[key] = link.target.id if key == "supersedes" else link.source.id
                extra["supersede_reason"] = link.edge.why
    return extra


def _edges(links: list[Link]) -> list[ShownEdge]:
    return [_edge(link, link.source, link.target) for link in links if link.source and link.target]


def _edge(link: Link, source: Record, target: Record) -> ShownEdge:
    modified = utc_stamp(link.holder.modified)
    return {
        "id": f"{source.id}:{link.edge.type}:{target.id}",
        "from_id": source.id,
        "from_title": source.title,
        "to_id": target.id,
        "to_title": target.title,
        "to_status": status_in_a_word(target),
        "type": link.edge.type,
        "weight": link.weight,
        "provenance": link.edge.why,
        "created_at": link.holder.created or modified,
        "updated_at": modified,
    }
