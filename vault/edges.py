"""Edges as a header holds them: wiki links under a type's key, or mappings under `links`."""

import re
from collections.abc import Callable

from vault.markdown import wiki_links
from vault.node import Edge, Header, Plain, Value
from vault.schema import EDGE_TYPES


def read_edges(key: str, member: Value, line: int = 0) -> list[Edge] | None:
    """The edges that one member of an edge key or of `links` declares; None if it is malformed."""
    if isinstance(member, str):
        edge_type = "relates_to" if key == "links" else key
        if links := wiki_links(member):
            return [Edge(edge_type, link.target, link.label, line=line) for link in links]
        if not member.strip():
            return []
        # A bare id or title is a link too; an address on the web is not.
        return None if "://" in member else [Edge(edge_type, member.strip(), line=line)]
    if key != "links" or not isinstance(member, dict):
        return None
    named_type, why = member.get("type", "relates_to"), member.get("why", "")
    other_end = member.get("to", member.get("from"))
    weight = read_weight(member["weight"]) if "weight" in member else None
    if not (isinstance(named_type, str) and isinstance(why, str) and isinstance(other_end, str)):
        return None
    if ("weight" in member and weight is None) or not (edges := read_edges(key, other_end, line)):
        return None
    return [
        edge._replace(type=str(named_type), why=why or edge.why, weight=weight, incoming="to" not in member)
        for edge in edges
    ]


def write_edge(edge: Edge, *, as_mapping: bool = False) -> tuple[str, Value]:
    """The key that an edge belongs under, and its member there."""
    label_fits = not re.search(r"[|\[\]\n\r]|^\s|\s$", edge.why)
    if edge.type in EDGE_TYPES and edge.weight is None and not edge.incoming and label_fits and not as_mapping:
        return edge.type, f"[[{edge.target}|{edge.why}]]" if edge.why else f"[[{edge.target}]]"
    member: Header = {"type": edge.type, "from" if edge.incoming else "to": f"[[{edge.target}]]"}
    if edge.weight is not None:
        member["weight"] = Plain(f"{edge.weight:g}")
    if edge.why:
        member["why"] = edge.why
    return "links", member


def without_edges(key: str, member: Value, unwanted: Callable[[Edge], bool]) -> list[Value]:
    """What is left of a member. Where one string holds several links, the rest of its text stays."""
    held = read_edges(key, member) or []
    if not any(map(unwanted, held)):
        return [member]
    if all(map(unwanted, held)):
        return []
    end = "" if isinstance(member, str) else "to" if "to" in member else "from"
    text = str(member[end] if isinstance(member, dict) else member)
    for link, edge in reversed(list(zip(wiki_links(text), held, strict=True))):
        if unwanted(edge):
            text = text[: link.start] + text[link.end :].lstrip(", ")
    return [member | {end: text.strip(", ")} if isinstance(member, dict) else text.strip(", ")]


def revised(key: str, member: Value, wanted: Edge) -> Value | None:
    """The member with `wanted`'s reason and weight and all else as it was, or None if that needs another form."""
    if len(read_edges(key, member) or []) != 1:
        return None
    new_key, new = write_edge(wanted, as_mapping=isinstance(member, dict))
    if isinstance(member, dict) and isinstance(new, dict):
        others = {name: value for name, value in member.items() if name != "weight" or name in new}
        return others | {name: new[name] for name in ("weight", "why") if name in new}
    if isinstance(member, str) and new_key == key and (links := wiki_links(member)):
        address = member[links[0].start : links[0].end - 2].partition("|")[0]
        label = f"|{wanted.why}" if wanted.why else ""
        return f"{member[: links[0].start]}{address}{label}]]{member[links[0].end :]}"
    return None


def read_weight(value: Value) -> float | None:
    try:
        weight = float(value) if isinstance(value, str) else -1
    except ValueError:
        return None
    return weight if 0 <= weight <= 1 else None
