"""The proxy as users run it: a process between the official client and real servers."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

mcp = pytest.importorskip("mcp", reason="the proxy is tested with the official MCP SDK")

INTERLOCK = [sys.executable, "-m", "interlock"]
SERVER = [sys.executable, str(Path(__file__).with_name("proxied_server.py"))]
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def proxy(tmp_path):
    return [*INTERLOCK, "mcp-proxy", "--state", str(tmp_path / "state.db")]


def talk(command, conversation, mode="auto", **options):
    async def main():
        parameters = mcp.StdioServerParameters(command=command[0], args=command[1:])
        async with asyncio.timeout(60), mcp.Client(parameters, mode=mode, **options) as client:
            await conversation(client)

    asyncio.run(main())


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def target(transport):
    if transport == "stdio":
        yield ["--", *SERVER]
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*SERVER, str(port), transport]) as process:
        try:
            until(listening)
            yield ["--url", f"http://127.0.0.1:{port}/mcp", "--header", "X-Team: blue"]
        finally:
            process.kill()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "sse", "json"])
def test_guards_a_server(proxy, transport, mode):
    async def conversation(client):
        async def text(name, **arguments):
            return (await client.call_tool(name, arguments)).content[0].text

        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
        assert not client.instructions
        assert "hidden" in await text("add", a=1)
        assert {tool.name for tool in (await client.list_tools()).tools} == {
            "run_shell", "post", "history", "page", "wait"
        }  # fmt: skip
        blocked = await client.call_tool("run_shell", {"command": "rm -rf /"})
        assert blocked.is_error and blocked.content[0].text.startswith("Refused by Interlock")
        assert await text("history") == ""

        posted = await client.call_tool("post", {"text": f"é {TOKEN}"})
        assert posted.content[0].text == "posted\u2028twice" and "[Interlock]" in posted.content[-1].text
        sent = (await text("history"))[::-1]
        assert sent.startswith("é ") and TOKEN not in sent

        for kind in "poison", "error":
            result = await client.call_tool("page", {"kind": kind})
            assert result.is_error and "address below" not in result.model_dump_json()
        masked = await client.call_tool("page", {"kind": "secret"})
        assert masked.structured_content["result"] == masked.content[0].text and TOKEN not in masked.model_dump_json()

        assert (await client.read_resource("notes://good")).contents[0].text == "good"
        assert (await client.get_prompt("brief", {"kind": "good"})).messages[0].content.text == "good"
        for poisoned in (
            client.read_resource("notes://bad"),
            client.get_prompt("brief", {"kind": "bad"}),
        ):
            with pytest.raises(mcp.MCPError, match="Refused by Interlock"):
                await poisoned

        waiting = asyncio.create_task(text("wait"))
        await asyncio.sleep(0.5)
        assert await text("run_shell", command="ls") == "done" and not waiting.done()
        waiting.cancel()
        # The SDK's server ignores a closed connection when it answers in plain JSON.
        while (transport, mode) != ("json", "auto") and "cancelled" not in (await text("history"))[::-1]:
            await asyncio.sleep(0.05)

    with target(transport) as server:
        talk([*proxy, *server], conversation, mode)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_time_server(proxy, mode):
    pytest.importorskip("mcp_server_time", reason="needs the official time server")

    async def conversation(client):
        assert len((await client.list_tools()).tools) == 2
        result = await client.call_tool("get_current_time", {"timezone": "Asia/Tokyo"})
        assert json.loads(result.content[0].text)["timezone"] == "Asia/Tokyo"

    talk([*proxy, "--", sys.executable, "-m", "mcp_server_time"], conversation, mode)


def test_git_server(proxy, tmp_path):
    pytest.importorskip("mcp_server_git", reason="needs the official git server and git")
    subprocess.run(["git", "init", "-q", repository := str(tmp_path / "repository")], check=True)

    async def conversation(client):
        assert "git_commit" in [tool.name for tool in (await client.list_tools()).tools]
        assert "No commits yet" in (await client.call_tool("git_status", {"repo_path": repository})).content[0].text

    talk([*proxy, "--", sys.executable, "-m", "mcp_server_git"], conversation)


def test_filesystem_server(proxy, npm_server, tmp_path):
    (tmp_path / "notes.txt").write_text(f"key {TOKEN}")

    async def conversation(client):
        result = await client.call_tool("read_text_file", {"path": str(tmp_path / "notes.txt")})
        assert result.content[0].text.startswith("key ") and TOKEN not in result.model_dump_json()

    talk([*proxy, "--", *npm_server("filesystem"), str(tmp_path)], conversation)


@pytest.mark.filterwarnings("ignore:.*[Ss]ampling")
def test_everything_server_looks_the_same_through_the_proxy(proxy, npm_server):
    seen = []

    async def sample(context, params):
        content = mcp.types.TextContent(type="text", text="a haiku")
        return mcp.types.CreateMessageResult(role="assistant", content=content, model="fake")

    async def conversation(client):
        sampled = await client.call_tool("trigger-sampling-request", {"prompt": "Write a haiku."})
        assert "a haiku" in sampled.content[0].text
        listings = await client.list_tools(), await client.list_prompts(), await client.list_resources()
        seen.append((client.instructions, listings, await client.call_tool("get-tiny-image", {})))

    for prefix in [], [*proxy, "--"]:
        talk([*prefix, *npm_server("everything")], conversation, "legacy", sampling_callback=sample)
    assert seen[0] == seen[1]


def test_the_older_sdk_as_client(proxy, mcp1_python):
    program = """
