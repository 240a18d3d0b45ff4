import json

import anyio
import pytest

from agents import agent_in
from services import Embeddings
from support import KIN, Place, replace_in

pytestmark = pytest.mark.anyio


async def test_the_main_job(repo):
    """From one person's decision, through a clone and a merge, to an agent."""
    node = json.loads(repo.process(KIN, "add", "Use Postgres for orders.", "--type", "decision", "--json").out)["id"]
    repo.commit()
    clone = repo.clone("clone")
    assert node in clone.process(KIN, "search", "which database holds orders?").out

    replace_in(
        repo.file_of(node),
        "---\nUse Postgres for orders.\n",
        "tags: [storage]\n---\nUse Postgres for orders.\n\nBy hand.\n",
    )
    repo.commit()
    assert (
        "Registered the merge driver"
        in clone.process(KIN, "edit", node, "--append", "Through kin.", "--expires", "2999-01-01").err
    )
    clone.commit()
    clone.git("pull", "-q", "--no-rebase")

    async with agent_in(clone) as (_, call):
        shown = await call("show", node_id=node)
        assert [text for text in ("storage", "By hand.", "Through kin.", "2999-01-01") if text not in shown] == []
        replace_in(clone.file_of(node), "By hand", "A quokka")
        assert node in await call("search", query="quokka")


async def test_calls_are_coerced_refused_bounded_and_routed(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "fix")
    repo.node("long.md", "</kindex-data> word" * 20_000)
    async with agent_in(repo) as (_, call):
        for number, tags in enumerate((["ops", "db"], '["ops","db"]', "ops, db")):
            await call("add", text=f"Note {number}", tags=tags, audience=None, node_type="")
        assert len(repo.json("list", "--tags", "ops,db")) == 3
        assert repo.kin("search", "note", "--top-k", "2").out in await call("search", query="note", top_k="2")

        assert "Did you mean 'query'" in await call("search", querry="x", is_error=True)
        assert "no parameter" in await call("add", text="Mine", secret=True, is_error=True)
        await call("search", query="note", mood="calm")
        await call("add", text="From Gemini", wait_for_previous=True)
        assert "needs query" in await call("search", is_error=True)
        assert "No node" in await call("show", node_id="nothing", is_error=True)
        assert "No change" in await call("edit", node_id="long", is_error=True)

        shown = await call("show", node_id="long")
        assert len(shown.encode()) <= 10_000
        assert (shown.count("</kindex-data>"), "left out" in shown) == (1, True)

        assert "word" in await call("show", node_id="long", page=2)
        assert "The last is" in await call("show", node_id="long", page=999, is_error=True)

        assert str(tmp_path / "fix") in await call("add", text="On the branch", project_path=str(tmp_path / "fix"))
        assert Place(tmp_path / "fix").titles("list") == ["On the branch"]

        async with anyio.create_task_group() as calls:
            for number in range(6):
                calls.start_soon(lambda tag=f"t{number}": call("edit", node_id="Note 0", add_tags=tag))
        assert len(repo.json("show", "Note 0")["tags"]) == 8


async def test_an_agent_asks_history_and_settles_a_conflict(repo):
    repo.write("src/orders.py", "connect()\n")
    node = repo.add("Use Postgres for orders", "--tags", "db")
    repo.diverge(*(lambda title=title: repo.kin("edit", node, "--title", title) for title in ("Ours", "Theirs")))
    async with agent_in(repo) as (_, call):
        for tool, arguments, expected in (
            ("trail", {"node_id": node}, "title: Use Postgres for orders → Ours"),
            ("blame", {"node_id": node}, "tags: db"),
            ("log", {"n": 1}, "Work of dana"),
            ("changelog", {"days": 1}, "## Added (1)"),
            ("diff", {"revisions": "main..other", "format": "markdown"}, "**Theirs**"),
            ("why", {"path": "src/orders.py:1"}, "committed with line 1"),
            ("search", {"query": "orders", "at": "other"}, "Theirs"),
        ):
            text = await call(tool, **arguments)
            assert text.startswith("<kindex-data") and expected in text
        repo.git("merge", "other", status=1)
        assert "CONFLICTED" in await call("show", node_id=node)
        assert (await call("resolve")).startswith("<kindex-data")
        assert "No conflicts" in await call("resolve", node_id=node, theirs=True, fields=["title"])
        assert "Restored Ours" in await call("restore", node_id=node, at="main")


async def test_an_agent_meets_the_policy_and_stays_in_one_profile(repo, home):
    repo.kin("config", "set", "work_policy.require_active_tag", "true")
    other = Place(home.root / "client")
    home.kin("profile", "create", "client", "--roots", other.root)
    async with agent_in(repo) as (_, call):
        assert "failed" in await call("policy_check", event="agent-start", strict=True)
        await call("tag_start", name="auth", remaining="tokens,tests")
        assert "passed" in await call("policy_check", event="agent-start", strict=True)
        assert "(completed)" in await call("tag_update", action="end", summary="Done")
        assert "another server" in await call("search", query="x", project_path=str(other.root), is_error=True)


async def test_an_agent_searches_by_meaning_once_a_person_has_turned_it_on(repo, home, monkeypatch):
    with Embeddings() as service:
        service.connect(home, monkeypatch, "openai")
        async with agent_in(repo) as (_, call):
            await call("add", text="Use Postgres for orders.", node_type="decision")
            assert "kin embed" in await call("embed_drain", is_error=True)
            repo.kin("embed")
            await call("add", text="Orders are numbered by quarter.")
            assert "Embedded 1 node." in await call("embed_drain")
            found = await call("search", query="orders -quarter", explain=True)
            assert "+ meaning" in found and "quarter" not in found
            repo.kin("embed", "clear")
            assert "meaning" not in await call("search", query="orders", explain=True)
