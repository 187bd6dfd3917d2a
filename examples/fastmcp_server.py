"""Guard a FastMCP server. Needs the extra [fastmcp]; the client runs in this process."""

import asyncio

from fastmcp import Client, FastMCP

import interlock
from interlock.integrations.fastmcp import InterlockMiddleware

interlock.install(preset="default")
server = FastMCP("workshop")
server.add_middleware(InterlockMiddleware())


@server.tool
def shell(command: str) -> str:
    return f"Would run: {command}"


async def main() -> None:
    async with Client(server) as client:
        for command in ("ls", "rm -rf /"):
            print((await client.call_tool("shell", {"command": command}, raise_on_error=False)).content[0].text)


asyncio.run(main())
