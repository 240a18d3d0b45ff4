"""What `kin diff` finds, as text and as Markdown."""

import re
from typing import Literal, TypedDict

from kindex.operations.common import counted
from kindex.operations.events import Diff, changed_lines, diff_lines, value_change
from vault.node import one_line

Kind = Literal["added", "changed", "superseded", "removed"]
_KINDS: tuple[Kind, ...] = ("added", "changed", "superseded", "removed")
# The title and the type are in a node's own line, and git shows these.
_OBVIOUS = ("id", "type", "title", "created", "author", "content")
# GitHub takes a comment of 65,536 characters.
_MOST_MARKDOWN = 60_000
_MOST_OF_ONE_BODY = 2000


class Changed(TypedDict):
    id: str
    type: str
    title: str
    # From the top of the repository.
    path: str
    moved_from: str
    superseded_by: dict[str, str] | None
    # For a constraint, each way in which it may now allow more.
    loosened: list[str]
    diffs: dict[str, Diff]


class Report(TypedDict):
    range: str
    base: str
    # Empty for the work tree.
    tip: str
    format: str
    # Each is also in one of the lists below.
    loosened: list[Changed]
    added: list[Changed]
    changed: list[Changed]
    superseded: list[Changed]
    removed: list[Changed]


def _tally(report: Report) -> str:
    return ", ".join(f"{len(report[kind]):,} {kind}" for kind in _KINDS if report[kind]) or "no changes"


def _notes(kind: Kind, node: Changed) -> list[str]:
    """All but the body."""
    notes = [f"file: {node['moved_from']} → {node['path']}"] * bool(node["moved_from"])
    if successor := node["superseded_by"]:
        notes.append(f"by: {successor['title']} ({successor['id']})")
    for field, diff in node["diffs"].items():
        if kind == "added" and field not in _OBVIOUS:
            notes.append(f"{field}: {one_line(diff['new'], 300)}")
        elif kind in ("changed", "superseded") and field != "content" and (kind, field) != ("superseded", "status"):
            notes.append(f"{field}: {value_change(field, diff['old'], diff['new'])}")
    return notes


def as_text(report: Report) -> str:
    lines = [f"Knowledge in {report['range']}: {_tally(report)}"]
    if report["loosened"]:
        lines += ["", f"!! {counted(len(report['loosened']), 'constraint')} loosened or removed"]
        lines += [f"!! {node['title']} ({node['id']}): {'; '.join(node['loosened'])}" for node in report["loosened"]]
    for kind in _KINDS:
        lines += ["", kind.capitalize()] * bool(report[kind])
        for node in report[kind]:
            body = {field: diff for field, diff in node["diffs"].items() if field == "content"}
            lines.append("  [{type}] {title} ({id})".format_map(node))
            lines += [f"      {line}" for line in _notes(kind, node) + diff_lines(body)]
    return "\n".join(lines)


def as_markdown(report: Report) -> str:
    blocks = [f"## Knowledge: {_tally(report)}"]
    if report["loosened"]:
        warnings = [f"> - {_name(node)}: {_escaped('; '.join(node['loosened']))}" for node in report["loosened"]]
        heading = f"> **{counted(len(report['loosened']), 'constraint')} loosened or removed**"
        blocks.append("\n".join(["> [!WARNING]", heading, *warnings]))
    room, unshown = _MOST_MARKDOWN - sum(map(len, blocks)), 0
    for kind in _KINDS:
        blocks += [f"### {kind.capitalize()}"] * bool(report[kind] and room > 0)
        for node in report[kind]:
            lines = [f"- {_name(node)}", *(f"  - {_escaped(note)}" for note in _notes(kind, node))]
            if body := node["diffs"].get("content"):
                lines += _fenced(changed_lines(str(body["old"]), str(body["new"])))
            block = "\n".join(lines)
            room -= len(block) + 2
            blocks += [block] * (room > 0)
            unshown += room <= 0
    return "\n\n".join(blocks + [f"… and {counted(unshown, 'more node')}, which `kin diff` lists."] * bool(unshown))


def _name(node: Changed) -> str:
    return f"**{_escaped(node['title'])}** ({node['type']}, `{node['id']}`)"


def _escaped(text: str) -> str:
    """No markup, and nothing that a host turns into a mention, a link or a closed issue."""
    text = re.sub(r"[\\`*_\[\]<>&|~!$]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"[@#]|:(?=//)|\bwww(?=\.)|\bGH(?=-\d)", r"\g<0>&#8203;", text)


def _fenced(lines: list[tuple[str, str]]) -> list[str]:
    text = "\n".join(f"{sign} {line}" for sign, line in lines)
    text = text if len(text) <= _MOST_OF_ONE_BODY else text[:_MOST_OF_ONE_BODY] + "…"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return ["", *(f"  {line}" for line in (f"{fence}diff", *text.split("\n"), fence))] if text else []
