"""A warning over the socket, over HTTP, and from the memory's MCP server."""

import httpx
import mcp
import pytest

import interlock
from interlock import Event, Verdict
from interlock.memory import Memory
from interlock.memory.mcp_server import server_for
from interlock.sidecar import RemoteEngine

POLICY = """
[[rules]]
id = "odd"
keywords = ["fishy"]
roles = ["result", "description"]
verdict = "warn"

[[rules]]
id = "doubt"
keywords = ["doubtful"]
roles = ["result"]
verdict = "ask"
"""
TEXT = "A fishy note."
EVENT = {"action": "fetch", "phase": "result", "result": TEXT}


@pytest.fixture
def policy(policy_file):
    return policy_file(POLICY)


def test_the_protocol_keeps_to_the_verdicts_that_older_clients_know(sidecar, connect, policy):
    daemon, connection = sidecar("--policy", policy), connect()
    reply = connection.send({"event": EVENT}).receive()
    assert reply["verdict"] == 0 and reply["warning"].startswith("odd:") and "modified_result" not in reply
    assert "odd:" in daemon.says("warned of result")
    watched = connection.send({"event": EVENT, "enforcement": "monitor"}).receive()
    assert "warning" not in watched
    assert [(seen["verdict"], seen["warning"]) for seen in watched["observed"]] == [(0, reply["warning"])]
    tools = [{"name": "add", "description": TEXT}]
    listed = connection.send({"listing": {"server": "box", "tools": tools}}).receive()
    assert (listed["verdict"], listed["tools"]) == (0, tools) and "'add'" in listed["notices"][0]


def test_the_remote_engine(sidecar, socket_path, policy):
    sidecar("--policy", policy)
    with RemoteEngine(socket_path) as remote, interlock.notices() as told:
        interlock.install(engine=remote, approver=lambda event, decision: True)
        event = Event("fetch", {}, "result", result=TEXT)
        assert remote.evaluate(event).verdict is remote.relay(event, "monitor").observed[0].verdict is Verdict.WARN
        for text in TEXT, f"{TEXT} It is doubtful.":
            assert interlock.enforce_tool_result("fetch", text) is text
    assert told[0] == told[1] and told[0].startswith("[Interlock] Warning. odd:")


def test_http_its_metrics_and_its_log(sidecar, operator_key, policy):
    url = sidecar("--http", "0", "--policy", policy, "--audit", "audit.jsonl").first_line.split()[-1]
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {operator_key}"}, trust_env=False) as client:
        reply = client.post("/v1/check", json={"event": EVENT}).json()
        assert reply["verdict"] == 0 and reply["warning"].startswith("odd:")
        assert 'interlock_decisions_total{phase="result",verdict="warn"} 1.0' in client.get("/metrics").text
        entry = client.get("/v1/audit").json()[-1]
        assert (entry["verdict"], entry["detector"]) == ("warn", "odd")


async def test_a_recalled_memory(policy, tmp_path):
    interlock.install(policy=policy)
    with Memory(tmp_path / "memory.db") as memory:
        record = memory.remember(TEXT, "web")
        async with mcp.Client(server_for(memory, None)) as client:
            found = (await client.call_tool("recall", {"query": "note"})).structured_content
    assert ([each["text"] for each in found["records"]], found["withheld"]) == ([TEXT], 0)
    assert found["notices"][0]["id"] == record.id and "odd:" in found["notices"][0]["notice"]
