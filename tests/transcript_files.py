"""Transcripts as the six hosts write them."""

import json
import os
import time
import uuid

import apsw

ID = "0b9c1d2e-3f40-4a5b-8c6d-7e8f90a1b2c3"
TOKEN = "ghp_" + "a1B2" * 9
DAY = 86_400


def id_of(number):
    return f"{number:08x}{ID[8:]}"


def stamp(seconds_ago=0):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds_ago))


def lines(*records):
    return "".join(f"{it if isinstance(it, str) else json.dumps(it)}\n" for it in records)


def age(file, seconds):
    os.utime(file, (time.time() - seconds,) * 2)
    return file


def text(words, kind="text"):
    return {"type": kind, "text": words}


def said(home, *flags):
    """The text of each ingested session, the latest first."""
    return [home.json("show", it["id"], *flags)["content"] for it in home.json("list", "--type", "session", *flags)]


def spoken(content):
    return [line.strip() for line in content.split("\n") if line.startswith("    ")]


class Claude:
    """One session. Each record is the child of the one before, unless it says otherwise."""

    def __init__(self, home, folder, name=ID, seconds_ago=0, **common):
        self.file = home.write(f".claude/projects/-some-folder/{name}.jsonl", "")
        self.seconds_ago = seconds_ago
        self.common = {"cwd": str(folder), "sessionId": name, "timestamp": stamp(seconds_ago)} | common
        self.last = None

    def write(self, more):
        with self.file.open("a") as file:
            file.write(more)
        age(self.file, self.seconds_ago)
        return self

    def record(self, kind, content, **more):
        own = {"parentUuid": self.last, "type": kind, "message": {"role": kind, "content": content}}
        own["uuid"] = self.last = str(uuid.uuid4())
        return self.write(lines(own | self.common | more))

    def talk(self, *turns):
        for index, words in enumerate(turns):
            self.record("assistant", [text(words)]) if index % 2 else self.record("user", words)
        return self


def codex_meta(folder, **more):
    return {"timestamp": stamp(), "type": "session_meta", "payload": {"id": ID, "cwd": str(folder)} | more}


def codex_event(kind, **more):
    return {"timestamp": stamp(), "type": "event_msg", "payload": {"type": kind} | more}


def codex_response(role, words):
    content = [text(words, "output_text" if role == "assistant" else "input_text")]
    return {"type": "response_item", "payload": {"type": "message", "role": role, "content": content}}


def codex_file(home, content, ending=".jsonl", folder="sessions/2027/01/02"):
    return home.write(f".codex/{folder}/rollout-2027-01-02T09-00-00-{ID}{ending}", content)


def opencode_database(home):
    """With the tables of both versions, and left open as OpenCode leaves it."""
    database = apsw.Connection(str(home.write(".local/share/opencode/opencode.db", "")))
    database.pragma("journal_mode", "wal")
    database.execute(
        "CREATE TABLE session(id, parent_id, directory, title, revert);"
        "CREATE TABLE message(id, session_id, time_created, data); CREATE TABLE part(id, message_id, data);"
        "CREATE TABLE session_v2(id, parent_id, directory, title);"
        "CREATE TABLE session_message(id, session_id, type, seq, data)"
    )
    return database


def opencode_message(database, session, name, role, *parts, **more):
    data = json.dumps({"role": role} | more)
    database.execute("INSERT INTO message VALUES(?, ?, ?, ?)", (name, session, int(time.time() * 1000), data))
    rows = [(f"{name}-{index}", name, json.dumps(part)) for index, part in enumerate(parts)]
    database.executemany("INSERT INTO part VALUES(?, ?, ?)", rows)
