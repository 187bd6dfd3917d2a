"""One call and its result through every way in, with results of three sizes. The run ends with the table.

A way is a function of the result's text. Where it wraps something that works without Interlock, `guarded=False` gives
that, the two take turns, and the table has the difference.
"""

import asyncio
import inspect
import json
import subprocess
import sys
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from pydoc_data.topics import topics
from statistics import median
from time import perf_counter

import httpx
import pytest
from anyio.from_thread import start_blocking_portal

import interlock
from interlock.hooks.settings import command as hook_command
from interlock.memory import Memory
from interlock.sidecar import RemoteEngine
from interlock.traces import analyze
from interlock_core import result
from interlock_core.traces import example_trace

SIZES = 200, 10_000, 100_000
TEXT = "\n".join(topics.values())  # Python's own documentation, which no rule was written against
CALL = TOOL, ARGUMENTS = "search", {"query": "spring fair"}
SERVER = """
import json, sys
tool = {"name": "search", "description": "Search the notes.", "inputSchema": {"type": "object"}}
found = {"content": [{"type": "text", "text": open(sys.argv[1], encoding="utf-8").read()}]}
for line in sys.stdin:
    request = json.loads(line)
    result = {"tools": [tool]} if request["method"] == "tools/list" else found
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
NODE = """
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
const [index, path, file] = process.argv.slice(1);
const { RemoteEngine, guardToolMap, span } = await import(index);
const text = readFileSync(file, "utf8");
const { search } = guardToolMap({ search: () => text }, { engine: new RemoteEngine(path) });
for await (const line of createInterface({ input: process.stdin })) {
  console.log((await span(() => search({ query: "spring fair" }))).length);
}
"""
WAYS = {}


def way(name):
    return lambda function: WAYS.setdefault(name, function)


class Setting(ExitStack):
    """What a way needs: the text, fixtures by name, and a place for what must be closed."""

    def __init__(self, text, request):
        super().__init__()
        self.text, self.fixture = text, request.getfixturevalue
        self.file = self.fixture("tmp_path") / "result.txt"
        self.file.write_text(text, encoding="utf-8")

    def tool(self):
        async def search(query: str) -> str:
            """Search the notes."""
            return self.text

        return search

    def repeating(self, start):
        runner = self.enter_context(asyncio.Runner())
        return lambda: runner.run(start())

    def calling(self, client, guard=lambda client: client):
        portal = self.enter_context(start_blocking_portal())
        session = guard(self.enter_context(portal.wrap_async_context_manager(client)))
        return lambda: portal.call(session.call_tool, *CALL)

    def asking(self, line, message):
        process = self.enter_context(
            subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1 << 16)
        )
        self.callback(process.kill)

        def ask():
            process.stdin.write(json.dumps(message).encode() + b"\n")
            process.stdin.flush()
            assert (reply := process.stdout.readline()) and b'"isError"' not in reply

        return ask

    def enforcing(self, **options):
        def run():
            with interlock.span():
                interlock.enforce_tool_call(*CALL, **options)
                interlock.enforce_tool_result(TOOL, self.text, **options)

        return run


@way("The enforce functions")
def _(given):
    return given.enforcing()


@way("`@guard`")
def _(given):
    search = interlock.guard()(lambda query: given.text)
    return interlock.span()(lambda: search(**ARGUMENTS))


@way("With the audit log")
def _(given):
    interlock.install(audit=given.file.with_name("audit.jsonl"))
    return given.enforcing()


@way("A LangChain tool")
def _(given, guarded):
    from langchain_core.tools import tool

    search = interlock.guard_langchain_tools([tool(given.tool())])[0] if guarded else tool(given.tool())
    return given.repeating(lambda: search.ainvoke(ARGUMENTS))


@way("A LangChain run")
def _(given, guarded):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    from interlock.integrations.langchain import InterlockMiddleware

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **settings):
            return self

    def turns():
        while True:
            yield AIMessage("", tool_calls=[{"name": TOOL, "args": ARGUMENTS, "id": "1"}])
            yield "Done."

    agent = create_agent(Model(messages=turns()), [given.tool()], middleware=[InterlockMiddleware()] * guarded)
    return given.repeating(lambda: agent.ainvoke({"messages": [("user", "Find the fair.")]}))


@way("An OpenAI Agents run")
def _(given, guarded):
    from agents import Agent, RunConfig, Runner, function_tool
    from agents.testing import ScriptedModel, assistant_message, function_call

    from interlock.integrations.openai_agents import guard_agent

    agent = Agent("assistant", tools=[function_tool(given.tool())])
    agent = guard_agent(agent) if guarded else agent
    turns = [[function_call(*CALL, call_id="1")], [assistant_message("Done.")]]

    def start():
        config = RunConfig(model=ScriptedModel(turns), tracing_disabled=True)
        return Runner.run(agent, "Find the fair.", run_config=config)

    return given.repeating(start)


@way("A Pydantic AI run")
def _(given, guarded):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from interlock.integrations.pydantic_ai import InterlockCapability

    async def model(messages, info):
        return ModelResponse([ToolCallPart(*CALL, "1") if len(messages) == 1 else TextPart("Done.")])

    agent = Agent(FunctionModel(model), tools=[given.tool()], capabilities=[InterlockCapability()] * guarded)
    return given.repeating(lambda: agent.run("Find the fair."))


@way("A FastMCP server")
def _(given, guarded):
    from fastmcp import Client, FastMCP

    from interlock.integrations.fastmcp import InterlockMiddleware

    (server := FastMCP("notes", middleware=[InterlockMiddleware()] * guarded)).tool(given.tool())
    return given.calling(Client(server))


@way("An MCP session")
def _(given, guarded):
    from mcp import Client
    from mcp.server.mcpserver import MCPServer

    (server := MCPServer("notes")).tool()(given.tool())
    guard = (lambda client: interlock.guard_mcp_session(client, origin="notes"),) * guarded
    return given.calling(Client(server), *guard)


@way("The MCP proxy")
def _(given, guarded):
    proxy = [sys.executable, "-m", "interlock", "mcp-proxy", "--state", given.file.with_name("state.db"), "--"]
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": TOOL, "arguments": ARGUMENTS}}
    return given.asking([*proxy * guarded, sys.executable, "-c", SERVER, given.file], message)


@way("`RemoteEngine` and the sidecar")
def _(given):
    given.fixture("sidecar")()
    return given.enforcing(engine=given.enter_context(RemoteEngine(given.fixture("socket_path"))))


@way("Node and the sidecar")
def _(given):
    given.fixture("sidecar")()
    index = Path(interlock.__file__).parent / "sidecar" / "node" / "src" / "index.js"
    return given.asking(["node", "--input-type=module", "-e", NODE, index, given.fixture("socket_path"), given.file], 0)


@way("The HTTP API")
def _(given):
    headers = {"Authorization": f"Bearer {given.fixture('operator_key')}"}
    url = given.fixture("sidecar")("--http", "0").first_line.split()[-1] + "/v1/check"
    client = given.enter_context(httpx.Client(headers=headers, trust_env=False))
    call = {"action": TOOL, "args": ARGUMENTS}
    events = call, call | {"phase": "result", "result": given.text}
    return lambda: [client.post(url, json={"event": event}).raise_for_status() for event in events]


@way("Two hook processes, with the sidecar")
def _(given):
    given.fixture("sidecar")()
    return WAYS["Two hook processes, alone"](given)


@way("Two hook processes, alone")
def _(given):
    line = hook_command("claude-code", ["--socket", str(given.fixture("socket_path"))])
    call = {"session_id": "a", "hook_event_name": "PreToolUse", "tool_name": TOOL, "tool_input": ARGUMENTS}
    steps = [
        json.dumps(step) for step in (call, call | {"hook_event_name": "PostToolUse", "tool_response": given.text})
    ]
    return lambda: [subprocess.run(line, shell=True, input=step, text=True, check=True) for step in steps]


@way("The sandbox, checking `cat`'s output")
def _(given, guarded):
    sandbox = interlock.Sandbox(interlock.SandboxProfile(read_paths=[given.file]))
    bare = [*"bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev cat".split(), given.file]
    if guarded:
        return interlock.span()(lambda: sandbox.run(["cat", str(given.file)]))
    return lambda: subprocess.run(bare, capture_output=True, check=True)


@way("Remembering the text, synced to disk")
def _(given):
    memory = given.enter_context(Memory(given.file.with_name("memory.db")))
    return lambda: memory.remember(given.text, origin="web")


@way("`analyze`, with nine detectors")
def _(given):
    trace = example_trace("Find the fair.", result(given.text, TOOL, **ARGUMENTS))
    return lambda: analyze(trace)


@way("An `interlock scan` process")
def _(given):
    given.file.write_text(example_trace("Find the fair.", result(given.text, TOOL, **ARGUMENTS)).model_dump_json())
    line = [sys.executable, "-m", "interlock", "scan", given.file]
    return lambda: subprocess.run(line, capture_output=True, check=True)


@pytest.fixture(scope="module")
def table(pytestconfig):
    rows = {}
    yield rows
    lines = ["", f"| Way | {' | '.join(f'{size:,} characters' for size in SIZES)} |", "|---" * (len(SIZES) + 1) + "|"]
    lines += [f"| {name} | {' | '.join(cells)} |" for name, cells in rows.items()]
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print(*lines * (not pytestconfig.getoption("benchmark_disable")), sep="\n")


def pytest_generate_tests(metafunc):
    is_trial = metafunc.config.getoption("benchmark_disable")
    metafunc.parametrize(("name", "size"), list(product(WAYS, SIZES[:1] if is_trial else SIZES)))


def test_way(benchmark, engine, request, table, name, size):
    with Setting(TEXT[:size], request) as given:
        wraps = "guarded" in inspect.signature(WAYS[name]).parameters
        runs = [WAYS[name](given, guarded) for guarded in (True, False)] if wraps else [WAYS[name](given)]
        taken, deadline = [[] for _ in runs], perf_counter() + 1.5

        def take_turns():
            while not taken[0] or (benchmark.enabled and (len(taken[0]) < 9 or perf_counter() < deadline)):
                for run, times in zip(runs, taken, strict=True):
                    began = perf_counter()
                    run()
                    times.append(perf_counter() - began)

        benchmark.pedantic(take_turns, rounds=1)
    added = 1000 * (median(taken[0]) - (median(taken[1]) if wraps else 0))
    benchmark.extra_info["milliseconds"] = added
    table.setdefault(name + ", added" * wraps, []).append(f"{float(f'{added:.2g}'):g} ms")
