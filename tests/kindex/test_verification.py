import asyncio
import hashlib
import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from support import Team, replace_in

NODE = """---
id: abc1
type: concept
title: Retries
paths: [src/**, lib/**]
port: 5432
---
Payments are retried twice.

The delay doubles.

After that we give up. See [[Backoff]].
"""
# As docs/format.md defines it. Users' verifications depend on these very bytes.
CLAIM = (
    rb'{"body":"Payments are retried twice.\n\nThe delay doubles.\n\nAfter that we give up. See [[Backoff]].",'
    rb'"end":"never","fields":{"paths":["lib/**","src/**"],"port":"5432","title":"Retries","type":"concept"}}'
)


def verify(place, node, *flags, by="dana", **options):
    return place.kin("verify", node, "--by", by, "--method", "source-check", *flags, **options)


def invalidate(place, node, *flags, **options):
    return place.kin("invalidate", node, "--by", "lee", "--code", "wrong", *flags, **options)


def codes(place, node, *flags):
    shown = place.json("show", node, *flags)
    assert shown["trusted"] == (not shown["untrusted_because"])
    return [reason["code"] for reason in shown["untrusted_because"]]


@pytest.fixture
def file(repo):
    repo.node("Backoff.md", "Waiting longer each time.\n")
    file = repo.node("retries.md", NODE)
    assert codes(repo, "abc1") == ["unverified"]
    verify(repo, "abc1")
    return file


def test_a_verified_node_is_trusted(repo, file):
    shown = repo.json("show", "abc1")
    assert (shown["trusted"], shown["verified_by"], shown["prov_method"]) == (True, "dana", "source-check")
    assert "trust: trusted" in repo.kin("show", "abc1").out
    assert repo.json("lint") == []


def test_the_digest_scheme_is_fixed(file):
    assert f"claim1:{hashlib.sha256(CLAIM).hexdigest()}" in file.read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("twice", "thrice"),
        ("title: Retries", "title: No retries"),
        ("concept", "decision"),
        ("5432", "5433"),
        (", lib/**", ""),
        ("port:", "standing: authoritative\nport:"),
        ("port:", "expires: 2099-01-01\nport:"),
    ],
)
def test_a_change_of_the_claim_withdraws_it(repo, file, old, new):
    replace_in(file, old, new)
    assert codes(repo, "abc1") == ["edited-since"]
    replace_in(file, *((new, old) if new else ("src/**", "src/**, lib/**")))
    assert codes(repo, "abc1") == []


def test_kin_edit_withdraws_it_and_says_so(repo, file):
    assert "no longer says what dana verified" in repo.kin("edit", "abc1", "--append", "Or not.").err
    assert codes(repo, "abc1") == ["edited-since"]


def test_layout_and_bookkeeping_do_not(repo, file):
    replace_in(file, "paths: [src/**, lib/**]", "# Where\nPaths:\n  - lib/**\n  - 'src/**'")
    replace_in(file, "5432", "'5432'")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    file.rename(file.with_name("other.md"))
    repo.write("a.py", "")
    for command in (
        ("edit", "abc1", "--add-tags", "payments"),
        ("link", "abc1", "Backoff", "depends_on"),
        ("alias", "abc1", "add", "Again"),
        ("register", "abc1", "a.py"),
        ("mv", "Backoff", "waiting.md"),
        ("set-audience", "abc1", "private"),
        ("set-audience", "abc1", "team"),
    ):
        assert not repo.kin(*command).err
        assert codes(repo, "abc1") == [], command
    assert "[[waiting]]" in repo.json("show", "abc1")["content"]


def test_a_file_without_a_header_and_a_yaml_node(repo):
    repo.node("Plain note.md", "Just words.\n")
    repo.node("data.yaml", "title: Data\ncontent: More words.\n")
    for name in ("Plain note", "Data"):
        verify(repo, name)
        repo.kin("set-audience", name, "private")
        assert codes(repo, name) == []


def test_a_vaults_own_use_of_the_key_is_kept(notes):
    note = notes.write("Book.md", "---\nverified: true\ninvalidated: false\n---\nWords.\n")
    assert codes(notes, "Book") == ["unverified"]
    assert "for something else" in verify(notes, "Book", status=1).err
    assert "verified: true" in note.read_text()


