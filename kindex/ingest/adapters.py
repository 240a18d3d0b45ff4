"""The installed adapters, ours and anyone's. One is a function that takes a `Run`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kindex.ingest.run import Run
from vault.errors import KinError, UsageError, did_you_mean

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def installed() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group="kindex.adapters")}


def adapter_for(source: str) -> Callable[[Run], None]:
    # Listing entry points would take a fifth of a repeat that finds no change.
    if source == "files":
        from kindex.ingest.files import ingest

        return ingest
    if source not in (points := installed()):
        known = [*sorted(points), "all"]
        hint = f"{did_you_mean(source, known)} Use one of: {', '.join(known)}."
        raise UsageError(f"There is no source '{source[:60]}'.", hint.strip())
    try:
        adapter: Callable[[Run], None] = points[source].load()
    except (ImportError, AttributeError) as error:
        raise KinError(f"The adapter for {source} does not load: {error}.", "Install its package again.") from None
    return adapter
