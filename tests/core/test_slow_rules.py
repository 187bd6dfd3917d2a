"""Rules that are async, state a budget, take a batch or replace another."""

import asyncio
import threading
from dataclasses import replace

import pytest

import interlock
from interlock import PolicyEngine
from interlock.policy import preset
from interlock_core import Decision, Event, Finding, Role, Rule, Verdict

RESULT = {Role.RESULT}


def read(rules, result):
    return PolicyEngine(rules).evaluate(Event("fetch", {}, "result", result=result))


def found(value):
    return [Finding("bad", value)] if value.text == "bad" else []


async def check(value, hits):
    await asyncio.sleep(0)
    return found(value)


async def generator(value, hits):
    await asyncio.sleep(0)
    for finding in found(value):
        yield finding


async def batch(values):
    return [finding for value in values for finding in found(value)]


async def judge(event):
    return Finding("bad") if "bad" in event.result else None


async def function(event):
    return Decision.block("bad") if "bad" in event.result else None


async def nested(event):
    return RULES["check"](event)


function.phase = nested.phase = "result"
RULES = {
    "check": Rule(roles=RESULT, check=check),
    "generator": Rule(roles=RESULT, check=generator),
    "batch": Rule(roles=RESULT, batch=batch),
    "judge": Rule(judge=judge, phases={"result"}),
    "budget": Rule(roles=RESULT, check=lambda value, hits: found(value), budget=0.05),
    "function": function,
    "nested": nested,
    "only_for": interlock.only_for(["fetch"], function),
    "as_action": interlock.as_action("get", function),
}


@pytest.mark.parametrize("kind", RULES)
def test_each_kind_of_slow_rule_decides(kind):
    decision = read([RULES[kind]], ["fine", "bad"])
    assert (decision.verdict, decision.failed) == (Verdict.BLOCK, False)
    assert read([RULES[kind]], ["fine"]).verdict is Verdict.ALLOW
    assert PolicyEngine([RULES[kind]]).is_slow(Event("fetch", phase="result"))


def test_a_batch_holds_only_the_values_that_triggered_it():
    batches = []
    rule = Rule(roles=RESULT, keywords=[" odd "], batch=lambda values: batches.append([v.text for v in values]) or [])
    read([rule], ["odd one", "even", "so odd"])
    read([rule], ["even"])
    assert batches == [["odd one", "so odd"]]


def test_a_rule_replaces_another_unless_it_is_only_monitored(word_rule):
    better = Rule(id="better", roles=RESULT, batch=lambda values: [], replaces=["word"])
    engine = PolicyEngine([word_rule(), better])
    assert engine.evaluate(Event("fetch", {}, "result", result="forbidden")).verdict is Verdict.ALLOW
    assert engine.evaluate(Event("send", {"text": "forbidden"})).stops
    assert read([word_rule(), replace(better, monitor=True)], "forbidden").stops


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_timeout_fails_closed_and_says_so(asynchronous):
    async def waits(value, hits):
        await asyncio.sleep(60)

    release = threading.Event()
    hangs = waits if asynchronous else lambda value, hits: release.wait(60) and []
    decision = read([Rule(id="slow", roles=RESULT, check=hangs, budget=0.01, timeout=0.05)], "text")
    release.set()
    assert decision.failed and "slow: the guard failed (it gave no answer in 0.05 s)" in decision.reason


def test_an_async_rule_that_raises_fails_closed():
    async def broken(value, hits):
        raise OSError

    assert "the guard failed (it raised OSError)" in read([Rule(roles=RESULT, check=broken)], "text").reason


@pytest.mark.parametrize("name", ["budget", "timeout"])
def test_seconds_must_be_positive(name):
    with pytest.raises(ValueError, match=f"{name} must be a positive"):
        Rule(roles=RESULT, check=check, **{name: 0})


async def test_many_slow_checks_wait_at_once_and_off_the_loop():
    """No check ends until all have begun, which neither a stalled loop nor a small pool of threads would allow."""
    everyone = threading.Barrier(40, timeout=8)
    engine = PolicyEngine([Rule(roles=RESULT, check=lambda value, hits: everyone.wait() * [], budget=1)])
    checks = [interlock.enforce_tool_result_async("fetch", "text", engine=engine) for _ in range(40)]
    assert await asyncio.gather(*checks) == ["text"] * 40


@pytest.mark.parametrize("name", ["default", "coding", "browsing", "business", "mcp"])
def test_no_bundled_preset_is_slow(name):
    assert not PolicyEngine(preset(name)).is_slow(Event("fetch", phase="result"))
