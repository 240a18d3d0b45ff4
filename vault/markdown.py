"""Links, inline tags and the leading heading of a Markdown body."""

import re
from typing import Any, NamedTuple

import pyromark

_OPTIONS = pyromark.Options.ENABLE_WIKILINKS | pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
_WIKI_LINK = re.compile(r"\[\[([^\[\]\n|]++)(?:\|((?:(?!\]\]|\[\[).)*+))?\]\]")
_INLINE_TAG = re.compile(r"#(?<!\S#)([\w/-]++)")
_COLOUR = re.compile(r"(?=.*\d)[0-9a-fA-F]{6}([0-9a-fA-F]{2})?")
_WORTH_PARSING = re.compile(r"\[\[|\]\((?!https?:)|\]:|#(?<!\S#)\w")
_HEADING = re.compile(r"\s*+# ++(\S.*)|\s*+(\S.*)\n=++[ \t\r]*+(?:\n|$)")
_ATTACHMENT = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|avif|bmp|pdf|mp[34]|m4a|ogg|wav|webm|mov|mkv|flac|canvas|base|zip)$", re.IGNORECASE
)


class Link(NamedTuple):
    target: str
    label: str
    wiki: bool
    # Where the whole link stands, in the units of the text that was searched.
    start: int
    end: int


class Outline(NamedTuple):
    links: list[Link]  # Spans count UTF-8 bytes.
    tags: list[str]
    code_blocks: list[tuple[int, int]]


def wiki_target(inside: str) -> str:
    """The note that a wiki link names: no heading or block, and no escape from a table's pipe."""
    target = inside.removesuffix("\\").partition("#")[0].strip()
    return "" if _ATTACHMENT.search(target) else target


def wiki_links(text: str) -> list[Link]:
    """The wiki links in a header's value."""
    return [
        Link(target, (found[2] or "").strip(), True, found.start(), found.end())
        for found in _WIKI_LINK.finditer(text)
        if (target := wiki_target(found[1]))
    ]


def leading_heading(body: str) -> str:
    found = _HEADING.match(body)
    return re.sub(r" #+$", "", (found[1] or found[2]).strip()[:1000]) if found else ""


def outline(body: str, *, thorough: bool = False) -> Outline:
    """`thorough` also finds the code blocks of a body without links, and links to files that are no notes."""
    found = Outline([], [], [])
    if not thorough and not _WORTH_PARSING.search(body):
        return found
    data = body.encode()
    quiet_until = 0  # Code blocks and the labels of links hold no tags.
    events: Any = pyromark.events_with_range(body, options=_OPTIONS)
    for event, span in events:
        if "Text" in event:
            if "#" in event["Text"] and span["start"] >= quiet_until:
                # The source, from one byte before: an escaped `\#` or a `[x]#y` is no tag.
                source = data[max(span["start"] - 1, 0) : span["end"]].decode(errors="replace")
                found.tags.extend(filter(_is_tag, _INLINE_TAG.findall(source)))
        elif "Start" in event and not isinstance(opened := event["Start"], str):
            if link := opened.get("Link") or opened.get("Image"):
                quiet_until = span["end"]
                wiki = "WikiLink" in link["link_type"]
                target = (wiki_target if wiki else _relative_target)(link["dest_url"])
                if target and (wiki or thorough or target.lower().endswith((".md", ".markdown"))):
                    found.links.append(Link(target, "", wiki, span["start"], span["end"]))
            elif "CodeBlock" in opened:
                quiet_until = span["end"]
                found.code_blocks.append((span["start"], span["end"]))
    return found


def _is_tag(word: str) -> bool:
    """Issue numbers and colours are written with `#` too."""
    return any(character.isalpha() for character in word) and not _COLOUR.fullmatch(word)


def _relative_target(url: str) -> str:
    path = url.partition("#")[0]
    if ":" in path or path.startswith("//"):
        return ""
    from urllib.parse import unquote

    return unquote(path)
