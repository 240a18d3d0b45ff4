"""Features whose libraries the plain install leaves out."""

import contextlib
from collections.abc import Iterator

from vault.errors import KinError


@contextlib.contextmanager
def needing(extra: str, feature: str) -> Iterator[None]:
    """Put the imports of an extra's libraries inside this."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise KinError(
            f"{feature} needs the '{extra}' extra, and {error.name} is not installed.",
            f"In a clone of Kindex, run `pipx install --force '.[{extra}]'`, or `pip install '.[{extra}]'`.",
        ) from None