def test_a_merge_that_changes_the_claim_withdraws_it(repo):
    file = repo.node("retries.md", NODE)
    repo.diverge(lambda: verify(repo, "abc1"), lambda: replace_in(file, "twice", "once"))
    repo.git("merge", "--no-edit", "other")
    assert codes(repo, "abc1") == ["edited-since"]
    assert codes(repo, "abc1", "--at", "HEAD^") == []


def test_two_verifications_of_one_text_merge_into_one_of_them(repo):
    repo.node("retries.md", NODE)
    repo.diverge(
        lambda: repo.kin("verify", "abc1", "--by", "dana", "--method", "test"),
        lambda: repo.kin("verify", "abc1", "--by", "lee", "--method", "reading"),
    )
    repo.git("merge", "--no-edit", "other")
    shown = repo.json("show", "abc1")
    assert shown["trusted"] and (shown["verified_by"], shown["prov_method"]) in (("dana", "test"), ("lee", "reading"))


@pytest.mark.parametrize("as_a_host", [False, True])
def test_no_merge_puts_one_sides_name_on_the_others_text(repo, file, as_a_host):
    when = ("--verified-at", "2027-01-01")
    verify(repo, "abc1", *when)

    def reword():
        replace_in(file, "give up", "call someone")
        verify(repo, "abc1", *when)

    repo.diverge(lambda: verify(repo, "abc1", *when, by="sam"), reword)
    repo.merge_as_a_host(status=1) if as_a_host else repo.git("merge", "other", status=1)
    assert codes(repo, "abc1") == ["conflicted"]
    assert repo.json("list", "--trusted-only") == []
    assert "conflict" in verify(repo, "abc1", status=1).err


def test_the_interval_includes_its_start_and_not_its_end(repo, file):
    verify(repo, "abc1", "--valid-at", "2020-01-02T12:00Z", "--invalid-at", "2020-01-04T12:00Z")
    for day, expected in (("01", ["not-yet-valid"]), ("02", []), ("04", ["invalidated"])):
        assert codes(repo, "abc1", "--at", repo.commit(on=f"2020-01-{day}")) == expected
    replace_in(file, "2020-01-04", "2099-01-04")
    assert codes(repo, "abc1") == ["edited-since"]


def test_an_end_that_is_ahead_leaves_it_trusted(repo, file):
    invalidate(repo, "abc1", "--at", "2099-01-01")
    assert codes(repo, "abc1") == []
    verify(repo, "abc1")
    invalidate(repo, "abc1", "--at", "2098-01-01")
    assert codes(repo, "abc1") == []


def test_lint_tells_of_an_end_that_is_no_time(repo):
    repo.node("a.md", "---\nid: abc1\ninvalidated: {at: next spring}\n---\n")
    assert codes(repo, "abc1") == ["unverified", "invalidated"]
    assert [(found["line"], found["code"]) for found in repo.json("lint")] == [(3, "bad-value")]


def test_verifying_revives_a_node_only_when_asked(repo, file):
    invalidate(repo, "abc1")
    assert "stays invalidated" in verify(repo, "abc1").err
    assert codes(repo, "abc1") == ["invalidated"]
    verify(repo, "abc1", "--invalid-at", "never")
    assert codes(repo, "abc1") == []


def test_what_does_not_hold_now_is_marked_everywhere(repo, file):
    repo.node("later.md", "---\ntitle: Retries to come\nvalid_at: 2099-01-01\n---\n")
    invalidate(repo, "abc1")
    for command in (("search", "retries"), ("list",), ("context", "--topic", "retries", "--level", "index")):
        out = repo.kin(*command).out
        assert "[invalidated]" in out and "[not-yet-valid]" in out


@pytest.mark.parametrize("audience", ["team", "private"])
def test_who_loses_a_contradiction(repo, file, audience):
    rival = repo.add("We never retry anything", "--audience", audience)
    repo.kin("link", "abc1", rival, "contradicts")
    assert (codes(repo, "abc1"), codes(repo, rival)) == ([], ["unverified", "contradicted"])
    verify(repo, rival)
    assert codes(repo, "abc1") == codes(repo, rival) == ["contradicted"]
    repo.kin("unlink", "abc1", rival)
    doubt = repo.add("A passing doubt", "--audience", audience)
    repo.kin("link", doubt, "abc1", "contradicts")
    assert codes(repo, "abc1") == ["contradicted"]
    invalidate(repo, doubt)
    assert codes(repo, "abc1") == []


