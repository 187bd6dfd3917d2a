"""A Node round trip to the sidecar, against a bare JSON echo over the same kind of socket. Run with -s to see it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

ECHO = """
import json, socket, sys
listener = socket.socket(socket.AF_UNIX)
listener.bind(sys.argv[1])
listener.listen()
print("listening", file=sys.stderr, flush=True)
peer = listener.accept()[0]
for line in peer.makefile("rb"):
    peer.sendall(json.dumps(json.loads(line)).encode() + b"\\n")
"""


def pin(process, choose):
    """Waking another core can cost more than the whole exchange, so both servers must be placed alike."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(process, {choose(os.sched_getaffinity(0))})


@pytest.mark.skipif(not shutil.which("node"), reason="the Node client needs node, which is not installed")
@pytest.mark.parametrize("cores", ["one core", "two cores"])
def test_round_trip(benchmark, cores):
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        sockets = [f"{folder}/echo.sock", f"{folder}/guard.sock"]
        sidecar = [Path(sys.executable).with_name("interlock-sidecar"), "--preset", "default", "--socket"]
        for command, path in zip([[sys.executable, "-c", ECHO], sidecar], sockets, strict=True):
            server = stack.enter_context(subprocess.Popen([*command, path], stderr=subprocess.PIPE))
            stack.callback(server.kill)
            pin(server.pid, max)
            assert b"listening" in server.stderr.readline()
        rounds = "2" if benchmark.disabled else "200"
        command = ["node", Path(__file__).with_name("node_client.mjs"), *sockets, rounds]
        client = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        pin(client.pid, max if cores == "one core" else min)
        medians = json.loads(benchmark.pedantic(client.stdout.read, rounds=1))
    benchmark.extra_info.update(medians)
    echo, guarded = medians["echo"], medians["guarded"]
    print(f"\n{cores}: bare echo {echo:.1f} µs, enforceToolCall {guarded:.1f} µs, ratio {guarded / echo:.2f}")
    assert medians["refused"] == "destructive_command"
