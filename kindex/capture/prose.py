"""The running text of a note or a chat, sentence by sentence. Code, tables, quotations and headers are none."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from vault.document import split

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
_INLINE = ("Emphasis", "Strong", "Link", "Image")
_NOT_PROSE = ("CodeBlock", "Table", "BlockQuote", "HtmlBlock", "FootnoteDefinition")
# Who speaks, and perhaps when, at the start of a line of chat.
_SPEAKER = r"(?:\[[\d:/ APM-]{4,25}\] )?(?:<[\w.-]{2,20}>|\*{0,2}[\w.-]{2,20}(?: \w{2,20})?\*{0,2}:\*{0,2}) "
_TOKEN = re.compile(
    r"`[^`]{1,200}+`|\b(?:[ei]\.[ge]|vs|cf|etc(?=\. [a-z(])|approx|Mr|Ms|Dr)\."
    rf"|(?P<end>[.!?][\"”’)*_]{{0,3}}+(?=\s)|[。！？])|(?P<turn>\n(?={_SPEAKER}))|(?P<line>\n)"
)
# How `dialogue` starts each message of a transcript.
_MESSAGE = re.compile(r"(?m)^(User|Assistant):\n\n")
# In a pasted chat, too, the headings of one message say nothing of the next.
_TURN = re.compile(r"(?i)\W{0,2}(?:user|human|assistant|agent)\W{0,2}:")
# What is said under these is not in force, or holds for one task.
_ASIDES = re.compile(
    r"(?i)alternative|prior art|drawback|example|future|rejected|considered|motivation|background|appendix|history"
    r"|\bplan\b|acceptance|template|unresolved"
)
# No editor wraps a line that is this short, or leaves one this long unwrapped.
_WRAPPED = range(55, 125)
_SHORT_NOTE = 1200


class Passage(NamedTuple):
    """A paragraph, or the text of a list's item."""

    sentences: list[str]
    # The headings that it is under, the outermost first.
    headings: tuple[str, ...]
    # How many lists it is in, and the sentence that led into them.
    depth: int
    lead_in: str
    # It is in a long document, which its sentences may take for granted. In a chat, they are all there is.
    has_setting: bool
    is_an_agents: bool

    @property
    def is_aside(self) -> bool:
        return self.depth > 1 or any(map(_ASIDES.search, self.headings))


def passages(text: str) -> Iterator[Passage]:
    opening, *messages = _MESSAGE.split(split(text, "").body)
    for speaker, message in zip(["", *messages[::2]], [opening, *messages[1::2]], strict=True):
        yield from _passages(message, speaker)


def _passages(text: str, speaker: str) -> Iterator[Passage]:
    headings: dict[int, str] = {}
    last = ""
    for block, level, depth in _blocks(text):
        if level:
            headings = {above: it for above, it in headings.items() if above < level} | {level: plain(block)}
            last = ""
        elif sentences := sentences_of(block):
            if _TURN.match(block):
                headings = {}
            is_chat = not headings and bool(speaker or re.match(_SPEAKER, block))
            has_setting = len(text) > _SHORT_NOTE and not is_chat
            lead_in = last if depth else ""
            yield Passage(sentences, tuple(headings.values()), depth, lead_in, has_setting, speaker == "Assistant")
            last = last if depth else sentences[-1]


def _blocks(body: str) -> Iterator[tuple[str, int, int]]:
    """The source of each run of inline text, with its level if it is a heading, and its depth in lists."""
    data = body.encode()
    start = end = skip_until = level = depth = 0
    events: Any = pyromark.events_with_range(body, options=_OPTIONS)
    for event, span in events:
        if span["start"] < skip_until or event == "Rule":
            continue
        tag = None if isinstance(event, str) else event.get("Start") or event.get("End")
        name = tag if isinstance(tag, str) or tag is None else next(iter(tag))
        if name is None or name in _INLINE:
            start, end = start if end else span["start"], max(end, span["end"])
            continue
        if end:
            yield data[start:end].decode(), level, depth
        opens = "Start" in event
        end, level = 0, int(str(tag[name]["level"])[-1]) if tag and opens and name == "Heading" else 0
        depth += (name == "List") * (1 if opens else -1)
        if name in _NOT_PROSE:
            skip_until = span["end"]


def sentences_of(block: str) -> list[str]:
    """Each as it is written, but on one line."""
    cuts, line_start = [0], 0
    for found in _TOKEN.finditer(block):
        is_break = False
        if found["line"] or found["turn"]:
            is_unwrapped = found.start() - line_start not in _WRAPPED
            is_break = bool(found["turn"]) or (is_unwrapped and block[found.end() : found.end() + 1].isupper())
            line_start = found.end()
        if is_break or found["end"]:
            cuts.append(found.end())
    parts = (" ".join(block[start:end].split()) for start, end in zip(cuts, [*cuts[1:], len(block)], strict=True))
    return [part for part in parts if part]


def without_speaker(sentence: str) -> str:
    return re.sub(f"^{_SPEAKER}", "", sentence)


def plain(sentence: str) -> str:
    """Without emphasis, and with each link's label in its place. Code stays as it is."""
    if "[" not in sentence and "*" not in sentence and "_" not in sentence:
        return sentence
    markup = (
        r"(`[^`]{1,200}+`|\[(?:secret|path)\])|\[\[(?:[^\[\]|]{1,200}+\|)?([^\[\]]{1,200}+)\]\]"
        r"|\[([^\[\]]{1,200}+)\](?:\([^()]{0,500}+\)|\[[^\[\]]{0,100}+\])"
        r"|(?<![\w*])(\*{1,2}|_{1,2})(?=\S)([^*_]{1,300}+)\4(?!\w)"
    )
    return re.sub(markup, lambda found: found[1] or found[2] or plain(found[3] or found[5]), sentence)
