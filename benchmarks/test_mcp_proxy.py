"""A call's round trip over stdio, to a server that does no work: bare, and through the proxy."""

import json
import subprocess
import sys

import pytest

ECHO = """
import json, sys
tool = {"name": "search_notes", "description": "Search the notes.", "inputSchema": {"type": "object"}}
found = {"content": [{"type": "text", "text": sys.argv[1]}]}
for line in sys.stdin:
    request = json.loads(line)
    result = {"tools": [tool]} if request["method"] == "tools/list" else found
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.mark.parametrize("size", [100, 10_000])
@pytest.mark.parametrize("route", ["bare", "proxied"])
def test_round_trip(benchmark, prose, tmp_path, route, size):
    benchmark.group = f"mcp-proxy, a result of {size} characters"
    proxy = [sys.executable, "-m", "interlock", "mcp-proxy", "--state", str(tmp_path / "state.db"), "--"]
    command = [*proxy * (route == "proxied"), sys.executable, "-c", ECHO, prose(size)]
    params = {"name": "search_notes", "arguments": {"query": "spring fair"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode() + b"\n"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def call():
            process.stdin.write(request)
            process.stdin.flush()
            return process.stdout.readline()

        call()
        assert json.loads(benchmark(call))["result"]["content"][0]["text"] == prose(size)
