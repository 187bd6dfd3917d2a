from typing import Annotated

import pytest

pytest.importorskip("langchain", reason="needs the extra [langchain]")

from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, Tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

import interlock
from interlock import Blocked, PolicyError, Verdict, guard_langchain_tools
from interlock.integrations.langchain import InterlockMiddleware

THREAD = {"configurable": {"thread_id": "t"}}
GO = {"messages": [("user", "Go.")]}


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **settings):
        return self


def call(name, **arguments):
    return {"type": "tool_call", "name": name, "args": arguments, "id": "call-1"}


def agent_of(tools, asked, **options):
    return create_agent(Model(messages=iter([AIMessage("", tool_calls=[asked]), "Done."])), tools, **options)


class Note(BaseTool):
    name: str = "note"
    description: str = "Keeps a note."
    kept: list = []  # noqa: RUF012

    def _run(self, text: str) -> str:
        self.kept.append(text)
        return "Kept."


@pytest.mark.parametrize("way", ["invoke", "run", "ainvoke", "arun"])
@pytest.mark.parametrize("form", [str, lambda text: {"text": text}])
async def test_every_way_into_a_tool_is_checked(word_rule, way, form):
    interlock.install(rules=[word_rule("secret", verdict=Verdict.MODIFY), word_rule()])
    (safe,) = guard_langchain_tools([note := Note()])

    async def use(text):
        result = getattr(safe, way)(form(text))
        return await result if way.startswith("a") else result

    with pytest.raises(Blocked):
        await use("forbidden")
    assert await use("a secret") == "Kept."
    assert note.kept == ["a [REDACTED]"]
    assert isinstance(safe, Note) and (safe.name, safe.description, safe.args) == ("note", note.description, note.args)


def test_results_and_errors_of_a_single_input_tool(word_rule):
    def fetch(url):
        if url == "broken":
            raise OSError("forbidden")
        return "forbidden"

    engine = interlock.PolicyEngine([word_rule()])
    (safe,) = guard_langchain_tools([Tool("fetch", fetch, "Fetches.")], engine=engine)
    for url in "page", "broken":
        with pytest.raises(Blocked) as raised:
            safe.invoke(url)
        assert raised.value.__context__ is None


def test_injected_arguments_and_artifacts_are_kept_and_not_checked(word_rule):
    @tool(response_format="content_and_artifact")
    def look(text: str, key: Annotated[str, InjectedToolArg], call_id: Annotated[str, InjectedToolCallId]):
        """Looks."""
        return "forbidden", [text, key, call_id]

    interlock.install(rules=[word_rule(verdict=Verdict.MODIFY)])
    (safe,) = guard_langchain_tools([look])
    message = safe.invoke(call("look", text="forbidden", key="forbidden"))
    assert message.artifact == ["[REDACTED]", "forbidden", "call-1"]
    assert message.content.startswith("[REDACTED]\n\n[Interlock]") and list(safe.args) == ["text"]


async def test_a_guarded_tool_gets_its_runtime_and_its_command_is_checked(word_rule):
    @tool
    async def look(text: str, runtime: ToolRuntime) -> Command:
        """Looks."""
        reply = ToolMessage(f"{text} forbidden", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [reply, AIMessage("forbidden", id="from-another-agent")]})

    interlock.install(rules=[word_rule(verdict=Verdict.MODIFY)])
    state = await agent_of(guard_langchain_tools([look]), call("look", text="a")).ainvoke(GO)
    assert state["messages"][2].content.startswith("a [REDACTED]") and state["messages"][3].content == "[REDACTED]"


@pytest.mark.parametrize(("answer", "kept"), [(True, ["forbidden"]), (False, []), ("no", [])])
def test_an_ask_becomes_an_interrupt(word_rule, answer, kept):
    interlock.install(rules=[word_rule(verdict=Verdict.ASK)])
    note, guard = Note(), InterlockMiddleware(interrupt=True)
    agent = agent_of([note], call("note", text="forbidden"), middleware=[guard], checkpointer=InMemorySaver())
    (paused,) = agent.invoke(GO, THREAD)["__interrupt__"]
    assert (paused.value["tool"], paused.value["arguments"], note.kept) == ("note", {"text": "forbidden"}, [])
    state = agent.invoke(Command(resume=answer), THREAD)
    assert note.kept == kept and state["messages"][2].status == ("success" if kept else "error")
    assert list(state) == ["messages"]


def test_a_tools_own_interrupt_passes_untouched(word_rule):
    @tool
    def confirm() -> str:
        """Asks."""
        return interrupt("forbidden?")

    interlock.install(rules=[word_rule()])
    agent = agent_of([confirm], call("confirm"), middleware=[InterlockMiddleware()], checkpointer=InMemorySaver())
    assert agent.invoke(GO, THREAD)["__interrupt__"][0].value == "forbidden?"


def test_a_providers_tool_must_be_accepted_by_name():
    interlock.install(preset="default")
    tools, asked = [Note(), {"type": "web_search"}], call("note", text="a")
    with pytest.raises(PolicyError, match="cannot check web_search"):
        agent_of(tools, asked, middleware=[InterlockMiddleware()]).invoke(GO)
    state = agent_of(tools, asked, middleware=[InterlockMiddleware(unchecked=["web_search"])]).invoke(GO)
    assert state["messages"][-1].content == "Done."
