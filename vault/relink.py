"""Pointing the links in a text at other names."""

import re
from collections.abc import Callable

from vault.markdown import Link, outline, wiki_links
from vault.node import Value

# Gives a link's new target, or None to leave it.
Retarget = Callable[[Link], str | None]

_INLINE_ADDRESS = rb"\]\(\s*+(?:<([^>#\n]++)|((?:[^\s#()]|\([^\s#()]*+\))++))"
_DEFINED_ADDRESS = rb"\]:\s*+(?:<([^>#\n]++)|([^\s#]++))"


def retarget_value(value: Value, retarget: Retarget) -> Value:
    if isinstance(value, list):
        return [retarget_value(member, retarget) for member in value]
    if isinstance(value, dict):
        return {key: retarget_value(member, retarget) for key, member in value.items()}
    for link in reversed(wiki_links(value)):
        if target := retarget(link):
            value = value[: link.start] + value[link.start :].replace(link.target, target, 1)
    return value


def retarget_bare_name(member: Value, retarget: Retarget) -> Value:
    """A declared edge may name its target without brackets."""
    if isinstance(member, dict):
        return member | {end: retarget_bare_name(member[end], retarget) for end in ("to", "from") if end in member}
    if isinstance(member, str) and "[[" not in member and (target := retarget(Link(member.strip(), "", True, 0, 0))):
        return f"[[{target}]]"
    return member


def retarget_body(body: str, retarget: Retarget) -> str:
    from urllib.parse import quote, unquote

    data = body.encode()
    replacements: dict[tuple[int, int], str] = {}
    for link in outline(body, thorough=True).links:
        if not (target := retarget(link)):
            continue
        if link.wiki:
            old = link.target.encode()
            if (start := data.find(old, link.start, link.end)) >= 0:
                replacements[start, start + len(old)] = target
            continue
        # The address is in the link itself or, for a reference, in a definition anywhere in the body.
        if data[link.end - 1 : link.end] == b")":
            addresses = re.compile(_INLINE_ADDRESS).finditer(data, link.start, link.end)
        else:
            addresses = re.finditer(_DEFINED_ADDRESS, data)
        for found in addresses:
            group = found.lastindex or 0
            if unquote(found[group].decode()) == link.target:
                escaped = re.sub(r"[\s()%#]", lambda character: quote(character[0]), target)
                replacements[found.span(group)] = target if found[1] else escaped
    pieces, position = [], 0
    for (start, end), target in sorted(replacements.items()):
        pieces += [data[position:start], target.encode()]
        position = end
    return b"".join([*pieces, data[position:]]).decode()
