"""A real MCP client, as an agent's host is one."""

import contextlib
import os

from mcp import Client, StdioServerParameters

from support import KIN

KIN_MCP = KIN + "-mcp"


@contextlib.asynccontextmanager
async def agent_in(place, *flags, variables=None, **options):
    server = StdioServerParameters(command=KIN_MCP, args=[*flags], cwd=place.root, env=os.environ | (variables or {}))
    async with Client(server, **options) as client:

        async def call(name, /, *, is_error=False, **arguments):
            result = await client.call_tool(name, arguments)
            assert result.is_error == is_error, result
            return result.content[0].text

        yield client, call
