"""A Pydantic AI agent behind Interlock. The model is scripted and the tool only pretends."""

import asyncio

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import interlock
from interlock.integrations.pydantic_ai import InterlockCapability

interlock.install(preset="default")
COMMANDS = ["ls", "rm -rf /"]


def run_shell(command: str) -> str:
    """Run a shell command."""
    return f"Pretended to run {command}"


turns = iter([[ToolCallPart("run_shell", {"command": command}) for command in COMMANDS], [TextPart("Done.")]])
model = FunctionModel(lambda messages, info: ModelResponse(next(turns)))

agent = Agent(model, tools=[run_shell], capabilities=[InterlockCapability()])
result = asyncio.run(agent.run("Tidy up."))
for message in result.all_messages():
    for part in message.parts:
        if part.part_kind == "tool-return":
            print(part.content)
