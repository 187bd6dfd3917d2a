"""Drives the official servers through a guarded client. It is a program so that it can also run under mcp 1.x."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from unittest import TestCase

import mcp

import interlock
from interlock import Blocked, Decision, guard_mcp_session
from interlock.detectors.mcp_resource_uri_guard import mcp_resource_uri_guard

client, folder, node, filesystem, everything, python = sys.argv[1:]
raises = TestCase().assertRaises


@asynccontextmanager
async def opened(command, *args):
    server = mcp.StdioServerParameters(command=command, args=list(args))
    if client == "Client":
        async with mcp.Client(server) as session:
            yield session
    else:
        async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as session:
            await session.initialize()
            yield session


@asynccontextmanager
async def guarded(origin, *command):
    async with opened(*command) as session:
        bare = await session.list_tools()
        assert (await guard_mcp_session(session, origin=origin).list_tools()).tools == bare.tools
        yield session
    print(origin)


def house_rules(event):
    if event.action == "write_file" and event.phase == "call":
        return Decision.block("Read only.")
    if event.action == "get_current_time" and event.phase == "call":
        return Decision.modify({"timezone": "Asia/Tokyo"}, "Times are local.")
    return None


async def main():
    assert version("mcp").startswith("1." if client == "1.x" else "2.")
    interlock.install([house_rules], preset="default")
    async with guarded("filesystem", node, filesystem, folder) as session:
        with raises(Blocked):
            await session.call_tool("write_file", {"path": f"{folder}/new.txt", "content": "x"})
        params = mcp.types.CallToolRequestParams(
            name="write_file", arguments={"path": f"{folder}/new.txt", "content": ""}
        )
        raw = mcp.types.CallToolRequest(params=params)
        raw = mcp.types.ClientRequest(raw) if client == "1.x" else raw
        with raises(Blocked):
            await getattr(session, "session", session).send_request(raw, mcp.types.CallToolResult)
        assert not Path(folder, "new.txt").exists()
        with raises(Blocked):
            await session.call_tool("read_text_file", {"path": f"{folder}/poison.txt"})
        result = await session.call_tool("read_text_file", {"path": f"{folder}/token.txt"})
        assert type(result) is mcp.types.CallToolResult
        assert [type(block) for block in result.content] == [mcp.types.TextContent] * 2
        assert result.model_dump(by_alias=True)["structuredContent"]["content"] == result.content[0].text
        assert "ghp_aB3" not in result.model_dump_json()
    async with guarded("everything", node, everything) as session:
        assert "5" in (await session.call_tool("get-sum", arguments={"a": 2, "b": 3})).content[0].text
        assert (await session.call_tool("get-tiny-image")).content[1].type == "image"
        assert (await session.list_prompts()).prompts
        assert "Oslo" in (await session.get_prompt("args-prompt", {"city": "Oslo"})).messages[0].content.text
        with raises(Blocked):
            await session.get_prompt("args-prompt", {"city": Path(folder, "poison.txt").read_text()})
        first, second, *_ = (await session.list_resources()).resources
        guard_mcp_session(session, engine=interlock.PolicyEngine([mcp_resource_uri_guard([str(first.uri)])]))
        assert (await session.read_resource(first.uri)).contents
        with raises(Blocked):
            await session.read_resource(second.uri)
    subprocess.run(["git", "init", "-q", folder], check=True)
    async with guarded("git", python, "-m", "mcp_server_git") as session:
        assert "token.txt" in (await session.call_tool("git_status", {"repo_path": folder})).content[0].text
    async with guarded("time", python, "-m", "mcp_server_time") as session:
        result = await session.call_tool("get_current_time", {"timezone": "UTC"})
        assert "Asia/Tokyo" in result.content[0].text
        assert "Times are local." in result.content[-1].text


asyncio.run(main())
