import re

import pytest

from agents import agent_in

pytestmark = pytest.mark.anyio


async def test_two_agents_in_two_worktrees_hand_work_over(repo):
    """Both have only the default list of tools, and their default names."""
    repo.kin("config", "set", "work_policy.require_active_tag", "true")
    repo.add("Never drop a column", "--type", "constraint", "--action", "block", "--forbid", "(?i)drop column")
    repo.kin("task", "add", "Write the schema", "--priority", "1")
    repo.kin("task", "add", "Migrate the orders", "--depends-on", "Write the schema")
    here, there = repo.worktree("schema"), repo.worktree("migration")
    async with agent_in(here) as (_, ann), agent_in(there) as (_, bob):

        async def write(agent, tool, is_error=False, **arguments):
            return await agent("call_write", tool=tool, arguments=arguments, is_error=is_error)

        # Start and orient.
        await ann("tag_start", name="order storage", focus="order storage", remaining=["schema", "migration"])
        assert "passed" in await ann(
            "call_read", tool="policy_check", arguments={"event": "agent-start", "strict": True}
        )
        assert "Never drop a column" in await ann("context", topic="orders")
        assert "not known" in (await ann("ask", question="which queue do invoices use?")).lower()
        ready = await ann("task_list", status="ready")
        assert "Write the schema" in ready and "Migrate" not in ready

        # Take the work, and keep the other out of it.
        await ann("task_claim", id="Write the schema")
        assert "/schema" in await bob("task_claim", id="Write the schema", is_error=True)
        assert "task_release" in await write(bob, "rm", node_id="Write the schema", is_error=True)
        await ann("task_claim", id="Write the schema", project_path=str(there.root), is_error=True)
        assert "Name it" in await bob("tag_update", action="end", is_error=True)
        assert "coord_start through call_write" in await ann("coord_post", conversation="x", message="y", is_error=True)
        await write(ann, "coord_start", name="orders", task_id="Write the schema")
        await write(bob, "coord_join", name="orders")
        await write(ann, "coord_inject", name="orders", action="set", text="Leave the schema to me")
        await write(ann, "lock_acquire", node_id="Never drop a column")
        await write(ann, "coord_attach", name="orders", node_id="Never drop a column")
        assert "locked" in await bob("edit", node_id="Never drop a column", append="Mostly.", is_error=True)
        briefing = str(there.hook("prime", "codex"))
        assert "Leave the schema to me" in briefing and "locked by dana@" in briefing
        assert there.hook("prompt-check", "codex", prompt="go on") == {}

        # Work, and capture.
        assert "1 blocking rule" in await ann("check", paths="schema.sql", text="ALTER TABLE o DROP COLUMN x")
        assert "Postgres" not in await ann("search", query="postgres")
        await ann("add", text="Orders live in MySQL", node_type="decision")
        await ann(
            "supersede", node_id="Orders live in MySQL", new_text="Orders live in Postgres", reason="Transactions"
        )
        await ann("link", node_a="Orders live in Postgres", node_b="Write the schema", relationship="context_of")
        await write(ann, "verify", node_id="Orders live in Postgres", verified_by="dana", prov_method="review")
        await ann("add", text="Order storage might need sharding", node_type="question")
        await ann("edit", node_id="Order storage might need sharding", add_tags="later")
        assert "audience" in await ann("add", text="My own view", scope="private", is_error=True)
        await ann("watch_add", text="The import test is flaky")
        await ann("task_add", text="Index the order dates", priority="high", link_to="Orders live in Postgres")
        await ann("tag_update", action="segment", summary="The schema stands", focus="order migration", done="schema")
        assert there.git("status", "--porcelain") == ""

        # Hand over.
        await ann("task_done", id="Write the schema")
        await write(ann, "lock_release", node_id="Never drop a column")
        await write(ann, "coord_inject", name="orders", action="clear")
        name = re.search(r"Agent: (\S+)", await bob("call_read", tool="whoami"))[1]
        await ann("coord_post", conversation="orders", message="Merge my branch, then migrate", to=name)
        await ann("tag_update", action="pause", summary="Over to the migration")
        assert "Merge my branch" in str(there.hook("prompt-check", "codex", prompt="go on"))
        assert there.hook("prompt-check", "codex", prompt="go on") == {}
        assert "Merge my branch" in await bob("coord_read", conversation="orders")
        assert "Merge my branch" not in await bob("coord_read", conversation="orders")
        assert "Write the schema" not in await bob("task_list", status="ready")

        here.commit()
        there.git("merge", "-q", "schema")
        resumed = await bob("tag_resume", name="order storage", tokens=900)
        assert len(resumed.encode()) <= 900 and "Over to the migration" in resumed
        assert "Orders live in Postgres" in resumed and "sharding" not in resumed and "unverified=" in resumed
        assert "Migrate the orders" in await bob("task_list", status="ready")
        await bob("task_claim", id="Migrate the orders")
        assert "Transactions" in await bob("show", node_id="Orders live in Postgres")
        await bob("task_done", id="Migrate the orders")
        await write(bob, "watch_resolve", id="The import test is flaky", reason="Fixed")
        await write(bob, "coord_end", conversation="orders", summary="Done")
        assert "(completed)" in await bob("tag_update", action="end", summary="Migrated")
    there.hook("stop-guard", "codex")
    assert there.json("show", "Orders live in Postgres")["uses"] == 1
    assert there.titles("task", "list") == ["Index the order dates"] and there.json("lint") == []
