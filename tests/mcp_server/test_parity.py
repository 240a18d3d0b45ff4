import json
import re
import shutil
from unittest import mock

import pytest

from agents import agent_in
from kindex import quoting
from kindex.operations.catalog import BY_TOOL

pytestmark = pytest.mark.anyio

A, B, RULE, TASK = "Orders use Postgres", "Invoices are kept", "No printing", "Write the schema"
MODE = {"name": "calm", "primer": "Go slowly.", "boundary": "Be exact.", "permissions": "Ask."}
GOOD, BAD = "600d" * 3, "0bad" * 3
ACCEPT = {"candidate_id": GOOD, "reviewed_by": "lee", "prov_method": "review"}
# In order, since each call finds what those before it left.
CALLS = [
    ("add", {"text": "Carts expire hourly", "tags": ["db", "carts"]}),
    ("edit", {"node_id": A, "append": "For transactions.", "add_tags": ["orders"]}),
    ("link", {"node_a": A, "node_b": B, "relationship": "depends_on"}),
    ("alias", {"node_id": A, "action": "add", "alias_value": "pg"}),
    ("register", {"node_id": A, "filepath": "src/a.py"}),
    ("set_state", {"node_id": RULE, "key": "seen", "value": "yes"}),
    ("verify", {"node_id": A, "verified_by": "dana", "prov_method": "review"}),
    ("search", {"query": "postgres orders", "top_k": 2}),
    ("context", {"topic": "postgres"}),
    ("ask", {"question": "what do orders use?"}),
    ("check", {"paths": ["src/a.py"], "text": "print(1)"}),
    ("why", {"path": "src/a.py"}),
    *((tool, {"node_id": A}) for tool in ("show", "trail", "blame", "lock_acquire", "lock_release")),
    ("fact_add", {"subject": "orders", "predicate": "uses", "object": "Postgres"}),
    *((tool, {"entity": "orders"}) for tool in ("fact_query", "fact_timeline")),
    ("fact_invalidate", {"subject": "orders", "predicate": "uses", "object": "Postgres"}),
    ("tag_start", {"name": "auth", "remaining": ["a", "b"]}),
    ("tag_update", {"done": ["a"]}),
    *((tool, {"name": "auth"}) for tool in ("tag_resume", "tag_show")),
    ("task_add", {"text": TASK, "priority": 2, "link_to": [A]}),
    *((tool, {}) for tool in ("task_list", "task_ready")),
    ("task_nearby", {"topic": A}),
    *((tool, {"id": TASK}) for tool in ("task_claim", "task_get", "task_release", "task_done")),
    ("task_update", {"id": TASK, "status": "open"}),
    ("task_cancel", {"id": TASK}),
    ("watch_add", {"text": "A flaky test"}),
    ("watch_list", {}),
    ("watch_resolve", {"id": "A flaky test"}),
    *((tool, {"name": "talk"}) for tool in ("coord_start", "coord_join")),
    ("coord_post", {"conversation": "talk", "message": "Hello"}),
    ("coord_attach", {"name": "talk", "node_id": A}),
    ("coord_inject", {"name": "talk", "action": "set", "text": "Wait"}),
    ("coord_read", {"conversation": "talk", "since_id": 0}),
    ("coord_list", {}),
    ("coord_end", {"conversation": "talk"}),
    ("ingest", {"source": "commits"}),
    ("capture_fix", {"symptom": "It hangs", "cause": "A leak", "resolution": "Close it", "files": ["src/a.py"]}),
    ("capture_session", {"goal": "Ship carts", "lessons": ["Retry, but once"]}),
    ("classify", {}),
    ("promote", {"node_id": "Debrief: Ship carts", "node_type": "skill", "section": "Lessons"}),
    ("learn", {"text": "Never deploy on Fridays."}),
    ("candidate_create", {"title": "Refunds", "content": "Refunds take five days."}),
    *((tool, {}) for tool in ("candidate_list", "candidate_prune")),
    ("candidate_show", {"candidate_id": GOOD}),
    ("candidate_accept", ACCEPT),
    ("candidate_reject", {"candidate_id": BAD, "reviewed_by": "lee", "disposition_code": "no"}),
    ("candidate_erase", {"candidate_id": BAD}),
    ("clip", {"text": "Indexes speed reads.", "url": "https://example.com/indexes"}),
    ("mode_create", MODE),
    *((tool, {"name": "calm"}) for tool in ("mode_activate", "mode_show", "mode_export")),
    ("mode_import", {"artifact_json": json.dumps(MODE | {"name": "copy", "version": 1})}),
    *(
        (tool, {})
        for tool in ("mode_list", "list_nodes", "recent", "orphans", "status", "whoami", "budget", "tag_list")
    ),
    *((f"graph_{it}", {}) for it in ("stats", "centrality", "communities", "bridges", "trailheads", "export")),
    *((f"embed_{it}", {}) for it in ("status", "plan", "enqueue", "drain", "calibrate")),
    *((tool, {}) for tool in ("suggest", "skills", "log", "changelog", "diff", "resolve", "index", "stale_check")),
    *((tool, {}) for tool in ("policy_show", "policy_check", "lint", "doctor", "sync_links", "mode_seed")),
    ("tunnels", {"tag": "db"}),
    ("unlink", {"node_a": A, "node_b": B}),
    ("invalidate", {"node_id": A, "invalidated_by": "dana", "disposition_code": "wrong"}),
    ("supersede", {"node_id": RULE, "new_text": "Logs only"}),
    ("mv", {"node_id": B, "destination": "kept.md"}),
    ("set_audience", {"node_id": "Carts expire hourly", "audience": "private"}),
    ("rm", {"node_id": B}),
    ("restore", {"node_id": A, "at": "HEAD"}),
    ("show", {"node_id": "nothing"}),
]


