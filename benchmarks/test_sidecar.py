"""Add -s for the figures of the load tests, which print their own."""

import asyncio
import json
import multiprocessing
import os
import time
from pathlib import Path

import pytest

import interlock

READ = "read_file", {"path": "src/app.py"}


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


async def test_two_hundred_connections(benchmark, sidecar, socket_path):
    daemon = sidecar()
    seconds, memory = 60 if benchmark.enabled else 1, []
    deadline = time.monotonic() + seconds

    async def client(number):
        reader, writer = await asyncio.open_unix_connection(socket_path)
        sent = 0
        while time.monotonic() < deadline:
            command = "rm -rf /" if (stopped := sent % 10 == 0) else f"cat notes{sent}.txt"
            event = {"action": "bash", "args": {"command": command}, "span": {"id": str(number)}}
            writer.write(json.dumps({"v": 1, "id": (sent := sent + 1), "event": event}).encode() + b"\n")
            reply = json.loads(await reader.readline())
            assert (reply["id"], reply["verdict"]) == (sent, stopped)
        writer.close()
        return sent

    async def watch():
        for _ in range(6):
            await asyncio.sleep(seconds / 6.1)
            memory.append(round(megabytes(daemon), 1))

    *answered, _ = await asyncio.gather(*map(client, range(200)), watch())
    print(f"\n{sum(answered)} answered in {seconds} s, the fewest on one connection {min(answered)}; MB: {memory}")
    benchmark.pedantic(lambda: None, rounds=1)


def spend(policy, seconds):
    interlock.install(policy=policy)
    deadline, calls = time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        calls += bool(interlock.enforce_tool_call(*READ))
    return calls


@pytest.fixture
def fleet_policy(policy_file, redis_server):
    return policy_file(f'state = "{redis_server.url}"\n[detectors.call_rate_limiter]\nlimit = 1000000000\nper = 1')


def test_a_charge_on_redis(benchmark, fleet_policy):
    store = interlock.install(policy=fleet_policy).setup.store
    benchmark(interlock.enforce_tool_call, *READ)
    store.close()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_ceiling_of_one_redis(benchmark, fleet_policy, redis_server):
    def busy():
        return sum(map(int, Path(f"/proc/{redis_server.process.pid}/stat").read_text().split()[13:15])) / 100

    seconds, before = 5 if benchmark.enabled else 0.3, busy()
    with multiprocessing.get_context("fork").Pool(4) as pool:
        calls = sum(benchmark.pedantic(pool.starmap, (spend, [(fleet_policy, seconds)] * 4), rounds=1))
    print(f"\n{calls / seconds:.0f} charges a second; Redis spent {(busy() - before) / calls * 1e6:.0f} µs on each")
