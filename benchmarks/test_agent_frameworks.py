"""Each adapter against the bare framework: one tool, or a run in which a scripted model makes ten calls."""

import asyncio

import pytest

ARGUMENTS = {"command": "python -m pytest tests/test_parser.py -q"}
CALLS = [str(number) for number in range(10)]

pytestmark = pytest.mark.parametrize("guarded", [False, True], ids=["bare", "guarded"])


async def run_shell(command: str) -> str:
    """Pretends to run a command."""
    return "12 passed in 0.31s"


@pytest.fixture
def timed(benchmark, engine, request):
    benchmark.group = request.node.originalname
    with asyncio.Runner() as runner:
        yield lambda start: benchmark(lambda: runner.run(start()))


def test_langchain_tool(timed, guarded):
    from langchain_core.tools import tool

    from interlock import guard_langchain_tools

    shell = guard_langchain_tools([tool(run_shell)])[0] if guarded else tool(run_shell)
    timed(lambda: shell.ainvoke(ARGUMENTS))


def test_langchain_run(timed, guarded):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    from interlock.integrations.langchain import InterlockMiddleware

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **settings):
            return self

    def turns():
        while True:
            yield AIMessage("", tool_calls=[{"name": "run_shell", "args": ARGUMENTS, "id": each} for each in CALLS])
            yield "Done."

    agent = create_agent(Model(messages=turns()), [run_shell], middleware=[InterlockMiddleware()] * guarded)
    timed(lambda: agent.ainvoke({"messages": [("user", "Run the tests.")]}))


def test_openai_agents_run(timed, guarded):
    from agents import Agent, RunConfig, Runner, function_tool
    from agents.testing import ScriptedModel, assistant_message, function_call

    from interlock.integrations.openai_agents import guard_agent

    agent = Agent("assistant", tools=[function_tool(run_shell)])
    if guarded:
        guard_agent(agent)
    turns = [[function_call("run_shell", ARGUMENTS, call_id=each) for each in CALLS], [assistant_message("Done.")]]

    def start():
        config = RunConfig(model=ScriptedModel(turns), tracing_disabled=True)
        return Runner.run(agent, "Run the tests.", run_config=config)

    timed(start)


def test_pydantic_ai_run(timed, guarded):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from interlock.integrations.pydantic_ai import InterlockCapability

    async def model(messages, info):
        calls = [ToolCallPart("run_shell", ARGUMENTS, each) for each in CALLS]
        return ModelResponse(calls if len(messages) == 1 else [TextPart("Done.")])

    agent = Agent(FunctionModel(model), tools=[run_shell], capabilities=[InterlockCapability()] * guarded)
    timed(lambda: agent.run("Run the tests."))
