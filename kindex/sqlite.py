"""What the cache and the state database both need of SQLite."""

import contextlib
import time

import apsw

CORRUPTION = (apsw.CorruptError, apsw.NotADBError)
UNWRITABLE = (apsw.ReadOnlyError, apsw.CantOpenError, apsw.FullError, apsw.IOError, apsw.PermissionsError)

# Long enough to wait while another process indexes a very large vault.
_BUSY_MILLISECONDS = 600_000


def connect(path: str) -> apsw.Connection:
    database = apsw.Connection(path)
    database.set_busy_timeout(_BUSY_MILLISECONDS)
    return database


def copy_in_memory(path: str) -> apsw.Connection:
    """For a data folder that cannot be written. It is empty if the file is absent or of no use."""
    from urllib.parse import quote

    memory = connect(":memory:")
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with (
        contextlib.suppress(apsw.Error),
        contextlib.closing(apsw.Connection(f"file:{quote(path)}?immutable=1", flags)) as disk,
        memory.backup("main", disk, "main") as backup,
    ):
        backup.step()
    return memory


def switch_to_wal(database: apsw.Connection) -> None:
    """The busy timeout does not cover this switch, and several first starts may attempt it at once."""
    for _ in range(1000):
        try:
            database.pragma("journal_mode", "wal")
        except apsw.BusyError:
            time.sleep(0.01)
        else:
            return
