import asyncio
import os
import signal
import threading

import pytest

import interlock
from interlock import Blocked, enforce_tool_call, enforce_tool_result_async
from interlock_core.model.locks import fork_safe


@pytest.mark.parametrize(
    ("result", "is_on_loop"), [("short", True), ("x " * 50_000, False), ([{"n": n} for n in range(5000)], False)]
)
async def test_only_a_small_result_is_checked_on_the_event_loop(result, is_on_loop):
    def note(event):
        threads.append(threading.current_thread())

    threads, note.phase = [], "result"
    interlock.install([note])
    await enforce_tool_result_async("query", result)
    assert (threads == [threading.current_thread()]) == is_on_loop


async def test_a_call_that_is_cancelled_during_its_check_is_refunded(policy_file):
    charged, go_on, refunded = threading.Event(), threading.Event(), threading.Event()

    def slow(event):
        event.refunds.insert(0, refunded.set)
        charged.set()
        go_on.wait(10)

    interlock.install([slow], policy=policy_file('state = "s.db"\n[detectors.cost_budget]\nbudget = 1'))
    task = asyncio.create_task(interlock.enforce_tool_call_async("buy", {"cost": 1}))
    await asyncio.to_thread(charged.wait, 10)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    go_on.set()
    assert await asyncio.to_thread(refunded.wait, 10)
    enforce_tool_call("buy", {"cost": 1})


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_finds_no_lock_held():
    first, second, stop = fork_safe(threading.Lock()), fork_safe(threading.RLock()), threading.Event()

    def work():
        while not stop.wait(0.001):
            with second, first:
                stop.wait(0.02)

    (thread := threading.Thread(target=work)).start()
    try:
        for _ in range(5):
            if (child := os.fork()) == 0:
                signal.alarm(20)
                os._exit(not (first.acquire(blocking=False) and second.acquire(blocking=False)))
            assert os.waitpid(child, 0)[1] == 0
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("double", [lambda part: [part, part], lambda part: {"a": part, "b": (part,)}])
def test_data_that_repeats_its_parts_is_measured_not_walked(double):
    interlock.install(preset="default")
    value = ["a"]
    for _ in range(60):
        value = double(value)
    with pytest.raises(Blocked, match="larger than max_bytes"):
        enforce_tool_call("save", {"data": value})
