"""Databases and exports as kindex 0.49 writes them."""

import hashlib
import json
import sqlite3

FEES = "def late_fee(days):\n    return 50 * days\n"
_FIRST_COLUMNS = (
    "id type title content aka prov_who prov_activity prov_source weight domains status audience created_at"
)
_LATER_COLUMNS = "standing verified_at verified_by prov_method invalid_at referent true_of updated_at"
_REMINDER_COLUMNS = "id, title, priority, status, next_due, extra"


def node(node_id, title, audience="team", extra=None, **columns):
    row = {"id": node_id, "type": "concept", "title": title, "content": "", "status": "active", "weight": 0.5}
    return row | {"audience": audience, "created_at": "2026-01-02T16:00:00", "extra": extra or {}} | columns


def write_database(file, nodes, edges=(), reminders=(), *, is_old=False):
    """Returns the open connection, whose log is not checkpointed yet."""
    file.parent.mkdir(parents=True, exist_ok=True)
    columns = [*_FIRST_COLUMNS.split(), "extra", *(() if is_old else _LATER_COLUMNS.split())]
    database = sqlite3.connect(file)
    database.executescript(f"""
        PRAGMA journal_mode = wal; PRAGMA synchronous = off;
        CREATE TABLE nodes({", ".join(columns)});
        CREATE TABLE edges(id INTEGER PRIMARY KEY, from_id, to_id, type, weight, provenance);
    """)
    for row in nodes:
        values = [json.dumps(it) if isinstance(it := row.get(name, ""), dict | list) else it for name in columns]
        database.execute(f"INSERT INTO nodes VALUES({', '.join('?' * len(columns))})", values)
    database.executemany("INSERT INTO edges VALUES(NULL, ?, ?, ?, ?, ?)", edges)
    if not is_old:
        database.execute(f"CREATE TABLE reminders({_REMINDER_COLUMNS})")
        database.executemany("INSERT INTO reminders VALUES(?, ?, ?, ?, ?, ?)", reminders)
        database.executescript("CREATE TABLE suggestions(status); INSERT INTO suggestions VALUES('pending')")
    database.commit()
    return database


def mirrored(source, target, kind, weight=0.5, why="", share=0.8):
    return [(source, target, kind, weight, why), (target, source, kind, weight * share, why)]


def write_jsonl(file, nodes, edges=()):
    def outgoing(node_id):
        return [
            dict(zip(("to", "type", "weight", "provenance"), it[1:], strict=True)) for it in edges if it[0] == node_id
        ]

    file.write_text("".join(json.dumps(row | {"edges": outgoing(row["id"])}) + "\n" for row in nodes))
    return file


def library(root):
    """The nodes, edges and reminders of a project that lay in the folder `root`."""
    here = {"project_path": str(root)}
    referent = {"path": "fees.py", "content_digest": hashlib.sha256(FEES.encode()).hexdigest(), "digest_scope": "file"}
    segments = [
        {"focus": "Cap fees", "ended_at": "2026-01-02T17:00:00", "summary": "Agreed"},
        {"focus": "Tests", "started_at": "2026-01-02T17:00:00", "ended_at": None, "summary": "", "decisions": []},
    ]  # fmt: skip
    nodes = [
        node("rule", "Late fee rule", content=f"See {root}/fees.py.", aka=["fine"], domains=["fees"],
             standing="ratified",
             verified_at="2026-01-03T00:00:00.5Z", verified_by="odile", prov_method="source-check", referent=referent,
             prov_who=["Dana Reyes"], extra={"mine": {"level": 3}}, updated_at="2026-01-04T00:00:00Z"),
        node("old", "Use CSV", type="decision", status="superseded", extra={"superseded_by": "new"}),
        node("new", 'Use "SQL": yes # no\n---\nMore', "org", type="decision", extra={"supersedes": "old"}),
        node("aaaaaaaaaaaa", "Ask about my rota swap", "private", invalid_at="2026-02-01T00:00:00Z"),
        node("who", "Dana Reyes", "private", type="person", prov_activity="auto-created"),
        node("cards", "Never store card numbers", type="constraint",
             extra={"trigger": "pre-deploy", "action": "block"}),
        node("small", "Small reviews", type="directive", extra={"current_state": {"reviews": 3}}),
        node("flaky", "Sync is flaky", "private", type="watch", extra=here | {"expires": "2099-12-31"}),
        node("test", "Test the cap", type="task", extra=here | {
            "task_status": "open", "priority": 1, "due": "2099-03-01T09:00:00", "dependencies": ["labels"]}),
        node("labels", "Order labels", type="task", status="archived", extra=here | {"task_status": "done"}),
        node("tag", "fee-rework", "private", type="session", extra=here | {
            "tag": "fee-rework", "session_status": "paused", "current_focus": "Tests", "segments": segments}),
        node("mode", "mode:triage", "private", content="Sorting", extra={
            "primer": "Sort.", "boundary": "Cite.", "permissions": "Close."}),
        node("code-mod-x-bbbbbbbbbbbb", "src/fees.py", "private", type="artifact", prov_activity="code-ingest",
             extra={"repo_root": str(root), "relative_path": "src/fees.py"}),
    ]  # fmt: skip
    edges = [
        *mirrored("rule", "aaaaaaaaaaaa", "blocks", 0.8, "a | b"),
        *mirrored("test", "rule", "context_of", 0.6, share=1),
        ("new", "old", "supersedes", 0.9, ""),
        ("cards", "small", "relates_to", 0.5, "one way"),
        ("small", "cards", "relates_to", 0.5, "and the other"),
    ]
    reminders = [("r1", "Renew", "high", "active", "2099-01-15T09:00:00", '{"action_command": "make renew"}')]
    return nodes, edges, reminders
