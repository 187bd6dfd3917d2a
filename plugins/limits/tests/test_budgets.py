import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import interlock
from interlock import Event, PolicyEngine, detectors, span


def passes(engine, action="http_post", principal=None, **args):
    return not engine.evaluate(Event(action, args, principal=principal)).stops


@pytest.fixture(params=["call_rate_limiter", "tool_budget_limiter", "write_action_limiter", "egress_rate_limiter"])
def limiter(request):
    return getattr(detectors, request.param)


def test_threads_and_tasks_admit_exactly_the_limit(limiter):
    engine = PolicyEngine([limiter(500)])

    async def call():
        await interlock.enforce_tool_call_async("http_post", {}, engine=engine)

    async def many():
        return (await asyncio.gather(*(call() for _ in range(100)), return_exceptions=True)).count(None)

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: asyncio.run(many()), range(16))) == 500


def test_principals_and_rules_count_apart(limiter):
    engine = PolicyEngine([limiter(1)])
    assert [passes(engine, principal=who) for who in ("a", "b", "a", None, None)] == [True, True, False, True, False]
    assert passes(PolicyEngine([limiter(1)]), principal="a")


def test_a_window_reopens(limiter):
    engine = PolicyEngine([limiter(1, per=0.01)])
    assert passes(engine)
    time.sleep(0.02)
    assert passes(engine)


def test_refused_calls_leave_no_mark():
    rules = [
        detectors.host_fanout_guard(1),
        detectors.sequence_guard([("fetch", "send")]),
        detectors.private_ip_egress_guard(),
    ]
    engine = PolicyEngine(rules)
    assert not passes(engine, "fetch", url="http://10.0.0.1")
    assert passes(engine, "send", url="https://example.com")


def test_a_sub_agent_cannot_launder_a_sequence():
    interlock.install([detectors.sequence_guard([("read", "send")])])
    with span():
        with span("helper"):
            interlock.enforce_tool_call("read", {})
        with pytest.raises(interlock.Blocked, match="send may not follow read"):
            interlock.enforce_tool_call("send", {})
