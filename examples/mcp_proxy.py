"""The official MCP client talks to a server through `interlock mcp-proxy`. Needs `pip install "mcp>=2"`."""

import asyncio
import sys
import tempfile

from mcp import Client, StdioServerParameters
from mcp.server.mcpserver import MCPServer

server = MCPServer("shell")


@server.tool()
def run_shell(command: str) -> str:
    """Run a command."""
    return f"pretended to run {command}"


async def main(folder: str) -> None:
    proxy = ["-m", "interlock", "mcp-proxy", "--state", f"{folder}/state.db"]
    guarded = StdioServerParameters(command=sys.executable, args=[*proxy, "--", sys.executable, __file__, "serve"])
    async with Client(guarded) as client:
        for command in "ls", "rm -rf /":
            result = await client.call_tool("run_shell", {"command": command})
            print(f"{command}: {result.content[0].text}")


if sys.argv[1:] == ["serve"]:
    server.run()
else:
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
