"""A round trip to a server in this process, bare and guarded."""

import pytest
from anyio.from_thread import start_blocking_portal
from fastmcp import Client, FastMCP

from interlock.integrations.fastmcp import InterlockMiddleware


@pytest.mark.parametrize("guarded", [False, True], ids=["bare", "guarded"])
@pytest.mark.parametrize("size", [100, 10_000])
def test_round_trip(benchmark, engine, prose, size, guarded):
    server, text = FastMCP("bench", middleware=[InterlockMiddleware()] if guarded else []), prose(size)

    @server.tool()
    async def search(query: str) -> str:
        return text

    benchmark.group = f"fastmcp, {size} bytes"
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        result = benchmark(portal.call, client.call_tool, "search", {"query": "spring fair"})
    assert result.content[0].text == text
