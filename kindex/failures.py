"""The one error path: whatever an operation raised, as a message and an exit status."""

import apsw

from kindex import __version__
from kindex.sqlite import UNWRITABLE
from vault.errors import KinError

BUG_EXIT_CODE = 3


def explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, KinError):
        return str(error), error.exit_code
    if isinstance(error, OSError):
        subject = f"{error.filename}: " if error.filename else ""
        return f"{subject}{error.strerror or error}. Check the path, its permissions and the free space.", 1
    if isinstance(error, (*UNWRITABLE, apsw.BusyError)):
        return f"kin cannot write to its data folder: {error}. Check its permissions and the free space.", 1
    import traceback

    trace = "".join(traceback.format_exception(error, limit=-6))
    return f"This is a bug in kin {__version__}. Please report it, with these lines:\n{trace}", BUG_EXIT_CODE
