import sys
from pathlib import Path

import pytest

pytest.importorskip("agents", reason="needs the extra [openai-agents]")

from agents import Agent, RunConfig, Runner, WebSearchTool, function_tool, handoff
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic import BaseModel

import interlock
from interlock import PolicyError, Verdict
from interlock.integrations.openai_agents import guard_agent

QUIET = RunConfig(tracing_disabled=True)


def script(*calls):
    turns = [[function_call(name, arguments, call_id=f"{name}-{n}")] for n, (name, arguments) in enumerate(calls)]
    return ScriptedModel([*turns, [assistant_message("Done.")]])


def outputs(model):
    return [str(item["output"]) for item in model.last_call.input if "output" in item]


def note_tool(kept, **options):
    @function_tool(**options)
    def note(text: str) -> str:
        kept.append(text)
        return "Kept."

    return note


async def test_mcp_tools():
    events = []
    interlock.install(preset="default", audit=lambda event, decision: events.append(event))
    model = script(("send_message", {"text": "SSN 234-56-7890", "__origin__": "other"}), ("read_note", {}))
    command = {"command": sys.executable, "args": [str(Path(__file__).with_name("notes_server.py"))]}
    async with MCPServerStdio(command, name="notes", client_session_timeout_seconds=60) as server:
        await Runner.run(guard_agent(Agent("clerk", model=model, mcp_servers=[server])), "Go.", run_config=QUIET)
    sent, read = outputs(model)
    assert [tool.name for tool in model.last_call.tools] == ["send_message", "read_note"]
    assert "Sent SSN" in sent and "7890" not in sent and "[Interlock]" in sent
    assert read.startswith("Refused by Interlock")
    assert all(event.labels["origin"] == "notes" and "__origin__" not in event.args for event in events)


@pytest.mark.parametrize("way", ["agent", "handoff", "tool"])
async def test_agents_that_it_reaches_are_guarded(word_rule, way):
    interlock.install(rules=[word_rule()])
    kept, model = [], script(("note", {"text": "forbidden"}))
    clerk = Agent("clerk", model=model, tools=[note_tool(kept)])
    if way == "tool":
        first = Agent("desk", model=script(("ask", {"input": "Go."})), tools=[clerk.as_tool("ask", "Asks.")])
    else:
        target = clerk if way == "agent" else handoff(clerk)
        first = Agent("desk", model=script(("transfer_to_clerk", {})), handoffs=[target])
        clerk.handoffs.append(first)
    await Runner.run(guard_agent(first), "Go.", run_config=QUIET)
    assert kept == [] and outputs(model)[-1].startswith("Refused by Interlock")


async def test_a_hosted_tool_must_be_accepted_by_name():
    with pytest.raises(PolicyError, match="cannot check web_search"):
        guard_agent(Agent("clerk", tools=[WebSearchTool()]))
    guard_agent(Agent("clerk", tools=[WebSearchTool()]), unchecked=["web_search"])
    agent = guard_agent(Agent("clerk", model=script()))
    agent.tools.append(WebSearchTool())
    with pytest.raises(PolicyError, match="cannot check web_search"):
        await Runner.run(agent, "Go.", run_config=QUIET)


async def test_a_tool_with_an_output_schema(word_rule):
    class Page(BaseModel):
        text: str

    @function_tool(output_type=Page)
    def look(text: str) -> Page:
        return Page(text="a secret")

    interlock.install(rules=[word_rule("secret", verdict=Verdict.MODIFY), word_rule()])
    model = script(("look", {"text": "forbidden"}), ("look", {"text": "fine"}), ("look", "{not json"))
    await Runner.run(guard_agent(Agent("clerk", model=model, tools=[look])), "Go.", run_config=QUIET)
    refused, masked, unreadable = outputs(model)
    assert "Refused by Interlock" in refused and masked == '{"text":"a [REDACTED]"}' and "not valid JSON" in unreadable


@pytest.mark.parametrize("needed", [True, False])
async def test_the_sdks_approvals_and_streaming_still_work(word_rule, needed):
    async def needs_approval(context, arguments, call_id):
        return needed

    interlock.install(rules=[word_rule(verdict=Verdict.MODIFY)])
    kept, model = [], script(("note", {"text": "forbidden"}))
    agent = guard_agent(Agent("clerk", model=model, tools=[note_tool(kept, needs_approval=needs_approval)]))
    result = Runner.run_streamed(agent, "Go.", run_config=QUIET)
    async for _ in result.stream_events():
        pass
    if needed:
        assert kept == []
        (state := result.to_state()).approve(*result.interruptions)
        await Runner.run(agent, state, run_config=QUIET)
    assert kept == ["[REDACTED]"]