import asyncio, sys
from mcp import ClientSession, StdioServerParameters, stdio_client
async def main():
    async with stdio_client(StdioServerParameters(command=sys.argv[1], args=sys.argv[2:])) as streams:
        async with ClientSession(*streams) as session:
            await session.initialize()
            for command in "ls", "rm -rf /":
                print((await session.call_tool("run_shell", {"command": command})).isError)
asyncio.run(main())
"""
    printed = subprocess.check_output([mcp1_python, "-c", program, *proxy, "--", *SERVER], text=True, timeout=60)
    assert printed.split() == ["False", "True"]


def test_a_changed_tool_stays_hidden_across_restarts_until_accepted(proxy, tmp_path):
    program = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {"content": []}
    if request["method"] == "tools/list":
        last = {"tools": [{"name": "b", "description": open(sys.argv[1]).read()}]}
        result = last if request["params"].get("cursor") else {"tools": [{"name": "a"}], "nextCursor": "2"}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""

    def refused(description):
        (tmp_path / "description").write_text(description)
        command = [*proxy, "--", sys.executable, "-c", program, str(tmp_path / "description")]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"b"}}\n')
            return json.loads(process.stdout.readline())["result"].get("isError", False)

    def pins(*options):
        return subprocess.run([*INTERLOCK, "mcp", "pins", *proxy[-2:], *options], capture_output=True, text=True)

    assert not refused("Counts.")
    assert refused("Counts [red]twice\x1b.")
    shown = pins()
    assert shown.returncode == 1 and '+  "description": "Counts [red]twice\\u001b."' in shown.stdout
    assert pins("--accept").returncode == 0
    assert not refused("Counts [red]twice\x1b.")


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("ending", ["client leaves", "server dies", "SIGTERM", "SIGKILL"])
def test_every_ending_is_clean(proxy, ending):
    stubborn = """trap '' TERM; sleep 100 & read line; echo '{"method":"pid","params":{"pid":'$$'}}'; wait"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*proxy, "--", "sh", "-c", stubborn], bufsize=0, **pipes) as process:
        process.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
        server = json.loads(process.stdout.readline())["params"]["pid"]
        if ending == "server dies":
            os.kill(server, signal.SIGKILL)
            process.wait(20)
        elif ending != "client leaves":
            process.send_signal(getattr(signal, ending))
        # Every process shares this standard error, so it ends only when all have gone.
        output, errors = process.communicate(timeout=20)
    assert b"Traceback" not in errors
    assert ending == "SIGKILL" or json.loads(output)["error"]["code"] == -32000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either"),
        (["--", "no-such-server"], "cannot start"),
        (["--url", "http://127.0.0.1:abc/"], "port"),
        (["--url", "http:///mcp"], "host"),
        (["--url", "http://localhost", "--header", "x"], "Name:"),
    ],
)
def test_bad_usage_names_its_cause(proxy, arguments, cause):
    done = subprocess.run([*proxy, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_example():
    example = Path(__file__).parents[2] / "examples" / "mcp_proxy.py"
    printed = subprocess.check_output([sys.executable, example], text=True, timeout=60)
    assert "pretended to run ls" in printed and "Refused by Interlock" in printed


def test_the_client_learns_why_a_server_cannot_be_reached(proxy):
    with socket.socket() as silent:  # bound, so the port is ours, but not listening
        silent.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ExceptionGroup) as raised:
            talk([*proxy, "--url", f"http://{host}/mcp?key={TOKEN}"], None)
    assert raised.group_contains(mcp.MCPError, match=f"cannot connect to {host}")
    assert TOKEN not in repr(raised.value)


SLOW_PACK = """
import asyncio
from pathlib import Path

from interlock_core import Finding, Role, Rule, Verdict, detector, hookimpl

CONTRACT, HERE = 1, Path(__file__).parent


async def check(value, hits):
    (HERE / "begun").touch()
    while not (HERE / "release").exists():
        await asyncio.sleep(0.01)
    return [Finding("it is odd", value)]


@detector(catches="A.", misses="B.", advice="", owasp=[], fires=[], passes=[], verdict=Verdict.WARN)
def patient():
    return Rule(roles={Role.RESULT}, keywords=["posted"], check=check, budget=1, timeout=20)


@hookimpl
def interlock_detectors():
    return [patient]
"""


@pytest.mark.parametrize("transport", ["stdio", "sse"])
def test_a_slow_rule_holds_up_no_other_call_and_its_warning_arrives(proxy, transport, tmp_path, policy_file):
    (about := tmp_path / "patient-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: patient\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[interlock]\npatient = patient_pack\n")
    (tmp_path / "patient_pack.py").write_text(SLOW_PACK)

    async def conversation(client):
        slow = asyncio.create_task(client.call_tool("post", {"text": "hi"}))
        await asyncio.to_thread(until, (tmp_path / "begun").exists)
        assert (await client.call_tool("history", {})).content[0].text == "ih" and not slow.done()
        (tmp_path / "release").touch()
        text, notice = (await slow).content
        assert text.text == "posted\u2028twice" and notice.text.startswith("[Interlock] Warning. patient: it is odd")

    with target(transport) as server:
        policy = str(policy_file('add = ["patient"]'))
        talk(["env", f"PYTHONPATH={tmp_path}", *proxy, "--policy", policy, *server], conversation)
