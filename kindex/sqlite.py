"""What the cache and the state database both need of SQLite."""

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


def switch_to_wal(database: apsw.Connection) -> None:
    """The busy timeout does not cover this switch, and several first starts may attempt it at once."""
    for _ in range(1000):
        try:
            database.pragma("journal_mode", "wal")
        except apsw.BusyError:
            time.sleep(0.01)
        else:
            return
