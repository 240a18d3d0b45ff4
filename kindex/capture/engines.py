"""The engines, ours and anyone's, and the one way to run them."""

import importlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, cast

from kindex.capture.proposal import Proposal, masked
from kindex.models.errors import CallFailed, CapReached
from kindex.workspace import Workspace
from vault.errors import KinError, UsageError, did_you_mean

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Engine = Callable[[Workspace, str], Iterable[Proposal]]

DEFAULT = "deterministic"
# Each is a module here. They need no entry point, as to look those up takes longer than they take to run.
BUILT_IN = {
    "keyword": "Sentences that are labelled, as by 'Decision:', or under such a heading.",
    DEFAULT: "Also those worded as a decision, a constraint, a lesson, a definition or an open question.",
    "llm": "What your model finds.",
}
_SHORTEST_QUOTE = 12


def added_engines() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group="kindex.engines") if point.name not in BUILT_IN}


def load(name: str) -> Engine:
    if name in BUILT_IN:
        return cast(Engine, importlib.import_module(f"{__package__}.{name}").propose)
    if name not in (points := added_engines()):
        known = [*BUILT_IN, *sorted(points)]
        hint = f"{did_you_mean(name, known)} Use one of: {', '.join(known)}."
        raise UsageError(f"There is no engine '{name[:60]}'.", hint.strip())
    try:
        return cast(Engine, points[name].load())
    except (ImportError, AttributeError) as error:
        raise KinError(f"The engine {name} does not load: {error}.", "Install its package again.") from None


def extract(workspace: Workspace, text: str, *, engine: str = "", may_use_model: bool = True) -> list[Proposal]:
    """What an engine finds, less whatever does not quote the text. No engine sees a secret.

    The engine is by default that of `capture.engine`. Without `may_use_model` it is one of ours that calls nothing.
    """
    name = engine or workspace.config["capture.engine"]
    if not may_use_model and name != "keyword":
        name = DEFAULT
    text = masked(workspace, text)
    try:
        proposals = list(load(name)(workspace, text))
    except (CallFailed, CapReached) as error:
        if engine:
            raise
        workspace.notify(f"{error.cause} The {DEFAULT} engine was used instead.")
        proposals = list(load(DEFAULT)(workspace, text))
    kept = grounded(proposals, text) if name not in ("keyword", DEFAULT) else proposals
    if dropped := len(proposals) - len(kept):
        workspace.notify(f"Dropped {dropped:,} of the {name} engine's proposals, for a quote that is not in the text.")
    return kept


def grounded(proposals: list[Proposal], text: str) -> list[Proposal]:
    """Only the breaking of lines may differ."""
    source = " ".join(text.split())
    return [it for it in proposals if len(quote := " ".join(it.quote.split())) >= _SHORTEST_QUOTE and quote in source]
