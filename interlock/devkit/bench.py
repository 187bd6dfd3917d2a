"""What a policy costs, and which of its rules are to blame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from statistics import mean
from typing import Any

from interlock_core import (
    AnyRule,
    Decision,
    Event,
    Pattern,
    Role,
    Rule,
    UncheckableError,
    aho_corasick,
    hookimpl,
    text_bytes,
)
from interlock_core.matching.scanner import Scanner
from interlock_core.rules.rule import name_of, phases_of

from ..policy.engine import PolicyEngine
from .slow import budget_of, thinned
from .timing import best_times, fresh

ROUNDS = 3
_NAMED_KEYWORDS = 5
_NO_WORK: dict[str, Any] = {"check": lambda *_: (), "batch": None, "budget": None}


class _Outcomes:
    """Wraps the inspecting hook, to see whether a rule ran on an event and whether it objected."""

    ran = fired = False

    @hookimpl(wrapper=True)
    def interlock_inspect(self) -> Generator[None, Decision | None, Decision | None]:
        decision = yield
        self.ran, self.fired = True, self.fired or bool(decision and (decision.reason or decision.observed))
        return decision


def measure(engine: PolicyEngine, events: Sequence[Event]) -> dict[str, Any]:
    events = thinned(engine, events)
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
    """Time the rule alone on the events that trigger it, less the walk and scan that any rule would need there."""
    alone, triggering, outcomes = engine.with_rules([rule]), [], _Outcomes()
    watched, keywords_in = alone.with_wrapper(outcomes), _keyword_finder(alone)
    needless: Counter[str] = Counter()
    fired = 0
    for event in (event for event in events if event.phase in phases_of(rule)):
        outcomes.ran = outcomes.fired = False
        watched.evaluate(checked := fresh(event))
        keywords = keywords_in(checked)
        triggering += [event] if outcomes.ran or keywords else []
        fired += outcomes.fired
        needless.update(() if outcomes.fired else keywords)
    idle = (
        [replace(rule, keywords=["\0unwritten\0"], patterns=(), readers=(), triggers=None, **_NO_WORK)]
        if isinstance(rule, Rule) and rule.roles
        else []
    )
    with_rule, without = best_times([alone, engine.with_rules(idle)], triggering, ROUNDS)
    costs = [max(0, full - floor) for full, floor in zip(with_rule, without, strict=True)]
    budget = budget_of(rule)
    stated = {} if budget is None else {"budget_us": budget * 1e6, "over_budget": mean(costs or [0]) > budget * 1e6}
    return {
        "detector": name_of(rule),
        "wakes": len(triggering),
        "wake_rate": round(len(triggering) / len(events), 4),
        "fired": fired,
        "woken_us": round(mean(costs or [0]), 2),
        "total_us": round(sum(costs), 1),
        "needless_keywords": dict(needless.most_common(_NAMED_KEYWORDS)),
        **stated,
    }


def _keyword_finder(engine: PolicyEngine) -> Callable[[Event], set[str]]:
    """Finds the keywords in a checked event that made the scan do more, even if no pattern then matched."""

    @cache
    def scanner(phase: str, role: Role) -> Scanner:
        triggers = (each for _, some in engine.phase(phase).index.listeners(role, frozenset()) for each in some)
        anchors = [anchor for each in triggers for anchor in (each.keywords if isinstance(each, Pattern) else [each])]
        named = [(each.strip() if isinstance(each, str) else f"a run of {each.length}", [each]) for each in anchors]
        return Scanner(role, named, aho_corasick)

    return lambda event: {
        keyword for text, role, _, _ in event.pieces or () for keyword in scanner(event.phase, role).scan(text) or ()
    }
