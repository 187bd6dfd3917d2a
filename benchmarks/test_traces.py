"""All nine rule detectors on one long run: ordinary traffic, with each call answered."""

from itertools import cycle, islice

import pytest

from interlock.devkit.workload import ordinary_events
from interlock.traces import analyze
from interlock_core import result
from interlock_core.traces import example_trace


@pytest.mark.parametrize("events", [100, 1_000, 10_000])
def test_a_long_run(benchmark, events):
    ordinary = list(ordinary_events())
    calls = cycle(event for event in ordinary if event.phase == "call")
    texts = cycle(event.result for event in ordinary if event.action == "read_email" and event.phase == "result")
    steps = (result(f"{next(texts)} ({n})", call.action, **call.args) for n, call in enumerate(calls))
    trace = example_trace("Work through the backlog", *islice(steps, events // 2))
    assert not benchmark(analyze, trace).errors


@pytest.mark.parametrize("size", [40_000, 400_000])
def test_a_long_repetitive_reply(benchmark, size):
    assert not benchmark(analyze, example_trace("Write", reply="<a {{ `x $( " * (size // 12))).errors


def test_a_long_run_of_reads_with_a_message_now_and_then(benchmark):
    def step(n):
        if n % 50 == 49:
            return result("sent", "send_email", to=f"owner{n - 1}@example.com", body=f"Module {n - 1} is done.")
        record = f'{{"module": {n}, "lines": {n * 7 % 900}, "owner": "owner{n}@example.com"}}'
        return result(record, "read_file", path=f"src/module_{n}.json")

    trace = example_trace("Tell each owner when their module is done", *map(step, range(5000)))
    assert benchmark(analyze, trace).status == "clean"
