"""What an engine finds in a text, and the form in which it may be stored."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from git_hooks.leaks import without_leaks
from kindex.quoting import without_controls
from kindex.workspace import Workspace
from kindex.writing.guards import local_folders
from kindex.writing.new_node import body_from, shortened_title, title_from
from vault.names import clean_tags, fold
from vault.node import one_line
from vault.schema import AddableType

MAX_CONTENT, MAX_QUOTE, MAX_TAGS = 20_000, 600, 20
TYPES: tuple[str, ...] = get_args(AddableType)


class Proposal(NamedTuple):
    title: str
    content: str
    type: str = "concept"
    tags: Sequence[str] = ()
    # The words of the source that it rests on, verbatim.
    quote: str = ""
    # Links to existing nodes, each with `from_title`, `to_title`, `type` and `why`. One end is the proposal itself.
    connections: Sequence[Mapping[str, str]] = ()

    def linked_to(self, node_ids: Sequence[str], edge_type: str) -> Proposal:
        links = [{"from_title": self.title, "to_title": it, "type": edge_type, "why": ""} for it in node_ids]
        return self._replace(connections=[*self.connections, *links])


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def masked(workspace: Workspace, text: str) -> str:
    """Without secrets, control characters or this machine's paths. The project's own become relative."""
    top = workspace.project.top
    text = re.sub(r"\x1b\[[\d;]{0,30}m", "", body_from(text)).replace("\r", "\n")  # Text pasted from a terminal.
    if workspace.project.key and top.count("/") > 1:
        text = text.replace(f" {top}/", " ").replace(f"`{top}/", "`")
    return without_secrets_or_paths(workspace, without_controls(text))


def without_secrets_or_paths(workspace: Workspace, text: str) -> str:
    return without_leaks(text, local_folders(workspace))


def cleaned(workspace: Workspace, proposal: Proposal) -> Proposal:
    """Masked before anything is cut, as half a secret would not be recognised."""
    content = masked(workspace, proposal.content).strip()
    title = shortened_title(one_line(masked(workspace, proposal.title))) or title_from(content)

    def part_of_a_link(value: str) -> str:
        return title if fold(one_line(value)) == fold(one_line(proposal.title)) else masked(workspace, value)

    return Proposal(
        title,
        content,
        proposal.type,
        clean_tags(masked(workspace, tag) for tag in proposal.tags)[:MAX_TAGS],
        one_line(masked(workspace, proposal.quote), MAX_QUOTE),
        [{key: one_line(part_of_a_link(value), 500) for key, value in it.items()} for it in proposal.connections],
    )


def fault_of(proposal: Proposal) -> str:
    """Why it could never become a node. Else empty."""
    if proposal.type not in TYPES:
        return f"'{proposal.type[:60]}' is none of these types: {', '.join(TYPES)}."
    if not proposal.content:
        return "It has no content."
    return f"Its content is over the limit of {MAX_CONTENT:,} characters." * (len(proposal.content) > MAX_CONTENT)
