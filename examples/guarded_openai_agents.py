"""An OpenAI Agents SDK agent behind Interlock. The model is scripted and the tool only pretends."""

import asyncio

from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

import interlock
from interlock.integrations.openai_agents import guard_agent

interlock.install(preset="default")
COMMANDS = ["ls", "rm -rf /"]


@function_tool
def run_shell(command: str) -> str:
    """Run a shell command."""
    return f"Pretended to run {command}"


calls = [function_call("run_shell", {"command": command}, call_id=command) for command in COMMANDS]
model = ScriptedModel([calls, [assistant_message("Done.")]])

agent = guard_agent(Agent("assistant", model=model, tools=[run_shell]))
result = asyncio.run(Runner.run(agent, "Tidy up.", run_config=RunConfig(tracing_disabled=True)))
for item in result.new_items:
    if item.type == "tool_call_output_item":
        print(item.output)
