"""A Markdown file's sections, as definitions."""

from typing import Any

import pyromark

from kindex.code.definition import Definition


def sections(source: bytes) -> list[Definition]:
    """Each runs to the next heading of its level or above."""
    # One byte for each that is not UTF-8, so that the offsets hold.
    text = source.decode(errors="surrogateescape").encode(errors="replace").decode()
    events: Any = pyromark.events_with_range(text, options=pyromark.Options.ENABLE_YAML_STYLE_METADATA_BLOCKS)
    found: list[Definition] = []
    # The level of each section that has not ended, and its place in `found`.
    unended: list[tuple[str, int]] = []
    words: list[str] = []
    for event, span in events:
        if not isinstance(event, dict):
            continue
        if isinstance(event.get("Start"), dict) and "Heading" in event["Start"]:
            words = []
        elif isinstance(event.get("End"), dict) and (level := event["End"].get("Heading")):
            while unended and unended[-1][0] >= level:
                _, place = unended.pop()
                found[place] = found[place]._replace(end=span["start"])
            outer = found[unended[-1][1]].names if unended else ()
            unended.append((level, len(found)))
            found.append(Definition((*outer, " ".join("".join(words).split())), "heading", span["start"], len(source)))
        else:
            words.append(event.get("Text") or event.get("Code") or "")
    return found
