"""A LangChain agent behind Interlock. The model is scripted and the tool only pretends."""

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import interlock
from interlock.integrations.langchain import InterlockMiddleware

interlock.install(preset="default")
COMMANDS = ["ls", "rm -rf /"]


def run_shell(command: str) -> str:
    """Run a shell command."""
    return f"Pretended to run {command}"


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools: object, **settings: object) -> "ScriptedModel":
        return self


calls = [{"name": "run_shell", "args": {"command": command}, "id": command} for command in COMMANDS]
model = ScriptedModel(messages=iter([AIMessage("", tool_calls=calls), "Done."]))

agent = create_agent(model, [run_shell], middleware=[InterlockMiddleware()])
state = agent.invoke({"messages": [("user", "Tidy up.")]}, {"configurable": {"thread_id": "1", "user_id": "user-17"}})
for message in state["messages"]:
    if message.type == "tool":
        print(message.content)
