"""The local state database: versioned, migrated in place, and never silently emptied."""

import os
import time
from collections.abc import Callable
from typing import Any

import apsw

from kindex.sqlite import CORRUPTION, UNWRITABLE, connect, copy_in_memory, switch_to_wal
from vault.errors import KinError

# Append only: a database at version N has run the first N of these.
MIGRATIONS = (
    """
    CREATE TABLE activity(
        number INTEGER PRIMARY KEY, at TEXT, actor TEXT, action TEXT, repository TEXT, store TEXT, path TEXT,
        node TEXT, type TEXT, title TEXT, changes TEXT, copy_before TEXT, copy_after TEXT
    );
    CREATE INDEX activity_by_node ON activity(node);
    CREATE TABLE locks(
        repository TEXT, node TEXT, agent TEXT, note TEXT, expires REAL, PRIMARY KEY(repository, node)
    );
    """,
    """
    CREATE TABLE spend(
        number INTEGER PRIMARY KEY, at REAL, feature TEXT, conversation TEXT, model TEXT, input_tokens INT,
        output_tokens INT, cache_write_tokens INT, cache_read_tokens INT, cost REAL
    );
    CREATE INDEX spend_by_time ON spend(at);
    CREATE TABLE suggestions(
        number INTEGER PRIMARY KEY, repository TEXT, source TEXT, target TEXT, reason TEXT, origin TEXT, status TEXT,
        at TEXT, UNIQUE(repository, source, target)
    );
    """,
    """
    ALTER TABLE locks ADD COLUMN server INT DEFAULT 0;
    CREATE TABLE claims(
        repository TEXT, node TEXT, agent TEXT, server INT, note TEXT, expires REAL, PRIMARY KEY(repository, node)
    );
    CREATE TABLE finished_tasks(
        repository TEXT, node TEXT, status TEXT, agent TEXT, at REAL, worktree TEXT, branch TEXT, path TEXT,
        PRIMARY KEY(repository, node, worktree)
    );
    CREATE TABLE conversations(
        id TEXT PRIMARY KEY, repository TEXT, name TEXT, task_id TEXT, focus TEXT, created_by TEXT, created REAL,
        ttl_minutes INT, expires REAL, ended INT, summary TEXT
    );
    CREATE TABLE readers(
        conversation TEXT, agent TEXT COLLATE NOCASE, server INT, joined REAL, last_read INT,
        PRIMARY KEY(conversation, agent)
    );
    CREATE TABLE messages(
        conversation TEXT, kind TEXT, id INT, sender TEXT, target TEXT, text TEXT, at REAL,
        PRIMARY KEY(conversation, kind, id)
    );
    CREATE TABLE attachments(conversation TEXT, node TEXT, title TEXT, repository TEXT, UNIQUE(conversation, node));
    CREATE TABLE heard(chat TEXT, subject TEXT, at REAL, times INT, PRIMARY KEY(chat, subject));
    CREATE TABLE waiting(number INTEGER PRIMARY KEY, chat TEXT, text TEXT, at REAL);
    CREATE TABLE attention_switches(chat TEXT PRIMARY KEY, is_on INT);
    CREATE TABLE attention_checks(
        number INTEGER PRIMARY KEY, client TEXT, chat TEXT, instance TEXT, folder TEXT, text TEXT, at REAL
    );
    CREATE TABLE opened(project TEXT, repository TEXT, node TEXT, PRIMARY KEY(project, repository, node));
    CREATE TABLE turns(worktree TEXT PRIMARY KEY, activity INT);
    CREATE TABLE usage(repository TEXT, node TEXT, turns INT, last REAL, PRIMARY KEY(repository, node));
    CREATE TABLE upkeep(project TEXT PRIMARY KEY, at REAL);
    """,
    """
    CREATE TABLE ingest_sources(
        project TEXT, source TEXT, request TEXT, at REAL, PRIMARY KEY(project, source, request)
    );
    CREATE TABLE ingest_cursors(store TEXT, collection TEXT, cursor TEXT, PRIMARY KEY(store, collection));
    CREATE TABLE transcripts(
        host TEXT, session TEXT, path TEXT, stamp TEXT, routing TEXT, modified REAL, verdict TEXT, owner TEXT,
        summary TEXT, PRIMARY KEY(host, session)
    );
    CREATE TABLE watermarks(
        reader TEXT, host TEXT, session TEXT, position INT, stamp TEXT, workstream TEXT, outcome TEXT,
        PRIMARY KEY(host, session, reader)
    );
    CREATE TABLE chat_folders(chat TEXT PRIMARY KEY, folder TEXT);
    CREATE TABLE ingest_stamps(
        store TEXT, collection TEXT, item TEXT, stamp TEXT, digest TEXT, PRIMARY KEY(store, collection, item)
    ) WITHOUT ROWID;
    CREATE TABLE checkpoints(at TEXT, agent TEXT, session TEXT, class TEXT, outcome TEXT);
    CREATE TABLE candidates(
        id TEXT PRIMARY KEY, project TEXT, status TEXT, created_at TEXT, updated_at TEXT, expires_at TEXT,
        source_digest TEXT, payload_digest TEXT, from_transcript INT, replaces TEXT, fingerprint TEXT, payload TEXT,
        conflicts TEXT, reviewed_at TEXT, reviewed_by TEXT, review_method TEXT, disposition_code TEXT,
        created_node_id TEXT
    );
    CREATE INDEX candidates_by_status ON candidates(status, expires_at, project);
    CREATE TABLE migrated(source TEXT PRIMARY KEY, stamp TEXT);
    -- As in kindex 0.49, but with times in UTC. What `extra` says to run is run only if `action_allowed`.
    CREATE TABLE reminders(
        id TEXT PRIMARY KEY, title TEXT, body TEXT, priority TEXT, status TEXT, reminder_type TEXT, schedule TEXT,
        next_due TEXT, last_fired TEXT, snooze_until TEXT, snooze_count INT, channels TEXT, related_node_id TEXT,
        tags TEXT, extra TEXT, created_at TEXT, updated_at TEXT, action_allowed INT NOT NULL DEFAULT 0
    );
    """,
)


