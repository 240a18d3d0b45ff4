import contextlib
import sqlite3
import time

from kindex.state.state import MIGRATIONS

# As release 1.1.0 made it. Never change this.
FIRST_SCHEMA = """
CREATE TABLE activity(
    number INTEGER PRIMARY KEY, at TEXT, actor TEXT, action TEXT, repository TEXT, store TEXT, path TEXT,
    node TEXT, type TEXT, title TEXT, changes TEXT, copy_before TEXT, copy_after TEXT
);
CREATE INDEX activity_by_node ON activity(node);
CREATE TABLE locks(
    repository TEXT, node TEXT, agent TEXT, note TEXT, expires REAL, PRIMARY KEY(repository, node)
);
PRAGMA user_version = 1;
"""


def opened(home):
    (home.root / ".kindex").mkdir(exist_ok=True)
    return contextlib.closing(sqlite3.connect(home.root / ".kindex/state.db", isolation_level=None))


def test_the_first_releases_state_keeps_its_rows_and_gains_the_new_tables(home):
    home.write(".kindex/vault/plan.md", "---\nid: abc1\ntitle: Plan\n---\n")
    with opened(home) as database:
        database.executescript(FIRST_SCHEMA)
        database.execute("INSERT INTO activity(node, title) VALUES ('abc1', 'Plan')")
        database.execute("INSERT INTO locks VALUES ('', 'abc1', 'lee', 'rewriting', ?)", [time.time() + 3600])
    assert "rewriting" in home.kin("edit", "abc1", "--append", "More.", status=1).err
    assert "$0.00 of" in home.kin("budget").out and home.json("suggest") == []
    with opened(home) as database:
        assert database.execute("SELECT title FROM activity").fetchall() == [("Plan",)]
        assert database.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)


def test_a_newer_releases_state_is_left_alone(home):
    with opened(home) as database:
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = home.snapshot()[".kindex/state.db"]
    assert "newer kin" in home.kin("budget", status=1).err
    assert home.snapshot()[".kindex/state.db"] == before
