import json
import os
import re
import subprocess
import sys
from pathlib import Path

import anyio
import apsw
import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError

from agents import KIN_MCP, agent_in
from kindex.operations.catalog import BY_TOOL, EVERYDAY_TOOLS
from mcp_server import finder
from support import Repository

pytestmark = pytest.mark.anyio
NODE_MODULES = Path(sys.prefix, "node_modules")


@pytest.mark.parametrize(("everything", "most_bytes"), [(False, 13_000), (True, 45_000)])
def test_lists_are_small_flat_and_honest(everything, most_bytes):
    tools = {tool.name: tool for tool in finder.listed(everything)}
    assert len(json.dumps([it.model_dump(by_alias=True, exclude_none=True) for it in tools.values()])) <= most_bytes
    assert set(tools) > set(BY_TOOL) if everything else len(tools) == len(EVERYDAY_TOOLS) + 3 <= 24
    for name, tool in tools.items():
        assert re.fullmatch(r"[a-z0-9_]{1,40}", name) and tool.description
        assert set(tool.input_schema.get("required", ())) <= set(tool.input_schema["properties"])
        for schema in tool.input_schema["properties"].values():
            assert set(schema) <= {"type", "description", "items", "enum"}
            assert ("items" in schema) == (schema["type"] == "array")
    assert tools["search"].annotations.read_only_hint and not tools["add"].annotations.read_only_hint
    assert tools["edit"].annotations.destructive_hint and tools["add"].annotations.destructive_hint is False


async def test_any_tool_is_found_and_called_but_none_writes_as_a_read(repo):
    node = repo.add("Use Postgres for orders")
    async with agent_in(repo) as (client, call):
        for query, name in (("lock a node", "lock_acquire"), ("history of a node", "trail"), ("task show", "task_get")):
            assert f"{name}, through call_" in await call("find_tool", query=query)
        assert "require_change" in await call("find_tool", query="add")
        everything = await call("find_tool")
        assert len(everything) < 10_000 and all(f"{name} (" in everything for name in BY_TOOL)

        assert node in await call("list_nodes") == await call("call_read", tool="list_nodes", arguments="{}")
        assert "call_write" in await call("call_read", tool="rm", arguments={"node_id": node}, is_error=True)
        await call("call_read", tool="call_write", arguments={"tool": "rm"}, is_error=True)
        await call("call_read", tool="show", arguments=[node], is_error=True)
        for name in ("config_set", "config set", "setup", "agent_config_set", "attention_on", "init"):
            assert "no tool" in await call("call_write", tool=name, is_error=True)
        await call("call_write", tool="alias", arguments={"node_id": node, "action": "add", "alias_value": "db"})

        assert [str(it.uri) for it in (await client.list_resources()).resources] == [
            f"kindex://{name}" for name in ("status", "recent", "orphans")
        ]
        for name in ("recent", "orphans", f"node/{node}", "node/Use%20Postgres%20for%20orders"):
            assert "Use Postgres" in (await client.read_resource(f"kindex://{name}")).contents[0].text
        for uri in ("kindex://node/nothing", "kindex://rm", "file:///etc/hosts"):
            with pytest.raises(MCPError):
                await client.read_resource(uri)
        await call("task_add", text="Write the schema")
        assert "Use Postgres" in (await client.get_prompt("prime", {"topic": "orders"})).messages[0].content.text
        assert "Write the schema" in (await client.get_prompt("orient")).messages[0].content.text


@pytest.mark.filterwarnings("ignore:.*roots")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_project_comes_from_the_call_then_the_roots_then_the_host(repo, home, mode):
    of_roots, of_the_call = repo.worktree("für#1"), repo.worktree("call")
    roots = [Repository.create(home.root / "plain"), of_roots]

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=place.root.as_uri()) for place in roots])

    host = {"CLAUDE_PROJECT_DIR": str(repo.root)}
    async with agent_in(home, variables=host, list_roots_callback=list_roots, mode=mode) as (client, call):
        await call("add", text="By the roots")
        await call("add", text="By the call", project_path="../call")
        roots.clear()
        if mode == "legacy":
            await client.send_roots_list_changed()
            await client.send_ping()
        await call("add", text="By the host")
    assert [it.titles("list") for it in (of_roots, of_the_call, repo)] == [
        ["By the roots"],
        ["By the call"],
        ["By the host"],
    ]


def test_the_handshake_and_the_end_wait_for_no_index(repo, home):
    repo.add("One")
    repo.node("new.md", "To be indexed")
    other = apsw.Connection(str(next((home.root / ".kindex/cache").glob("repository-*.db"))))
    other.execute("BEGIN IMMEDIATE")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen([KIN_MCP], cwd=repo.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def answer(**request):
            send(id=1, **request)
            return json.loads(server.stdout.readline())

        assert "error" in answer(method="server/discover")
        assert answer(method="initialize", params=hello)["result"]["serverInfo"]["name"] == "kindex"
        send(method="notifications/initialized")
        assert answer(method="tools/list")["result"]["tools"]
        send(id=2, method="tools/call", params={"name": "search", "arguments": {"query": "one"}})
        assert answer(method="ping")["result"] == {}
        assert all(json.loads(line)["jsonrpc"] for line in server.communicate(timeout=60)[0].splitlines())
    assert server.returncode == 0


async def test_two_agents_in_one_checkout_cannot_both_claim(repo):
    repo.kin("task", "add", "Write the schema")
    async with agent_in(repo) as (first, _), agent_in(repo) as (second, _):
        refused = []

        async def claim(client):
            refused.append((await client.call_tool("task_claim", {"id": "Write the schema"})).is_error)

        async with anyio.create_task_group() as claims:
            claims.start_soon(claim, first)
            claims.start_soon(claim, second)
    assert sorted(refused) == [False, True]


@pytest.mark.skipif(not NODE_MODULES.exists(), reason="`make dev` installs the TypeScript SDK if npm is there")
@pytest.mark.parametrize("flags", [[], ["--tools", "all"]])
def test_the_typescript_client(repo, home, flags):
    script, variables = Path(__file__).with_name("client.cjs"), os.environ | {"NODE_PATH": str(NODE_MODULES)}
    seen = json.loads(home.process("node", script, KIN_MCP, repo.root, *flags, env=variables, timeout=120).out)
    assert seen["tools"] == [tool.name for tool in finder.listed(bool(flags))]
    assert seen["refused"]["isError"] and not seen["added"].get("isError")
    assert all("Use Postgres" in json.dumps(seen[key]) for key in ("found", "resource", "prompt"))
    assert repo.titles("list", "--graph", "project") == ["Use Postgres for orders"]