class State:
    def __init__(self, path: str, notify: Callable[[str], None]) -> None:
        self.path = path
        self.notify = notify
        try:
            self.database = _migrated(connect(path), path)
        except CORRUPTION:
            self._keep_aside()
        except UNWRITABLE:
            self.database = _migrated(copy_in_memory(path), path)
            self.database.pragma("query_only", True)

    def rows(self, query: str, *bindings: Any) -> list[Any]:
        try:
            return self.database.execute(query, bindings).fetchall()
        except CORRUPTION:
            self.start_afresh()
            return self.database.execute(query, bindings).fetchall()

    def start_afresh(self) -> None:
        self.database.close(force=True)
        self._keep_aside()

    def _keep_aside(self) -> None:
        aside = f"{self.path}.corrupt-{time.time_ns()}"
        for suffix in ("", "-wal", "-shm"):
            if os.path.exists(self.path + suffix):
                os.replace(self.path + suffix, aside + suffix)
        self.notify(f"The local state database was corrupt. It is kept as {aside}, and a new one was started.")
        self.database = _migrated(connect(self.path), self.path)

    def close(self) -> None:
        self.database.close()


def _migrated(database: apsw.Connection, path: str) -> apsw.Connection:
    try:
        version = database.pragma("user_version")
        if version > len(MIGRATIONS):
            raise KinError(f"{path} was written by a newer kin.", "Upgrade kin.")
        if version < len(MIGRATIONS):
            switch_to_wal(database)
            database.execute("BEGIN IMMEDIATE")
            for migration in MIGRATIONS[database.pragma("user_version") :]:
                database.execute(migration)
            database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}; COMMIT")
        database.pragma("synchronous", "normal")
    except apsw.Error, KinError:
        database.close(force=True)
        raise
    return database
