"""Nodes as records that kindex 0.49 reads too. Under `kin`, each has what gives the same file back."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from kindex.cache.cache import Record
from kindex.graph.links import Link, distinct, every_link
from kindex.transfer.conversion import EVIDENCE, KEPT
from kindex.transfer.source import LAST, Row
from kindex.trust.claim import is_verified
from kindex.trust.referent import Referent
from kindex.workspace import Workspace
from vault import files
from vault.dates import utc_stamp
from vault.document import split
from vault.errors import KinError
from vault.names import split_commas
from vault.node import Edge, Node, mapping_in, one_line
from vault.reader import parse_node
from vault.schema import AUDIENCES, STANDINGS
from vault.text import decode
from vault.validity import time_in

_FILED = ("repository", "vault", "local")
_OLD_STATUSES = {"done": "archived", "cancelled": "archived", "completed": "archived"}
_OLD_STATUSES |= dict.fromkeys(("open", "in_progress", "paused"), "active")


class Export(NamedTuple):
    records: list[Row]
    # How many nodes were left out for their audience and for the limit, and the files that could not be read.
    withheld: int
    cut: int
    unreadable: list[str]


def export(workspace: Workspace, audience: str, active_only: bool, limit: int | None) -> Export:
    """Inherited nodes are their own project's to export."""
    everything = [record for records in workspace.graph.load_everything().values() for record in records.values()]
    everything = [record for record in everything if record.store.kind in _FILED]
    withheld = {record for record in everything if not _is_for(audience, record, workspace.project.key)}
    own = (record for record in everything if record not in withheld and not record.store.read_only)
    wanted = sorted((it for it in own if it.live or not active_only), key=lambda it: (it.id, it.file))
    texts = {record: text for record in wanted[:limit] if (text := _text_of(record)) is not None}
    if audience == "private":
        records = _whole(workspace, texts)
    else:
        # A header that cannot be read may say that the node is private, and cannot be scrubbed by key.
        nodes = {record: parse_node(text, record.store, record.path) for record, text in texts.items()}
        texts = {record: text for record, text in texts.items() if not nodes[record].damage}
        records = _scrubbed(workspace, {record: nodes[record] for record in texts}, withheld, audience)
    if records:
        records[0]["kin"][LAST] = records[-1]["id"]
    unreadable = [record.file for record in wanted[:limit] if record not in texts]
    return Export(
        records, sum(not it.store.read_only for it in withheld), len(wanted[limit:]) * bool(limit), unreadable
    )


def _is_for(audience: str, record: Record, project: str) -> bool:
    if audience == "private":
        return True
    if record.audience not in AUDIENCES[AUDIENCES.index(audience) :]:
        return False
    if record.audience != "team":
        return True
    if not record.store.shared:
        # Another project has another team.
        return not project or record.project in ("", project)
    # An audience that cannot be read counts as team in a repository, though `privat` was not meant so.
    written = record.header()[3].get("audience")
    return not written or str(written).strip().lower() == "team"


def _text_of(record: Record) -> str | None:
    with contextlib.suppress(OSError, KinError):
        if (data := files.read_bytes(record.file)) is not None:
            return decode(data)
    return None


def _whole(workspace: Workspace, texts: dict[Record, str]) -> list[Row]:
    edges, records = _edges(workspace, set(texts), lambda edge: edge), []
    for record, text in texts.items():
        node, document = record.node(), split(text, record.path)
        is_yaml = document.syntax == "yaml-file"
        own = {"header": document._replace(body="").text, "store": record.store.kind, "path": record.path}
        records.append(_record(record, node, node.body if is_yaml else document.body, edges[record]) | {"kin": own})
    return records


def _scrubbed(workspace: Workspace, nodes: dict[Record, Node], withheld: set[Record], audience: str) -> list[Row]:
    from kindex.transfer.scrubbing import Scrubber

    scrubber, records = Scrubber(workspace, nodes, sorted(withheld, key=lambda it: it.file), audience), []
    edges = _edges(workspace, set(nodes), lambda it: it._replace(type=scrubber.edge_type(it), why=scrubber.why(it)))
    for record, node in nodes.items():
        header, body = scrubber.scrub(record, node)
        seen = parse_node(header, record.store, "node.md")._replace(body=body)
        records.append(_record(record, seen, body, edges[record]) | {"kin": {"header": header}})
    return records


def _edges(workspace: Workspace, among: set[Record], change: Callable[[Edge], Edge]) -> dict[Record, list[Row]]:
    links: list[Link] = distinct(it for it in every_link(workspace.graph) if it.holder in among and it.named in among)
    by_source = defaultdict(list)
    for link in links:
        assert link.source and link.target
        edge = change(link.edge)
        by_source[link.source].append(
            {
                "to": link.target.id,
                "type": edge.type,
                "weight": link.weight,
                "bidirectional": False,
                "provenance": edge.why,
            }
        )
    return by_source


def _record(record: Record, node: Node, content: str, edges: list[Row]) -> Row:
    kept, bound = mapping_in(node.fields, KEPT), mapping_in(node.fields, "referent")
    verified = mapping_in(node.fields, "verified") if "verified" in node.fields and is_verified(node) else {}
    referent, standing = _referent(node), node.text("standing").lower()
    return {
        "id": node.id,
        "type": node.type,
        "title": node.title,
        "content": content,
        "intent": node.text("intent"),
        "status": _OLD_STATUSES.get(node.status, node.status),
        "audience": node.audience,
        "prov_when": one_line(kept.get("prov_when", node.created)),
        "prov_activity": one_line(kept.get("prov_activity", "")),
        "prov_why": one_line(kept.get("prov_why", "")),
        "prov_source": node.text("source"),
        "created_at": node.created or utc_stamp(record.modified),
        "updated_at": utc_stamp(record.modified),
        "standing": standing if standing in STANDINGS else STANDINGS[0],
        "aka": node.aliases,
        "domains": node.tags,
        "prov_who": split_commas(node.author),
        "valid_at": time_in(node.text("valid_at")) or None,
        "invalid_at": time_in(mapping_in(node.fields, "invalidated").get("at", "")) or None,
        "asserted_at": time_in(node.text("asserted_at")) or None,
        "true_of": (referent and time_in(bound.get("true_of", ""))) or None,
        "verified_at": time_in(verified.get("at", "")) or None,
        "verified_by": one_line(verified.get("by", "")) or None,
        "prov_method": one_line(verified.get("method", "")) or None,
        "weight": node.weight,
        "referent": referent,
        "extra": ({"expires": node.expires} if node.expires else {}) | _evidence(node),
        "edges": sorted(edges, key=lambda edge: (edge["to"], edge["type"])),
    }


def _referent(node: Node) -> Row | None:
    """kindex 0.49 knows only digests of whole things."""
    referent = Referent.of(node.fields)
    if not referent or not re.fullmatch(r"(sha256(-lf)?:)?[0-9a-f]{64}", referent.digest):
        return None
    place = {"path": referent.path} if referent.path else {"url": referent.url}
    scope = referent.scope or ("file" if referent.path else "url")
    return place | {"content_digest": referent.hex_digest, "digest_scope": scope}


def _evidence(node: Node) -> Row:
    try:
        evidence = json.loads(node.text(EVIDENCE) or "null")
    except ValueError, RecursionError:
        return {}
    return {EVIDENCE: evidence} if isinstance(evidence, dict) else {}
