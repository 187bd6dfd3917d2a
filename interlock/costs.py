"""What a policy costs, and which of its rules are to blame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import mean
from typing import Any

from interlock_core import AnyRule, Event, PolicyEngine, Role, Rule, UncheckableError, text_bytes
from interlock_core.engine import name_of, phases_of

from .timing import best_times, fresh

ROUNDS = 3
_NAMED_KEYWORDS = 5


def measure(engine: PolicyEngine, events: Sequence[Event]) -> dict[str, Any]:
    (times,) = best_times([engine], events, ROUNDS)
    rules = [_rule_cost(engine, rule, events) for rule in engine.rules]
    # Rules share readers and patterns, so alone they can add up to more than they cost together.
    total = max(sum(times), sum(rule["total_us"] for rule in rules))
    phases = {}
    for phase in dict.fromkeys(event.phase for event in events):
        timed = [(time, event) for time, event in zip(times, events, strict=True) if event.phase == phase]
        phases[phase] = _summary(timed)
    return {
        "format": 1,
        **_summary(list(zip(times, events, strict=True))),
        "phases": dict(sorted(phases.items())),
        "detectors": [
            {**rule, "share": round(rule["total_us"] / total, 4)}
            for rule in sorted(rules, key=lambda rule: -rule["total_us"])
        ],
    }


def _summary(timed: list[tuple[float, Event]]) -> dict[str, float]:
    times, size = sorted(time for time, _ in timed), 0
    for _, event in timed:
        with suppress(UncheckableError):
            size += text_bytes(event, set(Role))
    return {
        "events": len(times),
        "p50_us": round(times[len(times) // 2], 2),
        "p99_us": round(times[len(times) * 99 // 100], 2),
        "mb_per_s": round(size / sum(times), 2),
    }


def _rule_cost(engine: PolicyEngine, rule: AnyRule, events: Sequence[Event]) -> dict[str, Any]:
    """The rule runs alone on the events that wake it, less the walk and scan that any rule of its roles would need."""
    alone, woken = engine.with_rules([rule]), []
    needless: Counter[str] = Counter()
    fired = 0
    for event in events:
        if event.phase in phases_of(rule) and (keywords := alone.wakers(event)) is not None:
            woken.append(event)
            decision = alone.evaluate(fresh(event))
            if decision.reason or decision.observed:
                fired += 1
            else:
                needless.update(keywords)
    asleep = (
        [replace(rule, keywords=["\0unwritten\0"], patterns=(), readers=(), triggers=None, check=lambda *_: ())]
        if isinstance(rule, Rule) and rule.roles
        else []
    )
    with_rule, without = best_times([alone, engine.with_rules(asleep)], woken, ROUNDS)
    costs = [max(0, full - floor) for full, floor in zip(with_rule, without, strict=True)]
    return {
        "detector": name_of(rule),
        "wakes": len(woken),
        "wake_rate": round(len(woken) / len(events), 4),
        "fired": fired,
        "woken_us": round(mean(costs or [0]), 2),
        "total_us": round(sum(costs), 1),
        "needless_keywords": dict(needless.most_common(_NAMED_KEYWORDS)),
    }
