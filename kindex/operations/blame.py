"""kin blame."""

from collections.abc import Callable
from typing import TypedDict

from kindex.history.parts import Part, field_parts, fine_parts_of, paragraphs, parts_of, sentences
from kindex.history.steps import Step, Version
from kindex.history.timeline import Subject, steps_of
from kindex.operations.common import NodeName
from kindex.operations.declaration import ShowPath, operation
from kindex.operations.events import event_of, mention_a_short_history
from kindex.operations.finding import find
from kindex.workspace import Workspace
from vault.dates import local_stamp, seconds_of
from vault.node import one_line

_WIDTH = 100


class Blamed(TypedDict):
    # A list has one of these for each member, a mapping for each key, and `content` for each paragraph.
    field: str
    text: str
    timestamp: str
    # Empty if it is older than any record.
    actor: str
    commit: str
    subject: str
    version: str


class Blame(TypedDict):
    id: str
    title: str
    file: str
    fields: list[Blamed]
    paragraphs: list[Blamed]


def _render(result: Blame, _: ShowPath) -> str:
    rows = result["fields"] + result["paragraphs"]
    sources = [row["commit"][:8] or row["version"] or "by hand" for row in rows]
    actors = [one_line(row["actor"], 24) or "unknown" for row in rows]
    lines = [f"{result['title']} ({result['id']})", ""]
    for place, (row, source, actor) in enumerate(zip(rows, sources, actors, strict=True)):
        label = f"{row['field']}: " * (place < len(result["fields"]))
        lines += [""] * (0 < place == len(result["fields"]))
        who = f"{source:<{max(map(len, sources))}}  {actor:<{max(map(len, actors))}}"
        lines.append(f"{who}  {local_stamp(seconds_of(row['timestamp']))[:10]}  {label}{one_line(row['text'], _WIDTH)}")
    return "\n".join(lines)


@operation(_render)
def blame(workspace: Workspace, node_id: NodeName) -> Blame:
    """See who set each field and wrote each paragraph of a node, and in which commit."""
    record = find(workspace, node_id, to_read=True)
    node, steps = record.node(), steps_of(workspace, Subject.of(record))
    mention_a_short_history(workspace, steps)
    sources = _sources(steps, parts_of)
    by_sentence = _sources(steps, fine_parts_of) if len(parts_of(Version("", node)) - sources.keys()) else {}

    def blamed(part: Part, text: str) -> Blamed:
        # A merge may have made a paragraph of two people's sentences. It then counts as the later one's.
        pieces = sentences(text) if part not in sources else set()
        place = sources.get(part, max((by_sentence.get(piece, -1) for piece in pieces), default=-1))
        if place < 0:
            place = max((index for index, step in enumerate(steps) if part.field in step.changes), default=-1)
        event = event_of(steps[place])
        return {
            "field": part.field,
            "text": text,
            "timestamp": event["timestamp"],
            "actor": event["actor"],
            "commit": event["commit"],
            "subject": event["subject"],
            "version": event["version"],
        }

    fields = [part for field, value in node.fields.items() for part in field_parts(field, value)]
    return {
        "id": record.id,
        "title": record.title,
        "file": record.file,
        "fields": [blamed(part, part.text) for part in fields],
        "paragraphs": [blamed(Part("content", one_line(text)), text) for text in paragraphs(node.body)],
    }


def _sources(steps: list[Step], cut: Callable[[Version | None], set[Part]]) -> dict[Part, int]:
    """The place of the step that last brought in each part. A merge or a move counts only for what none other did."""
    sources: dict[Part, int] = {}
    for place, step in enumerate(steps):
        for part in cut(step.new).difference(*map(cut, (step.old, *step.others))):
            if step.own_fields is None or part not in sources:
                sources[part] = place
    return sources