def on_the_command_line(repo, tool, arguments):
    entry, flags, words = BY_TOOL[tool], [], []
    for parameter in entry.load().parameters("cli"):
        given = arguments.get(parameter.name, [])
        for value in given if isinstance(given, list) else [given]:
            is_option = parameter.spec.place == "option"
            (flags if is_option else words).append(f"{parameter.cli_label}={value}" if is_option else value)
    if tool == "mode_import":
        words = [repo.write("../mode.json", arguments["artifact_json"])]
    if tool == "learn":
        words = [arguments["text"]]
    outcome = repo.kin(*entry.command.split(), *flags, *words, status=None)
    assert outcome.status < 2, (tool, outcome)
    return outcome.out or outcome.err.rpartition("kin: error: ")[2]


def comparable(text, repo, home):
    """Without what chance or the clock decides, which can order lines too. Agents get whole paths, and delimiters."""
    for own in (quoting.OPENING, quoting.CLOSING, f"{repo.root}/"):
        text = text.replace(own, "")
    text = re.sub(
        r"[0-9a-f]{12}|\d{4}-\d\d-\d\d([T ][\d:]+Z?)?|(?<=Kin-Tag: )\w+|(?<=version)\D+\d+|\bn\d+\b", "#", text
    )
    return sorted(filter(None, text.replace(str(home.root), "~").splitlines()))


async def test_every_tool_gives_what_its_command_gives(repo, home, tmp_path):
    assert {tool for tool, _ in CALLS} == set(BY_TOOL)
    repo.write("src/a.py", "start()\n")
    for title in (A, B):
        repo.add(title, "--tags", "db")
    repo.add(RULE, "--type", "constraint", "--paths", "src/**", "--forbid", "print")
    with mock.patch("kindex.capture.staging.new_id", side_effect=[GOOD, BAD]):
        repo.kin("learn", "Card numbers must not be logged. Never push to main.")
    ACCEPT["review_token"] = repo.json("candidate", "show", GOOD)["review_token"]
    repo.commit()
    for place in (repo, home):
        shutil.copytree(place.root, f"{place.root}.before")
    printed = [comparable(on_the_command_line(repo, *it), repo, home) for it in CALLS]
    for place in (repo, home):
        place.root.rename(f"{place.root}.after")
        shutil.move(f"{place.root}.before", place.root)
    async with agent_in(repo, "--tools", "all") as (client, _):
        replies = [comparable((await client.call_tool(*it)).content[0].text, repo, home) for it in CALLS]
    assert [(call, *pair) for call, *pair in zip(CALLS, printed, replies, strict=True) if pair[0] != pair[1]] == []
