"""What a new node is made from: its title, its place, and the fields that kin fills in."""

import re

from kindex.workspace import Workspace
from kindex.writing.changeset import Changeset
from vault import dates, names
from vault.document import split
from vault.editor import NodeEditor, canonical_text
from vault.errors import KinError, UsageError
from vault.header import read_header
from vault.markdown import leading_heading
from vault.node import Edge, Header, Plain
from vault.schema import MAX_FILE_BYTES
from vault.store import Store

TITLE_CHARACTERS = 100


def body_from(text: str) -> str:
    if len(text.encode()) > MAX_FILE_BYTES:
        raise KinError(f"The text is over the limit of {MAX_FILE_BYTES >> 20} MB.", "Split it into several nodes.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").strip("\n")


def title_from(text: str) -> str:
    """The text's heading, or else its first sentence. The body keeps all of the text either way."""
    document = split(text, "")
    if document.syntax == "yaml" and document.body.strip():
        # A pasted file. Its header stays part of the text, but is no sentence.
        entries, _ = read_header(document)
        titles = [entry.value for entry in entries if entry.key.lower() == "title" and isinstance(entry.value, str)]
        text = f"# {titles[0]}" if titles and titles[0] else document.body
    lines = (line for line in text[:10_000].splitlines() if re.search(r"\w", line))
    first_line = leading_heading(text) or next(lines, text[:1000])
    title = " ".join(re.sub(r"^\s*(#+|[-*>]) +", "", first_line).split())
    title = re.sub(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1", title)
    # A full stop after a lone letter or two, as in `e.g.` or `vs.`, ends no sentence.
    if end := re.search(r"(?:[\w)\"'`]{3}|\d)[.!?](?= [^a-z])|[。！？]", title):
        title = title[: end.end()]
    return shortened_title(title.removesuffix(".").removesuffix("。") or title)


def shortened_title(title: str) -> str:
    if len(title) > TITLE_CHARACTERS:
        cut = title[:TITLE_CHARACTERS]
        title = (cut.rpartition(" ")[0] if " " in cut[60:] else cut).rstrip(",;:") + "…"
    return title


def date_argument(text: str) -> Plain:
    try:
        return Plain(dates.read_date(text) if text else "")
    except KinError as error:
        raise UsageError(error.cause, error.hint) from None


def choose_audience(workspace: Workspace, asked: str | None, graph: str = "auto") -> str:
    """In a repository that opted in, its config's audience. Anywhere else, private."""
    if graph == "global" and asked not in (None, "private"):
        raise UsageError(f"The global graph is private, so it takes no audience '{asked}'.", "Leave one of them out.")
    if asked == "private" or graph == "global":
        return "private"
    workspace.config.require_sound()
    if left_out := workspace.project.left_out():
        raise KinError(
            f"A sparse checkout leaves out {left_out[0]}, so kin cannot tell where this node belongs.",
            "Add its folder with `git sparse-checkout add`, or use `--audience private`.",
        )
    configured: str = workspace.config["audience"] if workspace.opted_in else "private"
    if asked and not workspace.opted_in:
        workspace.notify("This is kept in your vault. To share nodes through a repository, run `kin init` in it.")
    return asked or configured


def create(changes: Changeset, store: Store, fields: Header, edges: list[Edge], body: str) -> NodeEditor:
    """`fields` holds at least `type`, `title` and `audience`."""
    workspace, node_id = changes.workspace, str(fields.get("id") or names.new_id())
    fields = fields | {"id": node_id, "created": Plain(dates.utc_stamp()), "author": workspace.user}
    if fields["audience"] == store.default_audience:
        del fields["audience"]
    path = store.new_nodes_folder + names.file_name(str(fields["title"]), node_id)
    return changes.create(store, path, canonical_text(fields, edges, body))
