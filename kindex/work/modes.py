"""Finding and saving modes: short texts that set how an agent goes about a session."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kindex.cache.cache import Record
from kindex.graph.links import link_name
from kindex.graph.selection import Selection
from kindex.work.built_in_modes import BUILT_IN, Wording
from kindex.work.handles import handle_of, new_handle
from kindex.workspace import Workspace
from kindex.writing import edges, new_node
from kindex.writing.changeset import Changeset
from vault.editor import NodeEditor
from vault.errors import KinError, UsageError, did_you_mean
from vault.names import fold
from vault.node import Edge, Header

# In the order in which they take a name.
Source = Literal["private", "repository", "inherited", "built-in"]
_SOURCES: tuple[Source, ...] = ("private", "repository", "inherited", "built-in")

PARTS = ("primer", "boundary", "permissions")
MOST_CHARACTERS = 2000


class Mode(NamedTuple):
    id: str
    name: str
    source: Source
    wording: Wording
    # None if it is built in.
    record: Record | None = None


def modes(workspace: Workspace) -> list[Mode]:
    """By name. Of several with one name, the first is the one that the name means."""
    records = workspace.graph.select(Selection(types=["mode"], project=workspace.project.key))
    found = [_stored(record) for record in records]
    found += [Mode(f"built-in:{name}", name, "built-in", wording) for name, wording in BUILT_IN.items()]
    return sorted(found, key=lambda mode: (mode.name, _SOURCES.index(mode.source), mode.id))


def _stored(record: Record) -> Mode:
    node, store = record.node(), record.store
    source: Source = "inherited" if store.read_only else "repository" if store.shared else "private"
    # By hand, a part is as likely to be typed as a list.
    primer, boundary, permissions = ("\n".join(node.texts(part)).strip() for part in PARTS)
    wording = Wording(node.text("intent"), primer or node.body.strip(), boundary, permissions)
    return Mode(record.id, handle_of(record.title) or record.id, source, wording, record)


def mode_named(workspace: Workspace, name: str) -> Mode:
    """By its id, or else its name. No file can take a built-in mode's id."""
    known, wanted = modes(workspace), fold(name.strip())
    by_name = [mode for mode in known if mode.name == handle_of(name)]
    by_id = [mode for mode in known if fold(mode.id) == wanted]
    found = [mode for mode in by_id if not mode.record] or by_name or by_id
    if not found:
        near = did_you_mean(handle_of(name), [mode.name for mode in known])
        raise KinError(f"There is no mode '{name[:100]}'.", near or "`kin mode list` lists them.")
    mode, *hidden = found
    if mode.record and (mode.record.conflicted or mode.record.node().damage):
        raise KinError(f"{workspace.display(mode.record.file)} is damaged or in conflict.", "`kin lint` says how.")
    for other in hidden[:3]:
        # Nobody needs telling that their own copy of a built-in mode is in use.
        if (mode.source, other.source) != ("private", "built-in"):
            workspace.notify(f"The {mode.source} mode of that name hides the {other.source} one ({other.id}).")
    return mode


def checked(wording: Wording) -> Wording:
    wording = Wording(*(text.replace("\r\n", "\n").strip() for text in wording))
    for part, text in wording._asdict().items():
        if not text and part in PARTS:
            raise UsageError(f"The mode has no {part}.", "A mode needs a primer, a boundary and permissions.")
        if len(text) > MOST_CHARACTERS:
            raise UsageError(f"The mode's {part} is over the limit of {MOST_CHARACTERS:,} characters.", "Shorten it.")
    return wording


def _fields(wording: Wording) -> Header:
    return {"intent": wording.description, **{part: getattr(wording, part) for part in PARTS}}


def draft(changes: Changeset, name: str, wording: Wording, audience: str, links: Sequence[Record] = ()) -> NodeEditor:
    """A private mode has no `project`, as a way of working goes with its user."""
    workspace = changes.workspace
    fields: Header = {"type": "mode", "title": name, "audience": audience, **_fields(wording)}
    related = [Edge("relates_to", link_name(workspace.graph, record)) for record in links]
    return new_node.create(changes, workspace.home_for(audience), fields, related, "")


def save(
    changes: Changeset, name: str, wording: Wording, audience: str | None, replace: bool, links: Sequence[Record] = ()
) -> NodeEditor:
    """Draft a mode. One that has the name already changes only with `replace`."""
    workspace = changes.workspace
    name, wording = new_handle(name, "debug-session"), checked(wording)
    chosen = new_node.choose_audience(workspace, audience)
    source: Source = "repository" if workspace.home_for(chosen).shared else "private"
    namesakes = [mode for mode in modes(workspace) if mode.name == name]
    # Asking for an audience is asking for a mode there, beside any on the other side.
    sides = (source,) if audience else ("private", "repository")
    old = next((mode for mode in namesakes if mode.source in sides), None)
    if not old or not old.record:
        for other in namesakes[:1]:
            hides = _SOURCES.index(source) < _SOURCES.index(other.source)
            workspace.notify(f"It {'hides' if hides else 'is hidden by'} the {other.source} mode of that name.")
        return draft(changes, name, wording, chosen, links)
    if old.wording != wording and not replace:
        raise KinError(
            f"There is a {old.source} mode '{name}' already, with other words.",
            "Choose another name, or on the command line add --replace.",
        )
    editor = changes.open(old.record)
    for key, value in _fields(wording).items() if old.wording != wording else ():
        editor.set(key, value)
    for record in links:
        if record != old.record and not edges.links_between(changes, old.record, record):
            edges.declare(changes, old.record, record, Edge("relates_to", ""))
    return editor