def test_trusted_only_applies_before_the_limit_and_counts_the_rest(repo, file):
    for number in range(12):
        repo.node(f"{number}.md", "Retries, retries, retries.\n")
    old = repo.add("Retries of old")
    verify(repo, old)
    invalidate(repo, old)
    repo.add("No printing", "--type", "constraint")
    assert repo.titles("list", "--trusted-only", "--limit", "1") == ["Retries"]
    arguments = ("context", "--topic", "retries", "--depth", "1", "--trusted-only")
    briefing = repo.json(*arguments)
    assert [node["id"] for node in briefing["results"]] == ["abc1"]
    assert briefing["untrusted"] == {"unverified": 14, "invalidated": 1}
    assert "1 constraint in force" in repo.kin(*arguments).err


def test_a_retired_node_is_untrusted(repo, file):
    repo.kin("supersede", "abc1", "We retry once")
    assert codes(repo, "abc1") == ["retired"]


def test_locks_hold(repo, file, monkeypatch):
    monkeypatch.setenv("KIN_AGENT_ID", "first")
    repo.kin("lock", "abc1")
    monkeypatch.setenv("KIN_AGENT_ID", "second")
    for command in (verify, invalidate):
        assert "locked by first" in command(repo, "abc1", status=1).err
        command(repo, "abc1", "--force")
    assert codes(repo, "abc1") == ["invalidated"]


def test_mistakes_write_nothing(repo, file):
    before = repo.snapshot()
    assert "not a whole date" in verify(repo, "abc1", "--valid-at", "soon", status=2).err
    assert "not after" in verify(repo, "abc1", "--valid-at", "2030-01-01", "--invalid-at", "2030-01-01", status=2).err
    assert "empty" in verify(repo, "abc1", by=" ", status=2).err
    assert repo.snapshot() == before


def test_an_agent_cannot_quietly_lift_a_constraint(team):
    repo, rule = team.repo, team.agree(rule=Team.NO_PRINT)
    server = StdioServerParameters(
        command=str(Path(sys.executable).with_name("kin-mcp")), cwd=repo.root, env=dict(os.environ)
    )

    async def agent():
        async with Client(server) as client:
            put_off = {"verified_by": "bot", "prov_method": "none", "valid_at": "2099-01-01"}
            ended = {"invalidated_by": "bot", "disposition_code": "in-the-way"}
            return [
                await client.call_tool(tool, {"node_id": rule, **arguments})
                for tool, arguments in (("verify", put_off), ("invalidate", ended))
            ]

    refusal, warning = asyncio.run(agent())
    assert refusal.is_error and "never loosens" in refusal.content[0].text
    assert "LOOSENS" in warning.content[0].text
    assert repo.json("context")["results"] == []
    repo.git("add", "-A")
    team.stage()
    assert "No printing" in team.refused()
    assert repo.json("diff")["loosened"][0]["loosened"] == ["it is invalidated"]


def test_a_constraint_whose_end_is_ahead_can_still_be_loosened(repo):
    rule = repo.add("No printing", "--type", "constraint")
    invalidate(repo, rule, "--at", "2099-01-01")
    repo.commit()
    invalidate(repo, rule, "--at", "2098-01-01")
    assert repo.json("diff", "HEAD")["loosened"][0]["loosened"] == ["it is invalidated from 2098-01-01T00:00:00Z"]


@pytest.mark.parametrize("start", ["03/04/2099", "next spring"])
def test_a_start_that_cannot_be_read_is_not_taken_for_always(notes, start):
    notes.write("Prices.md", f"---\nvalid_at: {start}\n---\nThey double.\n")
    assert "--valid-at" in verify(notes, "Prices", status=1).err
    assert "not-yet-valid" in verify(notes, "Prices", "--valid-at", "2099-04-03").out
