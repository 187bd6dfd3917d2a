"""A round trip to a server in this process, bare and guarded."""

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.server.mcpserver import MCPServer

from interlock import guard_mcp_session


@pytest.mark.parametrize("guarded", [False, True], ids=["bare", "guarded"])
@pytest.mark.parametrize("size", [100, 10_000])
def test_round_trip(benchmark, engine, prose, size, guarded):
    server, text = MCPServer("bench"), prose(size)

    @server.tool()
    async def search(query: str) -> str:
        return text

    benchmark.group = f"mcp_session, {size} bytes"
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        session = guard_mcp_session(client, origin="bench") if guarded else client
        result = benchmark(portal.call, session.call_tool, "search", {"query": "spring fair"})
    assert result.content[0].text == text
