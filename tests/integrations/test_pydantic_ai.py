import runpy
from pathlib import Path

import pytest

pytest.importorskip("pydantic_ai", reason="needs the extra [pydantic-ai]")

from pydantic import BaseModel
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, ExternalToolset, FunctionToolset, ToolReturn
from pydantic_ai.capabilities import NativeTool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.tools import ToolDefinition

import interlock
from interlock import PolicyError, Verdict
from interlock.integrations.pydantic_ai import InterlockCapability


def script(*calls, offered=None):
    turns = iter([*(ToolCallPart(*call) for call in calls), TextPart("Done.")])

    def model(messages, info):
        if offered is not None:
            offered[:] = [tool.name for tool in info.function_tools]
        return ModelResponse([next(turns)])

    return FunctionModel(model)


def returns(result):
    return [part for message in result.all_messages() for part in message.parts if part.part_kind == "tool-return"]


async def test_typed_arguments_and_results_of_a_toolset_keep_their_types(word_rule):
    class Note(BaseModel):
        text: str

    received = []

    def keep(note: Note, copies: int) -> ToolReturn:
        received.append(note)
        return ToolReturn(Note(text="forbidden"), content="also forbidden", metadata="forbidden")

    interlock.install(rules=[word_rule(verdict=Verdict.MODIFY)])
    model = script(("keep", {"note": {"text": "forbidden"}, "copies": 1}))
    result = await Agent(model, toolsets=[FunctionToolset([keep])], capabilities=[InterlockCapability()]).run("Go.")
    (part,) = returns(result)
    assert received == [part.content] == [Note(text="[REDACTED]")] and part.metadata == "forbidden"
    assert "also [REDACTED]" in str(result.all_messages()) and "also forbidden" not in str(result.all_messages())


async def test_mcp_tools():
    mcp = pytest.importorskip("pydantic_ai.mcp", reason="needs Pydantic AI's MCP client", exc_type=ImportError)
    events, offered = [], []
    interlock.install(preset="default", audit=lambda event, decision: events.append(event))
    calls = ("send_message", {"text": "SSN 234-56-7890"}), ("read_note", {}), ("add", {"a": 1, "b": 2})
    server = runpy.run_path(str(Path(__file__).with_name("notes_server.py")))["server"]
    toolset = mcp.MCPToolset(server, id="notes")
    agent = Agent(script(*calls, offered=offered), toolsets=[toolset], capabilities=[InterlockCapability()])
    sent, read, hidden = (str(part.content) for part in returns(await agent.run("Go.")))
    assert sorted(offered) == ["read_note", "send_message"] and "Unknown tool" in hidden
    assert "Sent SSN" in sent and "7890" not in sent and read.startswith("Refused by Interlock")
    assert {event.labels["origin"] for event in events} == {"notes"}


async def test_a_tools_own_request_for_approval_passes_untouched():
    def confirm() -> str:
        raise ApprovalRequired

    interlock.install(preset="default")
    outputs, guard = [str, DeferredToolRequests], InterlockCapability()
    result = await Agent(script(("confirm", {})), tools=[confirm], output_type=outputs, capabilities=[guard]).run("Go.")
    assert [call.tool_name for call in result.output.approvals] == ["confirm"]


async def test_native_and_external_tools_must_be_accepted_by_name():
    agent = Agent(
        script(),
        toolsets=[ExternalToolset([ToolDefinition(name="browse")])],
        capabilities=[NativeTool(WebSearchTool())],
        output_type=[str, DeferredToolRequests],
    )
    with pytest.raises(PolicyError, match="cannot check browse, web_search"):
        await agent.run("Go.", capabilities=[InterlockCapability()])
    accepting = InterlockCapability(unchecked=["browse", "web_search"])
    assert (await agent.run("Go.", capabilities=[accepting])).output == "Done."
